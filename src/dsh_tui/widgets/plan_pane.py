"""The plan pane: the drawing, with a line on the selected node and notes on what the graph cannot show."""

from textual.app import ComposeResult
from textual.geometry import Size
from textual.message import Message
from textual.widget import Widget

from dsh_tui.i18n import _
from dsh_tui.state.task.status import status_of_task
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.views.arrangement import FRAME
from dsh_tui.views.document import Room, ViewContext
from dsh_tui.views.fit import wrap
from dsh_tui.views.plan import PlanGraph, plan_graphs, task_graph
from dsh_tui.views.task_notes import task_notes
from dsh_tui.widgets.dag_view import DagView
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import Lines

_MOST_NOTES = 4
_ROOMY = 16
# The frame and the notes' padding.
_MARGINS = 4


class PlanPane(Widget):
    """Draws the most telling of the session's plans, or the one that the user picked."""

    BINDINGS = [bind("plan.source", "next_source")]

    class Changed(Message):
        """It may want another height."""

    def __init__(self) -> None:
        super().__init__(id="plan", classes="pane -empty")
        self.drawing = DagView()
        self.plan_graph: PlanGraph | None = None
        self.room = Room.NONE
        self.title = _("Plan")
        self.summary: Line = []
        self._notes_widget = Lines()
        self._notes: list[Line] = []
        self._view_context: ViewContext | None = None
        self._source: str | None = None
        self._earlier_task: str | None = None
        self._allowed = 0

    def compose(self) -> ComposeResult:
        yield self.drawing
        yield self._notes_widget

    @property
    def is_graph(self) -> bool:
        """Whether it may be drawn as boxes. A todo list is only a list."""
        return bool(self.plan_graph and self.plan_graph.nodes and self.plan_graph.view != "lanes")

    def allow(self, height: int) -> None:
        """Say how tall the pane may become. The drawing is laid out for that, and the pane then shrinks to it."""
        self._allowed = height

    def draw_at(self, width: int) -> None:
        """Say how wide the pane has become. With no width it is out of sight, and nothing is laid out."""
        # Rows are kept for the selected node's line and a review's, so that neither changes the drawing's shape.
        kept = 2 if self._allowed > _ROOMY else 1
        self.drawing.allow(Size(width - FRAME, max(self._allowed - FRAME - kept, 1)))

    def height_at(self, width: int) -> int:
        notes = len(self._wrapped_notes(width))
        if not (self.plan_graph and self.plan_graph.nodes):
            return notes + FRAME
        if self.drawing.drawing:
            return self.drawing.drawing.height + notes + FRAME
        if picture := self.drawing.picture:
            if picture.view == "boxes":
                notes += 1  # the selected node's line is yet to come
            return picture.height + notes + FRAME
        if self.is_graph:
            return self._allowed
        return len(self.plan_graph.nodes) + notes + FRAME

    def show_context(self, context: ViewContext) -> None:
        if not (self._view_context and self._view_context.report is context.report):
            self._draw(context)
        self._view_context = context
        self._notes = self._note_lines(context)
        self.room = self._room(context)
        self.on_resize()

    def show_task(self, task_id: str) -> None:
        self._source = "task"
        self._earlier_task = task_id
        self._redraw()

    def action_next_source(self) -> None:
        if self._view_context and self.plan_graph:
            sources = [plan_graph.source for plan_graph in plan_graphs(self._view_context.report)]
            if not self._earlier_task:
                self._source = sources[(sources.index(self.plan_graph.source) + 1) % len(sources)]
            self._earlier_task = None
            self._redraw()

    def on_resize(self) -> None:
        self._notes_widget.show(self._wrapped_notes(self.outer_size.width))

    def on_dag_view_changed(self) -> None:
        if self._view_context:
            self.show_context(self._view_context)
            self.post_message(self.Changed())

    def _redraw(self) -> None:
        if self._view_context:
            self._draw(self._view_context)
            self.on_dag_view_changed()

    def _draw(self, context: ViewContext) -> None:
        self.drawing.owner = context.session.folder if context.session and context.link else None
        self.plan_graph = plan_graph = self._choose(context)
        self.set_class(not (plan_graph and plan_graph.nodes), "-empty")
        if plan_graph:
            self.title = plan_graph.title
            self.summary = []
            self.drawing.show(plan_graph.nodes, plan_graph.marks, plan_graph.view)
        else:
            self.title = _("Plan")
            self.summary = [(_("none"), "dim")]
            self.drawing.show([], {})

    def _choose(self, context: ViewContext) -> PlanGraph | None:
        supervisor = context.report.state.supervisor
        history = supervisor.tasks.get(self._earlier_task or "")
        if history and history is not supervisor.current:
            earlier = task_graph(status_of_task(supervisor, history, context.now))
            return earlier._replace(title=_("Earlier task") + f" · {earlier.title}")
        self._earlier_task = None
        available = plan_graphs(context.report)
        picked = [plan_graph for plan_graph in available if plan_graph.source == self._source]
        return next(iter(picked or available), None)

    def _room(self, context: ViewContext) -> Room:
        plan_graph = self.plan_graph
        report = context.report
        if plan_graph is None:
            return Room.SMALL if task_notes(context) else Room.WORD
        # Once the work is over, its answer and its changes come first.
        framed = Room.SMALL if report.status == "done" else Room.LARGE
        if self._source or (plan_graph.task and plan_graph.task.task.phase != "cleared"):
            return framed
        is_stale = plan_graph.source == "todos" and report.state.todos_are_old
        is_finished = all(mark.glyph == "✓" for mark in plan_graph.marks.values()) and not report.state.turn_open
        # The watchdog pane lists the subagents.
        if is_stale or is_finished or plan_graph.source in ("task", "subagents"):
            return Room.WORD
        return framed

    def _wrapped_notes(self, width: int) -> list[Line]:
        """Beside a drawing each note keeps to one row."""
        if self.plan_graph and self.plan_graph.nodes:
            return self._notes[:_MOST_NOTES]
        return [part for note in self._notes for part in wrap(note, max(width - _MARGINS, 8))]

    def _note_lines(self, context: ViewContext) -> list[Line]:
        plan_graph = self.plan_graph
        if plan_graph is None:
            empty = _(
                "No plan, todo list or subagent yet. For a plan that you approve, with a review of each step, "
                "run `dsh-tui plugin install` and start a supervised task."
            )
            return task_notes(context) or [[(empty, "dim")]]
        notes = []
        if plan_graph.task and not self._earlier_task:
            notes = task_notes(context)
        if not plan_graph.nodes:
            return notes or [[(_("no plan yet"), "dim")]]
        node = next((node for node in plan_graph.nodes if node.id == self.drawing.selected), None)
        # A lane has its node's state in words; a box has only the glyph.
        if node and self.drawing.drawing and self.drawing.drawing.view == "boxes":
            mark = plan_graph.marks[node.id]
            notes.insert(0, dotted((one_line(node.id), "bold"), (mark.label, mark.tone), (one_line(node.title), "dim")))
        return notes
