"""Which of the guarded sessions have changed, told from file times so that old logs are never opened."""

import os
from collections.abc import Iterable
from contextlib import suppress

from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session, log_format

# A log that has been quiet for this long is looked at only in a sweep.
_ACTIVE_MS = 10 * 60_000
SWEEP_MS = 20_000


class Scope:
    """The root sessions in `named`, or with None all that the home has or will have, and their subagents."""

    def __init__(self, home: Home, named: Iterable[Session] | None, max_age_ms: int) -> None:
        self.home = home
        self._named = None if named is None else {session.name for session in named}
        self._max_age_ms = max_age_ms
        self._listed: list[Session] = []
        self._sessions: dict[str, Session] = {}
        self._active = set(self._named or ())
        self._stamps: dict[str, tuple[int, int]] = {}
        self._parents: dict[str, str | None] = {}
        self._swept = 0

    def __contains__(self, root_id: object) -> bool:
        return root_id in (self._sessions if self._named is None else self._named)

    def session(self, session_id: str) -> Session | None:
        return self._sessions.get(session_id)

    def changed_roots(self, now: int) -> set[Session]:
        """At first, those written recently enough to act on."""
        names = self._active | self._newcomers()
        if abs(now - self._swept) >= SWEEP_MS:
            names, self._swept = set(self._sessions), now
        roots = (self._root_of(name) for name in names if self._has_changed(name, now))
        return {self._sessions[root] for root in roots if root and root in self}

    def _newcomers(self) -> set[str]:
        if (listed := self.home.sessions()) == self._listed:
            return set()
        before, self._listed = self._sessions, listed
        self._sessions = {
            session.name: session
            for session in listed
            # Only roots have this prefix.
            if self._named is None or session.name in self._named or not session.name.startswith("session-")
        }
        self._active &= self._sessions.keys()
        return self._sessions.keys() - before.keys()

    def _has_changed(self, name: str, now: int) -> bool:
        stamp = _stamp(self._sessions[name]) if name in self._sessions else None
        # A folder with no log yet is about to get one.
        quiet_ms = now - stamp[0] // 1_000_000 if stamp else 0
        if quiet_ms < _ACTIVE_MS or name in (self._named or ()):
            self._active.add(name)
        else:
            self._active.discard(name)
        if stamp is None or stamp == self._stamps.get(name):
            return False
        self._stamps[name] = stamp
        return quiet_ms <= self._max_age_ms

    def _root_of(self, name: str) -> str | None:
        seen = set()
        while name in self._sessions and name not in seen:
            seen.add(name)
            if name not in self._parents:
                # A folder under another name than its session's is someone's copy.
                if not (header := read_head(self._sessions[name], events=1).header) or header.id != name:
                    break
                self._parents[name] = header.subagent_of
            if (parent := self._parents[name]) is None:
                return name
            name = parent
        return None


def _stamp(session: Session) -> tuple[int, int] | None:
    """Time and size of the folder's latest log. It avoids pathlib, which would triple the cost of a sweep."""
    with suppress(OSError), os.scandir(session.folder) as entries:
        stats = (entry.stat() for entry in entries if log_format(entry.name) is not None)
        return max(((stat.st_mtime_ns, stat.st_size) for stat in stats), default=None)
    return None
