"""One step of a task while it is being decided, and the record that it comes to."""

import uuid
from copy import copy
from datetime import UTC, datetime

from msgspec import to_builtins
from msgspec.structs import fields, replace

from dsh_tui.state.session import SessionState
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import Effort, NodeRun, ReviewJob, Task, TaskUpdate
from dsh_tui.store.settings import TaskSettings

_TASK_FIELDS = [(field.name, field.encode_name) for field in fields(Task)]
# What a person decides on. The revision grows only with these, so busy workers do not outdate a command's guard.
_DECIDED_ON = {"phase", "enabled", "planVersion", "requirementsVersion", "approvalPolicy", "pauseReason"}


class NotAllowed(Exception):
    """A tool call or a command is refused. The message says why."""


class Transition:
    """One step of a task, while the rules work it out.

    The rules change the copies that this hands out. The folded state changes only once the record is logged.

    It is of the session's current task, unless it is given another.
    """

    def __init__(
        self, state: SessionState, settings: TaskSettings, now: int, history: TaskHistory | None = None
    ) -> None:
        history = history or state.supervisor.current
        assert history
        assert state.header
        self.state = state
        self.session_id = state.header.id
        self.settings = settings
        self.now = now
        self.history = history
        self.nodes = history.nodes
        self.task = copy(history.task)
        self.update = TaskUpdate(history.task.id)
        # Set by a step that must not outdate a command which is already on its way.
        self.keeps_revision = False
        self._runs: dict[str, NodeRun] = {}
        self._jobs: dict[str, ReviewJob] = {}
        self._ids_made = 0

    def run(self, node_id: str) -> NodeRun:
        if node_id not in self._runs:
            self._runs[node_id] = copy(self.nodes.runs[node_id])
        return self._runs[node_id]

    def work(self, node_id: str | None) -> NodeRun | Task:
        """What keeps an agent's effort and findings: its node or, while it plans or finishes, the task."""
        return self.run(node_id) if node_id else self.task

    def next_attempt(self, node_id: str) -> NodeRun:
        """End the node's attempt in the state that it has now, and return the next one."""
        ended = self.run(node_id)
        if ended != self.nodes.runs[node_id]:
            self.update.runs.append(ended)
        self._runs[node_id] = replace(
            ended, attempt=ended.attempt + 1, status="pending", session_id=None, evidence="", effort=Effort()
        )
        return self._runs[node_id]

    def job(self, job_id: str) -> ReviewJob:
        if job_id not in self._jobs:
            self._jobs[job_id] = copy(self.state.supervisor.jobs[job_id])
        return self._jobs[job_id]

    def add_job(self, job: ReviewJob) -> None:
        self._jobs[job.id] = job

    def open_jobs(self) -> list[ReviewJob]:
        ids = dict.fromkeys([*self.history.open_jobs, *self._jobs])
        return [job for job in map(self.job, ids) if job.open]

    def new_id(self, prefix: str = "") -> str:
        """An id that no other step of any session makes, though the same step always makes the same."""
        self._ids_made += 1
        return prefix + unique_id(self.session_id, self.task.id, self.history.updates, self._ids_made)

    def time(self, later_by_seconds: float = 0) -> str:
        return datetime.fromtimestamp(self.now / 1000 + later_by_seconds, UTC).isoformat(timespec="milliseconds")

    def record(self) -> TaskUpdate | None:
        """What has changed, or None if nothing has."""
        update = replace(self.update, task={}, runs=list(self.update.runs))
        before = self.history.task
        for name, key in _TASK_FIELDS:
            new = getattr(self.task, name)
            old = getattr(before, name)
            if new is not old and new != old:
                update.task[key] = to_builtins(new)
        is_decision = update.repairs or not _DECIDED_ON.isdisjoint(update.task)
        if is_decision and not self.keeps_revision:
            update.task["revision"] = before.revision + 1
        update.runs += [run for run in self._runs.values() if run != self.nodes.runs[run.id]]
        update.jobs = [job for job in self._jobs.values() if job != self.state.supervisor.jobs.get(job.id)]
        if update == TaskUpdate(before.id):
            return None
        return update


def unique_id(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))
