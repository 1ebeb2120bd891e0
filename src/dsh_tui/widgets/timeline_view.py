"""The timeline, of any length, and the preview of the row under its cursor."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from textual.message import Message

from dsh_tui.i18n import _
from dsh_tui.text import Line
from dsh_tui.timeline.index import Timeline
from dsh_tui.timeline.listing import EVERYTHING, Listing, RowFilter
from dsh_tui.timeline.rows import Rows
from dsh_tui.timeline.summaries import Summaries
from dsh_tui.views.detail import row_document, row_heading
from dsh_tui.views.document import Document, lay_out
from dsh_tui.views.rows import date_line, row_line
from dsh_tui.widgets.cursor_list import CursorList
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.paint import set_title

# The cursor must rest this long, so that a held key reads nothing.
_REST_S = 0.08
# The row's window has the rest.
_MOST_ITEMS = 300


class TimelineView(CursorList):
    """The timeline's rows. It follows the end until the reader moves away."""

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
    row_filter = EVERYTHING
    _listing = Listing(Rows(), 0)
    _trailer: Sequence[Line] = ()
    _running_at: int | None = None
    _fetching = False

    @property
    def row(self) -> int | None:
        """The row under the cursor."""
        return self._listing.row_at(self.cursor)

    def show(self, summaries: Summaries, row_count: int, trailer: Sequence[Line], running_at: int | None) -> None:
        """`trailer` is what has no row yet: streaming text, queued messages."""
        is_another_log = summaries is not self.summaries
        if is_another_log:
            self.following = True
            self.found = ()
        has_grown = row_count != self.row_count
        self.summaries = summaries
        self.row_count = row_count
        self._trailer = trailer
        self._running_at = running_at
        # A row that is already there can fail later.
        if is_another_log or has_grown or self.row_filter.failures:
            self._list_rows()
        self._settle()

    def filter(self, row_filter: RowFilter) -> None:
        row = self.row
        self.row_filter = row_filter
        self._list_rows()
        self._settle()
        if row is not None and not self.following:
            self.go_to(row)

    def shows(self, row: int) -> bool:
        return self._listing.row_at(self._listing.line_of(row)) == row

    def go_to(self, row: int) -> None:
        self.move_to(self._listing.line_of(row), centre=True)

    def move_to(self, index: int, *, centre: bool = False) -> None:
        last = len(self._listing) - 1
        index = max(min(index, last), 0)
        if self._listing.date_at(index):
            # The cursor steps over a date, but brings it into view.
            step = -1 if 0 < index < self.cursor else 1
            super().move_to(index)
            index += step
        self.following = index >= last
        super().move_to(index, centre=centre)
        self._settle()
        self.post_message(self.Moved())

    def line_at(self, index: int) -> Line:
        beyond = index - len(self._listing)
        if beyond < 0:
            if day := self._listing.date_at(index):
                return date_line(day)
            return self._row_line(self._listing.row_at(index) or 0)
        if beyond < len(self._trailer):
            return self._trailer[beyond]
        if index == 0:
            return [(self._why_empty(), "dim")]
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

    def _row_line(self, row: int) -> Line:
        summary = self.summaries.get(row) if self.summaries else None
        if summary is None:
            return [("…", "dim")]
        line = row_line(summary, self.line_width, self._running_at)
        if row in self.found:
            time, _tone = line[0]
            line[0] = (time[:-1] + "★", "warn")
        return line

    def _why_empty(self) -> str:
        if self.summaries is None:
            return _("Reading the log…")
        if self.row_filter is EVERYTHING:
            return _("Nothing has happened yet.")
        return _("No row is of this kind.")

    def _list_rows(self) -> None:
        if self.summaries:
            self._listing = Listing(self.summaries.timeline.rows, self.row_count, self.row_filter)

    def _settle(self) -> None:
        self.set_length(len(self._listing) + len(self._trailer))
        if self.following:
            self.cursor = max(len(self._listing) - 1, 0)
            self.scroll_to(y=self.max_scroll_y, animate=False, immediate=True, force=True)
        self.repaint()

    def _near(self, pages: int) -> Sequence[int]:
        """The rows in sight, and those of as many pages on either side."""
        top = self.scroll_offset.y
        height = self.size.height
        return self._listing.rows_between(top - pages * height, top + (pages + 1) * height)

    async def _fetch(self, summaries: Summaries) -> None:
        await asyncio.to_thread(summaries.fetch, self._near(1))
        self._fetching = False
        self.repaint()


class RowPreview(DocumentView, can_focus=False):
    """The selected row in full, beside the timeline. Reads the row in a thread, and again when its result arrives."""

    def __init__(self) -> None:
        super().__init__(id="preview", classes="pane")
        self._wanted: tuple[Timeline, int, int] | None = None

    def follow(self, view: TimelineView) -> None:
        if view.summaries is None or view.row is None:
            return
        timeline = view.summaries.timeline
        wanted = (timeline, view.row, timeline.rows.partners[view.row])
        if wanted != self._wanted:
            self._wanted = wanted
            self.run_worker(self._load(timeline, view.row), exclusive=True)

    async def _load(self, timeline: Timeline, number: int) -> None:
        await asyncio.sleep(_REST_S)
        title, document = await asyncio.to_thread(_read, timeline, number, self.line_width)
        set_title(self, title)
        self.show(document)
        self.move_to(0)


def _read(timeline: Timeline, number: int, width: int) -> tuple[str, Document]:
    (row,) = timeline.read([number])
    return row_heading(row), [*lay_out(row_document(row)[:_MOST_ITEMS], width)[:_MOST_ITEMS]]
