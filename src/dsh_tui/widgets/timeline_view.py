"""The timeline, of any length. It follows the end until the reader moves away."""

import asyncio
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from textual.message import Message

from dsh_tui.i18n import _
from dsh_tui.text import Line
from dsh_tui.timeline.rows import Kind
from dsh_tui.views.rows import row_line
from dsh_tui.views.summaries import Summaries
from dsh_tui.widgets.cursor_list import CursorList


class TimelineView(CursorList):
    @dataclass
    class Opened(Message):
        row: int

    class Moved(Message):
        """The reader moved the cursor."""

    following = True
    summaries: Summaries | None = None
    # Rows to mark as matching a search.
    found: Collection[int] = ()
    row_count = 0
    _rows: Sequence[int] = ()
    _filter: tuple[Collection[Kind], bool] | None = None
    _trailer: Sequence[Line] = ()
    _running_at: int | None = None
    _fetching = False

    @property
    def row(self) -> int | None:
        return self._rows[min(self.cursor, len(self._rows) - 1)] if self._rows else None

    def show(self, summaries: Summaries, row_count: int, trailer: Sequence[Line], running_at: int | None) -> None:
        """`trailer` is what has no row yet: streaming text, queued messages."""
        if summaries is not self.summaries:
            self.following, self.found = True, ()
        renewed = summaries is not self.summaries or row_count != self.row_count
        self.summaries, self.row_count, self._trailer, self._running_at = summaries, row_count, trailer, running_at
        if renewed:
            self._select_rows()
        self._settle()

    def filter(self, kinds: Collection[Kind] | None, *, failures: bool = False) -> None:
        row, self._filter = self.row, None if kinds is None else (kinds, failures)
        self._select_rows()
        self._settle()
        if row is not None and not self.following:
            self.move_to(bisect_left(self._rows, row), centre=True)

    def shows(self, row: int) -> bool:
        index = bisect_left(self._rows, row)
        return index < len(self._rows) and self._rows[index] == row

    def go_to(self, row: int) -> None:
        self.move_to(bisect_left(self._rows, row), centre=True)

    def move_to(self, index: int, *, centre: bool = False) -> None:
        last = len(self._rows) - 1
        self.following = index >= last
        super().move_to(min(index, last), centre=centre)
        self._settle()
        self.post_message(self.Moved())

    def line_at(self, index: int) -> Line:
        if index < len(self._rows) and self.summaries:
            row = self._rows[index]
            if not (summary := self.summaries.get(row)):
                return [("…", "dim")]
            line = row_line(summary, self.line_width, self._running_at)
            return [(line[0][0][:-1] + "★", "warn"), *line[1:]] if row in self.found else line
        if index - len(self._rows) < len(self._trailer):
            return self._trailer[index - len(self._rows)]
        if index == 0:
            empty = _("No row is of this kind.") if self._filter else _("Nothing has happened yet.")
            return [(empty if self.summaries else _("Reading the log…"), "dim")]
        return []

    def repaint(self) -> None:
        super().repaint()
        if self.summaries and not self._fetching and self.summaries.missing(self._near(0)):
            self._fetching = True
            self.run_worker(self._fetch(self.summaries))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        if new_value < old_value and new_value < self.max_scroll_y:  # the wheel, or the scrollbar
            self.following = False
        super().watch_scroll_y(old_value, new_value)

    def on_resize(self) -> None:
        self._settle()

    def action_open(self) -> None:
        if self.row is not None:
            self.post_message(self.Opened(self.row))

    def _select_rows(self) -> None:
        self._rows = range(self.row_count)
        if self._filter and self.summaries:
            kinds, failures = self._filter
            self._rows = self.summaries.timeline.rows.matching(kinds, 0, self.row_count, failures=failures)

    def _settle(self) -> None:
        self.set_length(len(self._rows) + len(self._trailer))
        if self.following:
            self.cursor = max(len(self._rows) - 1, 0)
            self.scroll_to(y=self.max_scroll_y, animate=False, immediate=True, force=True)
        self.repaint()

    def _near(self, pages: int) -> Sequence[int]:
        top, height = self.scroll_offset.y, self.size.height
        return self._rows[max(top - pages * height, 0) : top + (pages + 1) * height]

    async def _fetch(self, summaries: Summaries) -> None:
        await asyncio.to_thread(summaries.fetch, self._near(1))
        self._fetching = False
        self.repaint()
