"""One task's life, rebuilt by comparing each state of it with the one before."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, field

from dsh_tui.log.events import Event
from dsh_tui.state.task.nodes import SETTLED, NodeTable
from dsh_tui.state.task.records import Check, NodeRun, Plan, Task, Verdict

ChangeKind = Literal["task", "node", "check", "review", "fault", "repair", "draft"]


class Change(Struct, array_like=True):
    """Something the supervisor did that is worth a row in the timeline."""

    kind: ChangeKind
    subject: str
    value: str
    text: str = ""
    duration: int | None = None


class Attempt(Struct):
    """One try at a node."""

    node: str
    plan_version: int
    number: int
    worker: str | None
    started: int
    first_position: int
    status: str
    # Stretches of work, as start and end; the last has no end while it goes on. Reviews and waits lie between.
    work: list[tuple[int, int | None]] = []
    ended: int | None = None
    # Every worker that it has had: one that a pause or a restart ends is replaced. `worker` is the last.
    workers: list[str] = []


class Rework(Struct):
    """A node that was sent back, with the nodes that must then be done again."""

    root: str
    plan_version: int
    reason: str
    time: int
    next_attempts: dict[str, int]


class TaskHistory(Struct):
    """One task as it stands, and how it got there."""

    task: Task
    created: int
    updated: int
    nodes: NodeTable = field(default_factory=NodeTable)
    # By the review that gave each.
    verdicts: dict[str, Verdict] = {}
    checks: dict[str, list[Check]] = {}
    reworks: list[Rework] = []
    attempts: list[Attempt] = []
    # Where in `attempts` each node's unended one is.
    open_attempts: dict[str, int] = {}
    # How many of `attempts` it had when it last ended. Any later ones belong to a repair.
    attempts_at_end: int = 0
    open_jobs: dict[str, None] = {}
    # How many records our plugin has written of it, and when the last.
    updates: int = 0
    last_update: int = 0
    # The plan in the latest plan review, and that review.
    proposal: Plan | None = None
    proposal_job: str = ""
    # The attempts that the latest snapshot raised, for a rework whose answer does not list them.
    last_raised: dict[str, int] = {}
    record_version: int = 0
    # Which limit of its execution budget stopped it last.
    budget_stop: str = ""
    # Skipping a review writes a pause and then the real phase. This is set between the two.
    skipping: bool = False

    def advance(self, task: Task, runs: Iterable[NodeRun], event: Event, *, is_new: bool) -> list[Change]:
        """Take the task's next state, with the runs that may have changed. Return what is worth a row."""
        before = self.task
        self.task = task
        changes = []
        if is_new:
            changes.append(Change("task", task.title, "created"))
        step = self._step_from(before)
        if step == "paused":
            changes.append(Change("task", task.title, step, task.pause_reason or ""))
        elif step == "sent-back":
            changes.append(Change("task", task.title, step, task.guidance[:200]))
        elif step:
            changes.append(Change("task", task.title, step))
        if is_new or step or before.phase != task.phase:
            self.updated = event.time
        changes += self._note_verdict()

        if is_new or task.plan_version != before.plan_version:
            self._close_all(event)
            self.nodes = NodeTable.of(task.stages)
        elif task.stages is not before.stages and task.stages != before.stages:
            self._reshape()
        self.last_raised = {}
        for run in runs:
            old = self.nodes.runs.get(run.id)
            if old and run != old:
                self.nodes.put(run)
                changes += self._track(old, run, event)

        if task.finished:
            self._close_all(event)
            self.attempts_at_end = len(self.attempts)
        elif task.phase == "paused" or not task.enabled:
            self.stop_work(event.time)
        return changes

    @property
    def has_unaccepted_work(self) -> bool:
        """Whether any node was tried since the task began or was last complete, under whichever plan."""
        return len(self.attempts) > self.attempts_at_end

    def stop_work(self, time: int) -> None:
        for index in self.open_attempts.values():
            _stop_work(self.attempts[index], time)

    def _step_from(self, before: Task) -> str | None:
        task = self.task
        if task.is_ours:
            return _step(before, task)
        was_skipping = self.skipping
        self.skipping = len(task.review_overrides) > len(before.review_overrides) and not task.finished
        if self.skipping and task.review_overrides[-1].stage_id == "plan":
            return "approved-unreviewed"
        if self.skipping:
            return "review-skipped"
        if was_skipping and task.phase in ("planning", "active"):
            return None
        return _step(before, task)

    def _note_verdict(self) -> list[Change]:
        verdict = self.task.last_review
        if not verdict:
            return []
        key = f"{verdict.cutoff} {verdict.reviewer_session_id} {verdict.stage_id}"
        if key in self.verdicts:
            return []
        self.verdicts[key] = verdict
        if verdict.job_id:  # its job has the row
            return []
        return [Change("review", verdict.stage_id, verdict.verdict, verdict.finding[:200])]

    def _reshape(self) -> None:
        """The stages changed within one version of the plan. Their runs stay."""
        runs = self.nodes.runs
        self.nodes = NodeTable.of(self.task.stages)
        for run in runs.values():
            if run.id in self.nodes.runs:
                self.nodes.put(run)

    def _track(self, old: NodeRun, run: NodeRun, event: Event) -> list[Change]:
        changes = []
        if run.attempt > old.attempt:
            self._close(run.id, event)
            self.last_raised[run.id] = run.attempt
            changes.append(Change("node", run.id, "reset", str(run.attempt)))
        if run.id not in self.open_attempts:
            if run.status == "pending":
                return changes
            self.open_attempts[run.id] = len(self.attempts)
            version = self.task.plan_version
            self.attempts.append(Attempt(run.id, version, run.attempt, None, event.time, event.position, run.status))

        attempt = self.attempts[self.open_attempts[run.id]]
        attempt.status = run.status
        attempt.worker = run.worker or attempt.worker
        if run.worker and run.worker not in attempt.workers:
            attempt.workers.append(run.worker)
        _stop_work(attempt, event.time)
        if run.status == "running":
            attempt.work.append((event.time, None))
        elif run.status in SETTLED:
            self._close(run.id, event)
        if run.status != old.status and run.status != "pending":
            took = event.time - attempt.started if run.status == "passed" else None
            changes.append(Change("node", run.id, run.status, duration=took))
        return changes

    def _close(self, node_id: str, event: Event) -> None:
        if node_id in self.open_attempts:
            attempt = self.attempts[self.open_attempts.pop(node_id)]
            attempt.ended = event.time
            _stop_work(attempt, event.time)

    def _close_all(self, event: Event) -> None:
        for node_id in list(self.open_attempts):
            self._close(node_id, event)


def _stop_work(attempt: Attempt, time: int) -> None:
    if attempt.work and attempt.work[-1][1] is None:
        attempt.work[-1] = (attempt.work[-1][0], time)


def _step(before: Task, task: Task) -> str | None:
    """The step in a task's life between two states. Going into and out of a review is not one."""
    if task.requirements_version != before.requirements_version:
        return "edited"
    if task.enabled != before.enabled:
        return "on" if task.enabled else "off"
    if task.phase == before.phase:
        return None
    if task.is_ours and task.phase == "active" and task.approved_plan_version != before.approved_plan_version:
        return "approved"
    if before.phase == "active" and task.phase == "planning":
        return "replanning"
    if before.phase == "awaiting-approval" and task.phase == "planning":
        return "sent-back"
    if task.is_ours and before.phase == "paused" and task.phase == "reviewing":
        return "resumed"
    if task.phase in ("planning", "active"):
        return {"awaiting-approval": "approved", "paused": "resumed", "complete": "reopened"}.get(before.phase)
    if task.phase == "reviewing":
        return None
    return task.phase
