"""The supervisor's records. Statuses are plain strings, so that newer versions' values pass through."""

from datetime import datetime

from dsh_tui.log.shapes import Count, Shape

TERMINAL_PHASES = ("complete", "cleared", "closed")
OPEN_JOB_STATUSES = ("queued", "started", "repairing", "submitted")


def epoch_ms(iso: str | None) -> int | None:
    try:
        return max(int(datetime.fromisoformat(iso or "").timestamp() * 1000), 0)
    except (ValueError, OverflowError):
        return None


class Criterion(Shape):
    id: str
    text: str = ""


class Stage(Shape):
    id: str
    title: str = ""
    description: str | None = None
    criterion_ids: list[str] = []
    # Absent means "after the previous stage"; empty means a root.
    depends_on: list[str] | None = None


class NodeRun(Shape):
    id: str
    attempt: Count = 1
    status: str = "pending"
    session_id: str | None = None

    @property
    def worker(self) -> str | None:
        """By the prefix: in a fork, the main agent's runs name another session too."""
        return self.session_id if (self.session_id or "").startswith("task-node-") else None


class Verdict(Shape):
    stage_id: str = ""
    cutoff: Count = 0
    verdict: str = ""
    finding: str = ""
    job_id: str | None = None
    reviewer_session_id: str | None = None


class Fault(Shape):
    job_id: str | None = None
    code: str = ""
    message: str = ""
    retryable: bool = False


class PendingReview(Shape):
    kind: str = ""


class ApprovalPolicy(Shape):
    mode: str = "manual"


class Reopening(Shape):
    previous_runs: list[NodeRun] | None = None
    root_node_ids: list[str] = []
    affected_node_ids: list[str] = []
    reason: str = ""


class ReviewOverride(Shape):
    """A review that a person set aside."""

    job_id: str = ""
    action: str = ""
    stage_id: str = ""


class RepairRequest(Shape):
    """A rework or a new plan that the agent asked for."""

    node_id: str | None = None
    reason: str = ""


class RepairBudget(Shape):
    history: list[RepairRequest] = []


class BudgetStop(Shape):
    reason: str = ""


class ExecutionBudget(Shape):
    """A task's limits on time and retries, with each time that one stopped it."""

    task_id: str
    stops: list[BudgetStop] = []


class Task(Shape):
    id: str
    revision: Count
    phase: str
    objective: str = ""
    enabled: bool = True
    pause_reason: str | None = None
    requirements_version: Count = 1
    plan_version: Count = 0
    approved_plan_version: Count | None = None
    ever_approved: bool = False
    approval_policy: ApprovalPolicy | None = None
    criteria: list[Criterion] = []
    stages: list[Stage] = []
    node_runs: list[NodeRun] | None = None
    stage_index: Count = 0
    pending_review: PendingReview | None = None
    last_review: Verdict | None = None
    review_fault: Fault | None = None
    acceptance_cycle: Count = 1
    reopened_from_proposal_id: str | None = None
    repair_history: list[Reopening] = []
    review_overrides: list[ReviewOverride] = []
    repair_budget: RepairBudget | None = None

    @property
    def title(self) -> str:
        return self.objective.strip().partition("\n")[0]

    @property
    def finished(self) -> bool:
        return self.phase in TERMINAL_PHASES

    @property
    def out_of_time(self) -> bool:
        """Past its deadline. The supervisor still lists `resume`, but refuses it."""
        return self.phase == "paused" and self.pause_reason == "task-deadline"

    @property
    def auto_approves(self) -> bool:
        return self.approval_policy is not None and self.approval_policy.mode == "after-review"

    def runs(self) -> dict[str, NodeRun]:
        """One per stage. Early versions record only how far the list has got."""
        recorded = {run.id: run for run in self.node_runs or ()}
        passed = self.stage_index if self.node_runs is None else 0
        return {
            stage.id: recorded.get(stage.id) or NodeRun(stage.id, status="passed" if index < passed else "pending")
            for index, stage in enumerate(self.stages)
        }


class Requirement(Shape):
    requirement: str = ""
    status: str = ""
    finding: str = ""


class Decision(Shape):
    verdict: str = ""
    finding: str = ""
    requirements: list[Requirement] = []


class JobInput(Shape):
    requirements_version: Count = 1


class JobRecovery(Shape):
    next_retry_at: str | None = None


class Job(Shape):
    id: str
    task_id: str
    kind: str
    status: str
    revision: Count = 1
    stage_id: str = ""
    plan_version: Count = 0
    node_attempt: Count | None = None
    attempt: Count = 1
    trigger: str = ""
    started_at: str | None = None
    finished_at: str | None = None
    deadline_at: str | None = None
    reviewer_session_id: str | None = None
    verification_mode: str = "log"
    input: JobInput | None = None
    decision: Decision | None = None
    fault: Fault | None = None
    recovery: JobRecovery | None = None

    @property
    def open(self) -> bool:
        return self.status in OPEN_JOB_STATUSES

    @property
    def requirements_version(self) -> int:
        return self.input.requirements_version if self.input else 1


class Plan(Shape):
    stages: list[Stage] = []
    criteria: list[Criterion] = []


class PlanJob(Shape):
    """Every job holds a whole task. Only a plan review's is worth decoding: it is the proposed plan."""

    input: Plan


class Repair(Shape):
    id: str
    task_id: str
    task_revision: Count = 0
    title: str = ""
    reason: str = ""
    root_node_ids: list[str] = []
    affected_node_ids: list[str] = []
    status: str = "pending"


class RepairAnswer(Shape):
    proposal_id: str


class Draft(Shape):
    id: str
    version: Count = 1
    main_session_id: str = ""
    title: str = ""
    requirements: str = ""
    questions: list[str] = []
    status: str = "draft"


class Entry(Shape):
    active: bool = False
    main_session_id: str = ""


class ReworkedNode(Shape):
    id: str
    next_attempt: Count


class ReworkScope(Shape):
    nodes: list[ReworkedNode] = []


class ReworkAnswer(Shape):
    task: Task
    rework: ReworkScope | None = None


class ReworkRequest(Shape, rename=None):
    stage_id: str
    reason: str = ""
