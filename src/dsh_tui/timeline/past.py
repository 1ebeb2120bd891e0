"""A session as it was. Its host was alive then, and a pause is told from the log alone."""

from collections.abc import Callable
from contextlib import suppress

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.log.events import Event
from dsh_tui.log.home import Session
from dsh_tui.log.tail import Cursor, open_log, read_on
from dsh_tui.state.fold import apply
from dsh_tui.state.pause import logged_control_pause
from dsh_tui.state.report import Report, Surroundings
from dsh_tui.state.session import SessionState
from dsh_tui.state.status import assess


def report_then(present: Report, state: SessionState, session: Session, now: int | None = None) -> Report:
    """`present`'s session when its log had got as far as `state`, with its children at that time."""
    now = now or state.last_time
    # Each after its parent. Subagents can nest deeper than recursion could follow.
    descendants = [child.report for child in present.subagents() if _was_created_by(child.report, now)]
    past: dict[str, Report] = {}
    for child in reversed(descendants):
        past[child.id] = _assess_then(child, _state_by(child, now, session), past, now)
    return _assess_then(present, state, past, now)


def _was_created_by(report: Report, time: int) -> bool:
    return report.state.header is not None and report.state.header.created_at <= time


def _assess_then(present: Report, state: SessionState, past: dict[str, Report], now: int) -> Report:
    children = [past[child.id] for child in present.children if child.id in past]
    own = present.surroundings.own
    if own and own.since > now:
        own = None
    control = logged_control_pause(state)
    surroundings = Surroundings(
        live=True, control=control, own=own, gate=present.surroundings.gate, price=present.surroundings.price
    )
    return assess(present.id, state, surroundings, children, now)


def state_after(session: Session, seq: int) -> SessionState:
    state = _replay(session, lambda state, _event: state.last_seq is not None and state.last_seq >= seq)
    if state.last_seq is None or state.last_seq < seq:
        raise Problem(_("The log has no event {seq}; its last is {last}.").format(seq=seq, last=state.last_seq))
    return state


def _state_by(child: Report, time: int, session: Session) -> SessionState:
    if child.state.last_time > time and (own := session.relative(child.id)):
        return _replay(own, lambda _state, event: event.time > time)
    return child.state


def _replay(session: Session, stop_before: Callable[[SessionState, Event], bool]) -> SessionState:
    state = SessionState()
    with suppress(OSError):
        if path := session.log():
            with open_log(path) as file:
                for event in read_on(file, Cursor()):
                    if stop_before(state, event):
                        break
                    apply(state, event)
    return state
