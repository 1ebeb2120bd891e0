"""The `/task` verbs that a task accepts now, worked out from the log. A running supervisor's panel knows better."""

from dsh_tui.state.task.fold import Supervisor
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import ReviewJob, Task, epoch_ms

# dsh-task-supervisor has two lines of development after 0.1.8. Only the version of its records tells them apart.
_VERSION_WITH_OVERRIDES = 16
_VERSION_WITHOUT_RESTART = 17


def verbs_of(history: TaskHistory, supervisor: Supervisor, now: int, *, armed: bool, reviewing: bool) -> list[str]:
    """The verbs that the plugin accepts, once a host has the session loaded."""
    task = history.task
    if task.phase == "cleared":
        return []
    if not task.enabled:
        return ["on"]
    if task.finished:
        return []

    if task.is_ours:
        return [*_own_verbs(history, supervisor, armed=armed), "off"]

    toggle = _toggle(task)
    pause_or_resume = "pause" if armed else "resume"
    if reviewing and task.auto_approves and not task.ever_approved:
        verbs = [toggle, "pause"]
    elif reviewing:
        verbs = ["pause"]
    elif task.phase == "awaiting-approval":
        return ["approve", toggle, "pause", "off"]
    elif task.phase == "planning":
        verbs = [pause_or_resume, toggle]
    elif task.phase == "paused" and task.pause_reason == "review-fault":
        verbs = _after_a_fault(history, supervisor, now)
    elif task.out_of_time:
        verbs = []
    else:
        verbs = [pause_or_resume]
    return [*verbs, *_overrides(history, supervisor), "off"]


def _toggle(task: Task) -> str:
    return "auto-approve-off" if task.auto_approves else "auto-approve-on"


def _own_verbs(history: TaskHistory, supervisor: Supervisor, *, armed: bool) -> list[str]:
    """Our plugin decides by this very list, so it is no guess."""
    task = history.task
    if task.phase == "awaiting-approval":
        verbs = ["approve", "revise", "pause"]
    elif task.phase != "paused":
        verbs = ["pause" if armed else "resume"]
    elif task.pause_reason == "review-fault":
        verbs = ["retry-review", "restart-review", "revise"]
    else:
        verbs = ["resume", "revise"]
    if task.approved_plan_version != task.plan_version:
        verbs.append(_toggle(task))
    if job := skippable_review(history, supervisor):
        verbs.append("finish-without-review" if job.kind == "completion" else "skip-review")
    return verbs


def skippable_review(history: TaskHistory, supervisor: Supervisor) -> ReviewJob | None:
    """The review of ours that a person would set aside: the one that stopped the task, or else the oldest open one."""
    job_id = history.task.stopped_by or next(iter(history.open_jobs), "")
    return supervisor.jobs.get(job_id)


def _after_a_fault(history: TaskHistory, supervisor: Supervisor, now: int) -> list[str]:
    """The verb that runs a failed review again, if there is one."""
    fault = history.task.review_fault
    if not fault:
        return []
    if history.record_version == _VERSION_WITHOUT_RESTART:
        return ["retry-review"] if fault.retryable else []

    job = supervisor.jobs.get(fault.job_id or "")
    if not job or job.status != "failed" or not _is_current(job, history):
        return []
    deadline = epoch_ms(job.deadline_at)
    if not deadline:
        return []
    can_retry = now < deadline and fault.retryable and fault.code != "stale"
    return ["retry-review" if can_retry else "restart-review"]


def _overrides(history: TaskHistory, supervisor: Supervisor) -> list[str]:
    """The verbs with which a person sets the latest review aside."""
    task = history.task
    if history.record_version != _VERSION_WITH_OVERRIDES:
        return []
    job = next((job for job in reversed(supervisor.jobs.values()) if _is_for_this_plan(job, task)), None)
    if not job or job.status == "stale" or not _is_current(job, history):
        return []
    if job.decision and job.decision.verdict == "pass":
        return []
    if job.kind == "plan" and not (history.proposal and history.proposal.stages and history.proposal.criteria):
        return []

    verbs = ["skip-review"]
    if job.kind == "completion":
        verbs.append("finish-without-review")
    used = {override.action for override in task.review_overrides if override.job_id == job.id}
    return [verb for verb in verbs if verb not in used]


def _is_for_this_plan(job: ReviewJob, task: Task) -> bool:
    reviewed = (job.task_id, job.plan_version, job.requirements_version)
    return reviewed == (task.id, task.plan_version, task.requirements_version)


def _is_current(job: ReviewJob, history: TaskHistory) -> bool:
    """Whether a review is of the present plan and, if it is of a node, of that node's present attempt."""
    if not _is_for_this_plan(job, history.task):
        return False
    if job.node_attempt is None:
        return True
    run = history.nodes.runs.get(job.stage_id)
    return run is not None and run.attempt == job.node_attempt
