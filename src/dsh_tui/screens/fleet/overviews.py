"""The fleet's windows on many sessions at once: the report, what they have cost, and a search of them all."""

import threading
from collections.abc import Callable, Sequence
from functools import cache

from dsh_tui.fleet.entry import Entry
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.search import search_fleet
from dsh_tui.fleet.writeup import write_up_fleet
from dsh_tui.i18n import _
from dsh_tui.screens.copying import copy_text, save_text
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.sessions.day_spend import charges_since
from dsh_tui.sessions.home_reports import read_home
from dsh_tui.state.usage import topmost
from dsh_tui.units import clock
from dsh_tui.views.document import Document, Markdown, ToRow
from dsh_tui.views.search import matches_document
from dsh_tui.views.usage import home_usage_document
from dsh_tui.views.writeup import writeup_parts
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import set_title


class ReportScreen(DocumentScreen):
    """What `report` prints, for the marked sessions or, with none marked, for the last day on every machine."""

    BINDINGS = [bind("row.copy", "copy"), bind("row.save", "save")]

    def __init__(self, sources: Sequence[Source], marked: Sequence[Entry], now: int) -> None:
        super().__init__(_("Report"), self._document)
        self._sources = sources
        self._marked = marked
        self._now = now
        self._parts: list[str] = []
        self._writing = threading.Lock()
        self.view.add_class("-tall")

    def _document(self, _width: int) -> Document:
        # A resize asks again, perhaps while the first thread is still at work.
        with self._writing:
            if not self._parts:
                self._parts = writeup_parts(write_up_fleet(self._sources, self._marked, self._now))
        document: Document = []
        for part in self._parts:
            document += [Markdown(part), []]
        return document

    def action_copy(self) -> None:
        if self._parts:
            copy_text(self.app, "\n\n".join(self._parts))

    def action_save(self) -> None:
        if self._parts:
            save_text(self.app, "\n\n".join(self._parts), clock(self._now, "report-%Y-%m-%d-%H%M%S"), ".md")


def usage_screen(sources: Sequence[Source], now: int) -> DocumentScreen:
    """What the sessions of this machine have cost."""
    homes = [source.home for source in sources if isinstance(source, LocalSource)]
    # A resize asks for the document again.
    reports = cache(lambda: {session: report for home in homes for session, report in read_home(home).items()})
    charges = cache(lambda since: charges_since(reports(), since))

    def document(width: int) -> Document:
        return home_usage_document(list(topmost(reports()).values()), charges, now, width)

    screen = DocumentScreen(_("Usage on this machine"), document)
    screen.view.add_class("-tall")
    return screen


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
