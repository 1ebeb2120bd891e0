"""Searching every session of a home. Only a log that has the text is folded.

Run as a program, this module is one of the processes that share a large search.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import msgspec

from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.sessions.home_reports import is_worth_a_pool
from dsh_tui.sessions.pool import Pool, serve_in_pool
from dsh_tui.sessions.scanner import sight
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.search import Hit, Query, changes_with, rows_of, scan

_PAGE = 200


class SessionMatches(NamedTuple):
    """The rows of one session that have the text. They are read from the log as they are asked for."""

    session: Session
    id: str
    title: str
    total: int
    rows: Iterator[Row]

    def objects(self, query: Query) -> Iterator[dict[str, object]]:
        """The lines of `search --json`."""
        from dsh_tui.timeline.row_json import row_json  # a search that finds nothing does without it

        for row in self.rows:
            yield {"id": self.id, "title": self.title, "matches": self.total, "excerpt": query.excerpt(row)} | row_json(
                row
            )


class HomeSearch:
    """A search of every log in a home. Iterate it for the sessions with a match, the latest first."""

    def __init__(self, home: Home, text: str, *, since: int | None = None, limit: int | None = None) -> None:
        """With `limit`, only so many of each session's latest matches are read."""
        self._home = home
        self._query = Query(text)
        self._since = since or 0
        self._limit = limit
        # The logs that could not be searched, each with the reason.
        self.left_out: list[str] = []

    def __iter__(self) -> Iterator[SessionMatches]:
        written = {session: self._written_at(session) for session in self._home.sessions()}
        recent = [session for session, time in written.items() if time and time >= self._since]
        recent.sort(key=written.__getitem__, reverse=True)
        for session, hits in self._scan_all(recent):
            if hits and (matches := self._matches(session, hits)):
                yield matches

    def _scan_all(self, sessions: list[Session]) -> Iterator[tuple[Session, list[Hit]]]:
        if not is_worth_a_pool([sight(session).size for session in sessions]):
            yield from ((session, self._scan(session)) for session in sessions)
            return
        groups = {session: [session] for session in sessions}
        with closing(Pool(groups, __name__, self._query.text)) as pool:
            for session, answers in pool.results(in_order=True):
                if session in answers:
                    yield session, msgspec.msgpack.decode(answers[session], type=list[Hit])
                else:
                    yield session, self._scan(session)

    def _written_at(self, session: Session) -> int:
        try:
            return session.written_at()
        except OSError as error:
            self._leave_out(session, error)
            return 0

    def _scan(self, session: Session) -> list[Hit]:
        try:
            return _hits_in(session, self._query)
        except OSError as error:
            self._leave_out(session, error)
            return []

    def _matches(self, session: Session, hits: list[Hit]) -> SessionMatches | None:
        follower = _folded(session)
        timeline = follower.timeline
        if timeline is None:
            return None
        row_count = len(timeline.rows)
        found = rows_of(hits, timeline.rows, row_count) | changes_with(self._query, timeline.rows, row_count)
        numbers = sorted(row for row in found if timeline.rows.seconds[row] >= self._since // 1000)
        if not numbers:
            return None
        shown = numbers
        if self._limit is not None:
            shown = numbers[max(len(numbers) - self._limit, 0) :]
        pages = (shown[start : start + _PAGE] for start in range(0, len(shown), _PAGE))
        rows = (row for page in map(partial(timeline.read, reader=timeline.reader()), pages) for row in page)
        state = follower.state
        return SessionMatches(session, state.id_or(session.name), state.name, len(numbers), rows)

    def _leave_out(self, session: Session, error: OSError) -> None:
        self.left_out.append(f"{session.name}: {error.strerror}")


def _hits_in(session: Session, query: Query) -> list[Hit]:
    log = session.log()
    if log is None:
        return []
    return [hit for hits in scan(log, query) for hit in hits]


def _folded(session: Session) -> LogFollower:
    follower = LogFollower(session, with_timeline=True)
    follower.catch_up()
    follower.save()
    return follower


def _scan_for_parent(session: Session, text: str) -> bytes:
    """A log that cannot be read gets no answer, so that the parent tries it and says why."""
    with suppress(OSError):
        hits = _hits_in(session, Query(text))
        if hits:
            _folded(session)  # the parent then finds the rows in the cache
        return msgspec.msgpack.encode(hits)
    return b""


if __name__ == "__main__":
    serve_in_pool(_scan_for_parent)
