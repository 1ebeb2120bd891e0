"""Give each vertex a column, after Brandes and Köpf: straight where it can be, and centred over its links."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from graphlib import TopologicalSorter
from itertools import pairwise

from dsh_tui.dag.layers import Layers, Vertex

Columns = dict[Vertex, int]
Radii = Mapping[Vertex, int]  # cells on each side of a vertex's centre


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
        # By the head of a stack: the neighbours with their first in that stack, and the stack of their second.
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
