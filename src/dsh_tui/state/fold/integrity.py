"""Damage, gaps and misshapen events, and finding the thread again after them."""

from dsh_tui.log import events
from dsh_tui.state.fold import turns
from dsh_tui.state.session import SessionState

_INSIDE_A_TURN = (events.AssistantMessage, events.ToolCall, events.ToolResult)


def damage(state: SessionState, event: events.Damage) -> None:
    state.flag(event.kind, 0 if state.last_seq is None else state.last_seq + 1)
    state.ends_in_damage = event.kind


def count_with_care(state: SessionState, event: events.Event) -> None:
    """Count an event that may follow a gap or damage, or be where a fork's own history begins."""
    seq = event.seq
    seed_length = state.header.seed_length if state.header else None
    if seq is not None:
        expected = 0 if state.last_seq is None else state.last_seq + 1
        if seq != expected:
            _jump(state, seq, expected)
        # The event just there may have been lost, or left out.
        if seed_length is not None and expected <= seed_length <= seq:
            turns.forget_inherited(state)
        state.last_seq = seq
    state.events += 1
    state.ends_in_damage = None
    if state.in_doubt:
        _regain_track(state, event)
    if seq is None or seq < (seed_length or 0) or state.in_doubt:
        state.routine_seq = -1
    else:
        state.routine_seq = seq + 1


def packed(state: SessionState, event: events.Packed) -> None:
    """One line stands for many events, of which the first has been counted."""
    state.events += event.count - 1
    if event.seq is not None:
        state.last_seq = event.seq + event.count - 1
        state.routine_seq = -1


def _jump(state: SessionState, seq: int, expected: int) -> None:
    """An event's sequence number is not the next one."""
    if not state.ends_in_damage:
        state.flag("seq-back" if seq < expected else "seq-gap", expected)
        return
    # What ended these may be among the lost events, and then they would stay for good.
    turns.drop_background_work(state)
    state.inbox.forget_queues()
    state.in_doubt = True


def _regain_track(state: SessionState, event: events.Event) -> None:
    """After lost events, the first one that shows whether a turn is open ends the doubt."""
    if isinstance(event, _INSIDE_A_TURN) and not state.turn_open:
        turns.start(state, events.TurnStart(events.TurnStart.Data(), time=event.time))
    state.in_doubt = not isinstance(event, (*_INSIDE_A_TURN, events.TurnStart, events.TurnEnd))


def unreadable_event(state: SessionState, event: events.Other) -> None:
    if event.fault:
        state.flag("shape", f"{event.name}: {event.fault}")
    # Whatever is wrong with them, a status that overlooked these would be false.
    if event.name == "turn/start":
        turns.start(state, events.TurnStart(events.TurnStart.Data(), time=event.time))
    elif event.name == "turn/end":
        turns.end(state, events.TurnEnd(events.TurnEnd.Data(), time=event.time))
    elif event.name == "compaction/end":
        state.compacting_since = None
