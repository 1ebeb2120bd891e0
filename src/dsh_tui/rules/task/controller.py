"""What a task does next by itself.

The log alone says what should be running: `wanted_work`. The plugin starts what is missing, cancels the rest, and
hands each result back to a function here. So after a crash there is nothing to rebuild but the fold.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from msgspec.structs import replace

from dsh_tui.log.shapes import failure_text
from dsh_tui.rules.task import life, reviews
from dsh_tui.rules.task.activity import MILLISECONDS, ROUNDS
from dsh_tui.rules.task.plans import may_clash
from dsh_tui.rules.task.transition import Transition
from dsh_tui.state.gate import GateSettings
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import WORKER, Check, Effort

# The host runs at most this many children of a session, and each busy node has a worker or a reviewer.
MOST_BUSY_NODES = 8
# Restarts with no node passing in between. More would mean that the task itself brings the host down.
MOST_RESTARTS = 10
# How far down the ready nodes to look for one whose files are free.
_LOOK_AHEAD = 32


class Work(NamedTuple):
    """Something that the plugin runs for a task. Two that are equal are the same run."""

    kind: Literal["worker", "check", "final-checks", "review"]
    task_id: str
    # A node's id, or a review's.
    subject: str = ""
    # The id asked for the session that does it, if one does.
    child: str = ""


class Assignment(NamedTuple):
    """What an agent is to do now."""

    kind: Literal["plan", "node", "finish"]
    node: str | None = None


def own_task(state: SessionState) -> TaskHistory | None:
    """The session's current task, if our plugin wrote it. A subagent's is only inherited."""
    history = state.supervisor.current
    if history and history.task.is_ours and not state.is_subagent:
        return history
    return None


def wanted_work(state: SessionState) -> list[Work]:
    history = own_task(state)
    if not history or not history.task.under_way:
        return []
    task = history.task
    wanted = []
    for node_id in history.nodes.busy:
        run = history.nodes.runs[node_id]
        if run.status == "checking":
            wanted.append(Work("check", task.id, node_id))
        elif run.status == "running" and run.worker:
            wanted.append(Work("worker", task.id, node_id, run.session_id or ""))
    for job_id in history.open_jobs:
        job = state.supervisor.jobs[job_id]
        if job.status == "started" and job.reviewer_session_id:
            wanted.append(Work("review", task.id, job_id, job.requested_id or job.reviewer_session_id))
    if task.phase == "reviewing" and not history.open_jobs:
        wanted.append(Work("final-checks", task.id))
    return wanted


def main_assignment(history: TaskHistory) -> Assignment | None:
    """What the main agent should be working on. None while it waits for a check, a reviewer, workers or a person."""
    task = history.task
    if not task.under_way or task.phase == "reviewing":
        return None
    if task.phase == "planning":
        return Assignment("plan")
    if history.nodes.all_settled:
        return Assignment("finish")
    busy = [history.nodes.runs[node_id] for node_id in history.nodes.busy]
    if busy and all(run.status == "running" and not run.worker for run in busy):
        return Assignment("node", busy[0].id)
    return None


def advance(step: Transition, *, idle: bool, activity: Sequence[str] = ()) -> Assignment | None:
    """Make the next move that needs no result. Return what to prompt the main agent for, once it is recorded.

    `idle` says that the main agent has no turn running or about to run.
    """
    if not step.task.under_way:
        return None
    if _was_stopped(step):
        life.pause(step, "user")
        return None
    for job in step.open_jobs():
        if job.status == "queued":
            reviews.start(step, job)
    assignment = main_assignment(step.history)
    if step.task.phase == "active" and not assignment:
        assignment = _start_nodes(step, idle=idle)
    if assignment and idle and not step.open_jobs():
        return _prompt_again(step, assignment, activity)
    return None


def patience(step: Transition) -> int:
    """How many more milliseconds to leave the main agent alone, if it waits for work of its own to wake it.

    That may be a server which never ends, so the wait has a limit.
    """
    assignment = main_assignment(step.history)
    turn = step.state.turn
    if not (assignment and turn and turn.end == "completed"):
        return 0
    if step.work(assignment.node).effort == Effort():
        return 0  # it has not been told of this work yet
    return max(turn.ended + MILLISECONDS - step.now, 0)


def recover(step: Transition, boot: GateSettings, *, headless: bool = False) -> None:
    """The host or the plugin's process has started again, and whatever ran for the task is gone.

    The task goes on, unless the boot rules forbid that, or this is a fork's copy of it. `headless` is of this host.
    """
    task = step.task
    if not task.under_way:
        return
    # It may be a person's `resume` that had the session loaded, guarded by the revision that they saw.
    step.keeps_revision = True
    if task.driven_in != step.session_id:
        life.pause(step, "forked")
        return
    was_reloaded = step.state.loaded_at >= step.history.last_update
    is_too_old = step.now - step.history.last_update > boot.boot_resume_max_age_minutes * 60_000
    # Ctrl+C logs nothing, so a headless run that a person stopped looks just like one that crashed.
    is_headless = headless or task.headless
    if was_reloaded and (is_too_old or is_headless or not boot.resume_on_boot):
        life.pause(step, "restart")
        return
    life.interrupt(step)
    count_restart(step)
    # A turn that was cut off is no sign of a stall.
    for work in map(step.work, [None, *step.nodes.busy]):
        work.effort = replace(work.effort, prompts=0)


def count_restart(step: Transition) -> None:
    step.task.restarts += 1
    if step.task.restarts > MOST_RESTARTS:
        life.pause(step, "restart", f"It was interrupted {step.task.restarts} times with no node passing.")


def plugin_failed(step: Transition, error: str) -> None:
    if step.task.under_way:
        life.pause(step, "plugin-fault", error)


def child_was_renamed(step: Transition, work: Work, session_id: str) -> None:
    """The host has given a worker or a reviewer an id of its own choosing. Links and costs go by that one."""
    if work.kind == "review":
        job = step.job(work.subject)
        job.requested_id = work.child
        job.reviewer_session_id = session_id
    else:
        step.run(work.subject).hosted_as = session_id


def child_was_cut(step: Transition, work: Work, *, by_person: bool) -> None:
    """A worker or a reviewer was stopped from outside. That is no fault of its own."""
    if by_person:
        life.pause(step, "user")
        return
    if work.kind == "review":
        step.job(work.subject).status = "queued"
    else:
        life.drop_reviews_of(step, [work.subject])
        step.run(work.subject).status = "pending"
    count_restart(step)


def worker_ended(step: Transition, node_id: str, last_words: str, failure: str | None) -> None:
    """A worker ended without a report. If it ended normally and the node has a check, the check can still tell."""
    if failure is None and step.nodes.stages[node_id].check:
        submit_node(step, node_id, f"The worker made no report. Its last words were:\n{last_words}")
    else:
        life.fail_attempt(step, node_id, failure or "The worker ended without calling task_report_stage.")


def submit_node(step: Transition, node_id: str, evidence: str) -> None:
    life.drop_reviews_of(step, [node_id])
    run = step.run(node_id)
    run.status = "checking"
    run.evidence = evidence


def node_checked(step: Transition, node_id: str, check: Check | None, doubts: list[str]) -> None:
    """`check` is None for a node that has none. `doubts` are weakened tests, which a reviewer must always see."""
    if check:
        step.update.checks.append(check)
    if check and not check.passed:
        life.fail_attempt(step, node_id, failure_of(check))
    elif doubts or reviews.is_wanted(step, "stage"):
        step.run(node_id).status = "reviewing"
        reviews.open_review(step, "stage", node_id).weakened = doubts
    else:
        life.pass_node(step, node_id)


def all_checked(step: Transition, checks: list[Check], doubts: list[str]) -> None:
    """Every check has been run again, for the completion."""
    step.update.checks += checks
    broken = {check.node: f"It passed before, but not now. {failure_of(check)}" for check in checks if not check.passed}
    if broken:
        life.reopen(step, broken)
        life.turn_down(step, "active", "These nodes' checks failed at the end: " + ", ".join(islice(broken, 50)))
    elif doubts or reviews.is_wanted(step, "completion"):
        reviews.open_review(step, "completion").weakened = doubts
    else:
        life.end(step, "complete")


def failure_of(check: Check) -> str:
    return f"The check `{check.command}` {outcome_of(check)}. {output_of(check)}"


def output_of(check: Check) -> str:
    if not check.output:
        return "It printed nothing."
    return f"Its output ended:\n{check.output}"


def outcome_of(check: Check) -> str:
    if check.timed_out:
        return "ran out of time"
    if check.exit_code is None:
        return "was killed"
    return f"exited with code {check.exit_code}"


def _was_stopped(step: Transition) -> bool:
    """Whether someone stopped the main agent's last turn. A host that shuts down aborts it as `disposed`."""
    turn = step.state.turn
    is_new = step.state.turns > step.task.turns_seen
    return is_new and turn is not None and turn.end == "aborted" and turn.cause != "disposed"


def _start_nodes(step: Transition, *, idle: bool) -> Assignment | None:
    """Give ready nodes to workers. One that names no files goes to the main agent, once nothing else is busy."""
    nodes = step.nodes
    busy = list(nodes.busy)
    if any(not nodes.runs[node_id].worker for node_id in busy):
        return None
    free_workers = step.settings.workers - sum(nodes.runs[node_id].status == "running" for node_id in busy)
    for node_id in islice(nodes.ready, _LOOK_AHEAD):
        stage = nodes.stages[node_id]
        if not (stage.write_paths and step.settings.workers):
            if idle and not busy:
                start_node(step, node_id, step.session_id)
                return Assignment("node", node_id)
        elif free_workers <= 0 or len(busy) >= MOST_BUSY_NODES:
            break
        elif not any(may_clash(stage, nodes.stages[other]) for other in busy):
            start_node(step, node_id, step.new_id(WORKER))
            busy.append(node_id)
            free_workers -= 1
    return None


def start_node(step: Transition, node_id: str, session_id: str) -> None:
    run = step.run(node_id)
    run.status = "running"
    run.session_id = session_id
    run.hosted_as = None


def _prompt_again(step: Transition, assignment: Assignment, activity: Sequence[str]) -> Assignment | None:
    """Count one more prompt for this work, unless there have been too many."""
    work = step.work(assignment.node)
    turn = step.state.turn
    if work.effort.prompts >= ROUNDS:
        if turn and turn.end == "error":
            life.pause(step, "model-error", failure_text(turn.error))
            return None
        why = f"It has ended {ROUNDS} turns without handing in its work. It last said: {step.state.last_said[:500]}"
        reviews.review_progress(step, assignment.node, why, activity, stuck=True)
        if step.open_jobs() or not step.task.under_way:
            return None
    work.effort = replace(work.effort, prompts=work.effort.prompts + 1)
    return assignment
