"""The fleet's rows. The cursor belongs to a session, not to a place, and rows hold still while keys are pressed."""

import time
from collections.abc import Callable

from textual.message import Message

from dsh_tui.fleet.entry import Key
from dsh_tui.fleet.model import Fleet
from dsh_tui.fleet.order import Row
from dsh_tui.text import Line
from dsh_tui.views.fleet_table import columns_for, heading_line, row_line
from dsh_tui.widgets.cursor_list import CursorList
from dsh_tui.widgets.keymap import bind

# After a key, for this long, rows change where they are and new ones go to the end.
HOLD_SECONDS = 3.0
# A key that comes sooner than this after another session came under the cursor was meant for the one before.
REACTION_SECONDS = 0.7
# With no key for this long, the top of the list stays in view even if the selected session sinks out of it.
UNATTENDED_SECONDS = 30.0


class FleetList(CursorList):
    BINDINGS = [
        bind("fleet.attach", "open"),
        bind("fleet.mark", "mark"),
        bind("fleet.mark_all", "mark_all"),
        bind("fleet.unfold", "unfold"),
        bind("fleet.fold", "fold"),
    ]

    class Moved(Message):
        """The cursor or the marks have changed."""

    class Folded(Message):
        pass

    class Opened(Message):
        pass

    def __init__(self, fleet: Fleet, now: Callable[[], int]) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.marked: set[Key] = set()
        self.unfolded: set[Key] = set()
        # The rows are not in their true order just now.
        self.held = False
        self._fleet, self._now = fleet, now
        self._columns = columns_for(fleet, 0)
        self._touched_at = self._swapped_at = float("-inf")
        self._at_top = True

    @property
    def shows_cursor(self) -> bool:
        return True

    @property
    def row(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def steady(self) -> bool:
        return time.monotonic() - self._swapped_at > REACTION_SECONDS

    @property
    def in_use(self) -> bool:
        return time.monotonic() - self._touched_at < HOLD_SECONDS

    @property
    def heading(self) -> Line:
        return [("  ", ""), *heading_line(self._columns)]

    def touch(self) -> None:
        self._touched_at, self._at_top = time.monotonic(), False

    def show(self, rows: list[Row], *, asked: bool = False) -> None:
        """`asked`: the user's own key changed them, so nothing is held back."""
        selected, screen_row = self.row and self.row.key, self.cursor - self.scroll_offset.y
        self.held = self.in_use and not asked
        self.rows = self._as_they_stand(rows) if self.held else rows
        self.marked -= {key for key in self.marked if key not in self._fleet.entries}
        if not self._at_top:
            self.cursor = next((at for at, row in enumerate(self.rows) if row.key == selected), self.cursor)
        unattended = time.monotonic() - self._touched_at > UNATTENDED_SECONDS
        if unattended and not self.scroll_offset.y and self.cursor >= self.size.height:
            self.cursor = 0
        self._at_top = self._at_top and self._fleet.loading
        self.set_length(len(self.rows))
        if selected and self.row and self.row.key != selected and not asked:
            self._swapped_at = time.monotonic()
        if self.scroll_offset.y and 0 <= screen_row < self.size.height:
            self.scroll_to(y=self.cursor - screen_row, animate=False, immediate=True, force=True)
        if 0 <= screen_row < self.size.height:
            super().move_to(self.cursor)
        self.repaint()

    def _as_they_stand(self, rows: list[Row]) -> list[Row]:
        fresh = {row.key: row for row in rows}
        kept = [fresh.pop(row.key) for row in self.rows if row.key in fresh]
        return [*kept, *(row for row in fresh.values() if not row.depth)]

    def on_resize(self) -> None:
        self._columns = columns_for(self._fleet, self.line_width - 1)
        self.move_to(self.cursor)

    def line_at(self, index: int) -> Line:
        if index >= len(self.rows):
            return []
        row = self.rows[index]
        mark = "★" if row.key in self.marked else " "
        return [(mark, "warn"), *row_line(self._columns, row, self._fleet, self._now())]

    def move_to(self, index: int, *, centre: bool = False) -> None:
        super().move_to(index, centre=centre)
        self.post_message(self.Moved())

    def on_mouse_down(self) -> None:
        self.touch()

    def action_open(self) -> None:
        self.post_message(self.Opened())

    def action_mark(self) -> None:
        if self.row:
            self.marked ^= {self.row.key}
            self.action_move(1)

    def action_mark_all(self) -> None:
        self.marked ^= set(self.marked) or {row.key for row in self.rows if not row.depth}
        self.move_to(self.cursor)

    def action_unfold(self) -> None:
        if self.row and self.row.family.children:
            self.unfolded.add(self.row.key)
            self.post_message(self.Folded())

    def action_fold(self) -> None:
        if row := self.row:
            if row.depth and not row.unfolded:
                self.move_to(next(at for at in range(self.cursor, -1, -1) if self.rows[at].depth < row.depth or not at))
            self.unfolded.discard(self.rows[self.cursor].key)
            self.post_message(self.Folded())
