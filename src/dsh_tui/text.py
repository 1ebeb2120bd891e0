"""Text that a terminal can only display, and the styled lines that every view is made of."""

import re
from typing import Literal

Tone = Literal["", "dim", "bold", "good", "warn", "bad", "accent"]
Span = tuple[str, Tone]
Line = list[Span]
DOT: Span = (" · ", "dim")

# C0 but for tab and newline, DEL and C1; direction marks, overrides and isolates; line separators; lone surrogates.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]|\x1b\(B")
_EMPHASIS = re.compile(r"\*\*(\w[^*]*)\*\*")
_RETURNS = re.compile(r"\r+\n?")

# Every glyph of ours, cell for cell. A crossing is drawn as its upright so that it cannot be read as a join.
ASCII = str.maketrans(
    dict(zip("│─╭╮╰╯┌┐└┘├┤┬┴┼▼▶◀▲→←↑↓", "|-..''++++++++|v><^><^v", strict=True))
    | dict(zip("●○◐◆◇✓✗‖■↻·…×—–★▸▾�•−", "*o%#?+x=#@-~x--*>v?*-", strict=True))
    | dict(zip("┏┓┗┛┯┠", "####++", strict=True))
    | dict(zip("▁▂▃▄▅▆▇█░▒▏▎▍▌▋▊▉▐▔▊━┃", "__.:-=+#.:||||||||-|=|", strict=True))
)


def printable(text: str, *, keep_tabs: bool = False) -> str:
    """Outside text made harmless: colour codes are dropped, and any other control shows as �."""
    if text.isprintable():
        return text
    text = UNSAFE.sub("\N{REPLACEMENT CHARACTER}", _RETURNS.sub("\n", _COLOUR.sub("", text)))
    return text if keep_tabs else text.expandtabs(4)


def unemphasised(text: str) -> str:
    """Without the marks of Markdown's bold, which a model uses freely."""
    return _EMPHASIS.sub(r"\1", text)


def verbatim(text: str) -> str:
    """Text that someone must approve: nothing is dropped, and whatever is invisible is spelled out."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def one_line(text: str, limit: int = 400) -> str:
    """The start of some outside text, as a single harmless line."""
    text = text.strip()
    line = " ".join(printable(text[:limit]).split())
    if len(text) > limit:
        return line + "…"
    return line


def if_any(template: str, *values: object, **fields: object) -> str:
    """The template filled in, or nothing if a value is missing, empty or zero. `dotted` and `joined` then skip it."""
    if not all([*values, *fields.values()]):
        return ""
    return template.format(*values, **fields)


def shortened(text: str, limit: int) -> str:
    """At most `limit` characters of the text, and an ellipsis if there were more."""
    if len(text) > limit:
        return text[:limit] + "…"
    return text


def plain(line: Line) -> str:
    return "".join(text for text, _tone in line)


def dotted(*parts: Span | str | None) -> Line:
    """The parts that are there, with dots between them."""
    line: Line = []
    for part in filter(None, parts):
        span: Span = (part, "") if isinstance(part, str) else part
        if span[0]:
            line += [DOT, span]
    return line[1:]


def joined(separator: str, *parts: str | None) -> str:
    """The parts that are there, with the separator between them."""
    return separator.join(filter(None, parts))
