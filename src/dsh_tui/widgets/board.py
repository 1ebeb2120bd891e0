"""The panes of the session screen, arranged for the room there is."""

from typing import Literal

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widget import Widget

from dsh_tui.i18n import _
from dsh_tui.text import Line
from dsh_tui.views.document import ViewContext
from dsh_tui.views.panes import PANES
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.lines import Lines
from dsh_tui.widgets.plan_pane import PlanPane
from dsh_tui.widgets.status_pane import StatusPane
from dsh_tui.widgets.timeline_view import TimelineView

Arrangement = Literal["wide", "stacked", "single"]


class Board(Widget):
    BINDINGS = [
        bind("pane.next", "cycle(1)"),
        bind("pane.previous", "cycle(-1)"),
        bind("pane.zoom", "zoom"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.plan = PlanPane()
        self.status_panes = {pane.id: StatusPane(pane) for pane in PANES}
        self.timeline = TimelineView(id="timeline", classes="pane")
        self.current: Widget = self.timeline
        self.zoomed = False
        self._panes: dict[Widget, str] = {self.timeline: _("Timeline"), self.plan: _("Plan")}
        self._panes |= {widget: _(widget.pane.title) for widget in self.status_panes.values()}
        self._tabs = Lines(id="tabs")
        self._side = Vertical(*self.status_panes.values(), id="side")
        self._top = Container(self.plan, self._side, id="top")
        self._view_context: ViewContext | None = None

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._top
        yield self.timeline

    @property
    def arrangement(self) -> Arrangement:
        width, height = self.app.size
        if self.zoomed or width < 60 or height < 22:
            return "single"
        return "wide" if width >= 100 and height >= 30 else "stacked"

    def show(self, context: ViewContext) -> None:
        self._view_context, arrangement = context, self.arrangement
        self.plan.show(context)
        self.set_class(self.plan.has_class("-empty"), "-no-plan")
        for pane in self.status_panes.values():
            if pane.display:
                pane.show_context(context, compact=arrangement == "stacked", wraps=arrangement == "single")

    def select(self, pane: Widget) -> None:
        self.current = pane
        self._rearrange()
        (self.plan.drawing if pane is self.plan else pane).focus(scroll_visible=False)

    def _rearrange(self) -> None:
        arrangement = self.arrangement
        for name in ("wide", "stacked", "single"):
            self.set_class(name == arrangement, f"-{name}")
        for pane in self._panes:
            pane.display = arrangement != "single" or pane is self.current
        self._side.display = any(pane.display for pane in self.status_panes.values())
        self._top.display = self._side.display or self.plan.display
        self._tabs.show([self._tab_line()] if arrangement == "single" else [])
        if self._view_context:
            self.show(self._view_context)

    def _tab_line(self) -> Line:
        return [
            (f"[{name}]", "accent") if pane is self.current else (f" {name} ", "dim") for pane, name in self._in_turn()
        ]

    def _in_turn(self) -> list[tuple[Widget, str]]:
        """From the current pane on, so that a narrow screen shows it and what Tab leads to."""
        panes = list(self._panes.items())
        at = list(self._panes).index(self.current)
        return panes[at:] + panes[:at]

    def on_mount(self) -> None:
        self._rearrange()

    def on_resize(self) -> None:
        self._rearrange()

    def on_status_pane_loaded(self) -> None:
        self._rearrange()

    def on_descendant_focus(self) -> None:
        self.current = next((pane for pane in self._panes if pane.has_focus_within), self.current)

    def action_cycle(self, step: int) -> None:
        self.select(self._in_turn()[step][0])

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self._rearrange()
