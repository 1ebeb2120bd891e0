"""Styled lines to terminal cells. All outside text reaches the screen through here."""

from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from dsh_tui.text import Line, Tone, one_line, printable

_COLOURS: dict[Tone, str] = {
    "good": "text-success",
    "warn": "text-warning",
    "bad": "text-error",
    "accent": "text-primary",
}


@cache
def _style(tone: Tone, colour: str | None) -> Style:
    if colour is None:
        return Style(bold=tone == "bold" or None, dim=tone == "dim" or None)
    return Style(color=colour.removeprefix("ansi_"))


def tone_style(widget: Widget, tone: Tone) -> Style:
    return _style(tone, widget.app.theme_variables[_COLOURS[tone]] if tone in _COLOURS else None)


def to_strip(widget: Widget, line: Line, base: Style | None = None) -> Strip:
    """One row for the Line API, over the widget's own colours or `base`."""
    base = base or widget.rich_style
    return Strip([Segment(printable(text).replace("\n", " "), base + tone_style(widget, tone)) for text, tone in line])


def set_title(widget: Widget, title: str, subtitle: str = "") -> None:
    """A frame's titles, never read as markup. Setting one repaints the widget, so that is done only on a change."""
    for side, text in (("border_title", title), ("border_subtitle", subtitle)):
        content = Content(one_line(text))
        if (getattr(widget, side) or "") != content.markup:
            setattr(widget, side, content)
