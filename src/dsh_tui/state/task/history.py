"""One task's life, rebuilt by comparing each snapshot of it with the one before."""

from typing import Literal

from msgspec import Struct

from dsh_tui.log.events import Event
from dsh_tui.state.task.records import NodeRun, Plan, Task, Verdict

ChangeKind = Literal["task", "node", "review", "fault", "repair", "draft"]


class Change(Struct, array_like=True):
    """Something the supervisor did that is worth a row in the timeline."""

    kind: ChangeKind
    subject: str
    value: str
    text: str = ""
    duration: int | None = None


class Attempt(Struct):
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


class Rework(Struct):
    root: str
    plan_version: int
    reason: str
    time: int
    next_attempts: dict[str, int]


class TaskHistory(Struct):
    task: Task
    created: int
    updated: int
    verdicts: list[Verdict] = []
    reworks: list[Rework] = []
    attempts: list[Attempt] = []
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

    def advance(self, task: Task, event: Event, *, is_new: bool) -> list[Change]:
        before, self.task = self.task, task
        changes = [Change("task", task.title, "created")] if is_new else []
        step = None if self.skipping and task.phase in ("planning", "active") else _step(before, task)
        self.skipping = len(task.review_overrides) > len(before.review_overrides) and not task.finished
        if self.skipping:
            step = "approved-unreviewed" if task.review_overrides[-1].stage_id == "plan" else "review-skipped"
        if step:
            changes.append(Change("task", task.title, step, (task.pause_reason or "") if step == "paused" else ""))
        if is_new or step or before.phase != task.phase:
            self.updated = event.time
        if (verdict := task.last_review) and not any(_same_review(verdict, known) for known in self.verdicts):
            self.verdicts.append(verdict)
            if not verdict.job_id:  # otherwise its job has the row
                changes.append(Change("review", verdict.stage_id, verdict.verdict, verdict.finding[:200]))
        replanned = is_new or task.plan_version != before.plan_version
        if replanned:
            self._close(self.attempts, event)
        earlier = {} if replanned else before.runs()
        self.last_raised = {}
        for run in task.runs().values():
            if run != (old := earlier.get(run.id) or NodeRun(run.id)):
                changes += self._track(old, run, event)
        if task.finished:
            self._close(self.attempts, event)
        elif task.phase == "paused" or not task.enabled:
            self.stop_work(event.time)
        return changes

    def _track(self, old: NodeRun, run: NodeRun, event: Event) -> list[Change]:
        changes = []
        mine = [attempt for attempt in self.attempts if attempt.node == run.id and attempt.ended is None]
        if run.attempt > old.attempt:
            self._close(mine, event)
            mine = []
            self.last_raised[run.id] = run.attempt
            changes.append(Change("node", run.id, "reset", str(run.attempt)))
        if run.status == "pending" and not mine:
            return changes
        if not mine:
            version = self.task.plan_version
            mine = [Attempt(run.id, version, run.attempt, run.worker, event.time, event.position, run.status)]
            self.attempts += mine
        attempt = mine[-1]
        attempt.status, attempt.worker = run.status, run.worker or attempt.worker
        _stop_work(attempt, event.time)
        if run.status == "running":
            attempt.work.append((event.time, None))
        elif run.status in ("passed", "user-released"):
            self._close(mine, event)
        if run.status != old.status and run.status != "pending":
            took = event.time - attempt.started if run.status == "passed" else None
            changes.append(Change("node", run.id, run.status, duration=took))
        return changes

    @staticmethod
    def _close(attempts: list[Attempt], event: Event) -> None:
        for attempt in attempts:
            if attempt.ended is None:
                attempt.ended = event.time
                _stop_work(attempt, event.time)

    def stop_work(self, time: int) -> None:
        for attempt in self.attempts:
            _stop_work(attempt, time)


def _stop_work(attempt: Attempt, time: int) -> None:
    if attempt.work and attempt.work[-1][1] is None:
        attempt.work[-1] = (attempt.work[-1][0], time)


def _same_review(one: Verdict, other: Verdict) -> bool:
    return (one.cutoff, one.stage_id, one.reviewer_session_id) == (
        other.cutoff,
        other.stage_id,
        other.reviewer_session_id,
    )


def _step(before: Task, task: Task) -> str | None:
    """The step in a task's life between two snapshots. Going into and out of a review is not one."""
    if task.requirements_version != before.requirements_version:
        return "edited"
    if task.enabled != before.enabled:
        return "on" if task.enabled else "off"
    if task.phase == before.phase:
        return None
    if before.phase == "active" and task.phase == "planning":
        return "replanning"
    if task.phase in ("planning", "active"):
        return {"awaiting-approval": "approved", "paused": "resumed", "complete": "reopened"}.get(before.phase)
    return None if task.phase == "reviewing" else task.phase
