"""The moves that a task and its nodes can make, whoever asks for them."""

from collections.abc import Sequence

from dsh_tui.rules.task.plans import in_order
from dsh_tui.rules.task.transition import Transition
from dsh_tui.state.task.nodes import SETTLED
from dsh_tui.state.task.records import Effort, NodeRun, ReviewJob, Reworking, Stage


def enter(step: Transition, phase: str) -> None:
    """Go on in a phase, with a clean slate for the main agent."""
    task = step.task
    task.phase = phase
    task.pause_reason = None
    task.paused_from = ""
    task.pause_detail = ""
    task.stopped_by = ""
    task.review_fault = None
    task.effort = Effort()
    # How the turns so far have ended says nothing about the new phase.
    task.turns_seen = step.state.turns


def pause(step: Transition, reason: str, detail: str = "", *, review: ReviewJob | None = None) -> None:
    """Stop all work. Any reason but `user` calls the person. `review` is the one that is to blame."""
    task = step.task
    interrupt(step)
    if task.phase != "paused":
        task.paused_from = task.phase
    task.phase = "paused"
    task.pause_reason = reason
    task.pause_detail = detail
    task.stopped_by = review.id if review else ""


def resume(step: Transition) -> None:
    """Go on from a pause. The person has looked, so every limit is counted afresh."""
    task = step.task
    enter(step, task.paused_from or task.phase)
    task.driven_in = step.session_id
    task.rejections = task.restarts = 0
    for node_id in step.nodes.busy:
        run = step.run(node_id)
        run.effort = Effort()
        if run.status == "awaiting-user":
            run = step.next_attempt(node_id)
            run.failures = run.reworks = 0


def interrupt(step: Transition) -> None:
    """Give up the workers and reviewers that are out, so that new ones take over. No attempt is used up."""
    for job in step.open_jobs():
        if job.kind == "plan":
            job.status = "queued"
            continue
        close_review(step, job, "stale")
        if job.kind == "stage":
            # Its files may change before the next reviewer sees them, so it is checked again.
            step.run(job.stage_id).status = "checking"
    for node_id in step.nodes.busy:
        run = step.run(node_id)
        if run.status == "running" and run.worker:
            run.status = "pending"
            run.session_id = None


def abandon_work(step: Transition) -> None:
    """Give up everything that is under way or under review, because the plan no longer holds."""
    for job in step.open_jobs():
        close_review(step, job, "stale")
    for node_id in step.nodes.busy:
        step.run(node_id).status = "pending"
    step.task.pending_review = None


def close_review(step: Transition, job: ReviewJob, status: str) -> None:
    job.status = status
    job.finished_at = step.time()


def drop_reviews_of(step: Transition, node_ids: Sequence[str]) -> None:
    for job in step.open_jobs():
        if job.node_attempt and job.stage_id in node_ids:
            close_review(step, job, "stale")


def accept_plan(step: Transition, stages: list[Stage]) -> None:
    """Make a plan the task's own. It waits for approval, unless that was given ahead."""
    task = step.task
    step.update.runs += _kept_runs(step, stages)
    task.stages = stages
    task.plan_version += 1
    task.pending_review = None
    task.findings = ""
    task.rejections = 0
    enter(step, "awaiting-approval")
    if task.auto_approves:
        approve(step)


def _kept_runs(step: Transition, stages: list[Stage]) -> list[NodeRun]:
    """A node that passed under the last plan stays passed, if it and all that it rests on are unchanged."""
    by_id = {stage.id: stage for stage in stages}
    kept: dict[str, NodeRun] = {}
    for node_id in in_order(stages):
        stage = by_id[node_id]
        unchanged = step.nodes.stages.get(node_id) == stage and all(need in kept for need in stage.depends_on or ())
        if unchanged and step.nodes.runs[node_id].status in SETTLED:
            kept[node_id] = step.nodes.runs[node_id]
    return list(kept.values())


def approve(step: Transition) -> None:
    enter(step, "active")
    step.task.driven_in = step.session_id
    step.task.approved_plan_version = step.task.plan_version
    step.task.ever_approved = True


def pass_node(step: Transition, node_id: str) -> None:
    run = step.run(node_id)
    run.status = "passed"
    run.findings = ""
    step.task.restarts = 0


def fail_attempt(step: Transition, node_id: str, findings: str, *, review: ReviewJob | None = None) -> None:
    """Start the node's next attempt with the findings or, if that was its last, call the person."""
    run = step.run(node_id)
    run.failures += 1
    run.findings = findings
    drop_reviews_of(step, [node_id])
    if run.failures >= step.settings.max_attempts:
        run.status = "awaiting-user"
        pause(step, "attempts", f"{node_id}: {findings}", review=review)
    else:
        run.status = "needs-revision"
        step.next_attempt(node_id)


def reopen(step: Transition, reasons: dict[str, str]) -> list[str]:
    """Have these nodes done again, with all that depend on them, and keep the rest. Return the reopened nodes."""
    reopened = step.nodes.with_descendants(reasons)
    drop_reviews_of(step, reopened)
    for node_id in reopened:
        if step.run(node_id).status == "pending" and node_id not in reasons:
            continue
        run = step.next_attempt(node_id)
        run.failures = 0
        run.findings = reasons.get(node_id, "A node that this one depends on was done again. Make it hold once more.")
    step.update.reworks += [Reworking(node_id, reason) for node_id, reason in reasons.items()]
    return reopened


def turn_down(step: Transition, phase: str, findings: str, *, review: ReviewJob | None = None) -> None:
    """Send a plan back to `planning`, or finished work back to `active`. Too many times in a row call the person."""
    task = step.task
    enter(step, phase)
    task.pending_review = None
    task.findings = findings
    task.rejections += 1
    if task.rejections >= step.settings.max_attempts:
        pause(step, "planning-stalled" if phase == "planning" else "completion-refused", findings, review=review)


def end(step: Transition, phase: str) -> None:
    """End the task as `complete`, `closed` or `cleared`."""
    abandon_work(step)
    enter(step, phase)
    step.task.findings = ""
