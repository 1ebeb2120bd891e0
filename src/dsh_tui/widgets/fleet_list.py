"""The fleet's rows. The cursor belongs to a session, not to a place, and rows hold still while keys are pressed."""

import time
from collections.abc import Callable

from textual.message import Message

from dsh_tui.fleet.entry import SessionKey
from dsh_tui.fleet.model import Fleet
from dsh_tui.fleet.order import FleetRow, Project, by_project
from dsh_tui.text import Line, Span
from dsh_tui.views.fleet import UNREAD
from dsh_tui.views.fleet_table import columns_for, heading_line, project_line, row_line
from dsh_tui.widgets.cursor_list import CursorList
from dsh_tui.widgets.keymap import bind

# After a key, for this long, rows change where they are and new ones go to the end.
HOLD_SECONDS = 3.0
# A key that comes sooner than this after another session came under the cursor was meant for the one before.
REACTION_SECONDS = 0.7
# With no key for this long, the top of the list stays in view even if the selected session sinks out of it.
UNATTENDED_SECONDS = 30.0


class FleetList(CursorList):
    """The fleet's table of sessions."""

    BINDINGS = [
        bind("fleet.attach", "open"),
        bind("fleet.mark", "mark"),
        bind("fleet.mark_all", "mark_all"),
        bind("fleet.unfold", "unfold"),
        bind("fleet.fold", "fold"),
    ]

    class Moved(Message):
        """The cursor or the marks have changed."""

    class Scrolled(Message):
        """Other rows are in view."""

    class Folded(Message):
        """Subagents were shown or hidden."""

    class Opened(Message):
        """The selected session was chosen."""

    def __init__(self, fleet: Fleet, now: Callable[[], int]) -> None:
        super().__init__()
        # The sessions' rows and, while they are grouped, their projects' headings. The cursor skips those.
        self.items: list[FleetRow | Project] = []
        self.grouped = False
        self.marked: set[SessionKey] = set()
        self.unfolded: set[SessionKey] = set()
        # The rows are not in their true order just now.
        self.held = False
        self._fleet = fleet
        self._now = now
        self._columns = columns_for([], fleet, 0)
        self._touched_at = self._swapped_at = float("-inf")
        self._at_top = True

    @property
    def shows_cursor(self) -> bool:
        return True

    @property
    def row(self) -> FleetRow | None:
        if self.items and isinstance(item := self.items[self.cursor], FleetRow):
            return item
        return None

    @property
    def rows(self) -> list[FleetRow]:
        return [item for item in self.items if isinstance(item, FleetRow)]

    @property
    def in_view(self) -> list[SessionKey]:
        """The sessions on the screen, the selected one first."""
        top = self.scroll_offset.y
        items = [self.row, *self.items[top : top + self.size.height]]
        return list(dict.fromkeys(item.key for item in items if isinstance(item, FleetRow)))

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
        self._touched_at = time.monotonic()
        self._at_top = False

    def show(self, rows: list[FleetRow], *, asked: bool = False) -> None:
        """`asked`: the user's own key changed them, so nothing is held back."""
        selected = self.row.key if self.row else None
        screen_row = self.cursor - self.scroll_offset.y
        self.held = self.in_use and not asked
        if self.held:
            rows = self._as_they_stand(rows)
        self.items = by_project(rows) if self.grouped else list(rows)
        self.marked -= {key for key in self.marked if key not in self._fleet.entries}
        self._place_cursor(selected)
        if selected and self.row and self.row.key != selected and not asked:
            self._swapped_at = time.monotonic()
        if 0 <= screen_row < self.size.height:
            if self.scroll_offset.y:
                self.scroll_to(y=self.cursor - screen_row, animate=False, immediate=True, force=True)
            super().move_to(self.cursor)
        self._fit_columns()
        self.repaint()

    def _place_cursor(self, selected: SessionKey | None) -> None:
        if self._at_top:
            self.cursor = 0
        else:
            self.cursor = next((at for at, item in enumerate(self.items) if item.key == selected), self.cursor)
        unattended = time.monotonic() - self._touched_at > UNATTENDED_SECONDS
        if unattended and not self.scroll_offset.y and self.cursor >= self.size.height:
            self.cursor = 0
        self._at_top = self._at_top and self._fleet.loading
        self.set_length(len(self.items))
        if self.items and not self.row:
            self.cursor += 1

    def _as_they_stand(self, rows: list[FleetRow]) -> list[FleetRow]:
        fresh = {row.key: row for row in rows}
        kept = [fresh.pop(row.key) for row in self.rows if row.key in fresh]
        return [*kept, *(row for row in fresh.values() if not row.depth)]

    def _fit_columns(self) -> None:
        self._columns = columns_for(self.rows, self._fleet, self.line_width - 1, grouped=self.grouped)

    def on_resize(self) -> None:
        self._fit_columns()
        self.move_to(self.cursor)

    def line_at(self, index: int) -> Line:
        if index >= len(self.items):
            return []
        item = self.items[index]
        if isinstance(item, Project):
            return project_line(item, self.line_width)
        mark: Span = (" ", "")
        if item.key in self.marked:
            mark = ("★", "warn")
        elif item.family.unread:
            mark = (UNREAD, "bold")
        return [mark, *row_line(self._columns, item, self._fleet, self._now())]

    def move_to(self, index: int, *, centre: bool = False) -> None:
        index = max(min(index, len(self.items) - 1), 0)
        if self.items and isinstance(self.items[index], Project):
            is_going_up = 0 < index < self.cursor
            super().move_to(index)  # so that the heading comes into view
            index += -1 if is_going_up else 1
        super().move_to(index, centre=centre)
        self.post_message(self.Moved())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Scrolled())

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
        """On a subagent with nothing to hide, it is the parent that folds."""
        if not (row := self.row):
            return
        if row.depth and not row.unfolded:
            self.move_to(next((at for at, item in enumerate(self.items) if item.key == row.family.entry.under), 0))
        self.unfolded.discard(self.items[self.cursor].key)
        self.post_message(self.Folded())
