"""Text that was written for a session and has not reached it."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from dsh_tui.store.folders import note_path, write_private


class _Draft(msgspec.Struct):
    text: str
    format: int = 1


class Drafts:
    """Text that was typed and not sent.

    Each draft has a file of its own, so that two dsh-tuis never overwrite each other's.
    """

    def __init__(self) -> None:
        # Those that could not be written, as on a full disk. They last until we quit.
        self._unsaved: dict[str, str] = {}

    def read(self, name: str) -> str:
        if name in self._unsaved:
            return self._unsaved[name]
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(_path(name).read_bytes(), type=_Draft).text
        return ""

    def write(self, name: str, text: str) -> None:
        """Keep a draft or, with no text, drop it."""
        self._unsaved[name] = text
        with suppress(OSError):
            if text.strip():
                write_private(_path(name), msgspec.json.encode(_Draft(text)))
            else:
                _path(name).unlink(missing_ok=True)
            del self._unsaved[name]


def _path(name: str) -> Path:
    return note_path("drafts", sha256(name.encode(errors="replace")).hexdigest()[:32])
