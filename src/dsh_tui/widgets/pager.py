"""Rendered text of any length, laid out in a thread."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from rich.cells import cell_len, chop_cells
from rich.console import Console, RenderableType
from rich.segment import Segment
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from dsh_tui.text import printable
from dsh_tui.widgets.keymap import bind


class Pager(ScrollView, can_focus=True, inherit_bindings=False):
    DEFAULT_CSS = "Pager { overflow: hidden auto; scrollbar-size: 1 1; scrollbar-gutter: stable; }"
    BINDINGS = [
        bind("list.up", "scroll_up"),
        bind("list.down", "scroll_down"),
        bind("list.page_up", "page_up"),
        bind("list.page_down", "page_down"),
        bind("list.first", "scroll_home"),
        bind("list.last", "scroll_end"),
    ]

    def __init__(self, content: Callable[[], Iterable[RenderableType]]) -> None:
        super().__init__()
        self._content = content
        self._lines: Sequence[str | list[Segment]] = ()
        self._laid_out_for = 0

    def on_resize(self) -> None:
        if (width := self.size.width - 1) > 0 and width != self._laid_out_for:
            self._laid_out_for = width
            self.run_worker(self._show(width), exclusive=True)

    async def _show(self, width: int) -> None:
        self._lines = await asyncio.to_thread(_lay_out, self._content, width)
        self.virtual_size = Size(0, len(self._lines))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        line = self._lines[index] if index < len(self._lines) else ""
        segments = [Segment(line)] if isinstance(line, str) else line
        # Markdown turns entities such as &#x202e; back into the characters.
        strip = Strip([Segment(printable(text), style) for text, style, _control in segments])
        return strip.apply_style(self.rich_style).adjust_cell_length(self.size.width, self.rich_style)


def _lay_out(content: Callable[[], Iterable[RenderableType]], width: int) -> list[str | list[Segment]]:
    console = Console(width=width, color_system="truecolor", force_terminal=True)
    lines: list[str | list[Segment]] = []
    for part in content():
        if not isinstance(part, str):
            lines += console.render_lines(part, pad=False)
            continue
        for line in part.rstrip("\n").split("\n"):
            lines += [line] if cell_len(line) <= width else chop_cells(line, width)
    return lines
