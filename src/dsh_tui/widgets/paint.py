"""Styled lines to terminal cells, repainted only where they changed.

All outside text reaches the screen through here.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest
from weakref import WeakKeyDictionary

from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from dsh_tui.text import Line, Tone, one_line, printable
from dsh_tui.views.fit import fit

# Work that imports much waits this long after a log is first read, or it would hold up the painting.
FIRST_PAINT_S = 0.1

_COLOURS: dict[Tone, str] = {
    "good": "text-success",
    "warn": "text-warning",
    "bad": "text-error",
    "accent": "text-primary",
}

_titles: WeakKeyDictionary[Widget, object] = WeakKeyDictionary()


@cache
def _style(tone: Tone, colour: str | None) -> Style:
    if colour is None:
        return Style(bold=tone == "bold" or None, dim=tone == "dim" or None)
    return Style(color=colour.removeprefix("ansi_"))


def tone_style(widget: Widget, tone: Tone) -> Style:
    if tone not in _COLOURS:
        return _style(tone, None)
    return _style(tone, widget.app.theme_variables[_COLOURS[tone]])


def to_strip(widget: Widget, line: Line, base: Style | None = None) -> Strip:
    """One row for the Line API, over the widget's own colours or `base`."""
    base = base or widget.visual_style.rich_style  # `rich_style` is worked out afresh each time
    return Strip([Segment(printable(text).replace("\n", " "), base + tone_style(widget, tone)) for text, tone in line])


def set_title(widget: Widget, title: str, subtitle: str = "", *, summary: Line | None = None) -> None:
    """A frame's titles, never read as markup. Setting one repaints the widget, so that is done only on a change."""
    wanted = (title, subtitle, summary)
    if _titles.get(widget) == wanted:
        return
    _titles[widget] = wanted
    parts = [(printable(text).replace("\n", " "), _title_style(tone)) for text, tone in summary or []]
    if parts:
        parts.insert(0, (" · ", _title_style("dim")))
    widget.border_title = Content.assemble(one_line(title), *parts)
    widget.border_subtitle = Content(one_line(subtitle))


def _title_style(tone: Tone) -> str:
    """Only a pane's name shows that it has the focus."""
    dimmed = " 60%" if tone == "dim" else ""
    return f"not bold not reverse ${_COLOURS.get(tone, 'foreground')}{dimmed}"


def is_in_place(screen: Widget) -> bool:
    """Whether its widgets can still be updated. A screen that is closing loses them before it is detached itself."""
    return screen.is_attached and screen.is_running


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
