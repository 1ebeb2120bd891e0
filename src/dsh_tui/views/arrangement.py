"""Where each pane of the session screen goes. Space follows content: a pane with little to say is a word."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dsh_tui.text import Line
from dsh_tui.views.document import Room
from dsh_tui.views.fit import fit, width_of

# The two rows that a frame takes.
FRAME = 2
_TWO_COLUMNS = 100
# From this width on, a graph has room enough in the main column.
_GRAPH_IN_A_COLUMN = 170
_MAIN_SHARE = 0.5
_GRAPH_SHARE = 0.64
# Where panes compete for height, the first is sure of this share. A graph is sure of all but one short pane.
_LEAD_SHARE = 0.6
_LEAST_HEIGHT = 4
_READABLE_TEXT = 8
_READABLE_GRAPH = 12
_PREVIEW_BESIDE = 150
_PREVIEW_BELOW = 16
_PREVIEW_SHARE = 0.42


class Rectangle(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class PaneRequest(NamedTuple):
    """What a pane asks for."""

    id: str
    room: Room
    # The height that would show all of it in a frame of the given width.
    height_at: Callable[[int], int]
    # A graph needs width more than text does.
    is_graph: bool = False


class _Column:
    """Panes one above another, with the heights that they want and the least that they will take."""

    def __init__(self, x: int, width: int) -> None:
        self.x = x
        self.width = width
        self.wants: dict[str, int] = {}
        self.least: dict[str, int] = {}

    @property
    def wanted(self) -> int:
        return sum(self.wants.values())

    @property
    def needed(self) -> int:
        return sum(self.least.values())

    def place(self, y: int, height: int) -> dict[str, Rectangle]:
        heights = _share(self.wants, self.least, height)
        heights[next(reversed(heights))] += height - sum(heights.values())
        placed = {}
        for pane, pane_height in heights.items():
            placed[pane] = Rectangle(self.x, y, self.width, pane_height)
            y += pane_height
        return placed


def arrange(requests: Sequence[PaneRequest], width: int, height: int, selected: str = "") -> dict[str, Rectangle]:
    """Frames for as many panes as fit, the earlier ones first. `height` is the most that they may take together.

    A pane that asks only for a word gets a frame while it is selected.
    """
    framed = [request for request in requests if request.room >= Room.SMALL or request.id == selected]
    bands = _bands(framed, width)
    # The selected pane comes first, so that it is never the one left out.
    for request in sorted(framed, key=lambda request: request.id != selected):
        band = bands[request.id]
        column = min(band, key=lambda column: (min(column.wanted, height), column.needed))
        if request is framed[0]:
            column = band[0]
        elif request.id == selected and bands[framed[0].id] is band:
            column = band[-1]
        want = request.height_at(column.width)
        least = _LEAST_HEIGHT
        if request.id == selected or (request is framed[0] and request.room == Room.LARGE):
            least = _lead_height(request, height)
        column.wants[request.id] = want
        column.least[request.id] = min(want, least)
        if (excess := _needed(bands) - height) > 0:
            column.least[request.id] -= excess
            if column.least[request.id] < min(want, _LEAST_HEIGHT):
                del column.wants[request.id], column.least[request.id]
    return _place(_distinct(bands), [request.id for request in framed], width, height)


def _lead_height(request: PaneRequest, height: int) -> int:
    """What the first pane is sure of. On a small screen it had better be readable than share with another."""
    if request.is_graph:
        return max(height - _LEAST_HEIGHT, _READABLE_GRAPH)
    return max(int(height * _LEAD_SHARE), _READABLE_TEXT)


def _bands(framed: Sequence[PaneRequest], width: int) -> dict[str, list[_Column]]:
    """The columns that each pane may go in. Panes that share their columns make one band across the screen."""
    if width < _TWO_COLUMNS:
        only = [_Column(0, width)]
        return {request.id: only for request in framed}
    graph_leads = bool(framed) and framed[0].is_graph and width >= _GRAPH_IN_A_COLUMN
    main = int(width * (_GRAPH_SHARE if graph_leads else _MAIN_SHARE))
    alone = [request for request in framed if request.is_graph and not graph_leads]
    shared = [_Column(0, main), _Column(main, width - main)]
    if len(framed) - len(alone) == 1:
        shared = [_Column(0, width)]
    bands = {request.id: shared for request in framed}
    for request in alone:
        bands[request.id] = [_Column(0, width)]
    return bands


def _distinct(bands: dict[str, list[_Column]]) -> list[list[_Column]]:
    return list({id(band): band for band in bands.values()}.values())


def _needed(bands: dict[str, list[_Column]]) -> int:
    return sum(max(column.needed for column in band) for band in _distinct(bands))


def _place(bands: list[list[_Column]], order: list[str], width: int, height: int) -> dict[str, Rectangle]:
    filled = [columns for band in bands if (columns := [column for column in band if column.wants])]
    wants = {str(at): max(column.wanted for column in band) for at, band in enumerate(filled)}
    least = {str(at): max(column.needed for column in band) for at, band in enumerate(filled)}
    placed: dict[str, Rectangle] = {}
    y = 0
    for band, band_height in zip(filled, _share(wants, least, height).values(), strict=True):
        for column in band:
            if len(band) == 1:
                column.x = 0
                column.width = width
            column.wants = {pane: column.wants[pane] for pane in order if pane in column.wants}
            placed |= column.place(y, band_height)
        y += band_height
    return placed


def _share(wants: dict[str, int], least: dict[str, int], height: int) -> dict[str, int]:
    """Each gets its least. The rest goes a row at a time to the shortest of those that want more."""
    heights = {name: least[name] for name in wants}
    for _row in range(height - sum(heights.values())):
        if hungry := [name for name in wants if heights[name] < wants[name]]:
            heights[min(hungry, key=heights.__getitem__)] += 1
    return heights


def with_preview(area: Rectangle, *, is_browsing: bool, has_browsed: bool) -> tuple[Rectangle, Rectangle | None]:
    """The timeline's part of the area, and the part for the row under its cursor, if there is room.

    The preview comes when the reader first moves. Where it costs the timeline rows, it goes again at the end.
    """
    x, y, width, height = area
    if width >= _PREVIEW_BESIDE and (is_browsing or has_browsed):
        left = width - int(width * _PREVIEW_SHARE)
        return Rectangle(x, y, left, height), Rectangle(x + left, y, width - left, height)
    if height >= _PREVIEW_BELOW and is_browsing:
        upper = height - int(height * _PREVIEW_SHARE)
        return Rectangle(x, y, width, upper), Rectangle(x, y + upper, width, height - upper)
    return area, None


def word_lines(words: Sequence[Line], width: int, most_lines: int) -> list[Line]:
    """The panes that have no frame. Where they do not all fit, the last are left out."""
    is_roomy = sum(width_of(word) + 3 for word in words) <= width
    gap: Line = [("   " if is_roomy else "  ", "")]
    lines: list[Line] = []
    for word in words:
        if lines and width_of([*lines[-1], *gap, *word]) <= width:
            lines[-1] += [*gap, *word]
        elif len(lines) < most_lines:
            lines.append(fit(word, min(width_of(word), width)))
    return lines
