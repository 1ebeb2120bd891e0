"""Resume undoes whichever pause is in force, or picks up a turn that was cut off."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dsh_tui.actions import tasks
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Unavailable, yes
from dsh_tui.actions.own_pause import Forget
from dsh_tui.actions.pausing import CANCEL, is_pausing
from dsh_tui.actions.steps import Command, Outcome, Prompt, Receipt, Sent, Step
from dsh_tui.i18n import _, ngettext
from dsh_tui.state.pause import ControlPause, logged_control_pause
from dsh_tui.state.session import Call, CutCall
from dsh_tui.text import one_line

if TYPE_CHECKING:
    from dsh_tui.host.models import Delivery

RESUME_GOAL = Command("/goal resume")


@dataclass(frozen=True)
class _ControlResume(Command):
    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        if receipt and receipt.text.startswith("no paused task"):
            return Outcome("lapsed", _("It was resumed or cancelled elsewhere first."))
        return super().outcome(context, sent, receipt)


def resume(context: ActionContext, given: ActionInput) -> ActionOffer:
    if is_pausing(context):
        return _withdraw(context)
    task_status = context.supervised
    if task_status and (task_status.task.phase == "paused" or task_status.stalled):
        return tasks.resume(context)
    if control := context.report.around.control or logged_control_pause(context.state):
        return _undo_task_control(context, control)
    turn, cut = context.state.turn, context.state.cut_calls
    if context.goal_phase in ("paused", "blocked") or any(need.kind == "goal-stalled" for need in context.report.needs):
        return _choosing(cut, lambda rerun: (_prompt(context, cut, rerun), RESUME_GOAL) if cut else (RESUME_GOAL,))
    if context.running or not turn or turn.end == "completed" or task_status:
        raise Unavailable(_("It is not paused, so there is nothing to resume."))
    paused = context.report.pause.state == "paused"
    notes = () if paused else (_("It is not paused, but its last turn did not finish."),)
    return _choosing(cut, lambda rerun: (_prompt(context, cut, rerun),), notes)


def _withdraw(context: ActionContext) -> ActionOffer:
    own = context.report.around.own
    if own and own.stage == "sent":
        raise Unavailable(_("The turn is being stopped. Resume once it has."))
    if not own and context.unsafe_task_control:
        raise Unavailable(unsafe_resume())
    step = Forget() if own else Command("/resume")
    return ActionOffer(_("Withdraw the pause"), yes(_("Withdraw"), step), notes=(_("The agent goes on working."),))


def _undo_task_control(context: ActionContext, control: ControlPause) -> ActionOffer:
    cut = control.tools
    # Its pause also pauses a goal, which its resume leaves paused.
    asked = context.state.control_command.time if context.state.control_command else 0
    goal = (RESUME_GOAL,) if context.goal_phase == "paused" and context.state.goal_changed >= asked else ()
    if not context.may_have("resume"):
        note = _("This host does not run task-control, so its pause stays on record. A prompt continues the work.")
        return _choosing(cut, lambda rerun: (_prompt(context, cut, rerun), *goal), (note,))
    if context.unsafe_task_control:
        return _choosing(cut, lambda rerun: (CANCEL, _prompt(context, cut, rerun), *goal), (unsafe_resume(),))

    def steps(rerun: bool) -> tuple[Step, ...]:
        line = "/resume" if not cut else "/resume confirm rerun" if rerun else "/resume confirm skip"
        return _ControlResume(line, lambda later: not later.report.around.control), *goal

    return _choosing(cut, steps)


def unsafe_resume() -> str:
    return _("On this host, /resume of dsh-task-control 0.1.0 would stop the log for good, so it is never sent.")


def _choosing(
    cut: Sequence[CutCall], steps: Callable[[bool], tuple[Step, ...]], notes: tuple[str, ...] = ()
) -> ActionOffer:
    if not cut:
        return ActionOffer(_("Resume"), yes(_("Resume"), *steps(True)), notes=notes)
    if any(each.started for each in cut):
        warning = ngettext(
            "The call below was interrupted, and may have had effects. A rerun may repeat them.",
            "The calls below were cut short, and may have had effects. A rerun may repeat them.",
            len(cut),
        )
    else:
        warning = ngettext(
            "The call below was deferred. It never started, so it had no effect.",
            "The calls below were deferred. They never started, so they had no effect.",
            len(cut),
        )
    return ActionOffer(
        _("Resume"),
        (Choice("y", _("Rerun"), steps(True)), Choice("s", _("Skip"), steps(False))),
        expect=tuple(each.call.call_id for each in cut),
        warnings=(warning,),
        calls=tuple(each.call for each in cut),
        notes=notes,
    )


def _prompt(context: ActionContext, cut: Sequence[CutCall], rerun: bool) -> Prompt:
    """For the model, so never translated."""
    message = "Continue the task from where it stopped."
    if cut:
        calls = ", ".join(_named(each.call) for each in cut)
        message += f" {'Rerun' if rerun else 'Skip'} these unfinished tool calls: {calls}."
    state = context.state
    # Behind a queued message, it would reach the model a turn late.
    delivery: Delivery = "steer" if state.queued else "queue"
    return Prompt(message, delivery, f"dshmon-resume-{context.report.id}-{state.turns}-{state.loaded_at}")


def _named(call: Call) -> str:
    """The purpose is quoted and short, so that it does not read as the user's own words."""
    purpose = json.dumps(one_line(call.purpose, 80), ensure_ascii=False)
    return f"{one_line(call.name, 60)} {purpose} ({one_line(call.call_id, 60)})"
