"""What a running guard says of a session."""

from msgspec import Struct


class DueNudge(Struct, frozen=True):
    """A nudge that the guard means to send."""

    request_id: str
    due: int
    # The number of turns that the session had. A later turn makes the nudge needless.
    turns: int


class Guarding(Struct, frozen=True):
    """The word of a guard that covers the session."""

    nudge: DueNudge | None = None
