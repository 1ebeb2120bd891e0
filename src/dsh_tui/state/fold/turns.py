"""Turns, and what ends with a turn, with the host, or where a fork's own history begins."""

from dsh_tui.log import events
from dsh_tui.log.shapes import EndReason
from dsh_tui.state.fold import loops
from dsh_tui.state.session import SessionState, Turn, pack_state, unpack_state
from dsh_tui.state.spending import Ledger
from dsh_tui.state.watchdog import Recovery


def start(state: SessionState, event: events.TurnStart) -> None:
    state.turns += 1
    state.previous_turn = state.turn
    state.turn = Turn(event.data.turn or state.turns, event.time, cut_before=state.cut_calls)
    _drop_pending(state)
    state.inbox.start_turn()
    state.gate.declared = None
    state.recovery.start_turn()


def end(state: SessionState, event: events.TurnEnd) -> None:
    reason = event.data.reason
    if state.turn is None or not state.turn_open:  # its start was lost
        state.turns += 1
        state.turn = Turn(state.turns, event.time)
    state.worked_ms = state.worked_by(event.time)
    turn = state.turn
    turn.number = event.data.turn or turn.number
    turn.ended = event.time
    turn.end = reason.kind
    turn.error = reason.error
    turn.cause = reason.cause if reason.kind == "aborted" else None
    state.previous_turn = None
    _drop_pending(state)
    if reason.kind == "interrupted":
        drop_background_work(state)
    if state.control == "pausing":
        state.control = "paused" if reason.kind == "aborted" else "none"
    if state.is_subagent:
        state.plugin.pause = None  # it was only this turn that stood still
    state.goal_armed &= reason.kind == "completed"
    state.supervisor.end_turn(reason.kind)
    state.inbox.end_turn(reason, event.time)
    state.gate.end_turn(reason)
    state.recovery.end_turn(reason.kind)
    loops.end_turn(state.loops, reason.kind, event.time)


def reload(state: SessionState, event: events.SeedEnd) -> None:
    if event.data.inherited:
        forget_inherited(state)
    _drop_pending(state)
    drop_background_work(state)
    state.loaded_at = event.time
    state.goal_armed = False
    if state.control == "pausing":
        state.control = "none"
    state.inbox.reload()
    state.supervisor.reload(state.last_time)


def forget_inherited(state: SessionState) -> None:
    """All so far was copied from the parent, which did that work and paid for it."""
    state.ledger = Ledger()
    state.worked_ms = 0
    state.request = ""
    state.checks = []
    state.recovery = Recovery()
    state.children = {}
    state.control = "none"
    state.open_questions.clear()
    state.schedules.clear()
    drop_background_work(state)
    state.inbox.forget_inherited()
    state.loops.on_person()


def drop_background_work(state: SessionState) -> None:
    """Forget the work that goes on outside turns, and does not outlive its host."""
    state.jobs.clear()
    state.external_subagents.clear()
    state.compacting_since = None


def with_turn_stopped(state: SessionState) -> SessionState:
    """A copy, as it would be had the host logged the stop."""
    copy = unpack_state(pack_state(state))
    end(copy, events.TurnEnd(events.TurnEnd.Data(reason=EndReason("aborted", "user")), time=state.last_time))
    return copy


def _drop_pending(state: SessionState) -> None:
    state.open_calls.clear()
    state.approvals.clear()
    state.retry = None
    state.compacting_since = None
    state.provisional_charge = None
    state.provisional_count = None
