"""The widget behind each of `views.panes.PANES`."""

import asyncio

from textual.message import Message

from dsh_tui.i18n import _
from dsh_tui.text import Line
from dsh_tui.views.document import PaneContent, Room, ViewContext
from dsh_tui.views.fit import fit
from dsh_tui.views.panes import Pane
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.paint import set_title

_NOTHING_YET = object()


class StatusPane(DocumentView):
    """A pane's document in a frame. It builds the content itself, in a thread if the pane reads the disk."""

    class Loaded(Message):
        """Content has arrived from the thread."""

    def __init__(self, pane: Pane) -> None:
        super().__init__(id=pane.id, classes="pane")
        self.pane = pane
        self.content = PaneContent(Room.NONE, [], [[(_("Loading…"), "dim")]])
        self._loaded_for: object = _NOTHING_YET
        self._is_loading = False
        set_title(self, _(pane.title))

    def show_context(self, context: ViewContext, *, compact: bool, wraps: bool) -> None:
        if not self.pane.reload_on:
            self.content = self.pane.content(context)
        elif not self._is_loading and (version := self.pane.reload_on(context)) != self._loaded_for:
            self._is_loading = True
            self._loaded_for = version
            self.run_worker(self._load(context))
        document = self.content.document
        if compact:
            name: Line = fit([(_(self.pane.title), "accent")], 10)
            document = [[*name, *self.content.summary]]
        self.show(document, wraps=wraps and not compact)

    async def _load(self, context: ViewContext) -> None:
        self.content = await asyncio.to_thread(self.pane.content, context)
        self._is_loading = False
        self.post_message(self.Loaded())
