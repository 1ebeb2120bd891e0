"""Size the boxes so that the drawing fits a width."""

from collections.abc import Mapping
from itertools import pairwise, starmap
from typing import NamedTuple

from dsh_tui.dag.layers import Layers, Vertex
from dsh_tui.dag.place import Columns, Reach, gap, place, span, squeeze

_PAGE = 100  # with no width given, layers up to this wide get boxes of one size
_TRIMMED = 0.9  # of the width: layers seldom line up, so full ones push each other out


class Size(NamedTuple):
    """The reach that a vertex needs with only its id, and with its title too."""

    least: int
    full: int


def fit(layers: Layers, sizes: Mapping[Vertex, Size], width: int | None) -> tuple[Columns, Reach]:
    """Give up equal sizes first, then some of the titles, then straight edges. The result may still be too wide."""
    largest = max(size.full for size in sizes.values())
    room = _PAGE if width is None else width - 2  # spare columns for even centres and a port that steps aside

    def attempt(share: float) -> tuple[Columns, Reach]:
        reach: dict[Vertex, int] = {}
        for layer in layers:
            cells = _size_layer([sizes[vertex] for vertex in layer], largest, room * share, width is not None)
            reach.update(zip(layer, cells, strict=True))
        return place(layers, reach), reach

    columns, reach = attempt(1)
    if width is None or span(columns, reach) <= room:
        return columns, reach
    if span(*(trimmed := attempt(_TRIMMED))) <= room:
        return trimmed
    squeezed = squeeze(layers, columns, reach, room + 1)
    return squeezed if span(squeezed, reach) <= room + 1 else columns, reach


def _size_layer(sizes: list[Size], largest: int, room: float, may_cut: bool) -> list[int]:
    # Boxes of an odd reach stand a multiple of four apart, so a fork is centred exactly.
    for equal in (largest | 1, largest, max(size.full for size in sizes)):
        reaches = [equal if size.full else 0 for size in sizes]
        if _breadth(reaches) <= room:
            return reaches
    for limit in range(equal, -1, -1):
        reaches = [max(size.least, min(size.full, limit)) for size in sizes]
        if not may_cut or _breadth(reaches) <= room:
            break
    return reaches


def _breadth(reaches: list[int]) -> int:
    return reaches[0] + sum(starmap(gap, pairwise(reaches))) + reaches[-1] + 1
