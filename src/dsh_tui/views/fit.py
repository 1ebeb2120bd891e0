"""Fitting styled lines to a number of cells."""

from rich.cells import cell_len, set_cell_size

from dsh_tui.text import Line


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
