"""Our own pauses. The host logs one as a plain stop, so only this note tells the two apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.state.pause import OwnPause
from dsh_tui.store.folders import make_private, note_path, state_dir, write_private


class _Note(msgspec.Struct):
    pause: OwnPause
    format: int = 1


def pauses_dir() -> Path:
    return state_dir() / "pauses"


def _path(session_id: str, suffix: str = ".json") -> Path:
    return note_path("pauses", session_id, suffix)


def read_own_pause(session_id: str) -> OwnPause | None:
    try:
        pause = msgspec.json.decode(_path(session_id).read_bytes(), type=_Note).pause
    except (OSError, msgspec.DecodeError):
        return None
    if pause.stage == "pending" and not _is_attended(session_id):
        return msgspec.structs.replace(pause, stage="lost")
    return pause


def write_own_pause(session_id: str, pause: OwnPause) -> None:
    write_private(_path(session_id), msgspec.json.encode(_Note(pause)))


def clear_own_pause(session_id: str) -> None:
    _path(session_id).unlink(missing_ok=True)


@contextmanager
def attending(session_id: str) -> Iterator[None]:
    """Held by the process that waits for a pending pause's safe point. The lock goes when it dies."""
    from filelock import FileLock, Timeout

    make_private(pauses_dir())
    try:
        with FileLock(_path(session_id, ".lock"), timeout=1, thread_local=False, mode=0o600):
            yield
    except Timeout:
        raise Problem(_("Another dsh-tui is already waiting to pause this session.")) from None


def _is_attended(session_id: str) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(_path(session_id, ".lock"), blocking=False):
            return False
    except Timeout:
        return True
    except OSError:
        return False
