"""A graph as layers whose links only join neighbouring layers, each ordered so that few links cross."""

import random
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import networkx as nx

from dsh_tui.dag.strokes import Bundle
from dsh_tui.store.heavy import call_heavy

# Effort is counted in links swept rather than in time, so that a plan is drawn the same on every machine.
_SMALL_PLAN_EFFORT = 1_500
_FEWEST_SWEEPS = 24
_FURTHEST_MOVE = 16
_MOST_PAIRS = 64  # of links compared for one swap; busier vertices are ordered by their means alone
_SPECTRAL_AXES = 4
_MOST_SPECTRAL_VERTICES = 400  # its time grows with their cube
_PATIENCE = 2  # sweeps without gain before starting again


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
Places = dict[Vertex, int]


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


def untangle(layers: Layers) -> Layers:
    """The best order found by sweeping from one start after another, until none cross or the effort is spent."""
    if not _crossings(layers, _places(layers)):
        return layers  # the plan's own order is the one its reader expects
    links = sum(len(vertex.below) for layer in layers for vertex in layer)
    sweeps_left = max(_FEWEST_SWEEPS, _SMALL_PLAN_EFFORT // (links + 1))
    too_many = links * links + 1
    best = layers
    fewest = too_many
    for attempt, order in enumerate(_starts(layers)):
        places = _places(order)
        downward = attempt % 2 == 0
        stale = 0
        record = too_many
        while stale < _PATIENCE:
            _sweep(order, places, downward)
            crossings = _crossings(order, places)
            if crossings < fewest:
                best = [layer[:] for layer in order]
                fewest = crossings
            sweeps_left -= 1
            if not fewest or not sweeps_left:
                return best
            if crossings < record:
                record = crossings
                stale = 0
            else:
                stale += 1
            downward = not downward
    return best


def _starts(layers: Layers) -> Iterator[Layers]:
    """The orders to sweep from: networkx's spectral layout, the plan's own order, then depth-first walks at random."""
    vertices = [vertex for layer in layers for vertex in layer]
    if _SPECTRAL_AXES < len(vertices) <= _MOST_SPECTRAL_VERTICES:
        yield from _spectral_orders(layers, vertices)
    yield [layer[:] for layer in layers]
    dice = random.Random(0)
    while True:
        seen: Places = {}
        stack = dice.sample(vertices, len(vertices))
        while stack:
            if (vertex := stack.pop()) not in seen:
                seen[vertex] = len(seen)
                stack += sorted(vertex.above + vertex.below, key=lambda _vertex: dice.random())
        yield [sorted(layer, key=seen.__getitem__) for layer in layers]


def _spectral_orders(layers: Layers, vertices: list[Vertex]) -> list[Layers]:
    """Linked vertices lie close on each axis. Some axes only run along the layers, so the two best are kept."""
    numbers = {vertex: number for number, vertex in enumerate(vertices)}
    links = [[numbers[below] for below in vertex.below] for vertex in vertices]
    points = call_heavy(_spectral_points, links, cache_kind="plan")
    orders = []
    for axis in range(_SPECTRAL_AXES):
        # Rounded, so that vertices which lie together keep the plan's order.
        along = {vertex: round(point[axis], 6) for vertex, point in zip(vertices, points, strict=True)}
        orders.append([sorted(layer, key=along.__getitem__) for layer in layers])
    return sorted(orders, key=lambda order: _crossings(order, _places(order)))[:2]


def _spectral_points(links: list[list[int]]) -> list[list[float]]:
    """Each vertex's point, given the numbers of those below it. networkx loads numpy for this."""
    graph = nx.from_dict_of_lists(dict(enumerate(links)))
    points = nx.spectral_layout(graph, dim=_SPECTRAL_AXES)
    return [[float(value) for value in points[number]] for number in range(len(links))]


def _places(layers: Layers) -> Places:
    return {vertex: index for layer in layers for index, vertex in enumerate(layer)}


def _sweep(layers: Layers, places: Places, downward: bool) -> None:
    in_order = layers if downward else layers[::-1]
    for layer in in_order:
        if len(layer) > 1:
            _sort_by_neighbours(layer, places, downward)
    for layer in reversed(in_order):
        if len(layer) > 1:
            _swap_neighbours(layer, places)


def _sort_by_neighbours(layer: list[Vertex], places: Places, downward: bool) -> None:
    """Sort by the mean place of each vertex's links to the layer just swept. One with no such links stays put."""
    means = {
        vertex: sum(map(places.__getitem__, linked)) / len(linked)
        for vertex in layer
        if (linked := vertex.above if downward else vertex.below)
    }
    moved = iter(sorted(means, key=means.__getitem__))
    layer[:] = [next(moved) if vertex in means else vertex for vertex in layer]
    places.update(zip(layer, range(len(layer)), strict=True))


def _swap_neighbours(layer: list[Vertex], places: Places) -> None:
    """Move each vertex left to where it crosses least, passing over places that are no better."""
    for index in range(1, len(layer)):
        vertex = layer[index]
        target = index
        gain = best_gain = 0
        for place in reversed(range(max(index - _FURTHEST_MOVE, 0), index)):
            gain += _gain(layer[place], vertex, places)
            if gain > best_gain:
                target = place
                best_gain = gain
            elif gain < best_gain - 1:
                break
        if target != index:
            layer.insert(target, layer.pop(index))
    places.update(zip(layer, range(len(layer)), strict=True))


def _gain(left: Vertex, right: Vertex, places: Places) -> int:
    """The crossings saved by swapping two vertices."""
    gain = 0
    for ours, theirs in ((left.above, right.above), (left.below, right.below)):
        if len(ours) * len(theirs) > _MOST_PAIRS:
            continue
        for one in ours:
            for other in theirs:
                if one is not other:
                    gain += 1 if places[one] > places[other] else -1
    return gain


def _crossings(layers: Layers, places: Places) -> int:
    total = 0
    for layer in layers:
        ends: list[int] = []
        for vertex in layer:
            new = [places[below] for below in vertex.below]
            for end in new:
                total += len(ends) - bisect_right(ends, end)
            for end in new:
                insort(ends, end)
    return total
