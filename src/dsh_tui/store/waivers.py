"""What a person has said to let be in a session: a nudge that was due, a loop, a lost message."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from dsh_tui.store.folders import note_path, state_dir, write_private

_KEPT = 200


class _WaiverFile(msgspec.Struct):
    # The ids of those things, oldest first.
    waived: tuple[str, ...] = ()
    format: int = 1


def waivers_dir() -> Path:
    return state_dir() / "waivers"


def read_waivers(session_id: str) -> tuple[str, ...]:
    try:
        return msgspec.json.decode(note_path("waivers", session_id).read_bytes(), type=_WaiverFile).waived
    except (OSError, msgspec.DecodeError):
        return ()


def add_waivers(session_id: str, names: Iterable[str]) -> None:
    waived = (*read_waivers(session_id), *names)[-_KEPT:]
    write_private(note_path("waivers", session_id), msgspec.json.encode(_WaiverFile(waived)))
