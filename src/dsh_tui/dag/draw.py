"""Choose a view and lay the plan out, once for each shape of plan."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from dsh_tui.dag.boxes import BOX_HEIGHT, Boxes
from dsh_tui.dag.drawing import Drawing
from dsh_tui.dag.graph import Graph
from dsh_tui.dag.lanes import Lanes
from dsh_tui.dag.layers import Layers, rank, split, wire_bound
from dsh_tui.dag.model import Node, View
from dsh_tui.dag.untangle import untangle
from dsh_tui.i18n import _

MAX_WIRES = 12_000  # edges passing a layer, which is what makes boxes slow and large
_SMALLEST_BOX = 8  # columns, with the gap beside it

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
    graph = _graph(tuple(nodes))
    # A plan with too many layers is spared the layout of its boxes, and numpy with it.
    if view or len(graph.critical_path) * BOX_HEIGHT <= height:
        drawing = _draw(graph, view, width, all_edges)
        if view or drawing.height <= height:
            return drawing
    return _draw(graph, "lanes", width, all_edges)


@lru_cache(maxsize=8)
def _draw(graph: Graph, view: View | None, width: int | None, all_edges: bool) -> Drawing:
    if graph.fault or view == "lanes" or not graph.nodes:
        return Lanes(graph, all_edges, width, graph.fault)
    ranks = rank(graph.shown(all_edges))
    if wire_bound(graph.shown(all_edges), ranks) > MAX_WIRES:
        return Lanes(graph, all_edges, width, view and _("Too many long edges for boxes, so this is the lanes view."))
    must_fit = None if view else width
    if must_fit is None or max(Counter(ranks.values()).values()) * _SMALLEST_BOX <= must_fit:
        boxes = Boxes(graph, all_edges, _layers(graph, all_edges), width)
        if must_fit is None or boxes.width <= must_fit:
            return boxes
    return _draw(graph, "lanes", width, all_edges)


@lru_cache(maxsize=4)
def _layers(graph: Graph, all_edges: bool) -> Layers:
    """The costly part, which a change of width does not repeat."""
    edges = graph.shown(all_edges)
    return untangle(split(edges, rank(edges)))
