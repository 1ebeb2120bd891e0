"""Which lost messages to send again, and how. Words for a model are never translated."""

from collections.abc import Iterable

from dsh_tui.state.inbox import InboxMessage
from dsh_tui.state.report import Report


def owed(report: Report) -> list[InboxMessage]:
    """The lost messages that have been neither sent again nor let go, oldest first."""
    lost = report.state.inbox.lost(host_gone=report.live is False)
    return [message for message in lost if message.id not in report.surroundings.waived]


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


def images_of(messages: Iterable[InboxMessage]) -> tuple[str, ...]:
    """The ids of the images that go with these messages when they are sent again."""
    return tuple(attached.image_id for message in messages for attached in message.attachments if attached.image_id)
