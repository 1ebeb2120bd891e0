"""How far each session had got when its user last looked."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import msgspec

from dsh_tui.store.folders import note_path, state_dir, write_private


class Visit(msgspec.Struct, frozen=True):
    """How far a session had got when the user last looked at it."""

    at: int
    rows: int
    # The time of the last of those rows. It tells whether `rows` still means the same, as after a migration.
    second: int
    tokens: int
    # Format 1 has none of the rest. The tokens paid for and the time worked, subagents' included.
    spent: int | None = None
    worked_ms: int | None = None
    # Where the absence before this visit began.
    left: "Visit | None" = None
    format: int = 2


def visits_dir() -> Path:
    return state_dir() / "visits"


def visited_ids() -> set[str]:
    return {unquote(path.stem) for path in visits_dir().glob("*.json")}


def read_visit(session_id: str) -> Visit | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(note_path("visits", session_id).read_bytes(), type=Visit)
    return None


def write_visit(session_id: str, visit: Visit) -> None:
    """Watching goes on without it."""
    with suppress(OSError):
        write_private(note_path("visits", session_id), msgspec.json.encode(visit))
