"""The guard's acts as offers, so that they go through the same door as a person's actions."""

from collections.abc import Callable
from dataclasses import replace

from dsh_tui.actions import pausing
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, yes
from dsh_tui.actions.send_once import MessageOnce, Overtaken
from dsh_tui.actions.table import Action
from dsh_tui.rules.acts import Act
from dsh_tui.state.report import Report


def action_for(redecide: Callable[[Report], Act | None], recheck: float) -> Action:
    """An action that does one act. `redecide` gives that act for as long as the rules call for it."""

    def offer(context: ActionContext, given: ActionInput) -> ActionOffer:
        act = redecide(context.report)
        if act is None:
            raise Overtaken
        if act.kind == "pause":
            # A reply that is under way would be paid for in full, and followed by its tools.
            return replace(pausing.pause("safe-stop", context, given, act.cause), ask=False)
        joins_turn = act.kind in ("notice", "steer") and act.target.state.turn_open
        step = MessageOnce(
            act.target.id,
            act.target.parent,
            act.text,
            "steer" if joins_turn else "queue",
            act.request_id,
            still_wanted=lambda later: redecide(later.report) is not None,
            recheck=recheck,
        )
        return ActionOffer(act.kind, yes(act.kind, step), ask=False)

    return Action("guard", "", "", offer, judges_holder=True)
