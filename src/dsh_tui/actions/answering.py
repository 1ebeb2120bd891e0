"""Whatever needs a person: a request that the host holds open, or a task, goal or gate that has stopped for one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, assert_never

from dsh_tui.actions import budgets, goals, loops, repairs, tasks
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Form, Option, Unavailable, yes
from dsh_tui.actions.resuming import resume
from dsh_tui.actions.steps import Answer, HostCall, Outcome, Prompt, Step, message_outcome
from dsh_tui.actions.task_steps import AwaitReply, guarded
from dsh_tui.host.errors import NoLongerPending, SubagentSession
from dsh_tui.i18n import _
from dsh_tui.state.needs import Need
from dsh_tui.state.session import Call
from dsh_tui.text import joined

if TYPE_CHECKING:
    from dsh_tui.host.answers import Reply
    from dsh_tui.host.models import PendingRequest

# The needs that a host holds open. They are answered through its request, not from the log.
_REQUESTS = ("approval", "question", "plan-review")


def answer(context: ActionContext, given: ActionInput) -> ActionOffer:
    """The offer for the request or need that is named, or else for the most pressing one."""
    for request in context.link.pending:
        call_id = _call_id(request, context)
        if given.subject in ("", request.id, call_id):
            offer = _answer_request(request, call_id, context, given)
            # A timed question outlives its request, so the call is the better name.
            return replace(offer, subject=request.call_id or request.id, expect=(call_id or request.id,))
    if context.link.subagent and not context.link.pending:
        raise SubagentSession

    for need in context.report.needs:
        is_held_by_host = need.kind in _REQUESTS and need.expect not in context.state.open_questions
        if not is_held_by_host and given.subject in ("", need.kind, need.expect):
            # A plan that changes is shown again, but a reply is written for one decision or question only.
            subject = need.expect if need.kind in ("decision", "question") else None
            offer = _answer_need(need, context, given)
            if need.expect and not offer.expect:
                offer = replace(offer, expect=(need.expect,))
            return replace(offer, subject=subject or need.kind)

    if given.subject:
        raise NoLongerPending
    if context.report.needs and context.cold:
        message = _("That request ended with the host that made it. Resume the session to have it asked again.")
        raise Unavailable(message)
    raise Unavailable(_("Nothing is waiting for you."))


def _call_id(request: PendingRequest, context: ActionContext) -> str:
    """A request that names no call is matched with the log's by their order."""
    if request.call_id:
        return request.call_id
    asked = [other.id for other in context.link.pending if other.kind == request.kind]
    logged = [need.expect or "" for need in context.report.needs if need.kind == request.kind]
    if len(asked) != len(logged):
        return ""
    return logged[asked.index(request.id)]


def _answer_request(request: PendingRequest, call_id: str, context: ActionContext, given: ActionInput) -> ActionOffer:
    def step_for(reply: Reply, wording: str) -> Step:
        return Answer(request.id, reply, wording, call_id)

    match request.kind:
        case "approval":
            return _approval(request, call_id, context, given)
        case "plan-review" if not given.forms:
            return _plan_review(request, step_for)
        case "plan-review" | "question":
            return _questions(request, given, step_for)
        case _:
            assert_never(request.kind)


def _approval(request: PendingRequest, call_id: str, context: ActionContext, given: ActionInput) -> ActionOffer:
    title = _("Approve {tool}?").format(tool=request.tool_name)
    approve = Answer(request.id, True, "allowed-once", call_id, "allowed-once")
    deny = Answer(request.id, False, "rejected", call_id, "rejected")
    if given.written is not None:
        # A denial has no place for words. A steered message that goes first reaches the model together with it.
        reason = Prompt(f"I am denying your {request.tool_name} call. {given.written}", "steer")
        return ActionOffer(title, yes(_("Deny"), reason, deny), ask=False)

    denying = Choice("d", _("Deny"), (deny,))
    call = context.state.open_calls.get(call_id)
    if request.call_id and not call:
        warning = _("The log does not show this call yet, so it cannot be approved.")
        return ActionOffer(title, (denying,), warnings=(warning,))
    return ActionOffer(
        title,
        (*yes(_("Approve"), approve), denying),
        # Only its parent can send a subagent a message.
        reply=None if context.state.is_subagent else Form(_("Deny with a reason"), long=True),
        quote=request.reason,
        calls=(call,) if call else (),
        in_full=True,
    )


def _plan_review(request: PendingRequest, step_for: Callable[[Reply, str], Step]) -> ActionOffer:
    review = request.questions[0]
    deny_label = next((option.label for option in review.options if option.label != review.approve_label), "")
    choices = (
        Choice("y", _("Approve"), (step_for(True, review.approve_label),)),
        Choice("d", _("Deny"), (step_for(False, deny_label),)),
    )
    reply = Form(_("What to change"), long=True)
    return ActionOffer(_("Review the plan"), choices, quote=review.detail or review.question, reply=reply)


def _questions(request: PendingRequest, given: ActionInput, step_for: Callable[[Reply, str], Step]) -> ActionOffer:
    """A form for each question in turn, and then the step that answers them all."""
    from dsh_tui.host import answers, models

    answered = len(given.forms)
    total = len(request.questions)
    if answered < total:
        question = request.questions[answered]
        options = tuple(Option(option.label, option.label, option.description) for option in question.options)
        title = _("Question")
        if total > 1:
            title = _("Question {number} of {total}").format(number=answered + 1, total=total)
        return ActionOffer(
            title,
            form=Form(_("Your own answer"), options, several=question.multi_select),
            quote=joined("\n", question.header, question.question, question.detail),
        )
    reply = tuple(models.QuestionAnswer(selected=filled.selected, custom=filled.text) for filled in given.forms)
    answers.encode(request, reply)  # raises if the answers do not fit the questions
    wording = "; ".join(joined(", ", *filled.selected, filled.text) for filled in given.forms)
    return ActionOffer(_("Answer"), yes(_("Answer"), step_for(reply, wording)), ask=False)


def _answer_need(need: Need, context: ActionContext, given: ActionInput) -> ActionOffer:
    task_status = context.report.task
    match need.kind:
        case "approval" | "plan-review":
            raise NoLongerPending
        case "question":
            assert need.call
            return _late_answer(need.call, context, given)
        case "plan":
            return tasks.decide_plan(context, given)
        case "repair":
            return repairs.decide(context, given)
        case "review-fault":
            assert task_status
            if recovery := next((verb for verb in task_status.actions if verb.endswith("-review")), None):
                return tasks.verb(recovery, context, given)
            raise Unavailable(_("This review can be neither retried nor restarted. Edit or clear the task."))
        case "decision" | "task-paused" if task_status and task_status.task.is_ours:
            return tasks.answer_stop(need, context, given)
        case "decision":
            assert task_status
            tasks.require_plugin(context)
            return _reply(need, given, AwaitReply(), guarded("resume", task_status.task))
        case "task-paused" | "task-stalled":
            return tasks.resume(context)
        case "goal-blocked" | "goal-stalled" if goals.is_out_of_rounds(context):
            return goals.more_rounds(context, given)
        case "goal-blocked":
            return _reply(need, given, goals.RESUME_GOAL)
        case "goal-stalled":
            return resume(context, given)
        case "gate-blocked" | "gate-limit":
            return _reply(need, given)
        case "loop":
            return loops.decide(need, context, given)
        case "budget":
            return budgets.raise_budget(context, given)
        case _:
            assert_never(need.kind)


def _late_answer(call: Call, context: ActionContext, given: ActionInput) -> ActionOffer:
    """A timed question whose time ran out. The agent went on, and gets the answer as a message."""
    from dsh_tui.host import answers

    session_id = context.report.id
    request = answers.request_of_call(session_id, call.call_id, call.fields.get("questions"))
    seen = context.state.inbox.revision

    def arrived(later: ActionContext) -> Outcome | None:
        for message in later.state.inbox.changed_since(seen):
            if message.source_kind == "user-question-reply":
                return message_outcome(later, message)
        return None

    def step_for(reply: Reply, wording: str) -> Step:
        return HostCall(wording, lambda client: client.load_and_answer_late(request, reply), arrived)

    note = _("The agent has gone on without an answer. It gets yours as a message.")
    return replace(_questions(request, given, step_for), expect=(call.call_id,), notes=(note,))


def _reply(need: Need, given: ActionInput, *then: Step) -> ActionOffer:
    expect = (need.expect,) if need.expect else ()
    offer = ActionOffer(_("Reply"), expect=expect, warnings=(need.reason,), quote=need.detail)
    if given.written is None:
        return replace(offer, form=Form(_("Your reply; the work then goes on"), long=True))
    return replace(offer, choices=yes(_("Reply"), Prompt(given.written), *then), ask=False)
