"""The plan's drawing as a pane: laid out in a thread, painted a row at a time."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct
from textual import events
from textual.geometry import Region, Size, Spacing
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.worker import get_current_worker

from dsh_tui.dag.model import Marks, Node, View
from dsh_tui.i18n import _
from dsh_tui.store import cache
from dsh_tui.text import Line
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import to_strip

if TYPE_CHECKING:
    from dsh_tui.dag.drawing import Drawing


class _LayoutRequest(NamedTuple):
    """All that a layout depends on."""

    nodes: tuple[Node, ...]
    view: View | None
    all_edges: bool
    room: Size


class _Picture(Struct):
    """The rows that a plan was last painted as. They are shown again while networkx loads, if nothing has changed."""

    fingerprint: int
    # Of the whole drawing. Only the rows that were in sight are kept.
    view: View
    height: int
    rows: list[Line]


class DagView(ScrollView, can_focus=True):
    """A plan's drawing, with a selected node. The selection follows the active node until the user moves."""

    DEFAULT_CSS = "DagView { overflow: auto auto; scrollbar-size: 1 1; }"
    BINDINGS = [
        bind("plan.up", "step(0, -1)"),
        bind("plan.down", "step(0, 1)"),
        bind("plan.left", "step(-1, 0)"),
        bind("plan.right", "step(1, 0)"),
        bind("plan.pan_up", "pan(0, -1)"),
        bind("plan.pan_down", "pan(0, 1)"),
        bind("plan.pan_left", "pan(-1, 0)"),
        bind("plan.pan_right", "pan(1, 0)"),
        bind("plan.open", "open"),
        bind("plan.active", "follow"),
        bind("plan.view", "switch_view"),
        bind("plan.edges", "toggle_edges"),
    ]

    @dataclass
    class Opened(Message):
        node_id: str

    class Changed(Message):
        """The selection or the drawing."""

    @dataclass
    class _Drawn(Message, bubble=False):
        request: _LayoutRequest
        drawing: "Drawing"

    drawing: "Drawing | None" = None
    selected: str | None = None
    _plan: tuple[Node, ...] = ()
    _marks: Marks = {}
    _view: View | None = None
    _suited_view: View | None = None
    _all_edges = False
    _following = True
    _requested: _LayoutRequest | None = None
    _allowed: Size | None = None
    # The session's folder, under which its picture is cached.
    owner: Path | None = None
    # Stands in for the drawing until the first one is ready.
    picture: _Picture | None = None

    def show(self, nodes: Sequence[Node], marks: Marks, view: View | None = None) -> None:
        """`view` suits this plan, and is used until the user picks one."""
        self._plan = tuple(nodes)
        self._suited_view = view
        has_new_marks = marks != self._marks
        self._marks = dict(marks)
        if has_new_marks and self.drawing is None:
            self.picture = None
        self._request_layout()
        if has_new_marks:
            self._follow()
            self.refresh()
            self.call_after_refresh(self._keep_picture)

    def allow(self, size: Size) -> None:
        """Lay out for this size, whatever the widget's own is."""
        self._allowed = size
        self._request_layout()

    def select(self, node_id: str) -> None:
        """Select a node of the plan and bring it into view, now or once it is drawn."""
        if any(node.id == node_id for node in self._plan):
            self._following = False
            self._move_to(node_id)

    def find(self, query: str, step: int = 1) -> bool:
        """Select the next node, or with a step of -1 the previous, that has the query in its id, title or state."""
        order = list(self.drawing.rects if self.drawing else ())[::step]
        start = order.index(self.selected) + 1 if self.selected in order else 0
        titles = {node.id: node.title for node in self._plan}
        for node_id in order[start:] + order[:start]:
            state = self._marks[node_id].label if node_id in self._marks else ""
            if query and query.casefold() in f"{node_id} {titles.get(node_id, '')} {state}".casefold():
                self.select(node_id)
                return True
        return False

    def render_line(self, y: int) -> Strip:
        line: Line = []
        if self.drawing:
            line = self.drawing.row(self.scroll_offset.y + y, self._marks, self.selected if self.has_focus else None)
        elif self.picture and y < len(self.picture.rows):
            line = self.picture.rows[y]
        elif self._plan and y == 0:
            line = [(_("Drawing the plan…"), "dim")]
        strip = to_strip(self, [(" " * self._indent, ""), *line])
        left = self.scroll_offset.x
        return strip.crop_extend(left, left + self.size.width, self.visual_style.rich_style)

    def action_step(self, right: int, down: int) -> None:
        if self.drawing and self.selected in self.drawing.rects:
            self.select(self.drawing.step(self.selected, right, down))

    def action_pan(self, right: int, down: int) -> None:
        self._following = False
        self.scroll_relative(right * (self.size.width // 4 + 1), down * (self.size.height // 4 + 1), animate=False)

    def action_open(self) -> None:
        if self.selected is not None:
            self.post_message(self.Opened(self.selected))

    def action_follow(self) -> None:
        self._following = True
        self._follow()
        self._reveal()

    def action_switch_view(self) -> None:
        if self.drawing:
            self._view = "lanes" if (self._view or self.drawing.view) == "boxes" else "boxes"
            self._request_layout()

    def action_toggle_edges(self) -> None:
        self._all_edges = not self._all_edges
        self._request_layout()

    def on_click(self, event: events.Click) -> None:
        if self.drawing and (offset := event.get_content_offset(self)) is not None:
            x, y = offset + self.scroll_offset
            if (node_id := self.drawing.node_at(x - self._indent, y)) is not None:
                self.select(node_id)

    def on_resize(self) -> None:
        self._request_layout()

    def on_dag_view__drawn(self, message: _Drawn) -> None:
        if message.request == self._requested:
            self.drawing = drawing = message.drawing
            self.virtual_size = Size(drawing.width, drawing.height)
            if self.selected not in drawing.rects:
                self.selected = None
                self._following = True
            self._follow()
            self.post_message(self.Changed())
            self.call_after_refresh(self._reveal)
            self.call_after_refresh(self._keep_picture)
            self.refresh()

    @property
    def _indent(self) -> int:
        if not self.drawing:
            return 0
        return max(self._room.width - self.drawing.width, 0) // 2

    @property
    def _room(self) -> Size:
        """Always less a scrollbar, so that one appearing does not ask for a new layout."""
        width, height = self.content_region.size if self._allowed is None else self._allowed
        return Size(width - 1, height)

    def _request_layout(self) -> None:
        request = _LayoutRequest(self._plan, self._view or self._suited_view, self._all_edges, self._room)
        if request != self._requested and request.room.width > 0 and (self._plan or self._requested):
            self._requested = request
            start = partial(
                self.run_worker, partial(self._lay_out, request), group="layout", exclusive=True, thread=True
            )
            if self.drawing is None and self._recall_picture():
                self.call_after_refresh(start)  # the import would hold the picture back
            else:
                start()

    def _fingerprint(self) -> int:
        """It leaves out the height, which each notice above the panes changes."""
        assert self._requested
        nodes, view, all_edges, room = self._requested
        return zlib.crc32(ascii((nodes, view, all_edges, room.width, self._marks)).encode())

    def _recall_picture(self) -> bool:
        kept = cache.load(self.owner, "plan", _Picture) if self.owner else None
        self.picture = kept if kept and kept.fingerprint == self._fingerprint() else None
        self.refresh()
        return bool(self.picture)

    def _keep_picture(self) -> None:
        if not (self.owner and self.drawing and self._following):
            return
        top = self.scroll_offset.y
        in_sight = range(top, min(top + self._room.height, self.drawing.height))
        rows: list[Line] = [[(" " * self._indent, ""), *self.drawing.row(y, self._marks, None)] for y in in_sight]
        picture = _Picture(self._fingerprint(), self.drawing.view, self.drawing.height, rows)
        if picture != self.picture:
            self.picture = picture
            self.run_worker(partial(cache.save, self.owner, "plan", picture), group="picture", thread=True)

    def _lay_out(self, request: _LayoutRequest) -> None:
        from dsh_tui.dag.draw import draw  # networkx loads here, after the first frame

        if not get_current_worker().is_cancelled:
            nodes, view, all_edges, (width, height) = request
            drawing = draw(nodes, view, width=width, height=height, all_edges=all_edges)
            self.post_message(self._Drawn(request, drawing))

    def _follow(self) -> None:
        """Stay on an active node while it is one; with none, stay put."""
        if self._following and self.drawing and self.drawing.rects:
            active = [
                node_id for node_id in self.drawing.rects if node_id in self._marks and self._marks[node_id].active
            ]
            if self.selected is None or (active and self.selected not in active):
                self._move_to(next(iter(active or self.drawing.rects)))

    def _move_to(self, node_id: str) -> None:
        if node_id != self.selected:
            self.selected = node_id
            self.post_message(self.Changed())
            self.refresh()
        self._reveal()

    def _reveal(self) -> None:
        """Scroll just enough to show the selected node with some of what is around it."""
        if self.drawing and self.selected in self.drawing.rects:
            if self.drawing.graph.fault and self._following:
                return  # the message at the top matters more
            x, y, width, height = self.drawing.rects[self.selected]
            lost = max(width - self._room.width, 0)  # of a row of many lanes, the words at its end matter most
            region = Region(x + lost, y, width - lost, height)
            around = Spacing.vertical(self.size.height // 4)
            self.scroll_to_region(region.grow(around), animate=False, immediate=True, force=True)
