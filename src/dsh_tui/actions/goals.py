"""A goal that has used all its rounds. The host refuses to resume it until it has been given more."""

from dataclasses import replace

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Form, yes
from dsh_tui.actions.steps import Command, HostCall, Prompt, Step, once
from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _, ngettext

RESUME_GOAL = Command("/goal resume")
_USUAL_ROUNDS = 20
_MOST_ROUNDS = 100_000


def is_out_of_rounds(context: ActionContext) -> bool:
    goal = context.state.goal
    if goal is None or goal.phase == "complete" or not goal.max_goal_rounds:
        return False
    return context.state.goal_round >= goal.max_goal_rounds


def resuming_steps(context: ActionContext, rounds: int | None = None) -> tuple[Step, ...]:
    """What makes a stopped goal go on."""
    if not is_out_of_rounds(context):
        return (RESUME_GOAL,)
    session_id = context.report.id
    limit = context.state.goal_round + (rounds or _usual_rounds(context))
    raise_limit = HostCall(
        f"goals/edit maxGoalRounds={limit}",
        lambda client: client.load_and_limit_goal(session_id, limit),
        once(lambda later: later.state.goal and later.state.goal.max_goal_rounds == limit),
    )
    return raise_limit, RESUME_GOAL


def resuming_notes(context: ActionContext) -> tuple[str, ...]:
    if not is_out_of_rounds(context):
        return ()
    return (_("The goal has used its rounds, so this gives it {more}.").format(more=_label(_usual_rounds(context))),)


def more_rounds(context: ActionContext, given: ActionInput) -> ActionOffer:
    goal = context.state.goal
    assert goal
    used = context.state.goal_round
    warning = ngettext("The goal has used its {count} round.", "The goal has used its {count} rounds.", used)
    offer = ActionOffer(_("Give the goal more rounds?"), warnings=(warning.format(count=used),), quote=goal.objective)
    rounds = _usual_rounds(context)
    if given.written is None:
        form = Form(_("A number of rounds, or words for the agent"))
        return replace(offer, choices=yes(_label(rounds), *resuming_steps(context)), reply=form)

    text = given.written.strip()
    if not text.isdecimal():
        return replace(offer, choices=yes(_label(rounds), Prompt(text), *resuming_steps(context)), ask=False)
    if len(text) > len(str(_MOST_ROUNDS)) or not 0 < int(text) <= _MOST_ROUNDS:
        raise UsageProblem(_("Give from 1 to {limit} rounds.").format(limit=_MOST_ROUNDS))
    return replace(offer, choices=yes(_label(int(text)), *resuming_steps(context, int(text))), ask=False)


def _usual_rounds(context: ActionContext) -> int:
    """As many again, but not the hundreds that a goal starts with: they have just failed to be enough."""
    return min(context.state.goal_round, _USUAL_ROUNDS)


def _label(rounds: int) -> str:
    return ngettext("{count} more round", "{count} more rounds", rounds).format(count=rounds)
