"""The plan as boxes, left to right. It suits a pane that is wide and short."""

from rich.cells import cell_len

from dsh_tui.dag.cells import cut, pad, steady, title_of, wrap
from dsh_tui.dag.drawing import BoxDrawing, Highlight, Rect
from dsh_tui.dag.graph import Graph
from dsh_tui.dag.layers import Layers, Vertex
from dsh_tui.dag.model import UNMARKED, Marks
from dsh_tui.dag.place import Columns, Placer
from dsh_tui.dag.route import Net, TooFewPorts, route_sideways
from dsh_tui.dag.strokes import Bundle
from dsh_tui.text import Line

_FRAME = 4  # cells of a row that are border and padding
_GLYPH = 2


class SidewaysBoxes(BoxDrawing):
    """A drawing of boxes from left to right.

    Each layer is a column. A box has its id on its first line, and its title wrapped under that.

    Placing and routing are those of the upright boxes, with rows for columns. A box of radius R has 2R lines inside,
    and `least_radius` makes every box taller, so that long titles fit in narrow columns.
    """

    arrowhead = "▶"
    border = "╭─╮│╰├╯"
    selected_border = "┏━┓┃┗┠┛"

    def __init__(self, graph: Graph, all_edges: bool, layers: Layers, width: int, least_radius: int) -> None:
        super().__init__(graph, all_edges)
        self._titles = {node.id: title_of(node) for node in graph.nodes}
        self._outlets: dict[str, int] = {}
        self._title_lines: dict[str, list[str]] = {}
        self._radius = {vertex: least_radius if vertex.id is not None else 0 for layer in layers for vertex in layer}
        self.width = 0

        self._rows, nets = self._place_and_route(layers)
        widths = self._column_widths(layers, width - sum(map(_gap_width, nets)))
        for index, layer in enumerate(layers):
            self._add_boxes(layer, widths[index])
            if index < len(nets):
                self._connect(nets[index], widths[index + 1])
        lowest_line = max((port for gap in nets for net in gap for port in net.outlets), default=0)
        self.height = max(lowest_line + 1, *(rect.y + rect.height for rect in self.rects.values()))

    def step(self, node_id: str, right: int, down: int) -> str:
        here = self.rects[node_id]
        if right:
            ahead = [other for other, rect in self.rects.items() if (rect.x - here.x) * right > 0]
        else:
            ahead = [other for other, rect in self.rects.items() if rect.x == here.x and (rect.y - here.y) * down > 0]
        nearest = min(ahead, key=lambda other: self._distance(node_id, other), default=node_id)
        if right:
            return self._along_edge(node_id, right) or nearest
        return nearest

    def _distance(self, node_id: str, other: str) -> tuple[int, int]:
        rows_apart, columns_apart = super()._distance(node_id, other)
        return columns_apart, rows_apart

    def _place_and_route(self, layers: Layers) -> tuple[Columns, list[list[Net]]]:
        """Each vertex's row, and the nets after each layer. Boxes grow until every line has a row to enter on."""
        placer = Placer(layers)
        while True:
            rows = placer.place(self._radius)
            top = min(row - self._radius[vertex] for vertex, row in rows.items())
            rows = {vertex: row - top for vertex, row in rows.items()}
            try:
                return rows, [route_sideways(layer, rows, self._radius) for layer in layers[:-1]]
            except TooFewPorts as crowded:
                for box in crowded.boxes:
                    self._radius[box] += 1

    def _column_widths(self, layers: Layers, room: int) -> list[int]:
        """As wide as their titles. While that is too much, the column with the most to spare gives way."""
        widths = []
        narrowest = []
        whole = []
        for layer in layers:
            boxes = {vertex.id: vertex for vertex in layer if vertex.id is not None}
            least = _FRAME + max(_GLYPH + cell_len(steady(name) + self._star(name)) for name in boxes)
            longest = _FRAME + max(cell_len(self._titles[name]) for name in boxes)
            narrowest.append(least)
            widths.append(min(max(least, longest), max(least, room)))
            whole.append(max(least, *(self._whole_title_width(name, box, room) for name, box in boxes.items())))

        for floors in (whole, narrowest):
            while sum(widths) > room:
                spare = [width - floor for width, floor in zip(widths, floors, strict=True)]
                if max(spare) <= 0:
                    break
                widths[spare.index(max(spare))] -= 1
        return widths

    def _whole_title_width(self, name: str, box: Vertex, room: int) -> int:
        """The narrowest box in which the title loses nothing, and no word of it is split."""
        title = self._titles[name]
        lines = 2 * self._radius[box] - 1
        width = max([cell_len(title) // lines, 1, *(len(word) for word in title.split() if word.isascii())])
        while width < room and len(wrap(title, width)) > lines:
            width += 1
        return _FRAME + width

    def _add_boxes(self, layer: list[Vertex], width: int) -> None:
        for vertex in layer:
            if vertex.id is None:
                continue
            radius = self._radius[vertex]
            rect = Rect(self.width, self._rows[vertex] - radius, width, 2 * radius + 2)
            self.rects[vertex.id] = rect
            self._outlets[vertex.id] = self._rows[vertex]
            self._wrap_title(vertex.id, width - _FRAME, 2 * radius - 1)
            for y in range(rect.y, rect.y + rect.height):
                self._boxes_on[y].append(vertex.id)
        self.width += width

    def _wrap_title(self, name: str, width: int, most_lines: int) -> None:
        lines = wrap(self._titles[name], width)
        if len(lines) > most_lines:
            rest = " ".join(lines[most_lines - 1 :])
            lines[most_lines - 1 :] = [cut(rest + "…", width)]
            self.cut_cells += max(cell_len(rest) - width, 1)
        self._title_lines[name] = lines

    def _connect(self, nets: list[Net], next_width: int) -> None:
        """Add the columns after a layer: its tracks, then a column of arrowheads."""
        start = self.width - 1
        self.width += _gap_width(nets)
        for net in nets:
            track = start + 2 + 2 * max(net.track, 0)
            for bottom, port in net.ports.items():
                if bottom.id is None:
                    row = self._rows[bottom]
                    middle = self.width + next_width // 2
                    end = self.width + next_width - 1
                    self._strokes.add(bottom.bundle, (self.width, port), (middle, port), (middle, row), (end, row))
                else:
                    self._arrows[port].add(self.width - 1)
                for top, inlet in zip(net.tops, net.inlets, strict=True):
                    bundle = Bundle(top.bundle.sources, bottom.bundle.targets)
                    self._strokes.add(bundle, (start, inlet), (track, inlet), (track, port), (self.width, port))

    def _box(self, node_id: str, y: int, marks: Marks, light: Highlight) -> Line:
        rect = self.rects[node_id]
        mark = marks.get(node_id, UNMARKED)
        border, tone = self._outline(node_id, mark.tone, light)
        top_left, level, top_right, upright, bottom_left, outlet, bottom_right = list(border)
        if y == rect.y:
            return [(top_left + level * (rect.width - 2) + top_right, tone)]
        if y == rect.y + rect.height - 1:
            return [(bottom_left + level * (rect.width - 2) + bottom_right, tone)]

        room = rect.width - _FRAME
        line_number = y - rect.y - 1
        inside: Line
        if line_number == 0:
            star = self._star(node_id)
            name = pad(steady(node_id), room - _GLYPH - len(star))
            inside = [(mark.glyph + " ", mark.tone), (name, light.text(node_id, "bold")), (star, "dim")]
        else:
            title_lines = self._title_lines[node_id]
            words = title_lines[line_number - 1] if line_number <= len(title_lines) else ""
            inside = [(pad(words, room), light.text(node_id))]
        has_outlet = y == self._outlets[node_id] and self._edges.succ[node_id]
        return [(upright + " ", tone), *inside, (" " + (outlet if has_outlet else upright), tone)]


def _gap_width(nets: list[Net]) -> int:
    """Two columns for each track, a stub before them and an arrowhead after."""
    tracks = max((net.track for net in nets), default=-1) + 1
    return 2 * tracks + 2
