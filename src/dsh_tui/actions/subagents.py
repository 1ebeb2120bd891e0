"""Stopping a subagent, and continuing one that hit its token limit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Form, Option, Unavailable, pick, yes
from dsh_tui.actions.send_once import MessageOnce
from dsh_tui.actions.steps import IN_EFFECT, Channel, Outcome, Receipt, Sent, Step
from dsh_tui.i18n import _
from dsh_tui.rules.watchdog import CONTINUE_TEXT, continuation_id
from dsh_tui.state.messages import BY_HAND
from dsh_tui.state.report import Report
from dsh_tui.state.session import SessionState


def _find(context: ActionContext, child_id: str) -> Report | None:
    return next((child.report for child in context.report.subagents() if child.report.id == child_id), None)


@dataclass(frozen=True)
class Interrupt(Step):
    """Stop a subagent's turn."""

    parent_id: str
    child_id: str
    turns: int

    @property
    def text(self) -> str:
        return f"subagents/interruptByParent {self.child_id}"

    async def send(self, via: Channel, sent: Sent) -> None:
        await via.client.interrupt_subagent(self.parent_id, self.child_id)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        child = _find(context, self.child_id)
        if child is None or (turn := child.state.turn) is None:
            return None
        if not turn.end and child.state.turns <= self.turns:
            return None
        if turn.end == "aborted":
            return IN_EFFECT
        return Outcome("lapsed", _("The subagent's turn ended by itself."))


def _why_not_continue(child: SessionState) -> str | None:
    """Why a person cannot continue this subagent now, or None if they can."""
    recovery = child.recovery
    if not child.is_subagent or recovery.mode != "continuable":
        return _("Only a continuable subagent can be continued. Ask its parent to start another.")
    if child.turn_open or (recovery.relay and recovery.end_after_relay is None):
        return _("This subagent has a turn open or queued. Wait for it to end.")
    if not recovery.cut_short:
        return _("This subagent did not stop at its token limit, so there is nothing to continue.")
    return None


def _why_not_stop(child: SessionState) -> str | None:
    if not child.turn_open:
        return _("This subagent is not running.")
    if child.recovery.mode != "continuable":
        return _("Only a continuable subagent can be stopped alone. Cancel its parent's turn instead.")
    return None


def _pick(
    context: ActionContext, given: ActionInput, why_not: Callable[[SessionState], str | None], nobody: str
) -> Report | Form:
    children = {child.report.id: child.report for child in context.report.subagents()}
    if given.subject not in children:
        given = given._replace(subject="")  # the selected row is no subagent of this session
    options = [Option(key, _name(child), child.reason) for key, child in children.items() if not why_not(child.state)]
    picked = pick(given, options, nobody)
    if isinstance(picked, Form):
        return picked
    if picked not in children:
        raise Unavailable(nobody)
    if reason := why_not(children[picked].state):
        raise Unavailable(reason)
    return children[picked]


def _name(child: Report) -> str:
    return child.state.recovery.label or child.title or child.id


def stop(context: ActionContext, given: ActionInput) -> ActionOffer:
    title = _("Stop a subagent")
    child = _pick(context, given, _why_not_stop, _("No subagent that can be stopped is running."))
    if isinstance(child, Form):
        return ActionOffer(title, form=child)
    return ActionOffer(
        title,
        yes(_("Stop"), Interrupt(child.parent or context.report.id, child.id, child.state.turns)),
        subject=child.id,
        warnings=(_("Its turn stops at once, and a tool that it is running may have had effects."),),
        quote=_name(child),
        calls=tuple(child.state.open_calls.values()),
    )


def go_on(context: ActionContext, given: ActionInput) -> ActionOffer:
    title = _("Continue a subagent")
    child = _pick(context, given, _why_not_continue, _("No subagent has stopped at its token limit."))
    if isinstance(child, Form):
        return ActionOffer(title, form=child)

    def is_as_it_was(later: ActionContext) -> bool:
        now = _find(later, child.id)
        return now is not None and now.state.turns == child.state.turns and not _why_not_continue(now.state)

    request_id = continuation_id(child.id, child.state) + BY_HAND
    step = MessageOnce(child.id, child.parent, CONTINUE_TEXT, "queue", request_id, is_as_it_was)
    notes = (_("It goes on from where it stopped, and spends tokens."),)
    return ActionOffer(title, yes(_("Continue"), step), subject=child.id, quote=_name(child), notes=notes)
