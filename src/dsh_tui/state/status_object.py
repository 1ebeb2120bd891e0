"""The status object: one session as `status --json` prints it, and as the fleet reads it from another machine.

Programs rely on it, so fields are only ever added. To add one, give it a default, which stands in when an older
machine leaves it out, fill it in `status_object`, and describe it in docs/status.md. Words that a newer machine may
add to, such as the kind of a need, are plain strings.
"""

from typing import Any

import msgspec
from msgspec import Struct

from dsh_tui.state.report import Report, Status
from dsh_tui.state.spending import Spend
from dsh_tui.state.task.records import epoch_ms
from dsh_tui.state.task.status import PlanNode, TaskStatus
from dsh_tui.text import one_line

Json = dict[str, Any]


class TokensJson(Struct, frozen=True):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class SpendJson(TokensJson, frozen=True):
    # Null if any model has no price. `known_cost` then has the rest.
    cost: float | None = None
    known_cost: float = 0.0

    def as_spend(self) -> Spend:
        """For adding up and showing. Which models had no price is no longer known."""
        unpriced = frozenset([""] if self.cost is None else [])
        return Spend(self.input, self.output, self.cache_read, self.cache_write, self.known_cost, unpriced)


class SpentJson(Struct, frozen=True):
    own: SpendJson = SpendJson()
    total: SpendJson = SpendJson()


class ConcernJson(Struct, frozen=True):
    kind: str
    detail: str = ""


class GoalJson(Struct, frozen=True):
    phase: str
    round: int = 0
    max_rounds: int | None = None


class ScheduleJson(Struct, frozen=True):
    id: str
    due: int | None = None


class ContextJson(Struct, frozen=True):
    used: int | None = None
    window: int | None = None


class TurnJson(Struct, frozen=True):
    number: int
    end: str | None = None


class CallJson(Struct, frozen=True):
    name: str
    call_id: str
    gist: str = ""


class ProgressJson(Struct, frozen=True):
    done: int
    total: int


class NeedJson(Struct, frozen=True):
    kind: str
    expect: str | None = None
    detail: str = ""


class CutToolJson(Struct, frozen=True):
    name: str
    call_id: str


class PauseJson(Struct, frozen=True):
    state: str = "none"
    by: str | None = None
    needs_confirm: bool = False
    tools: tuple[CutToolJson, ...] = ()


class GateJson(Struct, frozen=True):
    governed: bool = False
    state: str = ""
    action: str = "none"
    reason: str | None = None
    unanswered: int = 0
    undeclared: int = 0
    guard_nudges: int = 0


class WatchdogJson(Struct, frozen=True):
    child: str
    state: str


class NodeJson(Struct, frozen=True):
    id: str
    title: str = ""
    depends_on: tuple[str, ...] = ()
    status: str | None = None
    attempt: int | None = None
    label: str | None = None
    executor: str = "main"


class TaskJson(Struct, frozen=True):
    id: str
    revision: int
    phase: str
    pause_reason: str | None = None
    preview: bool = False
    passed: int = 0
    actions: tuple[str, ...] = ()
    nodes: tuple[NodeJson, ...] = ()


class StatusObject(Struct, frozen=True, kw_only=True):
    """A session's status as JSON, out and in.

    Its text is as the log or the other machine gave it, and is made harmless where it is shown.
    """

    id: str
    title: str = ""
    cwd: str | None = None
    format: int | None = None
    status: Status
    reason: str = ""
    plain_reason: str = ""
    concerns: tuple[ConcernJson, ...] = ()
    archived: bool = False
    blank: bool = False
    since: int | None = None
    created: int | None = None
    updated: int | None = None
    live: bool | None = None
    parent: str | None = None
    events: int = 0
    turns: int = 0
    tool_calls: int = 0
    tokens: TokensJson = TokensJson()
    spent: SpentJson = SpentJson()
    context: ContextJson = ContextJson()
    model: str | None = None
    goal: GoalJson | None = None
    schedules: tuple[ScheduleJson, ...] = ()
    last_turn: TurnJson | None = None
    said: str = ""
    running: tuple[CallJson, ...] = ()
    progress: ProgressJson | None = None
    needs: tuple[NeedJson, ...] = ()
    pause: PauseJson = PauseJson()
    gate: GateJson = GateJson()
    watchdog: tuple[WatchdogJson, ...] = ()
    task: TaskJson | None = None
    warnings: tuple[str, ...] = ()


def status_json(report: Report) -> Json:
    """The status object as plain dicts, ready to print."""
    fields: Json = msgspec.to_builtins(status_object(report))
    return fields


def status_object(report: Report) -> StatusObject:
    state = report.state
    header = state.header
    return StatusObject(
        id=report.id,
        title=report.title,
        cwd=state.cwd,
        format=header.version if header else None,
        status=report.status,
        reason=report.reason,
        plain_reason=report.plain_reason,
        concerns=tuple(ConcernJson(concern.kind, concern.detail) for concern in report.concerns),
        archived=report.archived,
        blank=report.blank,
        since=report.since or None,
        created=state.created_at or None,
        updated=state.last_time or None,
        live=report.live,
        parent=report.parent,
        events=state.events,
        turns=state.turns,
        tool_calls=state.tool_calls,
        tokens=TokensJson(*msgspec.structs.astuple(state.tokens)),
        spent=SpentJson(spend_json(report.spent.own), spend_json(report.spent.total)),
        model=state.model or None,
        goal=GoalJson(state.goal.phase, state.goal_round, state.goal.max_goal_rounds) if state.goal else None,
        schedules=tuple(ScheduleJson(schedule.id, epoch_ms(schedule.scheduled_at)) for schedule in report.schedules),
        context=ContextJson(state.context_used, state.context_window),
        last_turn=TurnJson(state.turn.number, state.turn.end) if state.turn else None,
        said=one_line(state.last_said),
        running=tuple(CallJson(call.name, call.call_id, one_line(call.gist)) for call in state.open_calls.values()),
        progress=_progress(report),
        needs=tuple(NeedJson(need.kind, need.expect, one_line(need.detail)) for need in report.needs),
        pause=_pause(report),
        gate=_gate(report),
        watchdog=tuple(WatchdogJson(child.report.id, child.state) for child in report.subagents()),
        task=_task(report.task, report.live) if report.task else None,
        warnings=tuple(report.warnings),
    )


def spend_json(spend: Spend) -> SpendJson:
    # Rounded, so that the order in which floats were added does not show.
    known_cost = round(spend.known_cost, 8)
    cost = None if spend.unpriced else known_cost
    return SpendJson(spend.input, spend.output, spend.cache_read, spend.cache_write, cost, known_cost)


def _progress(report: Report) -> ProgressJson | None:
    if report.task and report.task.nodes:
        return ProgressJson(report.task.passed, len(report.task.nodes))
    todos = report.state.todos
    if todos and not report.state.todos_are_old:
        return ProgressJson(sum(todo.status == "completed" for todo in todos), len(todos))
    return None


def _pause(report: Report) -> PauseJson:
    pause = report.pause
    tools = tuple(CutToolJson(cut.call.name, cut.call.call_id) for cut in pause.tools)
    return PauseJson(state=pause.state, by=pause.by, needs_confirm=bool(tools), tools=tools)


def _gate(report: Report) -> GateJson:
    gate = report.state.gate
    return GateJson(
        governed=gate.governed,
        state=gate.state,
        action=report.gate.action,
        reason=gate.reason,
        unanswered=gate.unanswered,
        undeclared=gate.undeclared,
        guard_nudges=gate.guard_nudges,
    )


def _task(task_status: TaskStatus, live: bool | None) -> TaskJson:
    task = task_status.task
    return TaskJson(
        id=task.id,
        revision=task.revision,
        phase=task.phase,
        pause_reason=task.pause_reason if task.phase == "paused" else None,
        preview=task_status.preview is not None,
        passed=task_status.passed,
        actions=() if live is False else tuple(task_status.actions),
        nodes=tuple(_node(node) for node in task_status.nodes),
    )


def _node(node: PlanNode) -> NodeJson:
    return NodeJson(
        id=node.stage.id,
        title=node.stage.title,
        depends_on=tuple(node.depends_on),
        status=node.run.status if node.run else None,
        attempt=node.run.attempt if node.run else None,
        label=node.label,
        executor=f"Worker {node.worker}" if node.worker else "main",
    )
