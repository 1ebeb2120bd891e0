"""The status rules. The first that applies wins."""

from typing import NamedTuple

from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.log.shapes import failure_text
from dsh_tui.state.flaws import warnings_of
from dsh_tui.state.gate_outlook import GateOutlook, gate_outlook
from dsh_tui.state.needs import needs_of
from dsh_tui.state.pause import Pause, pause_of
from dsh_tui.state.report import Report, Status, Surroundings
from dsh_tui.state.session import SessionState, Turn
from dsh_tui.state.task.status import TaskStatus, status_of_task

REVIEW_KINDS = {
    "planning": N_("planning review"),
    "plan": N_("plan review"),
    "progress": N_("progress review"),
    "stage": N_("stage review"),
    "completion": N_("completion review"),
}
_ABORT_CAUSES = {
    "user": N_("stopped by a person"),
    "parent": N_("stopped by its parent"),
    "hook": N_("stopped by a hook"),
}
_PAUSED_BY = {
    "supervisor": N_("the task is paused"),
    "goal": N_("the goal is paused"),
    "task-control": N_("paused by task-control"),
    "own": N_("paused from dsh-tui"),
}


class _Verdict(NamedTuple):
    status: Status
    reason: str
    since: int


def assess(name: str, state: SessionState, around: Surroundings, children: list[Report], now: int) -> Report:
    """`name` stands in for the id if the header is lost."""
    history = state.supervisor.current
    task = status_of_task(state.supervisor, history, now, around.panel) if history else None
    gate = gate_outlook(state, around.gate.settings)
    pause = pause_of(state, around.control, around.own, around.live)
    needs = needs_of(state, task, gate, around.live)
    outstanding = _outstanding(state, task, gate, children, pause)
    review_open = task is not None and task.review is not None

    if around.trouble or not (state.header or state.events):
        verdict = _Verdict("unreadable", around.trouble or _no_header(state), state.last_time)
    elif state.turn_open and (state.ends_in_damage or state.in_doubt) and not around.live:
        verdict = _Verdict("unknown", _("damage to the log may hide the end of its turn"), state.last_time)
    elif around.live is False and (state.turn_open or review_open or outstanding):
        reason = _("its host is gone; last seen: {work}").format(work=_activity(state, task) or outstanding)
        verdict = _Verdict("crashed", reason, state.last_time)
    elif needs:
        verdict = _Verdict("needs-you", needs[0].reason, needs[0].since)
    elif state.turn_open and around.live is None:
        verdict = _Verdict("unknown", _("a turn is open, and nothing tells whether its host lives"), state.last_time)
    elif activity := _activity(state, task):
        verdict = _Verdict("working", activity, _active_since(state))
    elif pause.state == "paused":
        verdict = _Verdict("paused", _paused_reason(pause), pause.since)
    elif waiting_for := outstanding or _continuation(state, gate, around.live):
        verdict = _Verdict("waiting", waiting_for, state.turn.ended if state.turn else state.last_time)
    elif state.in_doubt or state.ends_in_damage in ("frame", "expansion"):
        verdict = _Verdict("unknown", _("damage to the log may hide a later turn"), state.last_time)
    else:
        verdict = _ending(state.turn) if state.turn else _Verdict("done", _("no turn yet"), state.last_time)

    session_id = state.header.id if state.header else name
    warnings = [*warnings_of(state), *around.warnings]
    return Report(session_id, state, around, children, task, gate, pause, needs, *verdict, warnings)


def review_name(kind: str) -> str:
    return _(REVIEW_KINDS[kind]) if kind in REVIEW_KINDS else kind


def _no_header(state: SessionState) -> str:
    return (
        _("the file is damaged, or no DSH log: JSON lines in UTF-8, plain or in zstd")
        if state.flaws
        else _("the log is empty")
    )


def _activity(state: SessionState, task: TaskStatus | None) -> str | None:
    if task and task.review:
        return _("{review} running").format(review=review_name(task.review.kind))
    if not state.turn_open:
        return None
    if state.open_calls:
        return _("running {tool}").format(tool=next(reversed(state.open_calls.values())).name)
    if state.retry:
        retry = state.retry.data
        return _("retry {number} after {error}").format(number=retry.retry, error=retry.failure.code)
    return _("the model is answering")


def _active_since(state: SessionState) -> int:
    return next(reversed(state.open_calls.values())).time if state.open_calls else state.last_time


def _outstanding(
    state: SessionState, task: TaskStatus | None, gate: GateOutlook, children: list[Report], pause: Pause
) -> str | None:
    """Work that goes on outside a turn, and dies with the host."""
    # A child left open by an earlier host is not coming back by itself.
    busy = [child for child in children if _is_out(child) and child.state.last_time >= state.loaded_at]
    if busy:
        return ngettext("waiting for {count} subagent", "waiting for {count} subagents", len(busy)).format(
            count=len(busy)
        )
    if state.jobs:
        return ngettext("waiting for {count} job", "waiting for {count} jobs", len(state.jobs)).format(
            count=len(state.jobs)
        )
    if gate.action == "poll":
        return _("waiting for a machine")
    if task and task.armed and pause.state == "none":
        return _("the task is under way")
    return None


def _is_out(child: Report) -> bool:
    return child.state.turn_open or child.status in ("working", "waiting", "crashed")


def _continuation(state: SessionState, gate: GateOutlook, live: bool | None) -> str | None:
    if state.goal and state.goal.phase == "active":
        return _("the goal goes on by itself")
    return _("the gate will nudge it") if gate.action == "nudge" and gate.due_at and live is not False else None


def _paused_reason(pause: Pause) -> str:
    count = len(pause.tools)
    if any(cut.started for cut in pause.tools):
        reason = ngettext("{tools} was interrupted: rerun or skip", "{tools} were interrupted: rerun or skip", count)
    elif count:
        reason = ngettext("{tools} was deferred: rerun or skip", "{tools} were deferred: rerun or skip", count)
    else:
        return _(_PAUSED_BY[pause.by or "own"])
    return reason.format(tools=", ".join(cut.call.name for cut in pause.tools))


def _ending(turn: Turn) -> _Verdict:
    status: Status = "failed"
    if turn.end == "aborted":
        status, reason = (
            "stopped",
            _(_ABORT_CAUSES[turn.cause]) if turn.cause in _ABORT_CAUSES else _("the turn was aborted"),
        )
    elif turn.end == "error":
        reason = failure_text(turn.error) or _("the turn ended in an error")
    elif turn.end == "max-tokens":
        reason = _("the reply hit the token limit")
    elif turn.end == "interrupted":
        reason = _("the host died during the turn")
    elif turn.end == "completed":
        status, reason = "done", _("turn {number} completed").format(number=turn.number)
    else:
        status, reason = "done", _("turn {number} ended: {how}").format(number=turn.number, how=turn.end)
    return _Verdict(status, reason, turn.ended)
