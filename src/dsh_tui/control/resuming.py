"""Resume undoes whichever pause is in force, or picks up a turn that was cut off."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dsh_tui.control import tasks
from dsh_tui.control.offer import Choice, Given, Offer, Unavailable, yes
from dsh_tui.control.own_pause import Forget
from dsh_tui.control.pausing import CANCEL, is_pausing
from dsh_tui.control.sent import Outcome, Sent
from dsh_tui.control.situation import Situation
from dsh_tui.control.steps import Command, Prompt, Receipt, Step
from dsh_tui.i18n import _, ngettext
from dsh_tui.state.pause import ControlPause, logged_control_pause
from dsh_tui.state.session import Call, CutCall
from dsh_tui.text import one_line

if TYPE_CHECKING:
    from dsh_tui.host.models import Delivery

RESUME_GOAL = Command("/goal resume")


@dataclass(frozen=True)
class _ControlResume(Command):
    def outcome(self, now: Situation, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        if receipt and receipt.text.startswith("no paused task"):
            return Outcome("lapsed", _("It was resumed or cancelled elsewhere first."))
        return super().outcome(now, sent, receipt)


def resume(now: Situation, given: Given) -> Offer:
    if is_pausing(now):
        return _withdraw(now)
    standing = now.supervised
    if standing and (standing.task.phase == "paused" or standing.stalled):
        return tasks.resume(now)
    if control := now.report.around.control or logged_control_pause(now.state):
        return _undo_task_control(now, control)
    turn, cut = now.state.turn, now.state.cut_calls
    if now.goal_phase in ("paused", "blocked") or any(need.kind == "goal-stalled" for need in now.report.needs):
        return _choosing(cut, lambda rerun: (_prompt(now, cut, rerun), RESUME_GOAL) if cut else (RESUME_GOAL,))
    if now.running or not turn or turn.end == "completed" or standing:
        raise Unavailable(_("It is not paused, so there is nothing to resume."))
    paused = now.report.pause.state == "paused"
    notes = () if paused else (_("It is not paused, but its last turn did not finish."),)
    return _choosing(cut, lambda rerun: (_prompt(now, cut, rerun),), notes)


def _withdraw(now: Situation) -> Offer:
    own = now.report.around.own
    if own and own.stage == "sent":
        raise Unavailable(_("The turn is being stopped. Resume once it has."))
    if not own and now.unsafe_task_control:
        raise Unavailable(unsafe_resume())
    step = Forget() if own else Command("/resume")
    return Offer(_("Withdraw the pause"), yes(_("Withdraw"), step), notes=(_("The agent goes on working."),))


def _undo_task_control(now: Situation, control: ControlPause) -> Offer:
    cut = control.tools
    # Its pause also pauses a goal, which its resume leaves paused.
    asked = now.state.control_command.time if now.state.control_command else 0
    goal = (RESUME_GOAL,) if now.goal_phase == "paused" and now.state.goal_changed >= asked else ()
    if not now.may_have("resume"):
        note = _("This host does not run task-control, so its pause stays on record. A prompt continues the work.")
        return _choosing(cut, lambda rerun: (_prompt(now, cut, rerun), *goal), (note,))
    if now.unsafe_task_control:
        return _choosing(cut, lambda rerun: (CANCEL, _prompt(now, cut, rerun), *goal), (unsafe_resume(),))

    def steps(rerun: bool) -> tuple[Step, ...]:
        line = "/resume" if not cut else "/resume confirm rerun" if rerun else "/resume confirm skip"
        return _ControlResume(line, lambda later: not later.report.around.control), *goal

    return _choosing(cut, steps)


def unsafe_resume() -> str:
    return _("On this host, /resume of dsh-task-control 0.1.0 would stop the log for good, so it is never sent.")


def _choosing(cut: Sequence[CutCall], steps: Callable[[bool], tuple[Step, ...]], notes: tuple[str, ...] = ()) -> Offer:
    if not cut:
        return Offer(_("Resume"), yes(_("Resume"), *steps(True)), notes=notes)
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
    return Offer(
        _("Resume"),
        (Choice("y", _("Rerun"), steps(True)), Choice("s", _("Skip"), steps(False))),
        expect=tuple(each.call.call_id for each in cut),
        warnings=(warning,),
        calls=tuple(each.call for each in cut),
        notes=notes,
    )


def _prompt(now: Situation, cut: Sequence[CutCall], rerun: bool) -> Prompt:
    """For the model, so never translated."""
    message = "Continue the task from where it stopped."
    if cut:
        calls = ", ".join(_named(each.call) for each in cut)
        message += f" {'Rerun' if rerun else 'Skip'} these unfinished tool calls: {calls}."
    state = now.state
    # Behind a queued message, it would reach the model a turn late.
    delivery: Delivery = "steer" if state.queued else "queue"
    return Prompt(message, delivery, f"dshmon-resume-{now.report.id}-{state.turns}-{state.loaded_at}")


def _named(call: Call) -> str:
    """The purpose is quoted and short, so that it does not read as the user's own words."""
    purpose = json.dumps(one_line(call.purpose, 80), ensure_ascii=False)
    return f"{one_line(call.name, 60)} {purpose} ({one_line(call.call_id, 60)})"
