"""The records of a session's tasks, folded. The latest record of each thing wins."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct, ValidationError, convert
from msgspec.structs import fields, replace

from dsh_tui.log.decode import parse
from dsh_tui.log.events import SupervisorRecord, ToolResult
from dsh_tui.state.task import records
from dsh_tui.state.task.history import Change, Rework, TaskHistory
from dsh_tui.state.task.records import (
    OWN_NAMESPACE,
    Check,
    Draft,
    NodeRun,
    ObjectiveEntry,
    Repair,
    ReviewJob,
    Task,
    TaskUpdate,
    epoch_ms,
)

_ARMING_STEPS = {"created", "approved", "resumed", "edited", "reopened", "approved-unreviewed", "review-skipped"}
_TASK_FIELDS = {field.encode_name: field.name for field in fields(Task)}


class BadRecord(Exception):
    """A record of a known kind that cannot be read."""


class Supervisor(Struct):
    """What a log says of its supervised tasks, their reviews and repairs."""

    # The last one is the current task.
    tasks: dict[str, TaskHistory] = {}
    jobs: dict[str, ReviewJob] = {}
    repairs: dict[str, Repair] = {}
    draft: Draft | None = None
    entry: ObjectiveEntry | None = None
    # Guesses: the plugin keeps both in memory only.
    armed: bool = False
    reloaded_since_job: bool = False
    broken_chain: bool = False

    @property
    def current(self) -> TaskHistory | None:
        return next(reversed(self.tasks.values()), None)

    def apply(self, event: SupervisorRecord) -> list[Change]:
        record = event.data
        if not (known := _RECORDS.get((record.namespace, record.kind))):
            return []
        shape, handle = known
        if (payload := parse(record.payload, shape)) is None:
            raise BadRecord
        return handle(self, payload, event)

    def reload(self, last_time: int) -> None:
        self.armed = False
        self.reloaded_since_job = True
        if self.current:
            self.current.stop_work(last_time)

    def end_turn(self, how: str) -> None:
        """A turn that fails leaves the supervisor waiting to be resumed. Our plugin records what it does instead."""
        if self.armed and how not in ("completed", "max-tokens"):
            self.armed = self.current is not None and self.current.task.is_ours

    def rework(self, arguments: str, result: ToolResult) -> list[Change]:
        """A rework has no record; its reason is only in the tool call that asked for it."""
        request = parse(arguments, records.ReworkRequest)
        answer = parse(result.data.message.text, records.ReworkAnswer)
        history = self.current
        if not (request and answer and history) or answer.task.id != history.task.id:
            return []
        raised = history.last_raised
        if answer.rework:
            raised = {node.id: node.next_attempt for node in answer.rework.nodes}
        if request.stage_id not in raised:
            return []
        history.reworks.append(Rework(request.stage_id, answer.task.plan_version, request.reason, result.time, raised))
        return [Change("node", request.stage_id, "reworked", request.reason[:200])]

    def _update(self, update: TaskUpdate, event: SupervisorRecord) -> list[Change]:
        known = self.tasks.get(update.task_id)
        task = _changed(known.task if known else Task(update.task_id, 0, "planning"), update.task)
        history = known or TaskHistory(task, event.time, event.time)
        self.tasks[task.id] = history
        if not task.finished:
            # A repair makes an earlier task the current one.
            self.tasks[task.id] = self.tasks.pop(task.id)
            self.armed = True
        history.updates += 1
        history.last_update = event.time

        changes = [_note_check(history, check, event) for check in update.checks]
        for job in update.jobs:
            changes += self._note_job(job, event)
        if update.proposal and update.jobs:
            history.proposal = update.proposal
            history.proposal_job = update.jobs[-1].id
        for repair in update.repairs:
            self.repairs[repair.id] = repair
            changes.append(Change("repair", repair.title, repair.status))
        changes += history.advance(task, update.runs, event, is_new=known is None)
        for rework in update.reworks:
            raised = {node: history.last_raised.get(node, 0) for node in history.nodes.with_descendants([rework.root])}
            history.reworks.append(Rework(rework.root, task.plan_version, rework.reason, event.time, raised))
            changes.append(Change("node", rework.root, "reworked", rework.reason[:200]))
        return changes

    def _task(self, task: Task, event: SupervisorRecord) -> list[Change]:
        known = self.tasks.pop(task.id, None)
        expected_revision = known.task.revision + 1 if known else 1
        self.broken_chain |= task.revision != expected_revision
        history = self.tasks[task.id] = known or TaskHistory(task, event.time, event.time)
        history.record_version = event.data.schema_version
        changes = history.advance(task, _runs_in(task), event, is_new=known is None)
        task.node_runs = None  # they are in `history.nodes` now
        steps = {change.value for change in changes if change.kind == "task"}
        self.armed = task.enabled and (self.armed or not steps.isdisjoint(_ARMING_STEPS))
        self.entry = None
        if (repair := self.repairs.get(task.reopened_from_proposal_id or "")) and repair.status == "confirmed":
            repair.status = "applied"
        return changes

    def _job(self, job: ReviewJob, event: SupervisorRecord) -> list[Change]:
        if job.id not in self.jobs and job.trigger.startswith("manual-restart"):
            self.armed = False
        history = self.tasks.get(job.task_id)
        if job.kind == "plan" and history and history.proposal_job != job.id:
            proposed = parse(event.data.payload, records.PlanJob)
            history.proposal = proposed.input if proposed else None
            history.proposal_job = job.id
        return self._note_job(job, event)

    def _note_job(self, job: ReviewJob, event: SupervisorRecord) -> list[Change]:
        before = self.jobs.pop(job.id, None)
        self.jobs[job.id] = job
        self.reloaded_since_job = False
        if history := self.tasks.get(job.task_id):
            history.open_jobs.pop(job.id, None)
            if job.open:
                history.open_jobs[job.id] = None
        if before and before.status == job.status:
            return []
        started = epoch_ms(job.started_at)
        took = None
        if started:
            finished = epoch_ms(job.finished_at) or event.time
            took = finished - started
        subject = job.stage_id if job.kind == "stage" else job.kind
        if job.status == "applied" and job.decision:
            return [Change("review", subject, job.decision.verdict, job.decision.finding[:200], took)]
        if job.status == "failed" and job.fault:
            return [Change("fault", subject, job.fault.code, job.fault.message[:200], took)]
        return []

    def _proposal(self, repair: Repair, _event: SupervisorRecord) -> list[Change]:
        for earlier in self.repairs.values():
            if earlier.status in ("pending", "confirmed"):
                earlier.status = "superseded"
        self.repairs[repair.id] = repair
        return [Change("repair", repair.title, "pending")]

    def _answer(self, answer: records.RepairAnswer, event: SupervisorRecord) -> list[Change]:
        repair = self.repairs.get(answer.proposal_id)
        if not repair or repair.status not in ("pending", "confirmed"):
            return []
        repair.status = "confirmed" if event.data.kind == "confirm" else "declined"
        return [Change("repair", repair.title, repair.status)]

    def _budget(self, budget: records.ExecutionBudget, _event: SupervisorRecord) -> list[Change]:
        if budget.stops and (history := self.tasks.get(budget.task_id)):
            history.budget_stop = budget.stops[-1].reason
        return []

    def _draft(self, draft: Draft, _event: SupervisorRecord) -> list[Change]:
        self.draft = draft
        return [Change("draft", draft.title, draft.status)]

    def _entry(self, entry: ObjectiveEntry, _event: SupervisorRecord) -> list[Change]:
        self.entry = entry
        return []


def _runs_in(snapshot: Task) -> Iterator[NodeRun]:
    """One for each stage. The supervisor's early versions record only how far the list has got."""
    recorded = {run.id: run for run in snapshot.node_runs or ()}
    passed = snapshot.stage_index if snapshot.node_runs is None else 0
    for index, stage in enumerate(snapshot.stages):
        yield recorded.get(stage.id) or NodeRun(stage.id, status="passed" if index < passed else "pending")


def _changed(task: Task, changed: dict[str, Any]) -> Task:
    required = {"id": task.id, "revision": task.revision, "phase": task.phase}
    try:
        given = convert(required | changed, Task)
    except ValidationError:
        raise BadRecord from None
    names = (_TASK_FIELDS[key] for key in changed if key in _TASK_FIELDS and key != "id")
    return replace(task, **{name: getattr(given, name) for name in names})


def _note_check(history: TaskHistory, check: Check, event: SupervisorRecord) -> Change:
    check.time = event.time
    check.position = event.position
    history.checks.setdefault(check.node, []).append(check)
    outcome = "check-passed" if check.passed else "check-failed"
    return Change("check", check.node, outcome, check.command[:200], check.milliseconds)


# Namespaces match exactly: others have a kind named `state` too.
_RECORDS: dict[tuple[str, str], tuple[type[Any], Callable[[Supervisor, Any, SupervisorRecord], list[Change]]]] = {
    (OWN_NAMESPACE, "update"): (TaskUpdate, Supervisor._update),
    (OWN_NAMESPACE, "draft"): (Draft, Supervisor._draft),
    ("dsh-task-supervisor", "state"): (Task, Supervisor._task),
    ("dsh-task-supervisor", "entry"): (ObjectiveEntry, Supervisor._entry),
    ("dsh-task-supervisor-review", "job"): (ReviewJob, Supervisor._job),
    ("dsh-task-supervisor-repair", "proposal"): (Repair, Supervisor._proposal),
    ("dsh-task-supervisor-repair", "confirm"): (records.RepairAnswer, Supervisor._answer),
    ("dsh-task-supervisor-repair", "decline"): (records.RepairAnswer, Supervisor._answer),
    ("dsh-task-supervisor-execution-budget", "state"): (records.ExecutionBudget, Supervisor._budget),
    ("dsh-task-supervisor-draft", "draft"): (Draft, Supervisor._draft),
}
