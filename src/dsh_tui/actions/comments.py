"""Sending a review's comments. The review screen gives their text as the one form."""

from dataclasses import replace

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.messages import say
from dsh_tui.actions.offer import ActionInput, ActionOffer
from dsh_tui.actions.table import Action
from dsh_tui.i18n import N_, _


def _offer(context: ActionContext, given: ActionInput) -> ActionOffer:
    """A message like any other, but always shown before it goes, since the user has not seen it put together."""
    return replace(say(context, given), title=_(SEND_COMMENTS.title), ask=True)


SEND_COMMENTS = Action("send-comments", "", N_("Send the comments"), _offer)
