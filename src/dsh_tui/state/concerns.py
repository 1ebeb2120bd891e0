"""Reasons to look twice at a session that has ended. `done` says only that nothing more will happen."""

from typing import Literal

from msgspec import Struct

from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.state.answers import closing_question
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.status import TaskStatus
from dsh_tui.text import one_line

ConcernKind = Literal["unaccepted", "question", "check-failed", "open-todos"]

_SUMMARIES: dict[ConcernKind, str] = {
    "unaccepted": N_("its task was not accepted by a review"),
    "question": N_("its answer ends in a question"),
    "check-failed": N_("a test or build failed"),
    "open-todos": N_("it left todos open"),
}


class Concern(Struct, frozen=True):
    """A reason to look twice at a session that has ended. `detail` may quote the agent or a command."""

    kind: ConcernKind
    detail: str

    @property
    def summary(self) -> str:
        """What kind of thing it is, quoting nothing."""
        return _(_SUMMARIES[self.kind])


def concerns_of(state: SessionState, task: TaskStatus | None) -> list[Concern]:
    """The most telling first."""
    details: dict[ConcernKind, str | None] = {}
    if task:
        details["unaccepted"] = _unaccepted(task)
    if state.turn and state.turn.end == "completed":
        details["question"] = closing_question(state.answer)
    details["check-failed"] = _failed_check(state)
    details["open-todos"] = _open_todos(state)
    return [Concern(kind, detail) for kind, detail in details.items() if detail]


def _unaccepted(task: TaskStatus) -> str | None:
    if task.task.phase == "closed":
        return _("the user ended the task without final acceptance")
    released = [node.stage.id for node in task.nodes if node.run and node.run.status == "user-released"]
    if released:
        return _("released without a review: {nodes}").format(nodes=one_line(", ".join(released)))
    if count := len(task.task.review_overrides):
        return ngettext("{count} review was skipped", "{count} reviews were skipped", count).format(count=count)
    return None


def _failed_check(state: SessionState) -> str | None:
    for check in reversed(state.checks):
        if check.failed:
            return _("failed when last run: {command}").format(command=one_line(check.command, 200))
    return None


def _open_todos(state: SessionState) -> str | None:
    still_open = state.open_todos
    if not still_open or state.todos_are_old:
        return None
    return _("{open} of {total} todos left open: {first}").format(
        open=len(still_open), total=len(state.todos), first=one_line(still_open[0], 200)
    )
