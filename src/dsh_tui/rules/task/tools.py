"""The task's tools: their arguments, and what a call does. Each function returns what the model is told."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from dsh_tui.rules.task import controller, life, reviews
from dsh_tui.rules.task.plans import PlannedNode, may_clash, stages_of
from dsh_tui.rules.task.transition import NotAllowed, Transition
from dsh_tui.state.task.nodes import SETTLED
from dsh_tui.state.task.records import PendingReview, Plan

LONGEST_TEXT = 10_000
Text = Annotated[str, Meta(pattern=r"\S", max_length=LONGEST_TEXT)]


class PlanArguments(Struct):
    nodes: list[PlannedNode]


class StartArguments(Struct):
    id: str


class ReportArguments(Struct):
    id: str
    evidence: Annotated[Text, Meta(description="What you changed, and how you know that each criterion holds.")]


class ReworkArguments(Struct):
    id: str
    reason: Annotated[Text, Meta(description="What is wrong with the node's result.")]


class CompletionArguments(Struct):
    summary: Annotated[Text, Meta(description="Your final answer to the person, in Markdown.")]


class VerdictArguments(Struct):
    verdict: Literal["pass", "revise", "needs-user"]
    findings: Annotated[Text, Meta(description="One line that sums it up, then what you found and what to change.")]


class ShellArguments(Struct):
    command: Text


def submit_plan(step: Transition, arguments: PlanArguments) -> str:
    _require_phase(step, "planning")
    stages = stages_of(arguments.nodes)
    life.abandon_work(step)
    if not reviews.is_wanted(step, "plan"):
        life.accept_plan(step, stages)
        return "The plan is recorded. You will be told when to start."
    life.enter(step, "reviewing")
    step.task.pending_review = PendingReview("plan")
    step.update.proposal = Plan(stages)
    reviews.open_review(step, "plan")
    return "The plan goes to its review. You will be told what to do next."


def start_node(step: Transition, arguments: StartArguments) -> str:
    node_id = arguments.id
    _require_free(step, node_id)
    if step.run(node_id).status != "running":
        if any(step.run(other).worker for other in step.nodes.busy):
            raise NotAllowed("Workers are busy with other nodes. You will be told when to start.")
        _put_back_others(step, node_id)
        controller.start_node(step, node_id, step.session_id)
    return f'Node "{node_id}" is yours. Call task_report_stage when its criteria hold.'


def report_node(step: Transition, arguments: ReportArguments, *, own_node: str | None = None) -> str:
    """`own_node` is the caller's if it is a worker."""
    node_id = arguments.id
    if own_node is None:
        _require_free(step, node_id)
        _put_back_others(step, node_id)
        step.run(node_id).session_id = step.session_id
    elif node_id != own_node:
        raise NotAllowed(f'You can report only your own node, "{own_node}".')
    controller.submit_node(step, node_id, arguments.evidence)
    return f'Node "{node_id}" is handed in. It has not passed yet: the controller now checks it.'


def rework_node(step: Transition, arguments: ReworkArguments, *, own_node: str | None = None) -> str:
    node_id = arguments.id
    _require_known(step, node_id)
    if step.run(node_id).status not in SETTLED:
        raise NotAllowed(f'Node "{node_id}" has not passed, so there is nothing to reopen.')
    if own_node and own_node not in step.nodes.with_descendants([node_id]):
        raise NotAllowed("You can reopen only a node that your own depends on.")
    reopened = life.reopen(step, {node_id: f"It had passed, and was reopened: {arguments.reason}"})
    step.update.reworks[-1].reason = arguments.reason
    run = step.run(node_id)
    run.reworks += 1
    if run.reworks >= step.settings.max_attempts:
        run.status = "awaiting-user"
        life.pause(step, "repair-budget", f"{node_id}: {arguments.reason}")
    return f"Reopened: {_some(reopened)}. You will be told what to do next."


def request_completion(step: Transition, arguments: CompletionArguments) -> str:
    _require_phase(step, "active")
    if not step.nodes.all_settled:
        unfinished = [run.id for run in step.nodes.runs.values() if run.status not in SETTLED]
        raise NotAllowed(f"The task is not complete. These nodes have not passed: {_some(unfinished)}.")
    life.abandon_work(step)
    life.enter(step, "reviewing")
    step.task.pending_review = PendingReview("completion")
    step.task.summary = arguments.summary
    return "Every check now runs again, and the whole is reviewed. You will hear only if something is wrong."


def _require_phase(step: Transition, phase: str) -> None:
    task = step.task
    if not task.enabled:
        raise NotAllowed("The person has turned the task's supervision off.")
    if task.phase == phase:
        return
    if task.phase == "planning":
        raise NotAllowed("There is no approved plan yet. Submit one with task_submit_plan.")
    if task.phase == "active":
        raise NotAllowed("The plan is approved, and only the person can send it back. Go on with its nodes.")
    raise NotAllowed(f"The task is {task.phase}. End your turn: you will be told when to go on.")


def _require_known(step: Transition, node_id: str) -> None:
    _require_phase(step, "active")
    if node_id not in step.nodes.stages:
        raise NotAllowed(f'The plan has no node "{node_id[:64]}". Its nodes are: {_some(list(step.nodes.stages))}.')


def _require_free(step: Transition, node_id: str) -> None:
    """The main agent may take a node that is its own already, or is ready and shares no file with a worker's."""
    _require_known(step, node_id)
    nodes = step.nodes
    run = nodes.runs[node_id]
    if run.status == "running" and not run.worker:
        return
    if run.status in SETTLED:
        raise NotAllowed(f'Node "{node_id}" has passed already. If it is wrong, call task_rework_node.')
    if node_id in nodes.busy:
        raise NotAllowed(f'Node "{node_id}" is with a worker, or is being checked.')
    stage = nodes.stages[node_id]
    if node_id not in nodes.ready:
        waits_for = [need for need in stage.depends_on or () if nodes.runs[need].status not in SETTLED]
        raise NotAllowed(f'Node "{node_id}" is not ready. These must pass first: {_some(waits_for)}.')
    if any(nodes.runs[other].worker and may_clash(stage, nodes.stages[other]) for other in nodes.busy):
        raise NotAllowed(f'A worker may be writing the files of node "{node_id}". You will be told when to start.')


def _put_back_others(step: Transition, node_id: str) -> None:
    """The main agent has one node at a time. The one that it leaves keeps its count of effort."""
    for other in step.nodes.busy:
        run = step.run(other)
        if other != node_id and run.status == "running" and not run.worker:
            life.drop_reviews_of(step, [other])
            run.status = "pending"


def _some(node_ids: list[str], limit: int = 20) -> str:
    named = ", ".join(node_ids[:limit])
    if len(node_ids) > limit:
        return f"{named} and {len(node_ids) - limit} more"
    return named
