"""What, if anything, is waiting for a person."""

from typing import Literal

from msgspec import Struct

from dsh_tui.i18n import N_, _
from dsh_tui.log.shapes import failure_text
from dsh_tui.state.gate_outlook import GateOutlook
from dsh_tui.state.session import Call, SessionState
from dsh_tui.state.task.status import TaskStatus

NeedKind = Literal[
    "approval",
    "question",
    "plan-review",
    "plan",
    "decision",
    "review-fault",
    "repair",
    "task-paused",
    "task-stalled",
    "goal-stalled",
    "goal-blocked",
    "gate-blocked",
    "gate-limit",
    "loop",
    "budget",
]
PAUSE_REASONS = {
    "user": N_("paused by you"),
    "decision": N_("the reviewer needs a decision"),
    "review-fault": N_("a review failed"),
    "restart": N_("paused by a host restart"),
    "recovery-stalled": N_("no progress after the output limit"),
    "planning-stalled": N_("planning makes no progress"),
    "task-deadline": N_("the task's deadline has passed; clear it and start again"),
    "execution-budget": N_("the task has used up its retries"),
    "repair-budget": N_("the task has used up its reworks"),
    "repair-stalled": N_("reworks bring nothing new"),
    "attempts": N_("a node has used up its attempts"),
    "stalled": N_("the agent makes no progress"),
    "model-error": N_("the model keeps failing"),
    "plugin-fault": N_("the plugin failed while it ran the task"),
    "forked": N_("this is a fork's copy of the task"),
    "check-fault": N_("a check could not be run"),
    "completion-refused": N_("the finished work keeps being turned down"),
    "": N_("a worker failed"),
}
_BUDGET_STOPS = {
    "truncation-budget": N_("continuations after the output limit are used up"),
    "review-fault-budget": N_("review retries are used up"),
    "action-unknown": N_("the supervisor cannot tell whether a recovery took effect"),
}


class Need(Struct, frozen=True):
    """Something that a session needs a person for."""

    kind: NeedKind
    reason: str
    since: int
    # What the agent or its reviewer wrote about it.
    detail: str = ""
    call: Call | None = None
    # What `--expect` names: a call's id, or TASK:REVISION.
    expect: str | None = None


def pause_reason(reason: str | None) -> str:
    if words := PAUSE_REASONS.get(reason or ""):
        return _(words)
    return str(reason)


def why_task_paused(task_status: TaskStatus) -> tuple[str, str]:
    """The reason in our words, and what the reviewer or the agent wrote about it."""
    task = task_status.task
    reason = pause_reason(task.pause_reason)
    if task.pause_reason == "execution-budget":
        if stop := _BUDGET_STOPS.get(task_status.history.budget_stop):
            reason = _(stop)
        return reason, _review_fault_message(task_status)
    if task.pause_reason in ("repair-budget", "repair-stalled") and task.repair_budget and task.repair_budget.history:
        request = task.repair_budget.history[-1]
        if request.node_id:
            reason = _("{reason}, at node {node}").format(reason=reason, node=request.node_id)
        return reason, request.reason
    return reason, task.pause_detail


def _review_fault_message(task_status: TaskStatus) -> str:
    fault = task_status.task.review_fault
    return fault.message if fault else ""


def needs_of(state: SessionState, task: TaskStatus | None, gate: GateOutlook, live: bool | None) -> list[Need]:
    """The most pressing first."""
    needs = _pending_requests(state)
    if task and (need := _task_need(task, state)):
        needs.append(need)
    # Resuming our plugin's pause starts the goal again.
    is_at_rest = not state.turn_open and state.plugin.pause is None
    if is_at_rest and (need := _goal_need(state, live) or _gate_need(state, gate)):
        needs.append(need)
    return needs


def _pending_requests(state: SessionState) -> list[Need]:
    needs = []
    for asked in state.approvals.values():
        request = asked.data
        call = state.open_calls.get(request.call_id) or Call(request.call_id, request.tool_name)
        reason = _("{tool} awaits approval").format(tool=request.tool_name)
        needs.append(Need("approval", reason, asked.time, request.reason, call, request.call_id or request.id))
    for call in state.open_calls.values():
        if call.name == "ask_user_question":
            needs.append(Need("question", _("a question awaits your answer"), call.time, "", call, call.call_id))
        elif call.name == "exit_plan_mode":
            needs.append(Need("plan-review", _("plan awaits review"), call.time, call.gist, call, call.call_id))
    for call in state.open_questions.values():
        reason = _("it went on without your answer to a question")
        needs.append(Need("question", reason, call.time, "", call, call.call_id))
    return needs


def _task_need(task_status: TaskStatus, state: SessionState) -> Need | None:
    task = task_status.task

    def need(kind: NeedKind, reason: str, detail: str = "") -> Need:
        since = task_status.history.updated
        if kind == "task-stalled":
            since = max(since, state.loaded_at)
        return Need(kind, reason, since, detail, expect=f"{task.id}:{task.revision}")

    if repair := task_status.repair:
        expect = f"{repair.task_id}:{repair.task_revision}"
        return Need("repair", _("a repair is proposed"), state.last_time, repair.reason, expect=expect)
    if not task.enabled:
        return None
    if task.phase == "awaiting-approval":
        return need("plan", _("plan awaits approval"))
    if task.phase == "paused" and task.pause_reason != "user":
        reason = pause_reason(task.pause_reason)
        if task.pause_reason == "review-fault":
            return need("review-fault", reason, _review_fault_message(task_status))
        if task.pause_reason == "decision":
            return need("decision", reason, task.last_review.finding if task.last_review else "")
        return need("task-paused", *why_task_paused(task_status))
    if task_status.stalled and not state.turn_open:
        return need("task-stalled", _("the task will not go on until resumed"))
    return None


def _goal_need(state: SessionState, live: bool | None) -> Need | None:
    goal = state.goal
    if goal and goal.phase == "blocked":
        detail = failure_text(goal.blocked_reason)
        return Need("goal-blocked", _("the goal is blocked"), state.goal_changed, detail or state.last_said)
    if goal and goal.phase == "active" and (live is False or not state.goal_armed):
        return Need("goal-stalled", _("the goal will not go on until resumed"), state.last_time, goal.objective)
    return None


def _gate_need(state: SessionState, outlook: GateOutlook) -> Need | None:
    since = state.turn_ended_at
    if state.gate.state == "blocked":
        return Need("gate-blocked", _("the agent is blocked on you"), since, state.gate.explanation)
    if outlook.no_countdown == "limit":
        return Need("gate-limit", _("the gate has given up"), since, state.last_said)
    return None
