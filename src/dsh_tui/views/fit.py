"""Fitting styled lines to a number of cells."""

import re
from itertools import accumulate, pairwise

from rich._wrap import divide_line
from rich.cells import cell_len, set_cell_size

from dsh_tui.text import Line, plain

# Chinese has no spaces: a line may break after any character, but not before closing punctuation.
_BETWEEN_HANZI = re.compile(r"(?<=[\u4e00-\u9fff，。：；、）])(?![\s，。：；、）！？”])")
# White space to the line breaker, and of no width.
_BREAK = "\x1f"


def width_of(line: Line) -> int:
    return sum(cell_len(text) for text, _tone in line)


def fit(line: Line, width: int) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    spare = width - width_of(line)
    if spare >= 0:
        return [*line, (" " * spare, "")]
    fitted: Line = []
    for text, tone in line:
        if cell_len(text) >= width:
            return [*fitted, (set_cell_size(text, width - 1) + "…", tone)] if width > 0 else fitted
        fitted.append((text, tone))
        width -= cell_len(text)
    return fitted


def spread(left: Line, right: Line, width: int) -> Line:
    """`left`, and `right` against the far edge."""
    return [*fit(left, width - width_of(right)), *right]


def wrap(line: Line, width: int) -> list[Line]:
    """Break between words, and go on under the line's own indent."""
    if width_of(line) <= width:
        return [line]
    text = plain(line)
    margin = len(text) - len(text.lstrip(" "))
    indent = min(margin + 2, width // 2)
    marked = _BETWEEN_HANZI.sub(_BREAK, text)
    breaks = divide_line(marked, max(width - indent, 2))
    ends = accumulate(end - start - marked.count(_BREAK, start, end) for start, end in pairwise([0, *breaks]))
    return [
        [(" " * indent if start else "", ""), *_between(line, start, start + len(text[start:end].rstrip()))]
        for start, end in pairwise([0, *(end for end in ends if end > margin), len(text)])
    ]


def _between(line: Line, start: int, end: int) -> Line:
    part, offset = [], 0
    for text, tone in line:
        part.append((text[max(start - offset, 0) : max(end - offset, 0)], tone))
        offset += len(text)
    return [span for span in part if span[0]]
