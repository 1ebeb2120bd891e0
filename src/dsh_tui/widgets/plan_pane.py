"""The plan pane: the drawing, with a line on the selected node and notes on what the graph cannot show."""

from textual.app import ComposeResult
from textual.widget import Widget

from dsh_tui.i18n import _
from dsh_tui.state.task.status import status_of_task
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.views.document import ViewContext
from dsh_tui.views.plan import PlanGraph, plan_graphs, task_graph
from dsh_tui.views.task_notes import task_notes
from dsh_tui.widgets.dag_view import DagView
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.lines import Lines
from dsh_tui.widgets.paint import set_title


class PlanPane(Widget):
    BINDINGS = [bind("plan.source", "next_source")]

    def __init__(self) -> None:
        super().__init__(id="plan", classes="pane -empty")
        self.drawing, self._notes = DagView(), Lines()
        self.plan_graph: PlanGraph | None = None
        self._view_context: ViewContext | None = None
        self._source: str | None = None
        self._earlier_task: str | None = None
        set_title(self, _("Plan"))

    def compose(self) -> ComposeResult:
        yield self.drawing
        yield self._notes

    def show(self, context: ViewContext) -> None:
        if not (self._view_context and self._view_context.report is context.report):
            self._draw(context)
        self._view_context = context
        self._notes.show(self._note_lines(context))

    def show_task(self, task_id: str) -> None:
        self._source, self._earlier_task = "task", task_id
        self._redraw()

    def action_next_source(self) -> None:
        if self._view_context and self.plan_graph:
            sources = [plan_graph.source for plan_graph in plan_graphs(self._view_context.report)]
            if not self._earlier_task:
                self._source = sources[(sources.index(self.plan_graph.source) + 1) % len(sources)]
            self._earlier_task = None
            self._redraw()

    def on_dag_view_changed(self) -> None:
        if self._view_context:
            self.show(self._view_context)

    def _redraw(self) -> None:
        if context := self._view_context:
            self._view_context = None
            self.show(context)

    def _draw(self, context: ViewContext) -> None:
        available = plan_graphs(context.report)
        plan_graph = next((one for one in available if one.source == self._source), next(iter(available), None))
        supervisor = context.report.state.supervisor
        history = supervisor.tasks.get(self._earlier_task or "")
        if history and history is not supervisor.current:
            plan_graph = task_graph(status_of_task(supervisor, history, context.now))
            plan_graph = plan_graph._replace(title=_("Earlier task") + f" · {plan_graph.title}")
        else:
            self._earlier_task = None
        self.plan_graph = plan_graph
        set_title(self, plan_graph.title if plan_graph else _("Plan"))
        self.set_class(not (plan_graph and plan_graph.nodes), "-empty")
        self.drawing.show(
            plan_graph.nodes if plan_graph else [],
            plan_graph.marks if plan_graph else {},
            plan_graph.view if plan_graph else None,
        )

    def _note_lines(self, context: ViewContext) -> list[Line]:
        plan_graph = self.plan_graph
        notes = task_notes(context) if not plan_graph or (plan_graph.task and not self._earlier_task) else []
        if not plan_graph or not plan_graph.nodes:
            empty = _("no plan yet") if plan_graph else _("no task, todo list or subagent to draw")
            return notes or [[(empty, "dim")]]
        node = next((node for node in plan_graph.nodes if node.id == self.drawing.selected), None)
        # A lane has its node's state in words; a box has only the glyph.
        if node and self.drawing.drawing and self.drawing.drawing.view == "boxes":
            mark = plan_graph.marks[node.id]
            notes.insert(0, dotted((one_line(node.id), "bold"), (mark.label, mark.tone), (one_line(node.title), "dim")))
        return notes
