"""The `/task` command: reading its line, and what each verb does."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import NamedTuple

from msgspec.structs import replace

from dsh_tui.i18n import N_, _
from dsh_tui.rules.task import life, prompts, reviews
from dsh_tui.rules.task.controller import own_task
from dsh_tui.rules.task.tools import LONGEST_TEXT
from dsh_tui.rules.task.transition import NotAllowed, Transition, unique_id
from dsh_tui.state.needs import pause_reason
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import ApprovalPolicy, ReviewJob, Task
from dsh_tui.state.task.verbs import skippable_review, verbs_of
from dsh_tui.store.settings import TaskSettings
from dsh_tui.text import joined, printable, verbatim

HINT = "OBJECTIVE | new | status | approve | revise | pause | resume | edit | repair | consult | clear"
_PHASES = {
    "planning": N_("planning"),
    "awaiting-approval": N_("awaiting approval"),
    "active": N_("active"),
    "reviewing": N_("in review"),
    "complete": N_("complete"),
    "closed": N_("closed, not accepted"),
    "cleared": N_("cleared"),
}
_ID = r"[0-9a-f]{8}-[0-9a-f-]{27}"
_GUARD = re.compile(rf"({_ID}) (\d{{1,9}})(?:\s+|$)")
_LIKE_A_VERB = re.compile(r"[A-Za-z?-]+")
_TAKE_TEXT = ("new", "edit", "revise", "resume", "repair", "skip-review")


class TaskLine(NamedTuple):
    """What follows `/task`."""

    verb: str
    text: str = ""
    # The id and revision of the task, or of the draft, that the person saw.
    guard: tuple[str, int] | None = None


def parse_line(line: str) -> TaskLine:
    """Words that begin with no verb are an objective, unless they look like a mistyped command."""
    words = line.split(maxsplit=1) or ["status"]
    first = words[0]
    rest = line.strip().removeprefix(first).strip()
    if first == "new":
        return TaskLine(first, rest)
    found = _GUARD.match(rest)
    if first not in VERBS:
        is_near_a_verb = len(rest.split()) <= 1 and get_close_matches(first.lower(), VERBS, cutoff=0.8)
        if found or is_near_a_verb or (not rest and _LIKE_A_VERB.fullmatch(first)):
            message = _("/task has no verb {word}. Its verbs are {verbs}. To start a task, use /task new OBJECTIVE.")
            raise NotAllowed(message.format(word=first[:40], verbs=", ".join(VERBS)))
        return TaskLine("new", line.strip())
    text = rest
    guard = None
    if found:
        text = rest[found.end() :]
        guard = (found[1], int(found[2]))
    if text and first not in _TAKE_TEXT:
        message = _("/task {verb} takes only a task's id and revision. To start a task, use /task new OBJECTIVE.")
        raise NotAllowed(message.format(verb=first))
    return TaskLine(first, text, guard)


def new_task(state: SessionState, settings: TaskSettings, now: int, objective: str, *, approved: bool) -> Transition:
    """`approved` lets its plan start without a person, once it has passed its review."""
    require_room(state)
    assert state.header
    task_id = unique_id(state.header.id, len(state.supervisor.tasks))
    step = Transition(state, settings, now, TaskHistory(Task(task_id, 0, ""), now, now))
    life.enter(step, "planning")
    step.task.driven_in = step.session_id
    step.task.objective = required(objective)
    if approved:
        step.task.approval_policy = ApprovalPolicy("after-review")
    return step


def require_room(state: SessionState) -> None:
    current = state.supervisor.current
    # A task that another plugin left behind can never finish, and must not block the session for good.
    if current and current.task.is_ours and not current.task.finished:
        raise NotAllowed(_("The current task is unfinished. Let it finish, or clear it."))


def task_to_control(state: SessionState) -> TaskHistory:
    history = own_task(state)
    if history:
        return history
    if state.supervisor.current:
        raise NotAllowed(_("This task is dsh-task-supervisor's. Start a new one with /task new OBJECTIVE."))
    raise NotAllowed(_("This session has no task. Start one with /task new OBJECTIVE."))


def describe(history: TaskHistory | None) -> str:
    """Where the task stands, for a person. The first line is enough by itself."""
    if history is None:
        return _("This session has no task. Start one with /task new OBJECTIVE.")
    task = history.task
    if not task.enabled:
        state = _("supervisor off")
    elif task.phase == "paused":
        state = pause_reason(task.pause_reason)
    else:
        state = _(_PHASES.get(task.phase, task.phase))
    headline = _("Task: {state}.").format(state=state)
    if runs := history.nodes.runs.values():
        passed = sum(run.status == "passed" for run in runs)
        headline = _("Task: {state}. Nodes passed: {passed} of {total}.").format(
            state=state, passed=passed, total=len(runs)
        )
    lines = [headline, f"{task.id} {task.revision}", task.title, task.pause_detail]
    if task.phase == "awaiting-approval":
        # In the host's own page, this is the only place to read the plan before approving it.
        lines += [verbatim(prompts.describe(stage)) for stage in task.stages]
    elif task.phase == "complete":
        lines.append(task.summary)
    return printable(joined("\n", *lines))


def check_guard(task: Task, line: TaskLine) -> None:
    if line.guard and line.guard != (task.id, task.revision):
        raise NotAllowed(_("The task has changed since you saw it, so nothing was done. Look at it again."))


def required(text: str) -> str:
    if not 1 <= len(text.strip()) <= LONGEST_TEXT:
        raise NotAllowed(_("The supervisor takes from 1 to {limit} characters.").format(limit=LONGEST_TEXT))
    return text.strip()


def control(step: Transition, line: TaskLine) -> None:
    """Carry out a verb on the current task."""
    task = step.task
    check_guard(task, line)
    allowed = verbs_of(step.history, step.state.supervisor, step.now, armed=True, reviewing=False)
    if task.under_way:
        allowed.append("resume")  # Loading the session has resumed it already, and the person could not know.
    if task.enabled and not task.finished:
        allowed.append("edit")
    if task.phase != "cleared":
        allowed.append("clear")
    if line.verb not in allowed:
        message = _("The task does not take {verb} now, only: {allowed}.")
        raise NotAllowed(message.format(verb=line.verb, allowed=", ".join([*allowed, "status"])))
    # A person who commands a fork's task has taken it over.
    task.driven_in = step.session_id
    _CONTROLS[line.verb](step, line.text)


def _approve(step: Transition, _text: str) -> None:
    life.approve(step)


def _revise(step: Transition, comment: str) -> None:
    """Send the plan back. Whoever does that wants to see the next one, so it is not approved ahead."""
    _plan_again(step)
    step.task.guidance = required(comment)


def _edit(step: Transition, objective: str) -> None:
    task = step.task
    _plan_again(step)
    task.objective = required(objective)
    task.requirements_version += 1
    task.plan_version += 1
    task.stages = []
    task.ever_approved = False
    task.guidance = task.findings = ""


def _plan_again(step: Transition) -> None:
    life.abandon_work(step)
    life.enter(step, "planning")
    step.task.approved_plan_version = None
    step.task.approval_policy = None
    step.task.rejections = 0


def _pause(step: Transition, _text: str) -> None:
    life.pause(step, "user")


def _resume(step: Transition, comment: str) -> None:
    if comment:
        step.task.guidance = required(comment)
    if step.task.phase == "paused":
        life.resume(step)
        _approve_if_given_ahead(step)


def _auto_approve_on(step: Transition, _text: str) -> None:
    step.task.approval_policy = ApprovalPolicy("after-review")
    _approve_if_given_ahead(step)


def _approve_if_given_ahead(step: Transition) -> None:
    if step.task.phase == "awaiting-approval" and step.task.auto_approves:
        life.approve(step)


def _auto_approve_off(step: Transition, _text: str) -> None:
    step.task.approval_policy = None


def _retry_review(step: Transition, _text: str) -> None:
    job = step.job(step.task.stopped_by)
    life.resume(step)
    reviews.retry(step, job)


def _restart_review(step: Transition, _text: str) -> None:
    job = step.job(step.task.stopped_by)
    life.resume(step)
    reviews.restart(step, job)


def _skip_review(step: Transition, review_id: str) -> None:
    job = _review_to_skip(step)
    # Reviews come and go without a new revision, so the id makes sure of the one that the person saw.
    if review_id and review_id != job.id:
        raise NotAllowed(_("That review has ended, so nothing was done. Look at the task again."))
    reviews.skip(step, job, "skip-review")


def _finish_without_review(step: Transition, _text: str) -> None:
    reviews.skip(step, _review_to_skip(step), "finish-without-review")


def _review_to_skip(step: Transition) -> ReviewJob:
    job = skippable_review(step.history, step.state.supervisor)
    assert job
    return step.job(job.id)


def _off(step: Transition, _text: str) -> None:
    if step.task.under_way:
        life.pause(step, "user")
    step.task.enabled = False


def _on(step: Transition, _text: str) -> None:
    step.task.enabled = True


def _clear(step: Transition, _text: str) -> None:
    life.end(step, "cleared")
    for repair in step.state.supervisor.repairs.values():
        if repair.task_id == step.task.id and repair.status == "pending":
            step.update.repairs.append(replace(repair, status="superseded"))
    step.task.enabled = True


_CONTROLS: dict[str, Callable[[Transition, str], None]] = {
    "approve": _approve,
    "revise": _revise,
    "edit": _edit,
    "pause": _pause,
    "resume": _resume,
    "auto-approve-on": _auto_approve_on,
    "auto-approve-off": _auto_approve_off,
    "retry-review": _retry_review,
    "restart-review": _restart_review,
    "skip-review": _skip_review,
    "finish-without-review": _finish_without_review,
    "off": _off,
    "on": _on,
    "clear": _clear,
}
VERBS = ("new", "status", *_CONTROLS, "repair", "confirm-repair", "decline-repair", "consult", "create-draft")
