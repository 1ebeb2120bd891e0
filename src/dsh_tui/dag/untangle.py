"""Order each layer so that few links cross."""

import random
from bisect import bisect_right, insort
from collections.abc import Iterator

import networkx as nx

from dsh_tui.dag.layers import Layers, Vertex

# Effort is counted in links swept rather than in time, so that a plan is drawn the same on every machine.
_SMALL_PLAN_EFFORT = 1_500
_FEWEST_SWEEPS = 24
_FURTHEST_MOVE = 16
_MOST_PAIRS = 64  # of links compared for one swap; busier vertices are ordered by their means alone
_PATIENCE = 2  # sweeps without gain before starting again

Places = dict[Vertex, int]


def untangle(layers: Layers) -> Layers:
    """The best order found by sweeping from one start after another, until none cross or the effort is spent."""
    links = sum(len(vertex.below) for layer in layers for vertex in layer)
    sweeps_left = max(_FEWEST_SWEEPS, _SMALL_PLAN_EFFORT // (links + 1))
    best, fewest = layers, links * links + 1
    for attempt, order in enumerate(_starts(layers)):
        places = {vertex: index for layer in order for index, vertex in enumerate(layer)}
        downward, stale, record = attempt % 2 == 0, 0, links * links + 1
        while stale < _PATIENCE:
            _sweep(order, places, downward)
            crossings = _crossings(order, places)
            if crossings < fewest:
                best, fewest = [layer[:] for layer in order], crossings
            sweeps_left -= 1
            if not fewest or not sweeps_left:
                return best
            stale = 0 if crossings < record else stale + 1
            downward, record = not downward, min(record, crossings)
    return best


def _starts(layers: Layers) -> Iterator[Layers]:
    """First networkx's layered layout, which follows the plan's own order; then depth-first walks at random."""
    vertices = [vertex for layer in layers for vertex in layer]
    points = nx.multipartite_layout(nx.empty_graph(vertices), dict(enumerate(layers)), align="horizontal")
    yield [sorted(layer, key=lambda vertex: points[vertex][0]) for layer in layers]
    dice = random.Random(0)
    while True:
        seen: Places = {}
        stack = dice.sample(vertices, len(vertices))
        while stack:
            if (vertex := stack.pop()) not in seen:
                seen[vertex] = len(seen)
                stack += sorted(vertex.above + vertex.below, key=lambda _vertex: dice.random())
        yield [sorted(layer, key=seen.__getitem__) for layer in layers]


def _sweep(layers: Layers, places: Places, downward: bool) -> None:
    for layer in layers if downward else reversed(layers):
        if len(layer) > 1:
            _sort_by_neighbours(layer, places, downward)
    for layer in reversed(layers) if downward else layers:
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
        vertex, target, gain, best_gain = layer[index], index, 0, 0
        for place in reversed(range(max(index - _FURTHEST_MOVE, 0), index)):
            gain += _gain(layer[place], vertex, places)
            if gain > best_gain:
                target, best_gain = place, gain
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
