"""Pause and cancel, by whichever mechanism the session has."""

from dataclasses import dataclass, replace

from dsh_tui.control import tasks
from dsh_tui.control.offer import Given, Offer, Unavailable, yes
from dsh_tui.control.own_pause import GOAL_PAUSE, Forget, Stop, StopAsPause
from dsh_tui.control.sent import IN_EFFECT, Outcome
from dsh_tui.control.situation import Situation
from dsh_tui.control.steps import Command, SaveDefault, Step
from dsh_tui.host.errors import PluginMissing
from dsh_tui.i18n import _
from dsh_tui.state.pause import Mode

_PAUSE_LINES: dict[Mode, str] = {
    "safe-wait": "/pause safe wait",
    "safe-stop": "/pause safe stop",
    "force": "/pause force",
}
_PAUSE_GOAL = Command(GOAL_PAUSE, lambda now: now.goal_phase == "paused")
CANCEL = Command("/cancel")


@dataclass(frozen=True)
class ControlPauseCommand(Command):
    @property
    def patient(self) -> bool:
        return True

    def judge(self, now: Situation, *, succeeded: bool) -> Outcome | None:
        if now.report.around.control or now.state.control == "paused":
            return None if now.state.turn_open else IN_EFFECT
        if succeeded and now.state.control == "none":
            return Outcome("lapsed", _("The pause was withdrawn, or its host restarted."))
        return None


def is_pausing(now: Situation) -> bool:
    own = now.report.around.own
    return now.report.pause.state == "pausing" or (own is not None and own.stage == "pending")


def pause(mode: Mode, now: Situation, given: Given) -> Offer:
    if now.report.pause.state == "paused" and not now.running:
        raise Unavailable(_("It is paused already."))
    if is_pausing(now) and mode != "force":
        raise Unavailable(_("A pause is already waiting for a safe point. Resume withdraws it."))
    title = _("Force pause") if mode == "force" else _("Pause")
    if now.mechanism == "supervisor":
        return replace(tasks.pause(now, always_ask=mode == "force"), title=title)
    step = _pause_step(mode, now)
    if mode == "force":
        return _cutting_short(title, now, step)
    cuts_reply = mode == "safe-stop" and now.running and not now.state.open_calls
    warnings = (_("The reply that the model is writing is cut short."),) if cuts_reply else ()
    return Offer(title, yes(title, step), ask=cuts_reply, warnings=warnings)


def _pause_step(mode: Mode, now: Situation) -> Step:
    if now.mechanism == "task-control" and not (now.cold and now.goal_phase != "active"):
        return ControlPauseCommand("/pause" if mode == now.setup.default_mode == "safe-wait" else _PAUSE_LINES[mode])
    if now.running:
        waits = mode == "safe-wait" or (mode == "safe-stop" and bool(now.state.open_calls))
        return StopAsPause(mode, at_safe_point=waits, with_goal=now.mechanism == "goal")
    if now.mechanism == "goal":
        return _PAUSE_GOAL
    raise Unavailable(_("No turn is running, so there is nothing to pause."))


def cancel(now: Situation, given: Given) -> Offer:
    title = _("Cancel")
    if now.mechanism == "supervisor":
        offer = tasks.pause(now, always_ask=True)
        note = _("This pauses the supervised task. To end it, use off or clear in the task menu.")
        return replace(offer, title=title, notes=(note,))
    if now.supervised and not now.running:
        raise Unavailable(_("The task is paused already. To end it, use off or clear in the task menu."))
    steps: list[Step] = [_PAUSE_GOAL] if now.goal_phase == "active" else []
    if now.link.has_command("cancel") or (now.cold and now.report.around.control):
        steps.append(replace(CANCEL, effect=lambda later: _cancelled(now, later)))
    elif now.running:
        steps.append(Stop())
    own, turn = now.report.around.own, now.state.turn
    if own and turn and own.turn == turn.number and Stop() not in steps:
        steps.insert(0, Forget())
    if not steps:
        raise Unavailable(_("No turn is running, so there is nothing to cancel."))
    return _cutting_short(title, now, *steps)


def _cancelled(before: Situation, now: Situation) -> bool:
    turn = now.state.turn
    same_turn = turn is not None and now.state.turns == before.state.turns and before.running
    return not now.report.around.control and not (turn and same_turn and turn.end in (None, "interrupted"))


def _cutting_short(title: str, now: Situation, *steps: Step) -> Offer:
    calls = tuple(now.state.open_calls.values())
    if calls:
        warning = _("This stops the tool below at once. It may have changed files, processes or remote systems.")
    else:
        warning = _("This stops the turn at once.") if now.running else _("No turn is running.")
    note = _("Subagents, queued prompts and schedules are not stopped.")
    return Offer(title, yes(title, *steps), turn=now.state.turns, warnings=(warning,), calls=calls, notes=(note,))


def save_default(mode: Mode, now: Situation, given: Given) -> Offer:
    if not now.may_have("pause"):
        raise PluginMissing(now.link.address, "dsh-task-control")
    if now.setup.default_mode == mode:
        raise Unavailable(_("That is already the default."))
    note = _("This sets what a bare /pause does in every session of the host. The pause key here always waits.")
    return Offer(_("Change the default pause"), yes(_("Save"), SaveDefault(mode)), notes=(note,))
