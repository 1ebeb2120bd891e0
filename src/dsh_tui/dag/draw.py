"""Choose a view and lay the plan out, once for each shape of plan."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from dsh_tui.dag.boxes import BOX_HEIGHT, Boxes
from dsh_tui.dag.drawing import Drawing
from dsh_tui.dag.graph import Graph
from dsh_tui.dag.lanes import Lanes
from dsh_tui.dag.layers import Layers, rank, split, untangle, wire_bound
from dsh_tui.dag.model import Node, View
from dsh_tui.dag.sideways import SidewaysBoxes
from dsh_tui.i18n import _

MAX_WIRES = 12_000  # edges passing a layer, which is what makes boxes slow and large
_SMALLEST_BOX = 8  # columns, with the gap beside it
_SIDEWAYS_RADII = (1, 2, 3)  # boxes with one, three and five lines of title

_graph = lru_cache(maxsize=4)(Graph)


def draw(
    nodes: Sequence[Node],
    view: View | None = None,
    *,
    width: int | None,
    height: float = math.inf,
    all_edges: bool = False,
) -> Drawing:
    """With no view, boxes if they fit and lanes otherwise. With no width, everything fits."""
    return _draw(_graph(tuple(nodes)), view, width, height, all_edges)


@lru_cache(maxsize=8)
def _draw(graph: Graph, view: View | None, width: int | None, height: float, all_edges: bool) -> Drawing:
    if graph.fault or view == "lanes" or not graph.nodes:
        return Lanes(graph, all_edges, width, graph.fault)
    ranks = rank(graph.shown(all_edges))
    if wire_bound(graph.shown(all_edges), ranks) > MAX_WIRES:
        return Lanes(graph, all_edges, width, view and _("Too many long edges for boxes, so this is the lanes view."))
    if width is None:
        return _upright(graph, all_edges, None)

    fitting = []
    for boxes in _candidates(graph, Counter(ranks.values()), width, height, all_edges):
        if boxes.width <= width and boxes.height <= height:
            fitting.append(boxes)
            if not boxes.cut_cells:
                break
    if fitting:
        return min(fitting, key=lambda boxes: boxes.cut_cells)
    if view == "boxes":
        return _upright(graph, all_edges, width)
    return Lanes(graph, all_edges, width)


def _candidates(
    graph: Graph, layer_sizes: Counter[int], width: int, height: float, all_edges: bool
) -> Iterator[Drawing]:
    """Upright boxes, then sideways ones of growing height. One that cannot fit is spared its layout."""
    depth = len(layer_sizes)
    breadth = max(layer_sizes.values())
    if depth * BOX_HEIGHT <= height and breadth * _SMALLEST_BOX <= width:
        yield _upright(graph, all_edges, width)
    # Where the height has no limit, as in a shell, a plan reads downwards like any other output.
    if depth * _SMALLEST_BOX > width or height == math.inf:
        return
    for radius in _SIDEWAYS_RADII:
        if breadth * (2 * radius + 2) <= height:
            yield SidewaysBoxes(graph, all_edges, _layers(graph, all_edges), width, radius)


@lru_cache(maxsize=1)
def _upright(graph: Graph, all_edges: bool, width: int | None) -> Boxes:
    """They are tried first, and are drawn after all if boxes are asked for and none fit."""
    return Boxes(graph, all_edges, _layers(graph, all_edges), width)


@lru_cache(maxsize=4)
def _layers(graph: Graph, all_edges: bool) -> Layers:
    """The costly part, which a change of width does not repeat."""
    edges = graph.shown(all_edges)
    return untangle(split(edges, rank(edges)))
