"""What the plan pane draws: the supervised task or, without one, whatever else the session plans with."""

from collections import Counter
from typing import NamedTuple

from dsh_tui.dag.model import Mark, Node, View
from dsh_tui.i18n import N_, _
from dsh_tui.state.report import Report
from dsh_tui.state.task.status import TaskStatus
from dsh_tui.state.task.words import word
from dsh_tui.text import Tone, one_line
from dsh_tui.views.status import STATUSES, title_of
from dsh_tui.views.task_notes import mark_of

_PROGRESS: dict[str, tuple[str, Tone, str]] = {
    "pending": ("○", "dim", N_("pending")),
    "in_progress": ("●", "accent", N_("in progress")),
    "completed": ("✓", "good", N_("completed")),
}

# A subagent's node is named by its path, such as s2-1, down to this depth.
_DEEPEST_NAMED = 5


class PlanGraph(NamedTuple):
    """Something to draw as a graph: a task's plan, the todos, a workflow or the subagents."""

    source: str
    title: str
    nodes: list[Node]
    marks: dict[str, Mark]
    # The session behind each node that has one.
    sessions: dict[str, str] = {}
    view: View | None = None
    task: TaskStatus | None = None


def plan_graphs(report: Report) -> list[PlanGraph]:
    """Everything that can be drawn, most telling first."""
    task = report.task
    found = [_team(report), _todos(report), _workflows(report), _subagents(report)]
    drawable = [plan_graph for plan_graph in found if plan_graph and plan_graph.nodes]
    if task and task.task.phase == "cleared":
        drawable.append(task_graph(task))
    elif task:
        drawable.insert(0, task_graph(task))
    return drawable


def task_graph(task_status: TaskStatus) -> PlanGraph:
    task = task_status.task
    parts = [_("Plan {passed}/{total}").format(passed=task_status.passed, total=len(task_status.nodes))]
    if task_status.preview:
        to_revise = task_status.preview.decision and task_status.preview.decision.verdict == "revise"
        parts.append(_("not approved"))
        parts.append(_("to revise") if to_revise else _("under review"))
    elif not task_status.nodes:
        parts = [_("Plan"), word(task.phase)[0]]
    elif not task_status.approved:
        parts.append(_("not approved"))
    elif task.phase != "active":
        parts.append(word(task.phase)[0])
    if not task.enabled:
        parts.append(word("off")[0])
    if task.acceptance_cycle > 1:
        parts.append(_("cycle {number}").format(number=task.acceptance_cycle))
    nodes = [Node(node.stage.id, node.stage.title, node.depends_on) for node in task_status.nodes]
    marks = {node.stage.id: mark_of(node) for node in task_status.nodes}
    if task_status.repair and task_status.repair.task_id == task.id:
        marks |= repair_marks(task_status.repair.root_node_ids, task_status.repair.affected_node_ids)
    return PlanGraph("task", " · ".join(parts), nodes, marks, task=task_status)


def repair_marks(roots: list[str], affected: list[str]) -> dict[str, Mark]:
    marks = dict.fromkeys(affected, Mark("↻", "warn", _("a repair would redo it")))
    return marks | dict.fromkeys(roots, Mark("◆", "warn", _("repair proposed"), active=True))


def _progress_mark(status: str) -> Mark:
    glyph, tone, label = _PROGRESS.get(status, ("✗", "warn", ""))
    return Mark(glyph, tone, _(label) or one_line(status), active=status == "in_progress")


def _counted(title: str, marks: dict[str, Mark]) -> str:
    return title.format(done=sum(mark.glyph == "✓" for mark in marks.values()), total=len(marks))


def _todos(report: Report) -> PlanGraph:
    state = report.state
    todos = {str(number): todo for number, todo in enumerate(state.todos, 1)}
    marks = {name: _progress_mark(todo.status) for name, todo in todos.items()}
    # Nothing works on a todo once its turn is over, whatever the list says.
    if state.todos_are_old or not state.turn_open:
        left_open = Mark("○", "dim" if state.todos_are_old else "warn", _("left open"))
        marks.update({name: left_open for name, todo in todos.items() if todo.status == "in_progress"})
    title = _counted(_("Todo list {done}/{total}"), marks)
    if state.todos_are_old:
        title = _("{title}, from turn {number}").format(title=title, number=state.todos_turn)
    nodes = [Node(name, todo.content) for name, todo in todos.items()]
    return PlanGraph("todos", title, nodes, marks, view="lanes")


def _team(report: Report) -> PlanGraph:
    tasks = report.state.team_tasks
    nodes = [Node(task.id, task.subject, tuple(filter(tasks.__contains__, task.blocked_by))) for task in tasks.values()]
    marks = {task.id: _progress_mark(task.status) for task in tasks.values()}
    return PlanGraph("team", _counted(_("Team tasks {done}/{total}"), marks), nodes, marks)


def _workflows(report: Report) -> PlanGraph:
    """An edge says that the workflow started the agent. The log does not say which agents wait for which."""
    nodes = []
    marks = {}
    sessions = {}
    for number, workflow in enumerate(report.state.workflows.values(), 1):
        root = f"w{number}"
        may_go_on = report.state.turn_open or report.status == "waiting"
        unfinished = "in_progress" if may_go_on else _("unfinished")
        nodes.append(Node(root, workflow.name))
        marks[root] = _progress_mark(workflow.stop_reason or unfinished)
        for seq, agent in workflow.agents.items():
            name = f"{root}-{seq}"
            nodes.append(Node(name, agent.label, (root,)))
            marks[name] = _progress_mark(agent.outcome or unfinished)
            sessions[name] = agent.child_id
    return PlanGraph("workflows", _("Workflows"), nodes, marks, sessions)


def _subagents(report: Report) -> PlanGraph:
    def node_for(session: Report, name: str, needs: tuple[str, ...]) -> tuple[Node, Report]:
        return Node(name, session.state.recovery.label or title_of(session), needs), session

    tree = []
    if report.children:
        tree.append(node_for(report, "main", ()))
    # The names of the current subagent's ancestors, and how many children each has had so far.
    line = ["main"]
    born: Counter[str] = Counter()
    for subagent in report.subagents():
        del line[subagent.depth + 1 :]
        parent = line[-1]
        born[parent] += 1
        if subagent.depth == 0:
            name = f"s{born[parent]}"
        elif subagent.depth < _DEEPEST_NAMED:
            name = f"{parent}-{born[parent]}"
        else:
            name = f"n{len(tree)}"
        line.append(name)
        tree.append(node_for(subagent.report, name, (parent,)))
    marks = {}
    for node, session in tree:
        glyph, tone, status = STATUSES[session.status]
        marks[node.id] = Mark(glyph, tone, _(status), active=session.status == "working")
    sessions = {node.id: session.id for node, session in tree[1:]}
    return PlanGraph("subagents", _("Subagent tree"), [node for node, _session in tree], marks, sessions)
