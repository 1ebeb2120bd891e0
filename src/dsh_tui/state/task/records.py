"""What a task's records hold, whether dsh-task-supervisor wrote them or our own plugin.

The supervisor records the whole task at each step; our plugin records a `TaskUpdate`. Fields under "our plugin's" are
absent from the supervisor's. Statuses are plain strings, so that newer versions' values pass through.
"""

from datetime import datetime
from typing import Any

from msgspec import Struct

from dsh_tui.log.shapes import Count, Shape

TERMINAL_PHASES = ("complete", "cleared", "closed")
OPEN_JOB_STATUSES = ("queued", "started", "repairing", "submitted")
OWN_NAMESPACE = "dsh-tui-task"
# The ids of a task's other sessions begin with these.
WORKER = "task-node-"
REVIEWER = "task-review-"
CONSULTATION = "supervisor-chat-"


def epoch_ms(iso: str | None) -> int | None:
    try:
        return max(int(datetime.fromisoformat(iso or "").timestamp() * 1000), 0)
    except (ValueError, OverflowError):
        return None


class Criterion(Shape):
    """Something that must hold for the task to be done."""

    id: str
    text: str = ""


class Stage(Shape, omit_defaults=True):
    """A node of the plan. The supervisor's records call it a stage."""

    id: str
    title: str = ""
    description: str | None = None
    criterion_ids: list[str] = []
    # Absent means "after the previous stage"; empty means a root.
    depends_on: list[str] | None = None
    write_paths: list[str] = []
    # Our plugin's.
    criteria: list[str] = []
    check: str | None = None


class Effort(Struct, frozen=True, omit_defaults=True, gc=False):
    """What an agent has spent on its present piece of work: a plan, an attempt at a node, or the finish."""

    prompts: Count = 0
    # Reviews of its progress.
    looks: Count = 0
    # How many of the latest of those found it stuck.
    stalls: Count = 0


class NodeRun(Shape, omit_defaults=True):
    """How the work on one node stands."""

    id: str
    attempt: Count = 1
    status: str = "pending"
    session_id: str | None = None
    # Our plugin's: the agent's report, and what the next attempt is told about the last.
    evidence: str = ""
    findings: str = ""
    # Both are counted since a person last resumed the node.
    failures: Count = 0
    reworks: Count = 0
    effort: Effort = Effort()
    # The worker's real id, where the host would not take `session_id`.
    hosted_as: str | None = None

    @property
    def worker(self) -> str | None:
        """By the prefix: in a fork, the main agent's runs name another session too."""
        if self.session_id and self.session_id.startswith(WORKER):
            return self.hosted_as or self.session_id
        return None


class Verdict(Shape):
    """The outcome of a review, as the task notes it."""

    stage_id: str = ""
    cutoff: Count = 0
    verdict: str = ""
    finding: str = ""
    job_id: str | None = None
    reviewer_session_id: str | None = None


class Fault(Shape):
    """Why a review could not be finished."""

    job_id: str | None = None
    code: str = ""
    message: str = ""
    retryable: bool = False


class PendingReview(Shape):
    """The review that the task waits for."""

    kind: str = ""


class ApprovalPolicy(Shape):
    """Whether a plan is approved by a person or automatically."""

    mode: str = "manual"


class Reopening(Shape):
    """A repair that reopened a finished task."""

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
    """The reworks and new plans that count against a task's limit."""

    history: list[RepairRequest] = []


class BudgetStop(Shape):
    """One time that a limit stopped the task."""

    reason: str = ""


class ExecutionBudget(Shape):
    """A task's limits on time and retries, with each time that one stopped it."""

    task_id: str
    stops: list[BudgetStop] = []


class Task(Shape):
    """A supervised task: its objective, its plan and its phase."""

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
    # Our plugin's. Only it names the session that drives the task, which tells a fork's copy from the original.
    driven_in: str = ""
    # It was last set going by `dsh headless`.
    headless: bool = False
    paused_from: str = ""
    pause_detail: str = ""
    # The review whose verdict or fault paused it.
    stopped_by: str = ""
    # The latest words of a person, for every agent, and of a reviewer, for the main one.
    guidance: str = ""
    findings: str = ""
    # The main agent's account of the finished work.
    summary: str = ""
    effort: Effort = Effort()
    # The main agent's turns up to this one have been taken into account.
    turns_seen: Count = 0
    # Plans or completions that were turned down in a row.
    rejections: Count = 0
    # Restarts since a node last passed.
    restarts: Count = 0

    @property
    def is_ours(self) -> bool:
        return bool(self.driven_in)

    @property
    def under_way(self) -> bool:
        """Whether it is meant to go on without a person."""
        return self.enabled and self.phase in ("planning", "active", "reviewing")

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


class Requirement(Shape):
    """A reviewer's finding on one requirement."""

    requirement: str = ""
    status: str = ""
    finding: str = ""


class Decision(Shape):
    """What a reviewer decided."""

    verdict: str = ""
    finding: str = ""
    requirements: list[Requirement] = []


class JobInput(Shape):
    """What a review was given, of which only the version matters here."""

    requirements_version: Count = 1


class JobRecovery(Shape):
    """When a failed review will be tried again."""

    next_retry_at: str | None = None


class ReviewJob(Shape, omit_defaults=True):
    """One review. The supervisor's records call it a job."""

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
    # Our plugin's: for a review of progress, the agent's latest calls; else the tests that the work has weakened.
    activity: list[str] = []
    weakened: list[str] = []
    # The id that was asked for the reviewer, where the host gave it another.
    requested_id: str | None = None

    @property
    def open(self) -> bool:
        return self.status in OPEN_JOB_STATUSES

    @property
    def requirements_version(self) -> int:
        return self.input.requirements_version if self.input else 1


class Plan(Shape):
    """The nodes and the criteria of a plan."""

    stages: list[Stage] = []
    criteria: list[Criterion] = []


class PlanJob(Shape):
    """A plan review, with the plan that it is about. Every job holds a whole task, but only this one is decoded."""

    input: Plan


class Repair(Shape):
    """A proposal to reopen some nodes of a finished task."""

    id: str
    task_id: str
    task_revision: Count = 0
    title: str = ""
    reason: str = ""
    root_node_ids: list[str] = []
    affected_node_ids: list[str] = []
    status: str = "pending"


class RepairAnswer(Shape):
    """A person's answer to a proposed repair."""

    proposal_id: str


class Draft(Shape):
    """A task that is still being discussed."""

    id: str
    version: Count = 1
    main_session_id: str = ""
    title: str = ""
    requirements: str = ""
    questions: list[str] = []
    status: str = "draft"
    is_ours: bool = False


class ObjectiveEntry(Shape):
    """Whether the person's next message becomes a task's objective."""

    active: bool = False
    main_session_id: str = ""


class Check(Shape, omit_defaults=True):
    """One run of a node's check, by our plugin."""

    node: str
    attempt: Count
    command: str
    # None if it did not end by itself.
    exit_code: Count | None
    # The end of it.
    output: str = ""
    timed_out: bool = False
    started: Count = 0
    milliseconds: Count = 0
    # Run again before the task could complete.
    final: bool = False
    # When it was recorded, and where in the log. Set by the fold.
    time: Count = 0
    position: int = 0

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


class Reworking(Shape):
    """A rework, in one of our plugin's records."""

    root: str
    reason: str


class TaskUpdate(Shape, omit_defaults=True):
    """One step of our plugin. It holds only what changed, and being one record, it is logged whole or not at all."""

    task_id: str
    # The task's changed fields, under their names in JSON. New `stages` put every node back to its start.
    task: dict[str, Any] = {}
    # In order: a node can end one attempt and be ready for the next.
    runs: list[NodeRun] = []
    jobs: list[ReviewJob] = []
    checks: list[Check] = []
    proposal: Plan | None = None
    reworks: list[Reworking] = []
    repairs: list[Repair] = []


class ReworkedNode(Shape):
    """A node in the rework tool's answer."""

    id: str
    next_attempt: Count


class ReworkScope(Shape):
    """The nodes that a rework resets."""

    nodes: list[ReworkedNode] = []


class ReworkAnswer(Shape):
    """What the third party's rework tool answers."""

    task: Task
    rework: ReworkScope | None = None


class ReworkRequest(Shape, rename=None):
    """The arguments of the third party's rework tool."""

    stage_id: str
    reason: str = ""
