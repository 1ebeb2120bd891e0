"""Which sessions of a home may have changed, at a cost that hardly depends on how many there are."""

import os
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dsh_tui.log.home import TICK_NS, Home, Session
from dsh_tui.log.locks import LOCK_NAME, LockTable
from dsh_tui.log.tail import Stamp

# Each look covers the sessions that a host holds, this many that changed last, and this many of the rest in turn.
RECENT = 40
SWEPT = 40

Stamps = dict[str, Stamp | None]


class Sighting(NamedTuple):
    """A session's files as they were just before it was read."""

    # None if the folder has no log yet, or cannot be listed.
    log: Path | None
    size: int
    written_ms: int
    lock_inode: int | None
    stamps: Stamps


def stamp_of(path: str | Path) -> Stamp | None:
    try:
        return Stamp.of(os.stat(path))  # noqa: PTH116 (a Path costs more than the call)
    except OSError:
        return None


def sight(session: Session) -> Sighting:
    folder = str(session.folder)
    stamps, log, size, written_ms = {folder: stamp_of(folder)}, None, 0, 0
    with suppress(OSError):
        if log := session.log():
            stat = log.stat()
            stamps[str(log)], size, written_ms = Stamp.of(stat), stat.st_size, stat.st_mtime_ns // 1_000_000
    lock = stamp_of(f"{folder}/{LOCK_NAME}")
    return Sighting(log, size, written_ms, lock.inode if lock else None, _if_settled(stamps))


def _if_settled(stamps: Stamps) -> Stamps:
    """Empty if a file changed too recently for its time to tell of the next change."""
    now = time.time_ns()
    return {} if any(stamp and abs(now - stamp.changed_ns) < TICK_NS for stamp in stamps.values()) else stamps


class HomeScanner:
    def __init__(self, home: Home) -> None:
        self.sightings: dict[Session, Sighting] = {}
        self._home = home
        self._sessions: list[Session] = []
        self._folders: Stamps = {}
        self._locked: set[int] = set()
        self._by_lock: dict[int, Session] = {}
        self._recent: dict[Session, None] = {}
        self._sweep: deque[Session] = deque()

    @property
    def held(self) -> set[Session]:
        return {self._by_lock[inode] for inode in self._locked if inode in self._by_lock}

    def look(self, also: Iterable[Session] = ()) -> tuple[list[Session], set[Session]]:
        """Those that are new or may have changed, the latest first, and those that have gone."""
        changed, gone = self._arrivals_and_departures()
        held_before, self._locked = self.held, LockTable().inodes
        held = self.held
        changed |= held ^ held_before
        for session in {*held, *self._recent, *self._next_of_sweep(), *also}:
            if (seen := self.sightings.get(session)) and not _unchanged(seen.stamps):
                changed.add(session)
        for session in changed - gone:
            self.sightings[session] = seen = sight(session)
            if seen.lock_inode:
                self._by_lock[seen.lock_inode] = session
        latest = sorted(changed - gone, key=lambda session: (self.sightings[session].written_ms, session), reverse=True)
        if latest:
            self._recent = dict.fromkeys([*dict.fromkeys([*latest[:RECENT], *self._recent])][:RECENT])
        return latest, gone

    def _arrivals_and_departures(self) -> tuple[set[Session], set[Session]]:
        if _unchanged(self._folders):
            return set(), set()
        top = self._home.path / "sessions"
        stamps = {str(top): stamp_of(top)}
        self._folders = _if_settled(stamps | {str(project): stamp_of(project) for project in self._home.projects()})
        before, self._sessions = self._sessions, self._home.sessions()
        present, known = set(self._sessions), set(before)
        for session in known - present:
            self._by_lock.pop(self.sightings.pop(session).lock_inode or 0, None)
        return present - known, known - present

    def _next_of_sweep(self) -> list[Session]:
        if not self._sweep:
            self._sweep.extend(self._sessions)
        return [self._sweep.popleft() for _turn in range(min(SWEPT, len(self._sweep)))]


def _unchanged(stamps: Stamps) -> bool:
    return bool(stamps) and all(stamp_of(path) == stamp for path, stamp in stamps.items())
