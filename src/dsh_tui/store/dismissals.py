"""Sessions that the user has put aside, each with the state in which that was done."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.store.folders import state_dir, write_private

_FORMAT = 1
_KEPT = 20_000

# A machine and a session.
Name = tuple[str, str]


class _File(msgspec.Struct):
    """The stored dismissals."""

    format: int
    dismissed: list[tuple[Name, str]] = []


def _path() -> Path:
    return state_dir() / "dismissed.json"


def read_dismissals() -> dict[Name, str]:
    with suppress(OSError, msgspec.DecodeError):
        stored = msgspec.json.decode(_path().read_bytes(), type=_File)
        if stored.format == _FORMAT:
            return dict(stored.dismissed)
    return {}


def change_dismissals(changes: Mapping[Name, str | None]) -> dict[Name, str]:
    """None takes one back. The file is read afresh, since another window may have changed it."""
    merged = {name: token for name, token in read_dismissals().items() if name not in changes}
    kept = [*merged.items(), *((name, token) for name, token in changes.items() if token)][-_KEPT:]
    try:
        write_private(_path(), msgspec.json.encode(_File(_FORMAT, kept)))
    except OSError as error:
        raise Problem(_("{path} cannot be written: {error}").format(path=_path(), error=error.strerror)) from None
    return dict(kept)
