"""Where sessions lie on disk.

A home has one or more roots, normally just `sessions/`. A root has a folder per project, and that a folder per session.
The host's export is laid out differently: one session's log at the top, and a folder per subagent in `subagents/`.
"""

# The functions of os.path never raise, and cost less than those of pathlib.
# ruff: noqa: PTH111, PTH112, PTH208

import os
import re
import time
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import platformdirs

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.log.patches import Expression, names_plugin, patch_rows

# File times move in ticks, so a file changed this recently can change again under the same time.
TICK_NS = 50_000_000
EXPORT_PREFIX = "dsh-session-"

_LOG_NAME = re.compile(r"session(?:\.v(\d{1,6}))?\.jsonl(\.zstd)?")
_PROJECT_NAME = re.compile(r"--.+--|_no-cwd")
# In a folder's name, the host writes each UTF-16 unit of an unsafe character as ~XXXX.
_ESCAPES = re.compile(r"(?:~[0-9A-F]{4})+")
_STORAGE_PLUGIN = "session-persistence-jsonl"
_PATH_IN_HOME = re.compile(r"""\s*dshHomePath\(\s*['"]([^'"]+)['"]\s*\)\s*""")


def log_format(name: str) -> int | None:
    found = _LOG_NAME.fullmatch(name)
    return int(found[1] or 0) if found else None


@lru_cache(maxsize=1024)  # a listing asks twice for each session, and making a Path costs more than the listing
def _newest_log(folder: Path, names: tuple[str, ...]) -> Path | None:
    # Of two copies of one generation, the host goes on writing the compressed one.
    logs = [(number, name) for name in names if (number := log_format(name)) is not None]
    if not logs:
        return None
    _format, newest = max(logs)
    return folder / newest


def desktop_home() -> Path:
    """Where the DSH Desktop app keeps a home of its own."""
    return platformdirs.user_config_path("dsh-desktop") / "harness"


class Session(NamedTuple):
    """A session's place on disk. Its log is the newest generation in the folder, unless one file was named."""

    folder: Path
    pinned: Path | None = None
    # Given only where the folder's path does not tell, because a profile has moved the root.
    home_path: Path | None = None

    @property
    def name(self) -> str:
        """Its id, as far as the path tells."""
        if self.pinned:
            return self.pinned.name
        name = self.folder.name
        if "~" not in name:
            return name
        return _ESCAPES.sub(_unescape, name)

    def log(self) -> Path | None:
        if self.pinned:
            return self.pinned
        return _newest_log(self.folder, tuple(os.listdir(self.folder)))

    def written_at(self) -> int:
        """When its log was last written, in epoch milliseconds, or 0 if it has none. Raises OSError."""
        log = self.log()
        return log.stat().st_mtime_ns // 1_000_000 if log else 0

    @property
    def home(self) -> "Home | None":
        """Where its parent and its subagents are to be found."""
        project = self.folder.parent
        root = project.parent
        if self.home_path:
            return Home(self.home_path)
        if _is_export(self.folder):
            return Home(self.folder)
        if root.name == "sessions":
            return Home(root.parent)
        if project.name == "subagents" or _PROJECT_NAME.fullmatch(project.name):
            return Home(root)
        return None

    def relative(self, session_id: str) -> "Session | None":
        """Another session of the same home."""
        if not (home := self.home):
            return None
        beside = Session(self.folder.parent / session_id, home_path=self.home_path)
        if beside.folder.parent == self.folder.parent and os.path.isdir(beside.folder):
            return beside
        return home.find(session_id)


class _MovedRoots(NamedTuple):
    """The roots that a home's profiles name."""

    found: list[Path]
    # One for each root that only the host can work out.
    remarks: list[str]


class Home:
    """A DSH home. A bare root, or an unpacked export, serves as one too."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.expanduser(path)).absolute()
        self._listings: dict[Path, tuple[int | None, list[Session]]] = {}
        self._unlisted: dict[Path, str] = {}

    @classmethod
    def locate(cls, *choices: Path | str | None) -> "Home":
        """The first of the choices that is given. Or else `~/.dsh`, unless only the desktop app has sessions."""
        chosen = next(filter(None, choices), None)
        home = cls(Path(chosen or "~/.dsh"))
        if not chosen and not home.projects() and (desktop := cls(desktop_home())).projects():
            return desktop
        if not os.path.isdir(home.path):
            message = _("There is no DSH home at {path}. Name yours with --home or $DSH_HOME.")
            raise Problem(message.format(path=home.path))
        return home

    @cached_property
    def is_export(self) -> bool:
        return _is_export(self.path)

    def roots(self) -> list[Path]:
        """The folders that hold the projects' folders. The usual one may not exist yet."""
        usual = self.path / "sessions"
        if not os.path.isdir(usual) and self._is_bare_root:
            return [self.path]
        return [usual, *self._moved_roots.found]

    def projects(self) -> list[Path]:
        if self.is_export:
            return [self.path / "subagents"]
        return [entry.folder for root in self.roots() for entry in self._folders_in(root)]

    def sessions(self) -> list[Session]:
        """Every session's folder. One may not have its log yet."""
        found = [session for project in self.projects() for session in self._folders_in(project)]
        if self.is_export:
            found.insert(0, Session(self.path))
        return found

    def find(self, session_id: str) -> Session | None:
        return next((session for session in self.sessions() if session.name == session_id), None)

    def blind_spots(self) -> list[str]:
        """Why the last listing may have missed some sessions."""
        message = _("{path} cannot be listed: {error}.")
        unlisted = [message.format(path=path, error=error) for path, error in list(self._unlisted.items())]
        return [*unlisted, *self._moved_roots.remarks]

    @cached_property
    def _is_bare_root(self) -> bool:
        return os.path.isdir(self.path) and any(
            _PROJECT_NAME.fullmatch(entry.folder.name) for entry in self._folders_in(self.path)
        )

    @cached_property
    def _moved_roots(self) -> _MovedRoots:
        roots: list[Path] = []
        remarks = []
        seen = {os.path.realpath(self.path / "sessions")}
        for patch in [self.path / "cordis.patch.yml", *sorted(self.path.glob("profiles/*/cordis.patch.yml"))]:
            for setting in _root_settings(patch):
                root = self._root_named_by(setting)
                if root is None:
                    message = _("{file} moves the sessions to “{root}”. Name that folder with --home.")
                    source = setting.source if isinstance(setting, Expression) else setting
                    remarks.append(message.format(file=patch, root=source))
                elif os.path.realpath(root) not in seen:
                    seen.add(os.path.realpath(root))
                    roots.append(root)
        return _MovedRoots(roots, remarks)

    def _root_named_by(self, setting: str | Expression) -> Path | None:
        if isinstance(setting, Expression):
            found = _PATH_IN_HOME.fullmatch(setting.source)
            return self.path / found[1] if found else None
        # A relative path depends on where the host was started.
        if not setting.startswith("/") or "\0" in setting:
            return None
        return Path(setting)

    def _folders_in(self, parent: Path) -> list[Session]:
        try:
            changed = parent.stat().st_mtime_ns
            listed_at, folders = self._listings.get(parent, (None, []))
            if listed_at != changed:
                folders = self._list(parent)
                is_settled = time.time_ns() - changed > TICK_NS
                self._listings[parent] = (changed if is_settled else None, folders)
        except FileNotFoundError:
            folders = []
        except OSError as error:
            self._unlisted[parent] = error.strerror or str(error)
            return []
        self._unlisted.pop(parent, None)
        return folders

    def _list(self, parent: Path) -> list[Session]:
        home_path = self.path if parent.parent in self._moved_roots.found else None
        with os.scandir(parent) as entries:
            # A link may lead nowhere, or round in a loop, and then `is_dir` would raise.
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False) or os.path.isdir(entry)]
        return [Session(parent / name, None, home_path) for name in names]


def newest_first(sessions: list[Session]) -> list[Session]:
    """Those that have a log, by when it was last written."""
    written = {}
    for session in sessions:
        with suppress(OSError):
            if log := session.log():
                written[session] = log.stat().st_mtime_ns
    return sorted(written, key=written.__getitem__, reverse=True)


def _is_export(folder: Path) -> bool:
    if not (folder.name.startswith(EXPORT_PREFIX) or os.path.isdir(folder / "subagents")):
        return False
    return any(log_format(log.name) is not None for log in folder.glob("session*.jsonl"))


def _root_settings(patch: Path) -> list[str | Expression]:
    configs = [row.get("config") for row in patch_rows(patch, _STORAGE_PLUGIN) if names_plugin(row, _STORAGE_PLUGIN)]
    settings = [config.get("root") for config in configs if isinstance(config, dict)]
    return [setting for setting in settings if isinstance(setting, str | Expression)]


def _unescape(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("~", "")).decode("utf-16-be", "replace")
