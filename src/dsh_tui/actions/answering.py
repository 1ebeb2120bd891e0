"""Whatever needs a person: a request that the host holds open, or a task, goal or gate that has stopped for one."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from dsh_tui.actions import repairs, tasks
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Form, Option, Unavailable, yes
from dsh_tui.actions.resuming import RESUME_GOAL, resume
from dsh_tui.actions.steps import Answer, Prompt, Step
from dsh_tui.actions.task_steps import AwaitReply, guarded
from dsh_tui.host.errors import NoLongerPending, SubagentSession
from dsh_tui.i18n import _
from dsh_tui.state.needs import Need

if TYPE_CHECKING:
    from dsh_tui.host.models import Request

_REQUESTS = ("approval", "question", "plan-review")


def answer(context: ActionContext, given: ActionInput) -> ActionOffer:
    for request in context.link.pending:
        call_id = _call_id(request, context)
        if given.subject in ("", request.id, call_id):
            make = {"approval": _approval, "plan-review": _plan_review, "question": _question}[request.kind]
            return replace(make(request, call_id, context, given), subject=request.id, expect=(call_id or request.id,))
    if context.link.subagent and not context.link.pending:
        raise SubagentSession
    for need in context.report.needs:
        if need.kind not in _REQUESTS and given.subject in ("", need.kind, need.expect):
            # A plan that changes is shown again, but a reply is written for one decision only.
            subject = need.expect if need.kind == "decision" and need.expect else need.kind
            return replace(_stopped_for(need, context, given), subject=subject)
    if given.subject:
        raise NoLongerPending
    if context.report.needs and context.cold:
        raise Unavailable(
            _("That request ended with the host that made it. Resume the session to have it asked again.")
        )
    raise Unavailable(_("Nothing is waiting for you."))


def _call_id(request: Request, context: ActionContext) -> str:
    """A request that names no call is matched with the log's by their order."""
    if request.call_id:
        return request.call_id
    asked = [other.id for other in context.link.pending if other.kind == request.kind]
    logged = [need.expect or "" for need in context.report.needs if need.kind == request.kind]
    return logged[asked.index(request.id)] if len(asked) == len(logged) else ""


def _approval(request: Request, call_id: str, context: ActionContext, given: ActionInput) -> ActionOffer:
    def choice(key: str, label: str, decision: str) -> Choice:
        return Choice(key, label, (Answer(request.id, key == "y", decision, call_id, decision),))

    title = _("Approve {tool}?").format(tool=request.tool_name)
    approve, deny = choice("y", _("Approve"), "allowed-once"), choice("d", _("Deny"), "rejected")
    call = context.state.open_calls.get(call_id)
    if request.call_id and not call:
        return ActionOffer(
            title, (deny,), warnings=(_("The log does not show this call yet, so it cannot be approved."),)
        )
    return ActionOffer(title, (approve, deny), quote=request.reason, calls=(call,) if call else (), in_full=True)


def _plan_review(request: Request, call_id: str, context: ActionContext, given: ActionInput) -> ActionOffer:
    review = request.questions[0]
    if given.forms:
        return _question(request, call_id, context, given)
    others = [option.label for option in review.options if option.label != review.approve_label]
    choices = (
        Choice("y", _("Approve"), (Answer(request.id, True, review.approve_label, call_id),)),
        Choice("d", _("Deny"), (Answer(request.id, False, "".join(others[:1]), call_id),)),
    )
    return ActionOffer(
        _("Review the plan"), choices, quote=review.detail or review.question, reply=Form(_("What to change"))
    )


def _question(request: Request, call_id: str, context: ActionContext, given: ActionInput) -> ActionOffer:
    from dsh_tui.host import answers, models

    done, total = len(given.forms), len(request.questions)
    if done < total:
        question = request.questions[done]
        options = tuple(Option(option.label, option.label, option.description) for option in question.options)
        return ActionOffer(
            _("Question {number} of {total}").format(number=done + 1, total=total) if total > 1 else _("Question"),
            form=Form(_("Your own answer"), options, several=question.multi_select),
            quote="\n".join(filter(None, (question.header, question.question, question.detail))),
        )
    reply = tuple(models.Answer(selected=filled.selected, custom=filled.text) for filled in given.forms)
    answers.encode(request, reply)
    wording = "; ".join(", ".join(filter(None, (*filled.selected, filled.text))) for filled in given.forms)
    return ActionOffer(_("Answer"), yes(_("Answer"), Answer(request.id, reply, wording, call_id)), ask=False)


def _stopped_for(need: Need, context: ActionContext, given: ActionInput) -> ActionOffer:
    task_status = context.report.task
    match need.kind:
        case "plan":
            return tasks.decide_plan(context, given)
        case "repair":
            return repairs.decide(context, given)
        case "review-fault" if task_status:
            if recovery := next((verb for verb in task_status.actions if verb.endswith("-review")), None):
                return tasks.verb(recovery, context, given)
            raise Unavailable(_("This review can be neither retried nor restarted. Edit or clear the task."))
        case "decision" if task_status:
            tasks.require_plugin(context)
            return _reply(need, given, AwaitReply(), guarded("resume", task_status.task))
        case "goal-blocked":
            return _reply(need, given, RESUME_GOAL)
        case "gate-blocked" | "gate-limit":
            return _reply(need, given)
        case "task-paused" | "task-stalled":
            return tasks.resume(context)
    return resume(context, given)


def _reply(need: Need, given: ActionInput, *then: Step) -> ActionOffer:
    offer = ActionOffer(
        _("Reply"), expect=(need.expect,) if need.expect else (), warnings=(need.reason,), quote=need.detail
    )
    if not given.forms:
        return replace(offer, form=Form(_("Your reply; the work then goes on")))
    return replace(offer, choices=yes(_("Reply"), Prompt(given.forms[0].text), *then), ask=False)
