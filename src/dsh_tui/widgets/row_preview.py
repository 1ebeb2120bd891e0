"""The row under the timeline's cursor, in full, beside or below the timeline."""

import asyncio

from dsh_tui.timeline.index import Timeline
from dsh_tui.views.detail import row_document, row_heading
from dsh_tui.views.document import Document, lay_out
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.paint import set_title
from dsh_tui.widgets.timeline_view import TimelineView

# The cursor must rest this long, so that a held key reads nothing.
_REST_S = 0.08
# The row's window has the rest.
_MOST_ITEMS = 300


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
