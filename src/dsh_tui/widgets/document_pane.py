"""The widget behind each of `views.panes.PANES`."""

import asyncio

from textual.message import Message

from dsh_tui.i18n import _
from dsh_tui.text import Line
from dsh_tui.views.arrangement import FRAME
from dsh_tui.views.document import PaneContent, Room, ViewContext, lay_out
from dsh_tui.views.panes import Pane
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.paint import FIRST_PAINT_S

# The frame, the cursor's mark and the scrollbar.
_MARGINS = 4


class DocumentPane(DocumentView):
    """A pane's document in a frame. It builds the content itself, in a thread if the pane is slow."""

    class Loaded(Message):
        """Content has arrived from the thread."""

    def __init__(self, pane: Pane) -> None:
        super().__init__(id=pane.id, classes="pane")
        self.pane = pane
        self.title = _(pane.title)
        self.content = PaneContent(Room.NONE, [], [])
        self._heights: dict[int, int] = {}
        self._wanted: tuple[object, ViewContext] | None = None
        self._is_loading = False

    @property
    def room(self) -> Room:
        return self.content.room

    @property
    def summary(self) -> Line:
        return self.content.summary

    def height_at(self, width: int) -> int:
        if width not in self._heights:
            rows = lay_out(self.content.in_frame, max(width - _MARGINS, 1))
            self._heights[width] = max(len(rows), 1) + FRAME
        return self._heights[width]

    def show_context(self, context: ViewContext) -> None:
        if not self.pane.reload_on:
            self._set_content(self.pane.content(context))
            return
        version = self.pane.reload_on(context)
        if self._wanted is None or version != self._wanted[0]:
            delay = 0 if self._wanted else FIRST_PAINT_S
            self._wanted = (version, context)
            if not self._is_loading:
                self._is_loading = True
                self.run_worker(self._load(delay))

    async def _load(self, delay: float) -> None:
        """One load at a time. Of the changes that come meanwhile, only the last is loaded next."""
        await asyncio.sleep(delay)
        loaded = None
        while self._wanted and self._wanted is not loaded:
            loaded = self._wanted
            self._set_content(await asyncio.to_thread(self.pane.content, loaded[1]))
            self.post_message(self.Loaded())
        self._is_loading = False

    def _set_content(self, content: PaneContent) -> None:
        if content.in_frame != self.content.in_frame:
            self._heights = {}
            self.show(content.in_frame)
        self.content = content
