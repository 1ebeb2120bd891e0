"""One timeline row in full, and taking it away: to the clipboard or a file."""

from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import App

from dsh_tui.screens.copying import copy_text, save_text
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.summary import summarise
from dsh_tui.units import date_and_clock
from dsh_tui.views.detail import row_document, row_heading
from dsh_tui.views.rows import row_as_text
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import set_title


def copy_row(app: App[Any], row: Row) -> None:
    copy_text(app, row_as_text(row))


def save_row(app: App[Any], row: Row, session_id: str) -> None:
    save_text(app, row_as_text(row), f"{session_id}-{row.number}", ".txt")


class RowScreen(DocumentScreen):
    """A row in full. `step` moves the timeline's cursor by that many rows, and reads the row that it is then on."""

    BINDINGS = [
        bind("row.previous", "step(-1)"),
        bind("row.next", "step(1)"),
        bind("row.copy", "copy"),
        bind("row.save", "save"),
    ]

    def __init__(self, row: Row, session_id: str, step: Callable[[int], Awaitable[Row | None]]) -> None:
        super().__init__("", lambda _width: row_document(self._row))
        self._session_id = session_id
        self._step = step
        self.view.add_class("-tall")
        self._set_row(row)

    def _set_row(self, row: Row) -> None:
        self._row = row
        place = [date_and_clock(summarise(row).time)]
        if row.event and row.event.seq is not None:
            place.append(f"seq {row.event.seq}")
        set_title(self.view, row_heading(row), " · ".join(place))

    async def action_step(self, step: int) -> None:
        if row := await self._step(step):
            self._set_row(row)
            self.view.move_to(0)
            self.rebuild()

    def action_copy(self) -> None:
        copy_row(self.app, self._row)

    def action_save(self) -> None:
        save_row(self.app, self._row, self._session_id)
