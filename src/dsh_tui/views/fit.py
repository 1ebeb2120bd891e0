"""Fitting styled lines to a number of cells."""

import re
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells, set_cell_size

from dsh_tui.text import Line, plain

# A word and the spaces after it. Chinese has none: a word ends after any character, but not before closing punctuation.
_WORD = re.compile(r" *[^ ]+?(?:(?<=[\u4e00-\u9fff，。：；、）])(?![，。：；、）！？”])|(?= )|\Z) *")


def width_of(line: Line) -> int:
    width = 0
    for text, _tone in line:
        # Printable ASCII takes a cell a character, and is most of what a table holds.
        width += len(text) if text.isascii() and text.isprintable() else cell_len(text)
    return width


def fit(line: Line, width: int) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    spare = width - width_of(line)
    if spare >= 0:
        return [*line, (" " * spare, "")]
    fitted: Line = []
    if width <= 0:
        return fitted
    for text, tone in line:
        if cell_len(text) >= width:
            return [*fitted, (set_cell_size(text, width - 1) + "…", tone)]
        fitted.append((text, tone))
        width -= cell_len(text)
    return fitted


def spread(left: Line, right: Line, width: int) -> Line:
    """`left`, and `right` against the far edge."""
    return [*fit(left, width - width_of(right)), *right]


def wrap(line: Line, width: int, hang: int = 2) -> list[Line]:
    """Break between words. Later lines go on under the line's own indent, and `hang` cells further in."""
    if width_of(line) <= width:
        return [line]
    text = plain(line)
    margin = len(text) - len(text.lstrip(" "))
    indent = min(margin + hang, width // 2)
    first, *later = _cut(line, _stretches(text.rstrip(" "), width, indent))
    return [first, *([(" " * indent, ""), *part] for part in later)]


def _stretches(text: str, width: int, indent: int) -> Iterator[tuple[int, int]]:
    """Where in the text each line starts and ends."""
    narrow = max(width - indent, 2)
    room = max(width, 2)
    start = end = position = 0
    for word in _WORD.findall(text):
        visible = word.rstrip(" ")
        after_word = position + len(word)
        pieces = [visible]
        if cell_len(visible) > max(room, narrow):
            pieces = chop_cells(visible, narrow)
        for piece in pieces:
            if cell_len(piece) > room and position > start:
                yield start, end
                start = position
                room = narrow
            room -= cell_len(piece)
            position = end = position + len(piece)
        room -= after_word - position
        position = after_word
    yield start, end


def _cut(line: Line, stretches: Iterator[tuple[int, int]]) -> Iterator[Line]:
    """Those stretches of the line, with their tones. One pass, however many spans there are."""
    index = offset = 0
    for start, end in stretches:
        part: Line = []
        while index < len(line):
            text, tone = line[index]
            if piece := text[max(start - offset, 0) : end - offset]:
                part.append((piece, tone))
            if offset + len(text) >= end:
                break
            offset += len(text)
            index += 1
        yield part
