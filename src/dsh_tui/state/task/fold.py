"""The supervisor's records, folded. The latest record of each thing wins."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from dsh_tui.log.decode import parse
from dsh_tui.log.events import SupervisorRecord, ToolResult
from dsh_tui.state.task import records
from dsh_tui.state.task.history import Change, Rework, TaskHistory
from dsh_tui.state.task.records import Draft, Entry, Job, Repair, Task, epoch_ms

_ARMING_STEPS = {"created", "approved", "resumed", "edited", "reopened", "approved-unreviewed", "review-skipped"}


class BadRecord(Exception):
    """A record of a known kind that cannot be read."""


class Supervisor(Struct):
    # The last one is the current task.
    tasks: dict[str, TaskHistory] = {}
    jobs: dict[str, Job] = {}
    repairs: dict[str, Repair] = {}
    draft: Draft | None = None
    entry: Entry | None = None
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
        self.armed, self.reloaded_since_job = False, True
        if self.current:
            self.current.stop_work(last_time)

    def rework(self, arguments: str, result: ToolResult) -> list[Change]:
        """A rework has no record; its reason is only in the tool call that asked for it."""
        request = parse(arguments, records.ReworkRequest)
        answer = parse(result.data.message.text, records.ReworkAnswer)
        history = self.current
        if not (request and answer and history) or answer.task.id != history.task.id:
            return []
        raised = {node.id: node.next_attempt for node in answer.rework.nodes} if answer.rework else history.last_raised
        if request.stage_id not in raised:
            return []
        history.reworks.append(Rework(request.stage_id, answer.task.plan_version, request.reason, result.time, raised))
        return [Change("node", request.stage_id, "reworked", request.reason[:200])]

    def _task(self, task: Task, event: SupervisorRecord) -> list[Change]:
        known = self.tasks.pop(task.id, None)
        self.broken_chain |= task.revision != (known.task.revision + 1 if known else 1)
        history = self.tasks[task.id] = known or TaskHistory(task, event.time, event.time)
        history.record_version = event.data.schema_version
        changes = history.advance(task, event, is_new=known is None)
        steps = {change.value for change in changes if change.kind == "task"}
        self.armed = task.enabled and (self.armed or not steps.isdisjoint(_ARMING_STEPS))
        self.entry = None
        if (repair := self.repairs.get(task.reopened_from_proposal_id or "")) and repair.status == "confirmed":
            repair.status = "applied"
        return changes

    def _job(self, job: Job, event: SupervisorRecord) -> list[Change]:
        before = self.jobs.pop(job.id, None)
        self.jobs[job.id] = job
        self.reloaded_since_job = False
        if not before and job.trigger.startswith("manual-restart"):
            self.armed = False
        history = self.tasks.get(job.task_id)
        if job.kind == "plan" and history and history.proposal_job != job.id:
            proposed = parse(event.data.payload, records.PlanJob)
            history.proposal, history.proposal_job = proposed.input if proposed else None, job.id
        if before and before.status == job.status:
            return []
        started = epoch_ms(job.started_at)
        took = (epoch_ms(job.finished_at) or event.time) - started if started else None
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

    def _entry(self, entry: Entry, _event: SupervisorRecord) -> list[Change]:
        self.entry = entry
        return []


# Namespaces match exactly: others have a kind named `state` too.
_RECORDS: dict[tuple[str, str], tuple[type[Any], Callable[[Supervisor, Any, SupervisorRecord], list[Change]]]] = {
    ("dsh-task-supervisor", "state"): (Task, Supervisor._task),
    ("dsh-task-supervisor", "entry"): (Entry, Supervisor._entry),
    ("dsh-task-supervisor-review", "job"): (Job, Supervisor._job),
    ("dsh-task-supervisor-repair", "proposal"): (Repair, Supervisor._proposal),
    ("dsh-task-supervisor-repair", "confirm"): (records.RepairAnswer, Supervisor._answer),
    ("dsh-task-supervisor-repair", "decline"): (records.RepairAnswer, Supervisor._answer),
    ("dsh-task-supervisor-execution-budget", "state"): (records.ExecutionBudget, Supervisor._budget),
    ("dsh-task-supervisor-draft", "draft"): (Draft, Supervisor._draft),
}
