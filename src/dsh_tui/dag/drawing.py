"""What both views have in common: a size, a place for each node, and rows painted on demand."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby, pairwise
from typing import ClassVar, NamedTuple

from rich.cells import cell_len

from dsh_tui.dag.graph import Graph
from dsh_tui.dag.model import Marks, View
from dsh_tui.dag.strokes import Bundle, Strokes
from dsh_tui.text import Line, Span, Tone, plain

CRITICAL = "★"


class Rect(NamedTuple):
    """A node's place in a drawing, in cells."""

    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> int:
        return self.x + self.width // 2


class Highlight:
    """What stands out: the selected node's ancestors and descendants, or with no selection the critical path."""

    def __init__(self, graph: Graph, selected: str | None) -> None:
        self.selected = selected
        self._next_critical = dict(pairwise(graph.critical_path))
        self._sides: list[set[str]] = []
        if selected is not None:
            self._sides = [graph.ancestors(selected) | {selected}, graph.descendants(selected) | {selected}]

    def edge(self, bundle: Bundle) -> Tone:
        if self._sides:
            is_lit = any(side & bundle.sources and side & bundle.targets for side in self._sides)
            return "accent" if is_lit else "dim"
        is_critical = any(self._next_critical.get(source) in bundle.targets for source in bundle.sources)
        return "" if is_critical else "dim"

    def text(self, node_id: str, tone: Tone = "") -> Tone:
        """The tone of a node's words: the one given, unless the selection dims the node."""
        return "dim" if self.node(node_id) == "dim" else tone

    def node(self, node_id: str) -> Tone | None:
        """None while nothing is selected."""
        if not self._sides:
            return None
        return "accent" if any(node_id in side for side in self._sides) else "dim"


_light = lru_cache(maxsize=4)(Highlight)


class Drawing(ABC):
    """A laid-out graph that can be painted a row at a time."""

    view: ClassVar[View]
    width: int
    height: int
    rects: dict[str, Rect]  # in reading order
    cut_cells = 0  # of titles, left out for lack of room

    def __init__(self, graph: Graph, all_edges: bool) -> None:
        self.graph = graph
        self._edges = graph.shown(all_edges)
        self._critical = set(graph.critical_path)

    def row(self, y: int, marks: Marks, selected: str | None = None) -> Line:
        if not 0 <= y < self.height:
            return []
        if selected not in self.rects:
            selected = None
        return self._paint(y, marks, _light(self.graph, selected))

    def lines(self, marks: Marks) -> list[Line]:
        return [self.row(y, marks) for y in range(self.height)]

    def node_at(self, x: int, y: int) -> str | None:
        for node_id, rect in self.rects.items():
            if 0 <= x - rect.x < rect.width and 0 <= y - rect.y < rect.height:
                return node_id
        return None

    @abstractmethod
    def step(self, node_id: str, right: int, down: int) -> str:
        """Where an arrow key leads from a node; the same node if nowhere."""

    @abstractmethod
    def _paint(self, y: int, marks: Marks, light: Highlight) -> Line: ...

    def _star(self, node_id: str) -> str:
        return " " + CRITICAL if node_id in self._critical else ""

    def _along_edge(self, node_id: str, direction: int) -> str | None:
        """The nearest node that needs this one, or with a negative direction that this one needs."""
        linked = self._edges.succ if direction > 0 else self._edges.pred
        return min(linked[node_id], key=lambda other: self._distance(node_id, other), default=None)

    def _distance(self, node_id: str, other: str) -> tuple[int, int]:
        here = self.rects[node_id]
        there = self.rects[other]
        return abs(there.y - here.y), abs(there.centre - here.centre)


class BoxDrawing(Drawing):
    """A drawing of boxes joined by lines that end in arrowheads, whichever way it runs."""

    view = "boxes"
    arrowhead: ClassVar[str]
    # Both in this order: top left, level, top right, upright, bottom left, outlet, bottom right.
    border: ClassVar[str]
    selected_border: ClassVar[str]

    def __init__(self, graph: Graph, all_edges: bool) -> None:
        super().__init__(graph, all_edges)
        self.rects = {}
        self._strokes = Strokes()
        # Both by row: the columns of its arrowheads, and the nodes whose boxes it passes through.
        self._arrows: defaultdict[int, set[int]] = defaultdict(set)
        self._boxes_on: defaultdict[int, list[str]] = defaultdict(list)

    def _paint(self, y: int, marks: Marks, light: Highlight) -> Line:
        cells = self._strokes.row(y, light.edge)
        cells |= {x: (self.arrowhead, cells[x][1]) for x in self._arrows.get(y, ())}
        boxes = {self.rects[node_id].x: self._box(node_id, y, marks, light) for node_id in self._boxes_on.get(y, ())}
        return compose(cells, boxes)

    def _outline(self, node_id: str, own_tone: Tone, light: Highlight) -> tuple[str, Tone]:
        """The characters and the tone of a node's border."""
        border = self.selected_border if node_id == light.selected else self.border
        return border, light.node(node_id) or own_tone

    @abstractmethod
    def _box(self, node_id: str, y: int, marks: Marks, light: Highlight) -> Line:
        """The part of a node's box that lies on one row."""


def compose(cells: Mapping[int, Span], pieces: Mapping[int, Line]) -> Line:
    """One row from single cells and from pieces that cover them, each keyed by its first column."""
    spans: Line = []
    end = 0
    for x in sorted(cells.keys() | pieces.keys()):
        if x >= end:
            piece = pieces.get(x) or [cells[x]]
            spans += [(" " * (x - end), ""), *piece]
            end = x + cell_len(plain(piece))
    runs = groupby((span for span in spans if span[0]), key=lambda span: span[1])
    return [(plain(list(run)), tone) for tone, run in runs]
