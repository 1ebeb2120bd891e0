"""Pause and cancel, by whichever mechanism the session has."""

from dataclasses import dataclass, replace

from dsh_tui.actions import tasks
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Unavailable, yes
from dsh_tui.actions.own_pause import GOAL_PAUSE, Forget, Stop, StopAsPause, Waive
from dsh_tui.actions.plugin_jobs import PluginPauseCommand
from dsh_tui.actions.steps import Command, Outcome, SaveDefault, Step, in_effect_if
from dsh_tui.host.errors import PluginMissing
from dsh_tui.i18n import _
from dsh_tui.state.pause import Mode, PauseCause
from dsh_tui.state.status import wakers_of

_PAUSE_LINES: dict[Mode, str] = {
    "safe-wait": "/pause safe wait",
    "safe-stop": "/pause safe stop",
    "force": "/pause force",
}
_PAUSE_GOAL = Command(GOAL_PAUSE, lambda context: context.goal_phase == "paused")
CANCEL = Command("/cancel")


@dataclass(frozen=True)
class ControlPauseCommand(Command):
    """dsh-task-control's `/pause`. It is in effect once the turn has ended."""

    @property
    def patient(self) -> bool:
        return True

    def judge(self, context: ActionContext, *, succeeded: bool) -> Outcome | None:
        if context.report.surroundings.control or context.state.control == "paused":
            return in_effect_if(not context.state.turn_open)
        if succeeded and context.state.control == "none":
            return Outcome("lapsed", _("The pause was withdrawn, or its host restarted."))
        return None


def pause(mode: Mode, context: ActionContext, given: ActionInput, cause: PauseCause = "") -> ActionOffer:
    current = context.report.pause
    if current.state == "paused" and (current.by == "plugin" or not context.running):
        raise Unavailable(_("It is paused already."))
    if current.state == "pausing" and not current.unattended and mode != "force":
        raise Unavailable(_("A pause is already waiting for a safe point. Resume withdraws it."))
    title = _("Force pause") if mode == "force" else _("Pause")
    if context.mechanism == "supervisor":
        return replace(tasks.pause(context, always_ask=mode == "force"), title=title)
    step = _pause_step(mode, context, cause)
    if mode == "force":
        return _cutting_short(title, context, step)
    cuts_reply = mode == "safe-stop" and context.running and not context.state.open_calls
    if cuts_reply:
        warning = _("The reply that the model is writing is cut short.")
        return ActionOffer(title, yes(title, step), ask=True, warnings=(warning,))
    return ActionOffer(title, yes(title, step), ask=False)


def _pause_step(mode: Mode, context: ActionContext, cause: PauseCause) -> Step:
    if context.mechanism == "plugin":
        return PluginPauseCommand(_PAUSE_LINES[mode])
    if context.mechanism == "task-control" and not (context.cold and context.goal_phase != "active"):
        is_default = mode == "safe-wait" and context.setup.default_mode == mode
        if is_default:
            return ControlPauseCommand("/pause")
        return ControlPauseCommand(_PAUSE_LINES[mode])
    has_goal = context.mechanism == "goal"
    report = context.report
    would_go_on = has_goal or report.due_nudge or wakers_of(report.state, report.children)
    if context.running or would_go_on:
        return StopAsPause(mode, with_goal=has_goal, cause=cause)
    raise Unavailable(_("No turn is running, so there is nothing to pause."))


def cancel(context: ActionContext, given: ActionInput) -> ActionOffer:
    title = _("Cancel")
    is_held = context.report.pause.by == "plugin"
    if context.supervised and context.supervised.task.phase != "paused" and not is_held:
        offer = tasks.pause(context, always_ask=True)
        note = _("This pauses the supervised task. To end it, use off or clear in the task menu.")
        return replace(offer, title=title, notes=(note,))
    if context.supervised and not context.running and not is_held:
        raise Unavailable(_("The task is paused already. To end it, use off or clear in the task menu."))
    steps: list[Step] = []
    if context.goal_phase == "active":
        steps.append(_PAUSE_GOAL)
    if context.link.has_command("cancel") or (context.cold and (is_held or context.report.surroundings.control)):
        steps.append(replace(CANCEL, effect=lambda later: _cancelled(context, later)))
    elif context.running:
        steps.append(Stop())
    is_paused_by_us = context.report.surroundings.own and context.report.pause.by in ("own", "goal")
    if is_paused_by_us and Stop() not in steps:
        steps.insert(0, Forget())
    if nudge := context.report.due_nudge:
        steps.insert(0, Waive((nudge.request_id,), _("nothing to the host; the guard's nudge is called off")))
    if not steps:
        raise Unavailable(_("No turn is running, so there is nothing to cancel."))
    return _cutting_short(title, context, *steps)


def _cancelled(before: ActionContext, context: ActionContext) -> bool:
    turn = context.state.turn
    same_turn = turn is not None and context.state.turns == before.state.turns and before.running
    is_paused = context.report.surroundings.control or context.state.plugin.pause
    return not is_paused and not (turn and same_turn and turn.end in (None, "interrupted"))


def _cutting_short(title: str, context: ActionContext, *steps: Step) -> ActionOffer:
    calls = tuple(context.state.open_calls.values())
    if calls:
        warning = _("This stops the tool below at once. It may have changed files, processes or remote systems.")
    elif context.running:
        warning = _("This stops the turn at once.")
    else:
        warning = _("No turn is running.")
    if any(isinstance(step, StopAsPause) for step in steps):
        note = _("Subagents and jobs run to their end, and a schedule can still wake it.")
    elif context.has_own_command("pause"):
        note = _("This covers its subagents too. Queued messages are kept, and background jobs go on.")
    else:
        note = _("Subagents, queued prompts and schedules are not stopped.")
    return ActionOffer(
        title, yes(title, *steps), turn=context.state.turns, warnings=(warning,), calls=calls, notes=(note,)
    )


def save_default(mode: Mode, context: ActionContext, given: ActionInput) -> ActionOffer:
    if context.has_own_command("pause"):
        raise Unavailable(_("With dsh-tui's plugin, a bare /pause always waits."))
    if not context.may_have("pause"):
        raise PluginMissing(context.link.address, "dsh-task-control")
    if context.setup.default_mode == mode:
        raise Unavailable(_("That is already the default."))
    note = _("This sets what a bare /pause does in every session of the host. The pause key here always waits.")
    return ActionOffer(_("Change the default pause"), yes(_("Save"), SaveDefault(mode)), notes=(note,))
