"""Which lost messages to send again, and how. Words for a model are never translated."""

from collections.abc import Iterable
from itertools import chain

from dsh_tui.rules.hands_off import is_own_subagent
from dsh_tui.state.inbox import Attached, InboxMessage
from dsh_tui.state.report import Report


def owed(report: Report) -> list[InboxMessage]:
    """The lost messages that have been neither sent again nor let go, oldest first."""
    lost = report.state.inbox.lost(host_gone=report.live is False)
    return [message for message in lost if message.id not in report.surroundings.waived]


def owed_to_subagents(root: Report, *, in_reach: bool = True) -> dict[str, list[InboxMessage]]:
    """The same for each subagent that can be sent a message now, or else for each that cannot, by its id.

    The host reaches a subagent only through a parent that it has loaded. A workflow and a task look after their own.
    """
    found = {}
    for parent in root.family():
        if (parent is root or bool(parent.live)) != in_reach:
            continue
        for child in parent.children:
            lost = [message for message in _still_wanted(child) if message.id not in root.surroundings.waived]
            if lost and is_own_subagent(parent.state, child):
                found[child.id] = lost
    return found


def owed_to_family(root: Report) -> list[InboxMessage]:
    """All that resuming a session would send again."""
    return [*owed(root), *chain.from_iterable(owed_to_subagents(root).values())]


def _still_wanted(child: Report) -> list[InboxMessage]:
    """A parent's order is out of date once it has given another. A person's message, with its request id, is not."""
    latest = child.state.inbox.lost_since_delivery(host_gone=child.live is False)
    return [message for message in owed(child) if message.request_id or message in latest]


def is_urgent(message: InboxMessage) -> bool:
    """Whether the model should have had it by now. Any other was waiting for a turn of its own."""
    return message.taken or message.target == "next-step"


def with_lost(messages: Iterable[InboxMessage], instruction: str) -> str:
    """One message that quotes lost ones before its instruction.

    Sent apart, the first would wake the agent, and it could take a step without the others.
    """
    parts = [message.quotation for message in messages]
    if instruction and not any(part.endswith(instruction) for part in parts):
        parts.append(instruction)
    return "\n\n".join(parts)


def attachments_of(messages: Iterable[InboxMessage]) -> tuple[Attached, ...]:
    """What goes with these messages when they are sent again."""
    return tuple(attached for message in messages for attached in message.attachments)
