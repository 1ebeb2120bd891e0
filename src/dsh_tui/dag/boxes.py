"""The plan as boxes, top to bottom."""

from rich.cells import cell_len

from dsh_tui.dag.cells import cut, pad, steady, title_of
from dsh_tui.dag.drawing import BoxDrawing, Highlight, Rect
from dsh_tui.dag.graph import Graph
from dsh_tui.dag.layers import Layers, Vertex
from dsh_tui.dag.model import UNMARKED, Marks
from dsh_tui.dag.place import Columns, Radii, Size, fit, span
from dsh_tui.dag.route import port_radius, route
from dsh_tui.dag.strokes import Bundle
from dsh_tui.text import Line

BOX_HEIGHT = 3
_LONGEST_ID = 28
_LONGEST_TITLE = 32  # with no width given; in a pane, a title may have all the room there is
_FRAME = 6  # cells of a box that are border, padding and glyph
_SHORTEST_TITLE = 6


class Boxes(BoxDrawing):
    """A drawing of boxes in layers, from top to bottom.

    Titles shrink until the drawing fits the width. If ids alone do not fit, it is wider than asked.
    """

    arrowhead = "▼"
    border = "╭─╮│╰┬╯"
    selected_border = "┏━┓┃┗┯┛"

    def __init__(self, graph: Graph, all_edges: bool, layers: Layers, width: int | None) -> None:
        super().__init__(graph, all_edges)
        self._ids = {node.id: cut(steady(node.id), width and _LONGEST_ID) for node in graph.nodes}
        longest_title = max(width or 0, _LONGEST_TITLE)
        self._titles = {node.id: cut(f" {title_of(node)}".rstrip(), longest_title) for node in graph.nodes}
        self.width = self.height = 0
        self._lay_out(layers, *fit(layers, {vertex: self._size(vertex) for layer in layers for vertex in layer}, width))

    def step(self, node_id: str, right: int, down: int) -> str:
        here = self.rects[node_id]
        if down and (linked := self._along_edge(node_id, down)):
            return linked
        if down:
            ahead = [other for other, rect in self.rects.items() if (rect.y - here.y) * down > 0]
        else:
            ahead = [other for other in self._boxes_on[here.y] if (self.rects[other].x - here.x) * right > 0]
        return min(ahead, key=lambda other: self._distance(node_id, other), default=node_id)

    def _size(self, vertex: Vertex) -> Size:
        if vertex.id is None:
            return Size(0, 0)
        bare = _FRAME + cell_len(self._ids[vertex.id] + self._star(vertex.id))
        least = max(bare // 2, port_radius(vertex))
        return Size(least, max(least, (bare + cell_len(self._titles[vertex.id])) // 2))

    def _lay_out(self, layers: Layers, columns: Columns, radius: Radii) -> None:
        margin = min(x - radius[vertex] for vertex, x in columns.items())
        columns = {vertex: x - margin for vertex, x in columns.items()}
        self.width = span(columns, radius)
        for layer in layers:
            for vertex in layer:
                if vertex.id is not None:
                    rect = Rect(columns[vertex] - radius[vertex], self.height, 2 * radius[vertex] + 1, BOX_HEIGHT)
                    self.rects[vertex.id] = rect
                    self.cut_cells += max(2 * (self._size(vertex).full - radius[vertex]), 0)
                    for y in range(rect.y, rect.y + BOX_HEIGHT):
                        self._boxes_on[y].append(vertex.id)
            self.height += BOX_HEIGHT
            if layer is not layers[-1]:
                self._connect(layer, columns, radius)

    def _connect(self, layer: list[Vertex], columns: Columns, radius: Radii) -> None:
        """Add the rows under a layer: its tracks, then a row of arrowheads."""
        nets = route(layer, columns, radius)
        first = self.height
        self.height += max((net.track for net in nets), default=-1) + 2
        for net in nets:
            self.width = max(self.width, net.right + 1)
            track = first + max(net.track, 0)
            middle = self.height + 1
            for bottom, port in net.ports.items():
                if bottom.id is None:
                    self._strokes.add(bottom.bundle, (port, self.height), (port, middle), (columns[bottom], middle))
                else:
                    self._arrows[self.height - 1].add(port)
                for top, inlet in zip(net.tops, net.inlets, strict=True):
                    bundle = Bundle(top.bundle.sources, bottom.bundle.targets)
                    self._strokes.add(bundle, (inlet, first - 2), (inlet, track), (port, track), (port, self.height))

    def _box(self, node_id: str, y: int, marks: Marks, light: Highlight) -> Line:
        rect = self.rects[node_id]
        mark = marks.get(node_id, UNMARKED)
        border, tone = self._outline(node_id, mark.tone, light)
        top_left, level, top_right, upright, bottom_left, outlet, bottom_right = list(border)
        half = level * (rect.width // 2 - 1)
        if y == rect.y:
            return [(top_left + half + level + half + top_right, tone)]
        if y == rect.y + BOX_HEIGHT - 1:
            middle = outlet if self._edges.succ[node_id] else level
            return [(bottom_left + half + middle + half + bottom_right, tone)]
        name = self._ids[node_id]
        title = self._titles[node_id]
        star = self._star(node_id)
        room = rect.width - _FRAME - cell_len(name + star)
        if room < min(_SHORTEST_TITLE, cell_len(title)):
            title = ""
        return [
            (upright + " ", tone),
            (mark.glyph + " ", mark.tone),
            (name, light.text(node_id, "bold")),
            (pad(title, room), light.text(node_id)),
            (star, "dim"),
            (" " + upright, tone),
        ]
