"""Size the boxes so that the drawing fits a width."""

from bisect import bisect_left
from collections.abc import Mapping
from functools import cache
from itertools import pairwise, starmap
from typing import NamedTuple

from dsh_tui.dag.layers import Layers, Vertex
from dsh_tui.dag.place import Columns, Placer, Radii, extent, gap, span

_PAGE = 100  # with no width given, layers up to this wide get boxes of one size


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
