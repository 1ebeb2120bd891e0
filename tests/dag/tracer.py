"""Read the edges back from a drawing's text alone, in its Unicode or its ASCII form."""

import re

from rich.cells import cell_len

N, S, W, E = (0, -1), (0, 1), (-1, 0), (1, 0)
ARMS = {
    "│": {N, S},
    "─": {W, E},
    "╭": {S, E},
    "╮": {S, W},
    "╰": {N, E},
    "╯": {N, W},
    "├": {N, S, E},
    "┤": {N, S, W},
    "┬": {S, W, E},
    "┴": {N, W, E},
    "┼": {N, S, W, E},
}
# An ASCII glyph has whichever of these arms its neighbours answer.
ASCII_ARMS = {"-": {W, E}, "|": {N, S, W, E}, ".": {S, W, E}, "'": {N, W, E}, "+": {N, S, W, E}, "v": {N}, ">": {W}}
BOX_TOP = re.compile(r"╭─+╮|\.-+\.")


def cells_of(text):
    """Rows in which each character is one cell."""
    return ["".join(char.ljust(cell_len(char), "_")[: cell_len(char)] for char in row) for row in text.splitlines()]


def trace_boxes(text):
    """Every (source, target) whose line can be followed, in any direction, to an arrowhead."""
    rows = cells_of(text)
    grid = {(x, y): char for y, row in enumerate(rows) for x, char in enumerate(row)}
    owners, outlets = {}, {}
    for y, row in enumerate(rows[:-2]):
        for top in BOX_TOP.finditer(row):
            left, right = top.span()
            name = re.fullmatch(r"[│|] \S (\S+) .*[│|]", rows[y + 1][left:right])[1]
            bottom = re.fullmatch(r"[╰']─*-*([┬+]?)─*-*[╯']", rows[y + 2][left:right])
            owners |= {(x, y + down): name for x in range(left, right) for down in range(3)}
            if bottom[1]:
                outlets[name] = (left + bottom.start(1), y + 2)
    lines = {cell: char for cell, char in grid.items() if cell not in owners} | dict.fromkeys(outlets.values(), "│")
    return {(name, owners[cell]) for name, outlet in outlets.items() for cell in _arrow_tips(lines, outlet)}


def trace_sideways(text, rects):
    """The same for boxes that are drawn left to right, given where they are."""
    grid = {(x, y): char for y, row in enumerate(cells_of(text)) for x, char in enumerate(row)}
    owners = {
        (rect.x + x, rect.y + y): name
        for name, rect in rects.items()
        for x in range(rect.width)
        for y in range(rect.height)
    }
    outlets = {cell: name for cell, name in owners.items() if grid[cell] in "├+"}
    lines = {cell: char for cell, char in grid.items() if cell not in owners} | dict.fromkeys(outlets, "─")
    return {(name, owners[cell]) for outlet, name in outlets.items() for cell in _arrow_tips(lines, outlet, E)}


def _arrow_tips(lines, outlet, forwards=S):
    walks, seen = [(outlet, forwards)], set()
    while walks:
        cell, way = walks.pop()
        cell = _next(cell, way)
        if (cell, way) in seen or cell not in lines:
            continue
        seen.add((cell, way))
        if lines[cell] in "▼v▶>":
            yield _next(cell, forwards)
            continue
        arms = _arms(lines, cell)
        assert _back(way) in arms, f"a line breaks off at {cell}"
        walks += [(cell, turn) for turn in ({way} if lines[cell] in "┼|" else arms - {_back(way)})]


def _arms(lines, cell):
    if lines[cell] in ARMS:
        return ARMS[lines[cell]]
    return {way for way in ASCII_ARMS[lines[cell]] if _answers(lines, _next(cell, way), way)}


def _answers(lines, cell, way):
    char = lines.get(cell, " ")
    if char == "|" and way in (W, E):  # only a crossing if the line comes out on the other side
        return _answers(lines, _next(cell, way), way)
    return _back(way) in (ASCII_ARMS | ARMS).get(char, ())


def trace_lanes(text):
    """A node needs the lane that comes down on to it, and each lane that joins the level line on its row."""
    edges, lanes = set(), {}
    for row in text.splitlines():
        column = re.search("[○o]", row).start()
        name = re.search(r"n\d+", row)[0]
        left = re.search(r"([╰├'+][─┼┴├|+-]*[─-])?$", row[:column])[0]
        right = re.match(r"([─-][─┼┴┤|+-]*[╯┤'+])?", row[column + 1 :])[0]
        joining = [x for x in range(column - len(left), column + len(right) + 1) if row[x] in "╰├┴┤╯'+"]
        assert all(x in lanes for x in joining), f"a join with no lane above it in {row!r}"
        edges |= {(lanes[x], name) for x in [*joining, column] if x in lanes}
        lanes = {x: source for x, source in lanes.items() if row[x] in "│├┤┼|+"} | {column: name}
    return edges


def _next(cell, way):
    return cell[0] + way[0], cell[1] + way[1]


def _back(way):
    return -way[0], -way[1]
