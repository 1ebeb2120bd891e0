"""The plan as one row per node, beside lanes like those of `git log --graph`.

A node's lane runs down from its glyph to the last node that needs it. A node needs whatever comes straight down
onto its glyph, and every lane that turns or tees towards it on its row.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import heappop, heappush

import networkx as nx
from rich.cells import cell_len

from dsh_tui.dag.cells import cut, pad, steady, title_of, wrap
from dsh_tui.dag.drawing import CRITICAL, Drawing, Highlight, Rect, compose
from dsh_tui.dag.graph import Graph
from dsh_tui.dag.model import UNMARKED, Marks, Node
from dsh_tui.dag.strokes import Bundle, Strokes
from dsh_tui.text import Line

_LONGEST_TITLE = 60
_FEW_LANES = 4
_LABEL_ROOM = 20
_LEAST_TEXT_ROOM = 10
_LEAST_ID_ROOM = 6


class Lanes(Drawing):
    """A drawing with a row for each node, like git's commit graph.

    With a `note` it is also the list that stands in for a plan that cannot be drawn.
    """

    view = "lanes"

    def __init__(self, graph: Graph, all_edges: bool, width: int | None, note: str | None = None) -> None:
        super().__init__(graph, all_edges)
        self._note: list[str] = []
        if note:
            self._note = [*wrap(note, width or cell_len(note)), ""]
        self._nodes: Sequence[Node] = graph.nodes
        self._columns = dict.fromkeys(self._edges, 1)
        if self._edges.number_of_edges():
            lanes = min((_assign(self._edges, order) for order in _orders(self._edges)), key=_bulk)
            by_id = {node.id: node for node in graph.nodes}
            self._nodes = [by_id[node_id] for node_id in lanes]
            self._columns = {node_id: 1 + 2 * lane for node_id, lane in lanes.items()}
        self._size_columns(width)
        self.height = len(self._note) + len(self._nodes)
        self.rects = {node.id: Rect(0, y, self.width, 1) for y, node in enumerate(self._nodes, len(self._note))}
        self._strokes = Strokes()
        for source, target in self._edges.edges:
            x = self._columns[source]
            y = self.rects[target].y
            self._strokes.add(Bundle({source}, {target}), (x, self.rects[source].y), (x, y), (self._columns[target], y))

    def step(self, node_id: str, right: int, down: int) -> str:
        if right:
            return self._along_edge(node_id, right) or node_id
        order = list(self.rects)
        return order[min(max(order.index(node_id) + down, 0), len(order) - 1)]

    def _size_columns(self, width: int | None) -> None:
        self._text_x = max(self._columns.values(), default=0) + 2
        self._id_room = max((cell_len(steady(node.id)) for node in self._nodes), default=0)
        titles = (cell_len(title_of(node)) for node in self._nodes)
        self._title_room = min(max(titles, default=0), _LONGEST_TITLE)
        self._label_room: int | None = None
        fixed = self._text_x + 2
        if self._critical:
            fixed += 2  # for the stars
        self.width = fixed + self._id_room + self._title_room + _LABEL_ROOM
        if width is not None:
            self._id_room = min(self._id_room, max(min(width // 3, width - fixed - _LEAST_TEXT_ROOM), _LEAST_ID_ROOM))
            room = max(width - fixed - self._id_room, _LEAST_TEXT_ROOM)
            self._title_room = min(self._title_room, max(room - _LABEL_ROOM, room * 3 // 5))
            self._label_room = room - self._title_room
            self.width = fixed + self._id_room + room

    def _paint(self, y: int, marks: Marks, light: Highlight) -> Line:
        if y < len(self._note):
            return [(self._note[y], "bad")]
        node = self._nodes[y - len(self._note)]
        mark = marks.get(node.id, UNMARKED)
        column = self._columns[node.id]
        cells = self._strokes.row(y, light.edge)
        for x in (self._columns[source] for source in self._edges.pred[node.id]):
            if cells[x][0] == "┼":  # this lane joins and carries on, which must not look like a crossing
                cells[x] = ("├" if x < column else "┤", cells[x][1])
        cells[column] = (mark.glyph, mark.tone)
        if node.id == light.selected:
            cells[0] = ("▸", "accent")
        star = ""
        if node.id in self._critical:
            star = CRITICAL + " "
        elif self._critical:
            star = "  "
        text: Line = [
            (star, "dim"),
            (pad(steady(node.id), self._id_room) + " ", light.node(node.id) or "bold"),
            (pad(title_of(node), self._title_room) + " ", light.text(node.id)),
            (cut(steady(mark.label), self._label_room), mark.tone),
        ]
        return compose(cells, {self._text_x: text})


def _orders(graph: "nx.DiGraph[str]") -> list[list[str]]:
    """Ways to list the nodes after their dependencies: as planned, branch by branch, and goal by goal."""
    position = {node: index for index, node in enumerate(graph)}
    planned = list(nx.lexicographical_topological_sort(graph, key=position.__getitem__))
    by_branch = _finishing_order(graph.succ, planned[::-1])[::-1]
    by_goal = _finishing_order(graph.pred, planned)
    return [planned, by_branch, by_goal]


def _finishing_order(links: Mapping[str, Iterable[str]], order: list[str]) -> list[str]:
    """Depth first from the nodes that no link leads to, taking each choice in the given order."""
    position = {node: index for index, node in enumerate(order)}
    walk: nx.DiGraph[str | tuple[()]] = nx.DiGraph()
    walk.add_edges_from((node, other) for node in order for other in sorted(links[node], key=position.__getitem__))
    walk.add_edges_from([((), node) for node in order if node not in walk or not walk.pred[node]])
    return [node for node in nx.dfs_postorder_nodes(walk, ()) if isinstance(node, str)]


def _assign(graph: "nx.DiGraph[str]", order: list[str]) -> dict[str, int]:
    """Each node takes over a lane that ends at it, or else the first free one."""
    rows = {node: row for row, node in enumerate(order)}
    lanes: dict[str, int] = {}
    ends: dict[int, int] = {}
    ending_on: defaultdict[int, set[int]] = defaultdict(set)
    free: list[int] = []
    for row, node in enumerate(order):
        # A lane rests for a row before it is used again: a glyph right under another always means an edge.
        for lane in ending_on.pop(row - 2, ()):
            if ends[lane] == row - 2:  # or else a node has taken it over
                heappush(free, lane)
        ending = [lanes[source] for source in graph.pred[node] if ends[lanes[source]] == row]
        if ending:
            lane = min(ending)
        elif free:
            lane = heappop(free)
        else:
            lane = len(ends)
        lanes[node] = lane
        ends[lane] = max((rows[target] for target in graph.succ[node]), default=row)
        ending_on[ends[lane]].add(lane)
    return lanes


def _bulk(lanes: dict[str, int]) -> int:
    """A few lanes count as none, so that a small plan keeps its own order."""
    return max(_FEW_LANES, max(lanes.values()) + 1)
