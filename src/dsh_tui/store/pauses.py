"""Our own pauses. The host logs one as a plain stop, so only this note tells the two apart."""

from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from dsh_tui.state.pause import OwnPause
from dsh_tui.store.folders import note_path, state_dir, write_private
from dsh_tui.store.presence import holding, is_held


class _Note(msgspec.Struct):
    """The stored form of one of our own pauses."""

    pause: OwnPause
    format: int = 1


def pauses_dir() -> Path:
    return state_dir() / "pauses"


def _path(session_id: str, suffix: str = ".json") -> Path:
    return note_path("pauses", session_id, suffix)


def _lock_path(session_id: str, pause: OwnPause) -> Path:
    """Each pause has its own lock, so that a process that is suspended cannot stand in the way of a later pause."""
    return _path(session_id, f".{pause.since}.lock")


def read_own_pause(session_id: str) -> OwnPause | None:
    try:
        pause = msgspec.json.decode(_path(session_id).read_bytes(), type=_Note).pause
    except (OSError, msgspec.DecodeError):
        return None
    if pause.is_attended and not is_held(_lock_path(session_id, pause)):
        return msgspec.structs.replace(pause, stage="lost" if pause.stage == "pending" else "sent")
    return pause


def write_own_pause(session_id: str, pause: OwnPause) -> None:
    write_private(_path(session_id), msgspec.json.encode(_Note(pause)))


def clear_own_pause(session_id: str) -> None:
    _path(session_id).unlink(missing_ok=True)


def attending(session_id: str, pause: OwnPause) -> AbstractContextManager[None]:
    """Held by the process that stands ready to stop the agent."""
    return holding(_lock_path(session_id, pause))
