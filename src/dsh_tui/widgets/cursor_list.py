"""What every list with a cursor shares: its keys, scrolling, and repainting only what changed."""

from collections.abc import Sequence

from textual import events
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from dsh_tui.text import Line
from dsh_tui.views.fit import fit
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import changed_rows, to_strip


class CursorList(ScrollView, can_focus=True, inherit_bindings=False):
    """A list of any length with a cursor, painted a line at a time.

    Subclasses give `line_at`, and call `set_length` and `repaint` when their content changes.
    """

    DEFAULT_CSS = """
    CursorList { overflow: hidden auto; scrollbar-size: 1 1; scrollbar-gutter: stable; }
    CursorList > .cursor-list--cursor { background: $primary 25%; }
    """
    COMPONENT_CLASSES = {"cursor-list--cursor"}
    BINDINGS = [
        bind("list.up", "move(-1)"),
        bind("list.down", "move(1)"),
        bind("list.page_up", "page(-1)"),
        bind("list.page_down", "page(1)"),
        bind("list.first", "first"),
        bind("list.last", "last"),
        bind("list.open", "open"),
    ]

    cursor = 0
    _painted: Sequence[Line] = ()

    @property
    def length(self) -> int:
        return self.virtual_size.height

    @property
    def line_width(self) -> int:
        """What is left beside the cursor's mark and the scrollbar."""
        return max(self.size.width - 2, 1)

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    def line_at(self, index: int) -> Line:
        raise NotImplementedError

    def set_length(self, length: int) -> None:
        self.cursor = max(min(self.cursor, length - 1), 0)
        if length != self.length:
            self.virtual_size = Size(0, length)

    def move_to(self, index: int, *, centre: bool = False) -> None:
        self.cursor = max(min(index, self.length - 1), 0)
        top = self.scroll_offset.y
        height = self.size.height
        if not top <= self.cursor < top + height:
            above = 0 if self.cursor < top else height - 1
            if centre:
                above = height // 2
            self.scroll_to(y=self.cursor - above, animate=False, immediate=True, force=True)
        self.repaint()

    def repaint(self) -> None:
        before = self._painted
        self._painted = [self._line(y) for y in range(self.size.height)]
        if regions := list(changed_rows(self, before, self._painted)):
            self.refresh(*regions)

    def render_line(self, y: int) -> Strip:
        base = None
        if self._has_cursor(y):
            base = self.get_component_rich_style("cursor-list--cursor")
        return to_strip(self, fit(self._line(y), self.line_width + 1), base)

    def _has_cursor(self, y: int) -> bool:
        return self.shows_cursor and self.scroll_offset.y + y == self.cursor and self.cursor < self.length

    def _line(self, y: int) -> Line:
        mark = "▸" if self._has_cursor(y) else " "
        return [(mark, "accent"), *self.line_at(self.scroll_offset.y + y)]

    def on_resize(self) -> None:
        """A cursor that was in sight stays in sight, with what follows it."""
        row = self.cursor - self.scroll_offset.y
        if self.shows_cursor and self.size.height <= row < len(self._painted):
            self.scroll_to(y=self.cursor - self.size.height // 2, animate=False, immediate=True, force=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.repaint()

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_page(self, direction: int) -> None:
        self.move_to(self.cursor + direction * max(self.size.height - 1, 1))

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(self.length - 1)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.move_to(self.scroll_offset.y + offset.y)
            if event.chain == 2:
                self.call_next(self.run_action, "open")
