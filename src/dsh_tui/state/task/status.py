"""Where a task stands now: its nodes' labels and what may be done, by the rules of the supervisor's own panel."""

from msgspec import Struct

from dsh_tui.state.task.fold import Supervisor
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import Criterion, Job, NodeRun, Plan, Repair, Stage, Task, epoch_ms
from dsh_tui.state.task.verbs import verbs_of

_UNBLOCKING = ("passed", "user-released")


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
    stage: Stage
    depends_on: tuple[str, ...]
    # The rest is None or empty in a plan that is only proposed.
    run: NodeRun | None = None
    label: str | None = None
    ready: bool = False
    worker: int | None = None
    redo: Redo | None = None


class TaskStatus(Struct, frozen=True):
    history: TaskHistory
    nodes: list[PlanNode]
    criteria: list[Criterion]
    # The review of the proposed plan, when the nodes are that plan's.
    preview: Job | None
    jobs: list[Job]
    review: Job | None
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
        task = self.task
        if not task.enabled or self.armed or self.review:
            return False
        return task.phase in ("planning", "active", "reviewing")


def status_of_task(
    supervisor: Supervisor, history: TaskHistory, now: int, panel: PanelFacts | None = None
) -> TaskStatus:
    task = history.task
    is_current = history is supervisor.current
    jobs = [job for job in supervisor.jobs.values() if job.task_id == task.id]
    open_job = next((job for job in reversed(jobs) if job.open), None)
    panel = panel if panel and panel.revision == task.revision else None
    if panel:
        armed, reviewing = panel.armed, panel.reviewing
    else:
        armed = supervisor.armed and is_current and task.phase in ("planning", "active")
        reviewing = bool(jobs) and _runs(jobs[-1], task, now) and not supervisor.reloaded_since_job
    preview = _preview(history, supervisor)
    plan = history.proposal if preview and history.proposal else Plan(task.stages, task.criteria)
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
        guessed=panel is None,
        actions=verbs,
    )


def _runs(job: Job, task: Task, now: int) -> bool:
    deadline = epoch_ms(job.deadline_at)
    going = task.enabled and task.phase != "paused" and not task.finished
    return going and job.open and (deadline is None or now < deadline)


def _preview(history: TaskHistory, supervisor: Supervisor) -> Job | None:
    task, job = history.task, supervisor.jobs.get(history.proposal_job)
    if task.phase not in ("planning", "reviewing") or (task.pending_review and task.pending_review.kind != "plan"):
        return None
    current = job and (job.plan_version, job.requirements_version) == (task.plan_version, task.requirements_version)
    return job if current and history.proposal else None


def _nodes(
    history: TaskHistory, stages: list[Stage], *, armed: bool, reviewing: bool, proposed: bool
) -> list[PlanNode]:
    runs = {} if proposed else history.task.runs()
    sessions = dict.fromkeys(run.worker for run in runs.values() if run.worker)
    workers = {session: number for number, session in enumerate(sessions, 1)}
    nodes = []
    for index, stage in enumerate(stages):
        implicit = [stages[index - 1].id] if index else []
        needs = tuple(implicit if stage.depends_on is None else stage.depends_on)
        if not (run := runs.get(stage.id)):
            nodes.append(PlanNode(stage, needs))
            continue
        ready = run.status in ("pending", "needs-revision") and all(
            need in runs and runs[need].status in _UNBLOCKING for need in needs
        )
        redo = _redo(history, run)
        label = _label(history.task, run, redo, ready=ready, armed=armed, reviewing=reviewing)
        nodes.append(PlanNode(stage, needs, run, label, ready, workers.get(run.worker or ""), redo))
    return nodes


def _redo(history: TaskHistory, run: NodeRun) -> Redo | None:
    if run.attempt == 1:
        return None
    for rework in reversed(history.reworks):
        if rework.plan_version == history.task.plan_version and rework.next_attempts.get(run.id) == run.attempt:
            return Redo(rework.root, rework.reason)
    for reopening in reversed(history.task.repair_history):
        before = next((earlier.attempt for earlier in reopening.previous_runs or () if earlier.id == run.id), 1)
        if run.id in reopening.affected_node_ids and before == run.attempt - 1:
            roots = reopening.root_node_ids
            return Redo(run.id if run.id in roots or not roots else roots[0], reopening.reason)
    return None


def _label(task: Task, run: NodeRun, redo: Redo | None, *, ready: bool, armed: bool, reviewing: bool) -> str:
    def by_redo(first: str, root: str, descendant: str) -> str:
        return first if redo is None else root if redo.root == run.id else descendant

    if settled := {"passed": "passed", "awaiting-user": "needs decision", "user-released": "released"}.get(run.status):
        return settled
    if run.status == "reviewing":
        return "in review" if reviewing else "review interrupted"
    if task.phase == "awaiting-approval":
        return "awaiting approval"
    if task.phase == "paused" or not armed:
        return "on hold"
    if run.status == "running":
        return by_redo("running", "reworking", "re-running")
    if waiting := {"awaiting-integration": "awaiting integration", "needs-revision": "needs revision"}.get(run.status):
        return waiting
    return by_redo("ready", "rework pending", "re-run pending") if ready else "blocked"
