"""The five reviews: when one is opened, and what its verdict, its fault or a person's skipping it leads to."""

from collections.abc import Sequence

from msgspec.structs import replace

from dsh_tui.rules.task import life
from dsh_tui.rules.task.transition import Transition
from dsh_tui.state.task.records import (
    REVIEWER,
    Decision,
    Effort,
    Fault,
    JobInput,
    ReviewJob,
    ReviewOverride,
    Verdict,
)

# The reviews that watch an agent at work, and accept nothing.
WATCHING = ("planning", "progress")
# For one piece of work: a plan, an attempt at a node, or the finish.
MOST_STALLS = 3
MOST_LOOKS = 20
TRIES = 2
_STUCK = "It is stuck: "


def is_wanted(step: Transition, kind: str) -> bool:
    configured = step.settings.reviews
    return kind in configured or (kind == "stage" and "node" in configured)


def open_review(step: Transition, kind: str, node_id: str | None = None) -> ReviewJob:
    task = step.task
    job = ReviewJob(
        step.new_id(),
        task.id,
        kind,
        "queued",
        stage_id=node_id or kind,
        plan_version=task.plan_version,
        node_attempt=step.run(node_id).attempt if node_id else None,
        verification_mode="independent",
        input=JobInput(task.requirements_version),
    )
    step.add_job(job)
    start(step, job)
    return job


def start(step: Transition, job: ReviewJob) -> None:
    """Give the review to a new reviewer."""
    job.status = "started"
    job.reviewer_session_id = step.new_id(REVIEWER)
    job.requested_id = None
    job.started_at = job.started_at or step.time()
    job.deadline_at = step.time(step.settings.review_timeout_sec)
    job.finished_at = None


def node_of(job: ReviewJob) -> str | None:
    """The node that a review is about. A node may be named `plan`, so the id alone does not tell."""
    return job.stage_id if job.node_attempt else None


def review_progress(
    step: Transition, node_id: str | None, why: str, activity: Sequence[str], *, stuck: bool
) -> ReviewJob | None:
    """An agent has passed a threshold. Have its progress reviewed or, past the limits, call the person."""
    work = step.work(node_id)
    work.effort = Effort(looks=work.effort.looks + 1, stalls=work.effort.stalls + stuck)
    kind = "planning" if step.task.phase == "planning" else "progress"
    if work.effort.stalls >= MOST_STALLS or work.effort.looks > MOST_LOOKS:
        _call_about_stall(step, node_id, "\n".join([why, *activity[-3:]]))
    elif is_wanted(step, kind):
        job = open_review(step, kind, node_id)
        job.trigger = why
        if stuck:
            job.trigger = _STUCK + why
        job.activity = list(activity)
        return job
    elif not stuck:
        work.effort = replace(work.effort, stalls=0)
    return None


def decide(step: Transition, job: ReviewJob, verdict: str, findings: str) -> None:
    life.close_review(step, job, "applied")
    job.decision = Decision(verdict, findings)
    job.fault = None
    if verdict == "needs-user":
        _ask_person(step, job, findings)
    elif job.kind in WATCHING:
        _advise(step, job, verdict, findings)
    elif verdict == "pass":
        _accept(step, job)
    elif job.kind == "stage":
        life.fail_attempt(step, job.stage_id, f"The reviewer turned it down:\n{findings}", review=job)
    else:
        life.turn_down(step, _phase_before(job), f"The reviewer turned it down:\n{findings}", review=job)


def fail(step: Transition, job: ReviewJob, code: str, message: str) -> None:
    """A review ended without a verdict. It is tried once more, and then the person is called."""
    job.fault = Fault(job.id, code, message, retryable=True)
    if job.attempt < TRIES:
        retry(step, job)
        return
    life.close_review(step, job, "failed")
    life.pause(step, "review-fault", message, review=job)
    step.task.review_fault = job.fault


def retry(step: Transition, job: ReviewJob) -> None:
    job.attempt += 1
    start(step, job)


def restart(step: Transition, job: ReviewJob) -> None:
    """Begin a failed review from scratch: a node's, and the completion's, with the checks."""
    if job.kind == "stage":
        step.run(job.stage_id).status = "checking"
    elif job.kind != "completion":
        again = open_review(step, job.kind, node_of(job))
        again.trigger = job.trigger
        again.activity = job.activity
        if job.kind == "plan":
            step.update.proposal = step.history.proposal


def skip(step: Transition, job: ReviewJob, verb: str) -> None:
    """A person sets a review aside. What it was to judge goes on, but is never counted as accepted."""
    task = step.task
    task.review_overrides = [*task.review_overrides, ReviewOverride(job.id, verb, job.stage_id)]
    if job.open:
        life.close_review(step, job, "stale")
    if job.kind == "stage":
        step.run(job.stage_id).status = "user-released"
    if task.phase == "paused":
        life.resume(step)
    if job.kind == "plan":
        _accept(step, job)
    elif job.kind == "completion":
        life.end(step, "closed")


def _phase_before(job: ReviewJob) -> str:
    return "planning" if job.kind == "plan" else "active"


def _accept(step: Transition, job: ReviewJob) -> None:
    if job.kind == "stage":
        life.pass_node(step, job.stage_id)
    elif job.kind == "completion":
        life.end(step, "complete")
    elif step.history.proposal:
        life.accept_plan(step, step.history.proposal.stages)


def _advise(step: Transition, job: ReviewJob, verdict: str, findings: str) -> None:
    work = step.work(node_of(job))
    was_stuck = job.trigger.startswith(_STUCK)
    if verdict == "revise":
        work.findings = f"A reviewer of your progress found:\n{findings}"
    if was_stuck:  # that stall is counted already
        return
    stalls = work.effort.stalls + 1 if verdict == "revise" else 0
    work.effort = replace(work.effort, stalls=stalls)
    if stalls >= MOST_STALLS:
        _call_about_stall(step, node_of(job), findings)


def _call_about_stall(step: Transition, node_id: str | None, detail: str) -> None:
    reason = "planning-stalled" if step.task.phase == "planning" else "stalled"
    if node_id:
        detail = f"{node_id}: {detail}"
    life.pause(step, reason, detail)


def _ask_person(step: Transition, job: ReviewJob, findings: str) -> None:
    if job.kind == "stage":
        step.run(job.stage_id).status = "awaiting-user"
    elif job.kind not in WATCHING:
        life.enter(step, _phase_before(job))
        step.task.pending_review = None
    step.work(node_of(job)).findings = f"The reviewer asked the person:\n{findings}"
    step.task.last_review = Verdict(job.stage_id, 0, "needs-user", findings, job.id, job.reviewer_session_id)
    life.pause(step, "decision", findings, review=job)
