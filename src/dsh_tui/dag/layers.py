"""A graph as layers whose links only join neighbouring layers."""

from collections import defaultdict
from dataclasses import dataclass, field

import networkx as nx

from dsh_tui.dag.strokes import Bundle


@dataclass(eq=False, slots=True)
class Vertex:
    """A node, or with no id a wire: a trunk on its way past a layer.

    Nodes that feed exactly the same nodes share a trunk. No other lines ever merge, so no join can show a false edge.
    """

    id: str | None
    trunk: frozenset[str]
    bundle: Bundle  # a link stands for the edges from its upper end's sources to its lower end's targets
    above: list["Vertex"] = field(default_factory=list)
    below: list["Vertex"] = field(default_factory=list)


Layers = list[list[Vertex]]


def rank(graph: "nx.DiGraph[str]") -> dict[str, int]:
    """Each node's layer: as early as it can run, or later where that shortens the edges."""
    ranks = {node: depth for depth, nodes in enumerate(nx.topological_generations(graph)) for node in nodes}
    for node in reversed(ranks):
        if len(graph.succ[node]) > len(graph.pred[node]):
            ranks[node] = min(ranks[child] for child in graph.succ[node]) - 1
    return ranks


def wire_bound(graph: "nx.DiGraph[str]", ranks: dict[str, int]) -> int:
    """At least the number of wires that `split` would make."""
    return sum(max(ranks[child] - ranks[node] - 1 for child in graph.succ[node]) for node in graph if graph.succ[node])


def split(graph: "nx.DiGraph[str]", ranks: dict[str, int]) -> Layers:
    layers: Layers = [[] for _depth in range(max(ranks.values()) + 1)]
    boxes = {node: Vertex(node, frozenset(graph.succ[node]), Bundle({node}, {node})) for node in graph}
    for node, box in boxes.items():
        layers[ranks[node]].append(box)
    position = {node: index for index, node in enumerate(graph)}
    for depth, layer in enumerate(layers[:-1], 1):
        for trunk, tops in trunks(layer).items():
            bottoms = [boxes[node] for node in sorted(trunk, key=position.__getitem__) if ranks[node] == depth]
            if later := {node for node in trunk if ranks[node] > depth}:
                sources = {source for top in tops for source in top.bundle.sources}
                bottoms.append(Vertex(None, trunk, Bundle(sources, later)))
                layers[depth].append(bottoms[-1])
            for top in tops:
                top.below += bottoms
            for bottom in bottoms:
                bottom.above += tops
    return layers


def trunks(layer: list[Vertex]) -> dict[frozenset[str], list[Vertex]]:
    """The vertices that feed each trunk leaving a layer."""
    feeders = defaultdict(list)
    for vertex in layer:
        if vertex.trunk:
            feeders[vertex.trunk].append(vertex)
    return feeders
