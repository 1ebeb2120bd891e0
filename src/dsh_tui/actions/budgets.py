"""Setting a budget, and raising one that has been reached."""

from dataclasses import dataclass, replace
from typing import Literal

import msgspec

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Form, Option, Unavailable, yes
from dsh_tui.actions.resuming import resume
from dsh_tui.actions.steps import Channel, Outcome, Receipt, Sent, Step, in_effect_if
from dsh_tui.i18n import _
from dsh_tui.rules.lost import owed_to_family
from dsh_tui.state.budget import Budget
from dsh_tui.state.report import Report
from dsh_tui.state.runaway import overrun_reason
from dsh_tui.store.budgets import day_name, parse_usd, write_budget
from dsh_tui.units import dollars, now_ms


@dataclass(frozen=True)
class SetBudget(Step):
    """Store a budget for this session, or for today."""

    of: Literal["session", "day"]
    usd: float

    @property
    def text(self) -> str:
        if self.of == "session":
            return _("nothing to the host; this session's budget becomes {amount}").format(amount=dollars(self.usd))
        return _("nothing to the host; today's budget becomes {amount}").format(amount=dollars(self.usd))

    async def send(self, via: Channel, sent: Sent) -> Receipt:
        write_budget(via.session_id if self.of == "session" else day_name(now_ms()), self.usd)
        done = _("The budget is now {amount}.").format(amount=dollars(self.usd))
        return Receipt(text=unenforced(via.context.report) or done)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        budget = context.report.surroundings.budget
        return in_effect_if(self.applied_to(budget) == budget)

    def applied_to(self, budget: Budget) -> Budget:
        return msgspec.structs.replace(budget, **{self.of: self.usd})


def unenforced(report: Report) -> str | None:
    """Why a budget would not stop this session, or None if it would."""
    # A headless run takes no calls, so only the plugin inside it can stop it.
    is_guarded = report.surroundings.guard is not None and not report.state.inbox.is_headless
    if not is_guarded and "budget" not in report.surroundings.plugin_jobs:
        return _("Nothing is running that would enforce a budget. Run `dsh-tui plugin install`, or `dsh-tui guard`.")
    if unpriced := report.spent.total.unpriced:
        message = _("What {models} spends is not counted, because it has no price. Add it to [prices] in the config.")
        return message.format(models=", ".join(sorted(unpriced)))
    return None


def set_budget(context: ActionContext, given: ActionInput) -> ActionOffer:
    report = context.report
    if report.state.is_subagent:
        raise Unavailable(_("A subagent spends from its main session's budget."))
    offer = ActionOffer(_("Set a budget"), notes=standing(report), warnings=_warnings(report))
    if not given.forms:
        ways = (Option("session", _("this session")), Option("day", _("all sessions, today")))
        return replace(offer, form=Form(_("An amount in US dollars"), ways=ways))
    answer = given.forms[0]
    step = SetBudget("day" if answer.selected == ("day",) else "session", parse_usd(answer.text))
    return replace(offer, choices=yes(_("Set the budget"), step), ask=False)


def raise_budget(context: ActionContext, given: ActionInput) -> ActionOffer:
    """Raise the budget that has been reached, and resume the session if that is why it was paused."""
    report = context.report
    spent = report.spent.total.known_cost
    overrun = report.surroundings.budget.overrun(spent)
    if overrun is None:
        return resume(context, given)
    title = _("Raise the budget")
    if not given.forms:
        form = Form(_("The new budget, in US dollars"))
        return ActionOffer(title, form=form, warnings=(overrun_reason(overrun), *_warnings(report)))
    step = SetBudget(overrun.of, parse_usd(given.forms[0].text))
    if step.usd <= overrun.spent:
        raise Unavailable(_("That is no more than the {amount} already spent.").format(amount=dollars(overrun.spent)))
    raised = step.applied_to(report.surroundings.budget)
    if report.pause.state == "none" or raised.overrun(spent):
        return ActionOffer(title, yes(title, step), ask=False)
    surroundings = msgspec.structs.replace(report.surroundings, budget=raised)
    once_raised = context._replace(report=msgspec.structs.replace(report, surroundings=surroundings))
    offer = resume(once_raised, ActionInput(forms=given.forms[1:]))
    choices = tuple(choice._replace(steps=(step, *choice.steps)) for choice in offer.choices)
    # A call that the pause only deferred simply goes ahead. Anything more is for the person to see first.
    if owed_to_family(report) or any(cut.started for cut in report.pause.tools):
        return replace(offer, choices=choices)
    return ActionOffer(title, yes(_("Raise and resume"), *choices[0].steps), ask=False)


def standing(report: Report) -> tuple[str, ...]:
    """What has been spent, and the budgets that apply."""
    budget = report.surroundings.budget
    notes = [_("With its subagents it has spent ~{amount}.").format(amount=dollars(report.spent.total.known_cost))]
    if budget.session:
        notes.append(_("Its budget is {amount}.").format(amount=dollars(budget.session)))
    if budget.day:
        notes.append(_("Today's budget is {amount}.").format(amount=dollars(budget.day)))
    return tuple(notes)


def _warnings(report: Report) -> tuple[str, ...]:
    if warning := unenforced(report):
        return (warning,)
    return ()
