"""Where a task stands now: its nodes' labels and what may be done, by the rules of the supervisor's own panel."""

from msgspec import Struct

from dsh_tui.state.task.fold import Supervisor
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.nodes import dependencies
from dsh_tui.state.task.records import Criterion, NodeRun, Plan, Repair, ReviewJob, Stage, Task, epoch_ms
from dsh_tui.state.task.verbs import verbs_of

# The labels of statuses that need no further look.
_AT_REST = {"passed": "passed", "awaiting-user": "needs decision", "user-released": "released"}
_BETWEEN_STEPS = {
    "awaiting-integration": "awaiting integration",
    "needs-revision": "needs revision",
    "checking": "checking",
}


class PanelFacts(Struct, frozen=True):
    """What only the running plugin knows. Without it these are guessed from the log."""

    armed: bool
    reviewing: bool
    # The log may be a moment ahead of the panel's answer, or behind it.
    revision: int
    verbs: tuple[str, ...] | None = None


class Redo(Struct, frozen=True):
    """Why a node is on a later attempt."""

    root: str
    reason: str


class PlanNode(Struct, frozen=True):
    """A node of the plan, as it is shown."""

    stage: Stage
    depends_on: tuple[str, ...]
    # The rest is None or empty in a plan that is only proposed.
    run: NodeRun | None = None
    label: str | None = None
    ready: bool = False
    worker: int | None = None
    redo: Redo | None = None


class TaskStatus(Struct, frozen=True):
    """How a supervised task stands, and what a person can do about it."""

    history: TaskHistory
    nodes: list[PlanNode]
    criteria: list[Criterion]
    # The review of the proposed plan, when the nodes are that plan's.
    preview: ReviewJob | None
    jobs: list[ReviewJob]
    review: ReviewJob | None
    repair: Repair | None
    armed: bool
    guessed: bool
    actions: list[str]

    @property
    def task(self) -> Task:
        return self.history.task

    @property
    def passed(self) -> int:
        return sum(node.label == "passed" for node in self.nodes)

    @property
    def approved(self) -> bool:
        return not self.preview and self.task.approved_plan_version == self.task.plan_version

    @property
    def stalled(self) -> bool:
        """It will not go on until it is resumed."""
        return self.task.under_way and not self.armed and not self.review


def status_of_task(
    supervisor: Supervisor, history: TaskHistory, now: int, panel: PanelFacts | None = None
) -> TaskStatus:
    task = history.task
    is_current = history is supervisor.current
    jobs = [job for job in supervisor.jobs.values() if job.task_id == task.id]
    open_job = next((job for job in reversed(jobs) if job.open), None)
    if panel and panel.revision != task.revision:
        panel = None
    if task.is_ours:
        panel = None
        armed = supervisor.armed and task.under_way
        reviewing = armed and open_job is not None
    elif panel:
        armed = panel.armed
        reviewing = panel.reviewing
    else:
        armed = supervisor.armed and is_current and task.phase in ("planning", "active")
        reviewing = bool(jobs) and _runs(jobs[-1], task, now) and not supervisor.reloaded_since_job
    preview = _preview(history, supervisor)
    plan = Plan(task.stages, task.criteria)
    if preview and history.proposal:
        plan = history.proposal
    pending = (repair for repair in supervisor.repairs.values() if repair.status == "pending")
    if not is_current:
        verbs = []
    elif panel and panel.verbs is not None:
        verbs = [verb for verb in panel.verbs if not (verb == "resume" and task.out_of_time)]
    else:
        verbs = verbs_of(history, supervisor, now, armed=armed, reviewing=reviewing)
    return TaskStatus(
        history=history,
        nodes=_nodes(history, plan.stages, armed=armed, reviewing=reviewing, proposed=preview is not None),
        criteria=plan.criteria,
        preview=preview,
        jobs=jobs,
        review=open_job if reviewing else None,
        repair=next(pending, None),
        armed=armed,
        guessed=panel is None and not task.is_ours,
        actions=verbs,
    )


def _runs(job: ReviewJob, task: Task, now: int) -> bool:
    deadline = epoch_ms(job.deadline_at)
    going = task.enabled and task.phase != "paused" and not task.finished
    return going and job.open and (deadline is None or now < deadline)


def _preview(history: TaskHistory, supervisor: Supervisor) -> ReviewJob | None:
    task = history.task
    job = supervisor.jobs.get(history.proposal_job)
    if task.phase not in ("planning", "reviewing") or (task.pending_review and task.pending_review.kind != "plan"):
        return None
    if job is None or not history.proposal:
        return None
    if (job.plan_version, job.requirements_version) != (task.plan_version, task.requirements_version):
        return None
    return job


def _nodes(
    history: TaskHistory, stages: list[Stage], *, armed: bool, reviewing: bool, proposed: bool
) -> list[PlanNode]:
    runs = {} if proposed else history.nodes.runs
    sessions = dict.fromkeys(run.worker for run in runs.values() if run.worker)
    workers = {session: number for number, session in enumerate(sessions, 1)}
    nodes = []
    reworks = _latest_reworks(history)
    for stage, needs in dependencies(stages):
        if not (run := runs.get(stage.id)):
            nodes.append(PlanNode(stage, needs))
            continue
        ready = run.id in history.nodes.ready
        redo = reworks.get((run.id, run.attempt))
        label = _label(history.task, run, redo, ready=ready, armed=armed, reviewing=reviewing)
        nodes.append(PlanNode(stage, needs, run, label, ready, workers.get(run.worker or ""), redo))
    return nodes


def _latest_reworks(history: TaskHistory) -> dict[tuple[str, int], Redo]:
    """Why nodes are on later attempts, by node and attempt. A rework outranks a repair, and the latest of each wins."""
    causes = {}
    for reopening in history.task.repair_history:
        before = {run.id: run.attempt for run in reopening.previous_runs or ()}
        roots = reopening.root_node_ids
        for node in reopening.affected_node_ids:
            root = node
            if roots and node not in roots:
                root = roots[0]
            causes[node, before.get(node, 1) + 1] = Redo(root, reopening.reason)
    for rework in history.reworks:
        if rework.plan_version == history.task.plan_version:
            causes.update(dict.fromkeys(rework.next_attempts.items(), Redo(rework.root, rework.reason)))
    return causes


def _label(task: Task, run: NodeRun, redo: Redo | None, *, ready: bool, armed: bool, reviewing: bool) -> str:
    def by_redo(first: str, root: str, descendant: str) -> str:
        if redo is None:
            return first
        return root if redo.root == run.id else descendant

    if run.status in _AT_REST:
        return _AT_REST[run.status]
    if run.status == "reviewing":
        return "in review" if reviewing else "review interrupted"
    if task.phase == "awaiting-approval":
        return "awaiting approval"
    if task.phase == "paused" or not armed:
        return "on hold"
    if run.status == "running":
        return by_redo("running", "reworking", "re-running")
    if run.status in _BETWEEN_STEPS:
        return _BETWEEN_STEPS[run.status]
    if not ready:
        return "blocked"
    return by_redo("ready", "rework pending", "re-run pending")
