"""The part of the fold that reads the inbox: messages, and the supervisor's records that travel in it."""

from dsh_tui.log import events
from dsh_tui.log.shapes import Message
from dsh_tui.state.messages import GUARD_NOTICE, Sender, sender_of
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.fold import BadRecord
from dsh_tui.state.task.history import Change
from dsh_tui.state.watchdog import ChildNotes


def splice(state: SessionState, event: events.Splice) -> list[Sender]:
    news = []
    for message in event.data.inserted:
        sender = sender_of(message)
        if _hear(state, message, sender, event):
            news.append(sender)
    state.inbox.splice(event.data, event)
    return news


def delivered(state: SessionState, event: events.UserMessage) -> list[Sender]:
    sender = sender_of(event.data)
    if sender is Sender.CONTEXT:
        return []
    is_new = _hear(state, event.data, sender, event)
    state.inbox.deliver(event.data, sender, event)
    return [sender] if is_new else []


def record(state: SessionState, event: events.SupervisorRecord) -> list[Change]:
    if event.carrier:
        state.inbox.splice(event.carrier, event)
    try:
        return state.supervisor.apply(event)
    except BadRecord:
        state.flag("record", event.seq)
        return []


def _hear(state: SessionState, message: Message, sender: Sender, event: events.Event) -> bool:
    """Return whether it is new. A message is logged twice under one id: when queued, and when a step takes it."""
    if sender is Sender.CONTEXT:
        return False
    is_delivery = isinstance(event, events.UserMessage)
    first_sight = not message.id or message.id not in state.inbox.messages
    match sender:
        case Sender.HUMAN:
            state.gate.hear_human()
        case Sender.GATE:
            state.gate.hear_gate(message, event.time, first_sight=first_sight)
        case Sender.GUARD_NUDGE if first_sight:
            state.gate.hear_guard(event.time, after_limit=state.recovery.at_limit)
        case Sender.RELAY | Sender.GUARD_RELAY:
            state.recovery.hear_relay(message, delivered=is_delivery)
        case Sender.WATCHDOG_NOTICE:
            state.children.setdefault(message.source.sender_session_id, ChildNotes()).hear_notice(message)
        case Sender.GUARD_NOTICE:
            child = message.source.rpc_id.removeprefix(GUARD_NOTICE)
            state.children.setdefault(child, ChildNotes()).failure_reported = True
        case Sender.SUPERVISOR if first_sight:
            state.supervisor.armed = True
        case Sender.GOAL if first_sight:
            state.goal_armed = True
    return first_sight
