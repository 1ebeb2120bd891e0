"""The messages that wait for a session's model: editing one, withdrawing it, or having it read sooner."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Form, Option, Unavailable, pick, yes
from dsh_tui.actions.steps import IN_EFFECT, HostCall, Outcome, Prompt, Step, in_effect_if, message_outcome, when_read
from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _
from dsh_tui.state.inbox import InboxMessage
from dsh_tui.state.messages import Sender
from dsh_tui.text import one_line

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient


def manage(context: ActionContext, given: ActionInput) -> ActionOffer:
    waiting = {message.id: message for message in context.state.inbox.waiting}
    options = [Option(key, one_line(message.text, 80)) for key, message in waiting.items()]
    picked = pick(given, options, _("No message is waiting."))
    if isinstance(picked, Form):
        return ActionOffer(_("Which message?"), form=picked)
    message = waiting.get(picked)
    if message is None:
        raise Unavailable(_("That message is no longer waiting."))

    offer = ActionOffer(_("A waiting message"), subject=message.id, expect=(message.text,), quote=message.text)
    if given.written is not None:
        return replace(offer, choices=yes(_("Edit"), _edit(context, message, given.written)), ask=False)
    choices = [Choice("d", _("Withdraw"), _withdraw(context, message))]
    if sooner := _send_now(context, message):
        choices.insert(0, Choice("y", _("Send now"), sooner))
    # An edit replaces all of a message's content with text.
    editing = None if message.attachments else Form(_("Edit"), initial=message.text, long=True)
    return replace(offer, choices=tuple(choices), reply=editing, notes=(when_read(context, message.target),))


def _edit(context: ActionContext, message: InboxMessage, text: str) -> Step:
    if not text.strip():
        raise UsageProblem(_("The message is empty. To drop it, withdraw it."))
    session_id = context.report.id

    def edited(later: ActionContext) -> Outcome | None:
        # The host takes an edit only while the message waits, so any later change in the log follows the edit.
        now = later.state.inbox.messages.get(message.id)
        return in_effect_if(now and now.revision > message.revision)

    return HostCall(
        f"session/updateQueue (edit): {text}", lambda client: client.edit_queued(session_id, message.id, text), edited
    )


def _withdraw(context: ActionContext, message: InboxMessage) -> tuple[Step, ...]:
    session_id = context.report.id

    async def remove(client: HostClient) -> None:
        # In the log, removing a queue's only message looks like a shutdown, after which we would send it again.
        # An edit that changes nothing marks it as meant.
        if not message.attachments:
            await client.edit_queued(session_id, message.id, message.text)
        await client.move_queued(session_id, message.id, "remove")

    def withdrawn(later: ActionContext) -> Outcome | None:
        now = later.state.inbox.messages.get(message.id)
        if now is None or now.delivery == "queued":
            return None
        if now.delivery == "delivered":
            return Outcome("lapsed", _("The model was given it first."))
        return IN_EFFECT

    return (HostCall(f"session/updateQueue (remove) {message.id}", remove, withdrawn),)


def _send_now(context: ActionContext, message: InboxMessage) -> tuple[Step, ...]:
    """No steps where nothing would make it sooner."""
    session_id = context.report.id
    if not context.running:
        # Only a new message wakes an idle agent.
        if message.sender is not Sender.HUMAN or message.attachments:
            return ()
        return (*_withdraw(context, message), Prompt(message.text, "steer"))
    if message.target != "next-turn":
        return ()

    def steered(later: ActionContext) -> Outcome | None:
        now = later.state.inbox.messages.get(message.id)
        if now and now.target == "next-step":
            return message_outcome(later, now)
        return None

    wording = f"session/updateQueue (steer) {message.id}"
    return (HostCall(wording, lambda client: client.move_queued(session_id, message.id, "steer"), steered),)
