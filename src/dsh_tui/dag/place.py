"""Size the boxes to fit a width, and give each vertex a column.

Placing follows Brandes and Köpf: a vertex is straight where it can be, and centred over its links.
"""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from graphlib import TopologicalSorter
from itertools import pairwise, starmap
from typing import NamedTuple

from dsh_tui.dag.layers import Layers, Vertex

Columns = dict[Vertex, int]
Radii = Mapping[Vertex, int]  # cells on each side of a vertex's centre
_PAGE = 100  # with no width given, layers up to this wide get boxes of one size


class Placer:
    """Places the vertices of some layers. What does not depend on their sizes is worked out once, for every try."""

    def __init__(self, layers: Layers) -> None:
        self._leanings = [_Leaning(layers, downward, side) for downward in (True, False) for side in (1, -1)]

    def place(self, radius: Radii) -> Columns:
        """Every centre is even, which leaves the odd columns free for routing."""
        placements = [leaning.place(radius) for leaning in self._leanings]
        extents = [extent(columns, radius) for columns in placements]
        narrowest_left, narrowest_right = min(extents, key=lambda ends: ends[1] - ends[0])
        options: defaultdict[Vertex, list[int]] = defaultdict(list)
        for leaning, columns, (left, right) in zip(self._leanings, placements, extents, strict=True):
            shift = narrowest_left - left if leaning.side == 1 else narrowest_right - right
            for vertex, x in columns.items():
                options[vertex].append(x + shift // 2 * 2)
        # Halfway between the middle two.
        return {vertex: (sum(four) - min(four) - max(four)) // 4 * 2 for vertex, four in options.items()}


class _Leaning:
    """One of the four placements: lined up with the layer above or below, and packed to the left or right."""

    def __init__(self, layers: Layers, downward: bool, side: int) -> None:
        self.side = side
        view = [layer[::side] for layer in (layers if downward else layers[::-1])]
        heads = self._heads = _line_up(view, downward)
        # For each stack, by its head: a member, the vertex next to it in its layer, and the head of that one's stack.
        self._after: dict[Vertex, list[tuple[Vertex, Vertex, Vertex]]] = {head: [] for head in heads.values()}
        stacks: TopologicalSorter[Vertex] = TopologicalSorter(dict.fromkeys(self._after, ()))
        for layer in view:
            for left, right in pairwise(layer):
                self._after[heads[left]].append((left, right, heads[right]))
                stacks.add(heads[right], heads[left])
        self._order = list(stacks.static_order())

    def place(self, radius: Radii) -> Columns:
        """Push each stack clear of those before it, then draw each up to those after it."""
        gaps = {
            head: [(following, gap(radius[left], radius[right])) for left, right, following in neighbours]
            for head, neighbours in self._after.items()
        }
        columns = dict.fromkeys(self._order, 0)
        for head in self._order:
            for following, apart in gaps[head]:
                columns[following] = max(columns[following], columns[head] + apart)
        for head in reversed(self._order):
            if gaps[head]:
                columns[head] = min(columns[following] - apart for following, apart in gaps[head])
        return {vertex: self.side * columns[head] for vertex, head in self._heads.items()}


def gap(left: int, right: int) -> int:
    """The least distance between the centres of neighbours with these reaches."""
    return (left + right + 3) // 2 * 2


def span(columns: Columns, radius: Radii) -> int:
    left, right = extent(columns, radius)
    return right - left + 1


def extent(columns: Columns, radius: Radii) -> tuple[int, int]:
    return (
        min(x - radius[vertex] for vertex, x in columns.items()),
        max(x + radius[vertex] for vertex, x in columns.items()),
    )


def _line_up(layers: Layers, downward: bool) -> dict[Vertex, Vertex]:
    """Stack each vertex on a median neighbour, wires first, and map it to the head of its stack."""
    heads = {vertex: vertex for layer in layers for vertex in layer}
    for previous, layer in pairwise(layers):
        places = {vertex: index for index, vertex in enumerate(previous)}
        wishes = []
        for index, vertex in enumerate(layer):
            linked = sorted(places[other] for other in (vertex.above if downward else vertex.below))
            for spot in linked[(len(linked) - 1) // 2 : len(linked) // 2 + 1]:
                wishes.append((vertex.id is not None or previous[spot].id is not None, index, spot))
        granted = [(-1, -1), (len(layer), len(previous))]
        for _touches_box, index, spot in sorted(wishes):
            at = bisect(granted, (index, spot))
            left = granted[at - 1]
            right = granted[at]
            if left[0] < index < right[0] and left[1] < spot < right[1]:
                granted.insert(at, (index, spot))
                heads[layer[index]] = heads[previous[spot]]
    return heads


class Size(NamedTuple):
    """The cells on each side of its centre that a vertex needs with only its id, and with its title too."""

    least: int
    full: int


Sizes = Mapping[Vertex, Size]


def fit(layers: Layers, sizes: Sizes, width: int | None) -> tuple[Columns, Radii]:
    """Edges are never bent to save room: titles are cut instead. With ids alone the result may still be too wide."""
    place = Placer(layers).place
    largest = max(size.full for size in sizes.values())
    # Boxes of an odd radius stand a multiple of four apart, so that a fork is centred exactly.
    limits = range(largest | 1, -1, -1)
    if width is None:
        radius = {vertex: size.full for vertex, size in sizes.items()}
        for layer in layers:
            if _breadth(equal := _equal(layer, sizes, limits[0])) <= _PAGE:
                radius |= equal
        return place(radius), radius
    room = width - 1  # a column is kept for a port that steps aside

    @cache
    def attempt(limit: int) -> tuple[Columns, dict[Vertex, int]]:
        radius = {vertex: cells for layer in layers for vertex, cells in _fill(layer, sizes, limit, room).items()}
        return place(radius), radius

    def fits(limit: int) -> bool:
        return span(*attempt(limit)) <= room

    if fits(limits[0]) or not fits(0):  # what must be panned anyway may as well keep its titles
        return attempt(limits[0])
    columns, radius = attempt(limits[bisect_left(limits, True, key=fits)])
    _grow(layers, sizes, columns, radius, room)
    return columns, radius


def _fill(layer: list[Vertex], sizes: Sizes, limit: int, room: int) -> dict[Vertex, int]:
    """The largest boxes up to a limit that fit side by side, all of one size if that cuts no more of their titles."""
    while _breadth(radius := _equal(layer, sizes, limit)) > room:
        if limit < max(sizes[vertex].full for vertex in layer):
            radius = {vertex: min(cells, sizes[vertex].full) for vertex, cells in radius.items()}
            if not limit or _breadth(radius) <= room:
                break
        limit -= 1
    return radius


def _equal(layer: list[Vertex], sizes: Sizes, cells: int) -> dict[Vertex, int]:
    return {vertex: 0 if vertex.id is None else max(sizes[vertex].least, cells) for vertex in layer}


def _breadth(layer: Radii) -> int:
    reaches = list(layer.values())
    return reaches[0] + sum(starmap(gap, pairwise(reaches))) + reaches[-1] + 1


def _grow(layers: Layers, sizes: Sizes, columns: Columns, radius: dict[Vertex, int], room: int) -> None:
    """Widen boxes with cut titles into the free space on both their sides."""
    first = (sum(extent(columns, radius)) - room + 1) // 2
    for layer in layers:
        left = first
        for vertex, following in zip(layer, [*layer[1:], None], strict=True):
            x = columns[vertex]
            right = columns[following] - radius[following] - 2 if following else first + room - 1
            radius[vertex] = max(radius[vertex], min(sizes[vertex].full, x - left, right - x))
            left = x + radius[vertex] + 2
