"""The summaries of the rows near the screen, so that painting never reads a file."""

import threading
from collections.abc import Iterable

from dsh_tui.state.recent import remember
from dsh_tui.timeline.index import Timeline
from dsh_tui.timeline.rows import RowVersion
from dsh_tui.timeline.summary import Summary, summarise

_KEPT = 1500
_AT_ONCE = 50


class Summaries:
    """A cache of row summaries, filled off the event loop."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self._reader = timeline.reader()
        self._reading = threading.Lock()
        # Each with the version of its row that it was made from.
        self._known: dict[int, tuple[RowVersion, Summary]] = {}

    def get(self, row: int) -> Summary | None:
        known = self._known.get(row)
        return known[1] if known else None

    def missing(self, rows: Iterable[int]) -> list[int]:
        """Those of the rows that have no summary, or one that is out of date."""
        return [row for row in rows if not self._is_current(row)]

    def fetch(self, rows: Iterable[int]) -> None:
        """Reads the log: not for the event loop."""
        with self._reading:
            versions = {row: self.timeline.rows.version(row) for row in self.missing(rows)}
            numbers = list(versions)
            for start in range(0, len(numbers), _AT_ONCE):
                for row in self.timeline.read(numbers[start : start + _AT_ONCE], self._reader):
                    remember(self._known, row.number, (versions[row.number], summarise(row)), _KEPT)

    def _is_current(self, row: int) -> bool:
        known = self._known.get(row)
        return known is not None and known[0] == self.timeline.rows.version(row)
