"""Give each vertex a column, after Brandes and Köpf: straight where it can be, and centred over its links."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from graphlib import TopologicalSorter
from itertools import pairwise

from dsh_tui.dag.layers import Layers, Vertex

Columns = dict[Vertex, int]
Radii = Mapping[Vertex, int]  # cells on each side of a vertex's centre


def place(layers: Layers, radius: Radii) -> Columns:
    """Every centre is even, which leaves the odd columns free for routing."""
    leanings = [_lean(layers, radius, downward, side) for downward in (True, False) for side in (1, -1)]
    narrowest = min(leanings, key=lambda columns: span(columns, radius))
    left, right = extent(narrowest, radius)
    shifts = [
        left - extent(columns, radius)[0] if side == 1 else right - extent(columns, radius)[1]
        for columns, side in zip(leanings, (1, -1, 1, -1), strict=True)
    ]
    balanced = {}
    for vertex in narrowest:
        options = sorted(columns[vertex] + shift // 2 * 2 for columns, shift in zip(leanings, shifts, strict=True))
        balanced[vertex] = (options[1] + options[2]) // 4 * 2
    return balanced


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


def _lean(layers: Layers, radius: Radii, downward: bool, side: int) -> Columns:
    """One of the four placements: lined up with the layer above or below, and packed to the left or right."""
    view = [layer[::side] for layer in (layers if downward else layers[::-1])]
    heads = _line_up(view, downward)
    before: dict[Vertex, dict[Vertex, int]] = {head: {} for head in heads.values()}
    after = defaultdict(list)
    for layer in view:
        for left, right in pairwise(layer):
            apart = gap(radius[left], radius[right])
            before[heads[right]][heads[left]] = max(apart, before[heads[right]].get(heads[left], 0))
            after[heads[left]].append((heads[right], apart))
    order = list(TopologicalSorter(before).static_order())
    columns: Columns = {}
    for head in order:
        columns[head] = max((columns[other] + apart for other, apart in before[head].items()), default=0)
    for head in reversed(order):
        columns[head] = min((columns[other] - apart for other, apart in after[head]), default=columns[head])
    return {vertex: side * columns[head] for vertex, head in heads.items()}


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
