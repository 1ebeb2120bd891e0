"""The plan pane: the drawing, with a line on the selected node and notes on what the graph cannot show."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget

from dsh_tui.i18n import N_, _
from dsh_tui.state.task.standing import standing
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.views.plan import Picture, pictures, task_picture
from dsh_tui.views.sheet import Scene
from dsh_tui.views.task_notes import task_notes
from dsh_tui.widgets.dag_view import DagView
from dsh_tui.widgets.lines import Lines
from dsh_tui.widgets.paint import set_title


class PlanPane(Widget):
    BINDINGS = [Binding("s", "next_source", N_("Draw the next kind of plan"), show=False, id="plan.source")]

    def __init__(self) -> None:
        super().__init__(id="plan", classes="pane -empty")
        self.drawing, self._notes = DagView(), Lines()
        self.picture: Picture | None = None
        self._scene: Scene | None = None
        self._source: str | None = None
        self._earlier_task: str | None = None
        set_title(self, _("Plan"))

    def compose(self) -> ComposeResult:
        yield self.drawing
        yield self._notes

    def show(self, scene: Scene) -> None:
        if not (self._scene and self._scene.report is scene.report):
            self._draw(scene)
        self._scene = scene
        self._notes.show(self._note_lines(scene))

    def show_task(self, task_id: str) -> None:
        self._source, self._earlier_task = "task", task_id
        self._redraw()

    def action_next_source(self) -> None:
        if self._scene and self.picture:
            sources = [picture.source for picture in pictures(self._scene.report)]
            if not self._earlier_task:
                self._source = sources[(sources.index(self.picture.source) + 1) % len(sources)]
            self._earlier_task = None
            self._redraw()

    def on_dag_view_changed(self) -> None:
        if self._scene:
            self.show(self._scene)

    def _redraw(self) -> None:
        if scene := self._scene:
            self._scene = None
            self.show(scene)

    def _draw(self, scene: Scene) -> None:
        available = pictures(scene.report)
        picture = next((one for one in available if one.source == self._source), next(iter(available), None))
        supervisor = scene.report.state.supervisor
        history = supervisor.tasks.get(self._earlier_task or "")
        if history and history is not supervisor.current:
            picture = task_picture(standing(supervisor, history, scene.now))
            picture = picture._replace(title=_("Earlier task") + f" · {picture.title}")
        else:
            self._earlier_task = None
        self.picture = picture
        set_title(self, picture.title if picture else _("Plan"))
        self.set_class(not (picture and picture.nodes), "-empty")
        self.drawing.show(
            picture.nodes if picture else [], picture.marks if picture else {}, picture.view if picture else None
        )

    def _note_lines(self, scene: Scene) -> list[Line]:
        picture = self.picture
        notes = task_notes(scene) if not picture or (picture.task and not self._earlier_task) else []
        if not picture or not picture.nodes:
            empty = _("no plan yet") if picture else _("no task, todo list or subagent to draw")
            return notes or [[(empty, "dim")]]
        node = next((node for node in picture.nodes if node.id == self.drawing.selected), None)
        # A lane has its node's state in words; a box has only the glyph.
        if node and self.drawing.drawing and self.drawing.drawing.view == "boxes":
            mark = picture.marks[node.id]
            notes.insert(0, dotted((one_line(node.id), "bold"), (mark.label, mark.tone), (one_line(node.title), "dim")))
        return notes
