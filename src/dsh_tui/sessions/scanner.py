"""Noticing which logs have changed: for one session's screen, for the fleet and for the guard.

The file system's hints make that quick and cheap, but they may never come, as over NFS. So the files are also compared
with how they last looked: the likely ones at every poll, and the rest in turn.
"""

import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dsh_tui.log.home import TICK_NS, Home, Session
from dsh_tui.log.locks import LOCK_NAME, LockTable
from dsh_tui.log.tail import Stamp
from dsh_tui.sessions.surroundings import surrounding_folders

# Each poll covers the sessions that a host holds, this many that changed last, and this many of the rest in turn.
RECENT = 10
SWEPT = 40
# How often the thread that collects hints wakes, which trades idle CPU against delay. A hint takes up to two steps.
_CLOSE_STEP_MS = 22
_HOME_STEP_MS = 500

Stamps = dict[str, Stamp | None]


class SessionFiles(NamedTuple):
    """A session's files as they were just before it was read."""

    # None if the folder has no log yet, or cannot be listed.
    log: Path | None
    size: int
    written_ms: int
    lock_inode: int | None
    stamps: Stamps


class Scan(NamedTuple):
    """What one poll found."""

    # Those that are new or may have changed, the latest first.
    changed: list[Session]
    gone: set[Session]
    # Something changed that is not in any log, such as a pause or a schedule.
    surroundings_changed: bool = False


class Scanner:
    """Notices changes: in a home, with `watch_home` and `poll`; in a few sessions, with `watch_closely` and `wait`."""

    def __init__(self, home: Home | None) -> None:
        self.sightings: dict[Session, SessionFiles] = {}
        # Read at each poll. Whoever reports on what a poll found may use it, and read it again.
        self.locks: LockTable | None = None
        self._home = home
        self._sessions: list[Session] = []
        self._by_folder: dict[str, Session] = {}
        self._listing: Stamps = {}
        self._surrounding_folders = surrounding_folders(home)
        self._surroundings: list[Stamp | None] = []
        self._locked_inodes: set[int] = set()
        self._by_lock: dict[int, Session] = {}
        self._recent: list[Session] = []
        self._sweep: deque[Session] = deque()
        self._woken = threading.Event()
        self._hints: _Hints | None = None
        self._hinted: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._watches_home = False
        self._hints_worked = False

    def watch_home(self) -> None:
        """Have hints on every session. Without them, each poll has to look at half of the home."""
        self._watches_home = True
        roots = self._home.roots() if self._home else []
        self._watch(roots, self._keep_hint, _HOME_STEP_MS, recursive=True)

    def watch_closely(self, sessions: Iterable[Session]) -> None:
        """From now on, end a `wait` as soon as one of these changes, or their surroundings do."""
        folders = [*(session.folder for session in sessions), *self._surrounding_folders]
        self._watch(folders, lambda _path: self.wake(), _CLOSE_STEP_MS, recursive=False)

    def wait(self, seconds: float) -> None:
        """Block until something may have changed since the last wait ended, or at most this long."""
        self._woken.wait(seconds)
        self._woken.clear()

    def wake(self) -> None:
        """End a `wait`, from any thread."""
        self._woken.set()

    def close(self) -> None:
        if self._hints:
            self._hints.close()

    @property
    def has_hints(self) -> bool:
        """Whether a `poll` now would be likely to find something."""
        return not self._hinted.empty()

    @property
    def held(self) -> set[Session]:
        """The sessions whose lock was held at the last poll."""
        return {self._by_lock[inode] for inode in self._locked_inodes if inode in self._by_lock}

    def poll(self, also: Iterable[Session] = ()) -> Scan:
        """What has changed since the last poll. `also` names sessions to look at in any case."""
        changed, gone = self._arrivals_and_departures()
        changed |= self._locked_or_unlocked()
        for session in {*self.held, *self._recent, *self._drain_hinted(), *self._next_of_sweep(), *also}:
            seen = self.sightings.get(session)
            if seen and not _unchanged(seen.stamps):
                changed.add(session)
        for session in changed:
            seen = self.sightings[session] = sight(session)
            if seen.lock_inode:
                self._by_lock[seen.lock_inode] = session
        latest = sorted(changed, key=lambda session: (self.sightings[session].written_ms, session.folder), reverse=True)
        self._recent = list(dict.fromkeys([*latest[:RECENT], *self._recent]))[:RECENT]
        return Scan(latest, gone, self._surroundings_changed())

    def _keep_hint(self, path: str) -> None:
        self._hinted.put(path)
        self.wake()

    def _watch(self, folders: Iterable[Path], on_hint: Callable[[str], None], step_ms: int, *, recursive: bool) -> None:
        wanted = set(filter(os.path.isdir, folders))
        if not (self._hints and self._hints.folders == wanted):
            self.close()
            self._hints = _Hints(wanted, on_hint, step_ms, recursive=recursive)
            self._hints_worked = False

    def _arrivals_and_departures(self) -> tuple[set[Session], set[Session]]:
        if not self._home or _unchanged(self._listing):
            return set(), set()
        stamps = {str(root): stamp_of(root) for root in self._home.roots()}
        stamps |= {str(project): stamp_of(project) for project in self._home.projects()}
        self._listing = _if_settled(stamps)
        if self._watches_home:
            self.watch_home()  # a root may have appeared
        known = set(self._sessions)
        self._sessions = self._home.sessions()
        self._by_folder = {str(session.folder): session for session in self._sessions}
        present = set(self._sessions)
        for session in known - present:
            self._by_lock.pop(self.sightings.pop(session).lock_inode or 0, None)
        return present - known, known - present

    def _locked_or_unlocked(self) -> set[Session]:
        before = self.held
        if self.locks:
            self.locks.refresh()
        else:
            self.locks = LockTable()
        self._locked_inodes = self.locks.inodes
        return self.held ^ before

    def _drain_hinted(self) -> list[Session]:
        paths = [self._hinted.get() for _hint in range(self._hinted.qsize())]
        folders = {path.rpartition(os.sep)[0] for path in paths}
        return [self._by_folder[folder] for folder in folders if folder in self._by_folder]

    def _next_of_sweep(self) -> list[Session]:
        worked_before = self._hints_worked
        self._hints_worked = self._hints is not None and self._hints.working
        if self._hints_worked and not worked_before:
            return self._sessions  # what changed before the hints began is known only by looking
        count = SWEPT
        if not self._hints_worked:
            count = max(count, len(self._sessions) // 2 + 1)
        if len(self._sweep) < count:
            self._sweep.extend(self._sessions)
        return [self._sweep.popleft() for _turn in range(min(count, len(self._sweep)))]

    def _surroundings_changed(self) -> bool:
        before = self._surroundings
        self._surroundings = [stamp_of(folder) for folder in self._surrounding_folders]
        return self._surroundings != before


class _Hints:
    """A thread that passes on each path that the file system says has changed.

    It watches folders, because a watch on a file misses that file's replacement.
    """

    def __init__(self, folders: set[Path], on_hint: Callable[[str], None], step_ms: int, *, recursive: bool) -> None:
        self.folders = folders
        self.working = False
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(on_hint, step_ms, recursive), name="hints", daemon=True)
        if folders:
            self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self, on_hint: Callable[[str], None], step_ms: int, recursive: bool) -> None:
        import watchfiles

        # With the watch limit used up, or a folder gone, polling carries on alone.
        with suppress(OSError, RuntimeError):
            for changes in watchfiles.watch(
                *self.folders,
                recursive=recursive,
                step=step_ms,
                stop_event=self._stop,
                watch_filter=None,
                debounce=1,
                force_polling=False,
                # The first yield, even an empty one, shows that the watches are in place.
                yield_on_timeout=True,
                rust_timeout=3000,
            ):
                self.working = True
                for _change, path in changes:
                    on_hint(path)
        self.working = False


def stamp_of(path: str | Path) -> Stamp | None:
    try:
        return Stamp.of(os.stat(path))  # noqa: PTH116 (a Path costs more than the call)
    except OSError:
        return None


def sight(session: Session) -> SessionFiles:
    folder = str(session.folder)
    stamps = {folder: stamp_of(folder)}
    lock = stamp_of(f"{folder}/{LOCK_NAME}")
    lock_inode = lock.inode if lock else None
    with suppress(OSError):
        if log := session.log():
            stat = log.stat()
            stamps[str(log)] = Stamp.of(stat)
            return SessionFiles(log, stat.st_size, stat.st_mtime_ns // 1_000_000, lock_inode, _if_settled(stamps))
    return SessionFiles(None, 0, 0, lock_inode, _if_settled(stamps))


def _if_settled(stamps: Stamps) -> Stamps:
    """Empty if a file changed too recently for its time to tell of the next change."""
    now = time.time_ns()
    if any(stamp and abs(now - stamp.changed_ns) < TICK_NS for stamp in stamps.values()):
        return {}
    return stamps


def _unchanged(stamps: Stamps) -> bool:
    return bool(stamps) and all(stamp_of(path) == stamp for path, stamp in stamps.items())
