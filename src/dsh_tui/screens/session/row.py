"""One timeline row in full, and taking it away: to the clipboard or a file."""

from functools import partial
from typing import Any

from textual.app import App, ComposeResult
from textual.screen import ModalScreen

from dsh_tui.i18n import _
from dsh_tui.screens.popups import CLOSE
from dsh_tui.store.folders import note_path, write_private
from dsh_tui.timeline.index import Row
from dsh_tui.units import date_and_clock, duration
from dsh_tui.views.rows import row_as_text, summarise
from dsh_tui.widgets.key_hints import KeyHints
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.pager import Pager
from dsh_tui.widgets.paint import set_title

# Terminals drop longer clipboard sequences without a word.
_CLIPBOARD_BYTES = 70_000


def copy_row(app: App[Any], row: Row) -> None:
    text = row_as_text(row)
    if len(text.encode()) > _CLIPBOARD_BYTES:
        app.notify(_("This row is too long for a terminal's clipboard. Save it to a file instead."), severity="warning")
        return
    app.copy_to_clipboard(text)
    app.notify(_("Sent to the clipboard. If your terminal ignores that, save it to a file instead."))


def save_row(app: App[Any], row: Row, session_id: str) -> None:
    path = note_path("saved", f"{session_id}-{row.number}", ".txt")
    try:
        write_private(path, (row_as_text(row) + "\n").encode())
    except OSError as error:
        app.notify(_("Could not save {path}: {error}").format(path=path, error=error.strerror), severity="error")
    else:
        app.notify(_("Saved as {path}").format(path=path), timeout=20)


class RowScreen(ModalScreen[None]):
    BINDINGS = [
        bind("row.copy", "copy"),
        bind("row.save", "save"),
        CLOSE,
    ]

    def __init__(self, row: Row, session_id: str) -> None:
        super().__init__(classes="popup")
        self._row, self._session_id = row, session_id

    def compose(self) -> ComposeResult:
        from dsh_tui.views.detail import row_detail  # Markdown and Pygments are slow to import

        pager = Pager(partial(row_detail, self._row, "github-dark" if self.app.current_theme.dark else "friendly"))
        summary, event = summarise(self._row), self._row.event
        title = [summary.label[0], summary.outcome[0], "" if summary.took is None else duration(summary.took)]
        place = [date_and_clock(summary.time), f"seq {event.seq}" if event and event.seq is not None else ""]
        set_title(pager, " · ".join(filter(None, title)), " · ".join(filter(None, place)))
        yield pager.add_class("window")
        yield KeyHints()

    def action_copy(self) -> None:
        copy_row(self.app, self._row)

    def action_save(self) -> None:
        save_row(self.app, self._row, self._session_id)
