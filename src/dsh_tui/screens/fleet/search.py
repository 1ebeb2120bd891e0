"""Searching every session from the fleet."""

import threading
from collections.abc import Callable, Sequence

from dsh_tui.fleet.model import Source
from dsh_tui.fleet.search import search_fleet
from dsh_tui.i18n import _
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.views.document import Document, ToRow
from dsh_tui.views.search import matches_document
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.paint import set_title


class SearchScreen(DocumentScreen):
    """The matches, by session. It stays open below the session that one leads to, so that the next is a key away."""

    def __init__(self, sources: Sequence[Source], text: str, open_row: Callable[[ToRow], object]) -> None:
        self._heading = _("Search: {text}").format(text=text)
        super().__init__(self._heading, self._document)
        self._sources = sources
        self._text = text
        self._open_row = open_row
        self._found: Document | None = None
        self._searching = threading.Lock()
        self.view.add_class("-tall")
        set_title(self.view, self._heading, _("searching…"))

    def _document(self, _width: int) -> Document:
        # A resize asks again, perhaps while the first thread is still at work.
        with self._searching:
            if self._found is None:
                self._found = matches_document(search_fleet(self._sources, self._text), self._text)
        return self._found

    def show(self, rows: Document) -> None:
        set_title(self.view, self._heading)
        super().show(rows)

    def on_document_view_chosen(self, message: DocumentView.Chosen) -> None:
        message.prevent_default()
        if isinstance(message.target, ToRow) and self.is_active:
            self._open_row(message.target)
