"""How far each session had got when its user last looked."""

from contextlib import suppress

import msgspec

from dsh_tui.store.folders import note_path, write_private


class Visit(msgspec.Struct, frozen=True):
    at: int
    rows: int
    # The time of the last of those rows. It tells whether `rows` still means the same, as after a migration.
    second: int
    tokens: int
    format: int = 1


def read_visit(session_id: str) -> Visit | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(note_path("visits", session_id).read_bytes(), type=Visit)
    return None


def write_visit(session_id: str, visit: Visit) -> None:
    """Watching goes on without it."""
    with suppress(OSError):
        write_private(note_path("visits", session_id), msgspec.json.encode(visit))
