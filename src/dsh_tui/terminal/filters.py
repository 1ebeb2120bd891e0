"""Filters on all that is painted, for terminals with few glyphs or few colours."""

from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme

from dsh_tui.text import ASCII

# Textual's own widgets use glyphs beyond ours: any frame or block, and the palette's icon.
_ASCII = dict.fromkeys(range(0x2500, 0x25A0), "+") | {ord("🔎"): "> "} | ASCII


class AsciiOnly(LineFilter):
    """A filter that paints our symbols as ASCII.

    Applied to all that is painted, so frames and scrollbars follow too. Other text stays if `encoding` has it.
    """

    def __init__(self, encoding: str = "utf-8") -> None:
        super().__init__()
        self._encoding = encoding

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(self._fit(text.translate(_ASCII)), style, control) for text, style, control in segments]

    def _fit(self, text: str) -> str:
        if text.isascii():
            return text
        return "".join(char if char.encode(self._encoding, "ignore") else "?" * cell_len(char) for char in text)


class FewColours(LineFilter):
    """A filter for 16 colours or none, where the nearest colour is often the background's.

    Text is drawn on the terminal's own background. A highlight becomes reverse video, and faint text dim.
    """

    def __init__(self, theme: Theme, *, coloured: bool) -> None:
        super().__init__()
        self._paper = Color.parse(theme.background or "black")
        self._coloured = coloured

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            Segment(text, style and _plain_style(style, self._paper, self._coloured), control)
            for text, style, control in segments
        ]


# Distances from the theme's background, in its most different channel. A panel is nearer than a highlight.
_HIGHLIGHT = 30
_FAINT = 100
_GREY = 40
_HUES = ((20, "red"), (70, "yellow"), (170, "green"), (260, "cyan"), (345, "magenta"), (361, "red"))


@lru_cache(1024)
def _plain_style(style: Style, paper: Color, coloured: bool) -> Style:
    def distance(colour: Color) -> int:
        return max(abs(ours - theirs) for ours, theirs in zip(colour.rgb, paper.rgb, strict=True))

    ink = Color.from_rich_color(style.color) if style.color else paper.inverse
    highlighted = bool(style.bgcolor and distance(Color.from_rich_color(style.bgcolor)) > _HIGHLIGHT)
    has_hue = coloured and not highlighted and max(ink.rgb) - min(ink.rgb) > _GREY
    hue = None
    if has_hue:
        hue = next(name for limit, name in _HUES if ink.hsl.h * 360 < limit)
    return Style(
        color=hue,
        bold=style.bold,
        dim=not highlighted and (style.dim or distance(ink) < _FAINT),
        underline=style.underline,
        reverse=highlighted or style.reverse,
        meta=style.meta or None,
    )
