"""Searching every session of a home. Rows are made only for a log that has the text.

Run as a program, this module is one of the processes that share a large search.
"""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.home_reports import is_worth_a_pool
from dsh_tui.sessions.pool import Pool, serve_in_pool
from dsh_tui.sessions.scanner import sight
from dsh_tui.timeline.index import Row, Timeline
from dsh_tui.timeline.search import Query, Skimmed, scan

_PAGE = 200
_NUMBERED = "numbered"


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


class _Found(msgspec.Struct):
    """The matches in one log, as a worker hands them over."""

    log: bytes
    id: str
    title: str
    rows: list[int]
    timeline: msgspec.Raw
    # Most of those rows' lines, by position.
    lines: dict[int, bytes]


class HomeSearch:
    """A search of every log in a home. Iterate it for the sessions with a match, the latest first."""

    def __init__(
        self, home: Home, text: str, *, since: int | None = None, limit: int | None = None, numbered: bool = True
    ) -> None:
        """With `limit`, only so many of each session's latest matches are read.

        It is quicker if the rows need not be `numbered` as in their session's timeline.
        """
        self._numbered = numbered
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
        for session, found in self._scan_all(recent):
            if found and (matches := self._matches(session, found)):
                yield matches

    def _scan_all(self, sessions: list[Session]) -> Iterator[tuple[Session, _Found | None]]:
        if not is_worth_a_pool([sight(session).size for session in sessions]):
            yield from ((session, self._scan(session)) for session in sessions)
            return
        groups = {session: [session] for session in sessions}
        with closing(Pool(groups, __name__, self._query.text, _NUMBERED if self._numbered else "")) as pool:
            for session, answers in pool.results(in_order=True):
                if session in answers:
                    yield session, msgspec.msgpack.decode(answers[session], type=_Found | None)
                else:
                    yield session, self._scan(session)

    def _written_at(self, session: Session) -> int:
        try:
            return session.written_at()
        except OSError as error:
            self._leave_out(session, error)
            return 0

    def _scan(self, session: Session) -> _Found | None:
        try:
            return _find_in(session, self._query, numbered=self._numbered)
        except OSError as error:
            self._leave_out(session, error)
            return None

    def _matches(self, session: Session, found: _Found) -> SessionMatches | None:
        timeline = Timeline(Path(os.fsdecode(found.log)), found.timeline)
        numbers = [row for row in found.rows if timeline.rows.seconds[row] >= self._since // 1000]
        if not numbers:
            return None
        shown = numbers
        if self._limit is not None:
            shown = numbers[max(len(numbers) - self._limit, 0) :]
        pages = (shown[start : start + _PAGE] for start in range(0, len(shown), _PAGE))
        rows = (row for page in map(partial(timeline.read, reader=timeline.reader(found.lines)), pages) for row in page)
        return SessionMatches(session, found.id, found.title, len(numbers), rows)

    def _leave_out(self, session: Session, error: OSError) -> None:
        self.left_out.append(f"{session.name}: {error.strerror}")


def _find_in(session: Session, query: Query, *, numbered: bool) -> _Found | None:
    log = session.log()
    # A bare scan is quicker, and stops at the first hit.
    if log is None or not any(scan(log, query)):
        return None
    skimmed = Skimmed(log, query, numbered=numbered)
    numbers = skimmed.matching_rows()
    state = skimmed.state
    return _Found(
        os.fsencode(log), state.id_or(session.name), state.name, numbers, skimmed.timeline.pack(), skimmed.lines
    )


def _scan_for_parent(session: Session, text: str, option: str) -> bytes:
    """A log that cannot be read gets no answer, so that the parent tries it and says why."""
    with suppress(OSError):
        return msgspec.msgpack.encode(_find_in(session, Query(text), numbered=option == _NUMBERED))
    return b""


if __name__ == "__main__":
    serve_in_pool(_scan_for_parent)
