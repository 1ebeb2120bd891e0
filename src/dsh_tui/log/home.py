"""Where sessions lie in a DSH home."""

import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from dsh_tui.errors import Problem
from dsh_tui.i18n import _

_LOG_NAME = re.compile(r"session(?:\.v(\d{1,6}))?\.jsonl(\.zstd)?")
# File times move in ticks, so a file changed this recently can change again under the same time.
TICK_NS = 50_000_000


def log_format(name: str) -> int | None:
    found = _LOG_NAME.fullmatch(name)
    return int(found[1] or 0) if found else None


class Session(NamedTuple):
    """A session's place on disk. Its log is the newest generation in the folder, unless one file was named."""

    folder: Path
    pinned: Path | None = None

    @property
    def name(self) -> str:
        """Its id, as far as the path tells."""
        return self.pinned.name if self.pinned else self.folder.name

    def log(self) -> Path | None:
        if self.pinned:
            return self.pinned
        # Of two copies of one generation, the host goes on writing the compressed one.
        logs = [(number, name) for name in os.listdir(self.folder) if (number := log_format(name)) is not None]  # noqa: PTH208
        return self.folder / max(logs)[1] if logs else None

    @property
    def home(self) -> "Home | None":
        sessions = self.folder.parent.parent
        return Home(sessions.parent) if sessions.name == "sessions" else None

    def relative(self, session_id: str) -> "Session | None":
        """Another session of the same home."""
        beside = Session(self.folder.parent / session_id)
        if self.home and beside.folder.parent == self.folder.parent and os.path.isdir(beside.folder):  # noqa: PTH112
            return beside
        return self.home.find(session_id) if self.home else None


class Home:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (it never raises)
        self._listings: dict[Path, tuple[int | None, list[Session]]] = {}

    @classmethod
    def locate(cls, *choices: Path | str | None) -> "Home":
        """The first of the choices that is given, or else `~/.dsh`."""
        home = cls(Path(next(filter(None, choices), "~/.dsh")))
        if not os.path.isdir(home.path):  # noqa: PTH112 (it never raises)
            raise Problem(
                _("There is no DSH home at {path}. Name yours with --home or $DSH_HOME.").format(path=home.path)
            )
        return home

    def projects(self) -> list[Path]:
        return [entry.folder for entry in self._folders_in(self.path / "sessions")]

    def sessions(self) -> list[Session]:
        """Every session's folder. One may not have its log yet."""
        return [session for project in self.projects() for session in self._folders_in(project)]

    def find(self, session_id: str) -> Session | None:
        return next((session for session in self.sessions() if session.name == session_id), None)

    def _folders_in(self, parent: Path) -> list[Session]:
        try:
            changed = parent.stat().st_mtime_ns
            known, folders = self._listings.get(parent, (None, []))
            if known != changed:
                with os.scandir(parent) as entries:
                    folders = [Session(parent / entry.name) for entry in entries if entry.is_dir()]
                self._listings[parent] = (changed if time.time_ns() - changed > TICK_NS else None, folders)
        except OSError:
            return []
        return folders
