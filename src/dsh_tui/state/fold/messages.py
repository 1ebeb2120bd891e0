"""Messages to the agent, and the supervisor's records, which travel among them."""

from itertools import islice

from dsh_tui.log import events
from dsh_tui.log.shapes import Message
from dsh_tui.state.fold import calls, loops, plugin
from dsh_tui.state.messages import GUARD_NOTICE, Sender, sender_of
from dsh_tui.state.plugin import NAMESPACE
from dsh_tui.state.session import ANSWER_LIMIT, SessionState
from dsh_tui.state.task.fold import BadRecord
from dsh_tui.state.task.history import Change
from dsh_tui.state.watchdog import ChildNotes

# How far back to look for the attempt in hand, so that a large plan does not slow each record down.
_LATEST_ATTEMPTS = 32


def splice(state: SessionState, event: events.Splice) -> list[Sender]:
    news = []
    for message in event.data.inserted:
        sender = sender_of(message)
        if _record_message(state, message, sender, event):
            news.append(sender)
    state.inbox.splice(event.data, event)
    return news


def delivered(state: SessionState, event: events.UserMessage) -> list[Sender]:
    sender = sender_of(event.data)
    if sender is Sender.CONTEXT:
        return []
    is_new = _record_message(state, event.data, sender, event)
    plugin.message_delivered(state)
    state.inbox.deliver(event.data, sender, event)
    loops.on_message(state, sender, event.data.source.kind)
    if sender is Sender.HUMAN and not state.request:
        state.request = event.data.text[:ANSWER_LIMIT]
    return [sender] if is_new else []


def record(state: SessionState, event: events.SupervisorRecord) -> list[Change]:
    if event.carrier:
        state.inbox.splice(event.carrier, event)
    if event.data.namespace == NAMESPACE:
        plugin.record(state, event)
        return []
    try:
        changes = state.supervisor.apply(event)
    except BadRecord:
        state.flag("record", event.seq)
        return []
    state.ledger.node = _node_in_hand(state)
    history = state.supervisor.current
    has_ended = any(change.kind == "task" and change.value in ("complete", "closed") for change in changes)
    if history and has_ended and history.task.summary and state.turn:
        # The call that asks for completion ends the turn, so the answer is in that call.
        state.turn.answer = history.task.summary[:ANSWER_LIMIT]
    return changes


def _node_in_hand(state: SessionState) -> str:
    """The node that the session itself works on, rather than a worker, as TASK/NODE."""
    if (history := state.supervisor.current) and history.task.phase == "active":
        for attempt in islice(reversed(history.attempts), _LATEST_ATTEMPTS):
            if attempt.worker is None and attempt.ended is None and attempt.status == "running":
                return f"{history.task.id}/{attempt.node}"
    return ""


def _record_message(state: SessionState, message: Message, sender: Sender, event: events.Event) -> bool:
    """Return whether it is new. A message is logged twice under one id: when queued, and when a step takes it."""
    if sender is Sender.CONTEXT:
        return False
    is_delivery = isinstance(event, events.UserMessage)
    first_sight = not message.id or message.id not in state.inbox.messages
    match sender:
        case Sender.HUMAN:
            state.gate.on_human(event.time)
            # The person is back, and has said what they had to say.
            state.open_questions.clear()
        case Sender.GATE:
            state.gate.on_gate_message(message, event.time, first_sight=first_sight)
        case Sender.GUARD_NUDGE if first_sight:
            state.gate.on_guard_message(event.time, after_limit=state.recovery.at_limit)
        case Sender.RELAY | Sender.GUARD_RELAY:
            state.recovery.on_relay(message, delivered=is_delivery)
        case Sender.WATCHDOG_NOTICE:
            state.children.setdefault(message.source.sender_session_id, ChildNotes()).on_notice(message)
        case Sender.GUARD_NOTICE:
            child = message.source.rpc_id.removeprefix(GUARD_NOTICE)
            state.children.setdefault(child, ChildNotes()).failure_reported = True
        case Sender.SUPERVISOR if first_sight:
            state.supervisor.armed = True
        case Sender.GOAL:
            state.goal_armed |= first_sight
            if is_delivery:
                state.goal_round = max(state.goal_round, message.source.round)
        case Sender.HOST if message.source.kind == "user-question-reply":
            state.open_questions.pop(message.source.call_id, None)
        case Sender.HOST if message.source.kind == "subagent-settled":
            child = message.source.sender_session_id
            state.external_subagents.pop(child, None)
            if first_sight:
                state.children.setdefault(child, ChildNotes()).reported_at = event.time
        case Sender.HOST if state.jobs:
            calls.job_notice(state, message)
    return first_sight
