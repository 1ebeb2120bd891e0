"""The summaries of the rows near the screen, so that painting never reads a file."""

import threading
from collections.abc import Iterable

from dsh_tui.state.recent import remember
from dsh_tui.timeline.index import Timeline
from dsh_tui.views.rows import Summary, summarise

_KEPT = 1500
_AT_ONCE = 50


class Summaries:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self._reader = timeline.reader()
        self._reading = threading.Lock()
        # Each with the partner that its row had when it was read.
        self._known: dict[int, tuple[int, Summary]] = {}

    def get(self, row: int) -> Summary | None:
        known = self._known.get(row)
        return known[1] if known else None

    def missing(self, rows: Iterable[int]) -> list[int]:
        partners = self.timeline.rows.partners
        return [row for row in rows if self._known.get(row, (None,))[0] != partners[row]]

    def fetch(self, rows: Iterable[int]) -> None:
        """Reads the log: not for the event loop."""
        with self._reading:
            wanted = {row: self.timeline.rows.partners[row] for row in self.missing(rows)}
            numbers = list(wanted)
            for start in range(0, len(numbers), _AT_ONCE):
                for row in self.timeline.read(numbers[start : start + _AT_ONCE], self._reader):
                    remember(self._known, row.number, (wanted[row.number], summarise(row)), _KEPT)
