"""A few lines of text that repaint only where they changed."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from dsh_tui.text import Line
from dsh_tui.views.fit import fit
from dsh_tui.widgets.paint import to_strip


def changed_rows(widget: Widget, before: Sequence[object], after: Sequence[object]) -> Iterator[Region]:
    """Every repaint crosses the network, so widgets refresh only these."""
    for y, (old, new) in enumerate(zip_longest(before, after)):
        if old != new:
            yield Region(0, y, widget.size.width, 1)


class Lines(Widget):
    """A few styled lines. Only those that change are repainted."""

    DEFAULT_CSS = "Lines { height: auto; }"
    _lines: Sequence[Line] = ()

    def show(self, lines: Sequence[Line]) -> None:
        before = self._lines
        self._lines = lines
        if len(before) != len(lines):
            self.refresh(layout=True)
        elif regions := list(changed_rows(self, before, lines)):
            self.refresh(*regions)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        return to_strip(self, fit(line, self.size.width))
