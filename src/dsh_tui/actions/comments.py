"""Sending a review's comments. The review screen gives their text as the one form."""

from dataclasses import replace

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.messages import say
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice
from dsh_tui.actions.steps import Prompt
from dsh_tui.actions.table import Action
from dsh_tui.i18n import N_, _


def _offer(context: ActionContext, given: ActionInput) -> ActionOffer:
    """A message like any other, but always shown before it goes, since the user has not seen it put together."""
    offer = say(context, given)
    choices = offer.choices
    if context.running:
        choices += (Choice("s", _("Steer the running turn"), (Prompt(given.forms[0].text, "steer"),)),)
    return replace(offer, title=_(SEND_COMMENTS.title), choices=choices, ask=True)


SEND_COMMENTS = Action("send-comments", "", N_("Send the comments"), _offer)
