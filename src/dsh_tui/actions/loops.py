"""What a person can do about a loop: steer the agent, pause it, or let it be."""

from contextlib import suppress
from dataclasses import replace

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Form, Unavailable
from dsh_tui.actions.own_pause import Forget, Waive
from dsh_tui.actions.pausing import pause
from dsh_tui.actions.resuming import resume
from dsh_tui.actions.send_once import MessageOnce
from dsh_tui.actions.steps import HostCall, Prompt, Step, once
from dsh_tui.i18n import _
from dsh_tui.rules.runaway import steer_text
from dsh_tui.state.needs import Need
from dsh_tui.state.pause import PauseCause
from dsh_tui.state.runaway import Looping, loops_in


def decide(need: Need, context: ActionContext, given: ActionInput) -> ActionOffer:
    report = context.report
    looping = next(loops_in(report.state, report.children, report.surroundings), None)
    if looping is None:
        return resume(context, given)
    text = given.written or steer_text(looping.loop)
    waive = Waive((looping.loop.id,), _("nothing to the host; this loop no longer counts"))
    if report.pause.state == "none":
        steer_choice = Choice("y", _("Steer"), (_steer(looping, text),))
        others = [*_pause_choice(context, looping), Choice("d", _("Let it be"), (waive,))]
    else:
        resuming = resume(context, ActionInput(forms=given.forms))
        if resuming.form:
            return resuming
        # Where the pause holds a call, the first way to resume runs it and the last skips it.
        ways = resuming.choices
        steer_choice = Choice("y", _("Resume and steer"), _with_steer(ways[-1].steps, looping, text))
        others = [Choice("d", _("Resume and let it be"), (waive, *ways[0].steps))]

    offer = ActionOffer(_("It is in a loop"), expect=(looping.loop.id,), warnings=(need.reason,), quote=need.detail)
    if given.written:
        return replace(offer, choices=(steer_choice,), ask=False)
    return replace(offer, choices=(steer_choice, *others), reply=Form(_("Steer in your own words")))


def _with_steer(resuming: tuple[Step, ...], looping: Looping, text: str) -> tuple[Step, ...]:
    """The steps that resume, with the steer placed so that the model is not asked before it has that.

    It is part of the message that wakes the looping agent. Where something else would wake it, the steer goes first.
    """
    own_notes = [step for step in resuming if isinstance(step, Forget | Waive)]
    steps = [step for step in resuming if step not in own_notes]
    looping_id = looping.state.id_or("")
    for index, step in enumerate(steps):
        if not isinstance(step, MessageOnce):
            break
        if step.target_id == looping_id:
            steps[index] = replace(step, message=f"{step.message}\n\n{text}")
            return (*own_notes, *steps)
    return (*own_notes, _steer(looping, text), *steps)


def _pause_choice(context: ActionContext, looping: Looping) -> list[Choice]:
    # With no plugin, a plain pause would wait for the subagent to end, which it never does.
    cause: PauseCause = "loop" if looping.state.is_subagent else ""
    with suppress(Unavailable):
        return [Choice("p", _("Pause"), pause("safe-wait", context, ActionInput(), cause).choices[0].steps)]
    return []


def _steer(looping: Looping, text: str) -> Step:
    header = looping.state.header
    if header is None or header.subagent_of is None:
        return Prompt(text, "steer")
    parent_id = header.subagent_of
    request_id = f"dshmon-steer-{looping.loop.id}-{looping.loop.since}"
    return HostCall(
        f"subagents/prompt {header.id} (steer): {text}",
        lambda client: client.load_and_prompt_subagent(parent_id, header.id, text, "steer", request_id),
        once(lambda context: any(member.state.has_request(request_id) for member in context.report.family())),
    )
