"""The steps and actions that go through our own plugin: its pause, and its gate's reminders."""

from dataclasses import dataclass

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Unavailable, yes
from dsh_tui.actions.steps import IN_EFFECT, Command, Outcome, in_effect_if
from dsh_tui.i18n import _


@dataclass(frozen=True)
class PluginPauseCommand(Command):
    """Our plugin's `/pause`. It is in effect once the session and its subagents stand still."""

    @property
    def patient(self) -> bool:
        return True

    def judge(self, context: ActionContext, *, succeeded: bool) -> Outcome | None:
        pause = context.report.pause
        if pause.by == "plugin":
            return in_effect_if(pause.state == "paused")
        if succeeded:
            return Outcome("lapsed", _("The pause was withdrawn."))
        return None


@dataclass(frozen=True)
class PluginResumeCommand(Command):
    """Our plugin's `/resume`."""

    def judge(self, context: ActionContext, *, succeeded: bool) -> Outcome | None:
        if not succeeded:
            return None
        if context.report.pause.by == "plugin":
            return Outcome("lapsed", _("It is paused again."))
        return IN_EFFECT


def nudge_now(context: ActionContext, given: ActionInput) -> ActionOffer:
    _require_own_gate(context)
    if context.state.plugin.pause:
        raise Unavailable(_("It is paused. Resume it first."))
    if context.running or context.report.gate.action == "none":
        raise Unavailable(_("It is working or has finished, so there is nothing to nudge."))
    turns = context.state.turns
    step = Command("/gate nudge", lambda later: later.state.turns > turns)
    return ActionOffer(_("Nudge now"), yes(_("Nudge"), step), turn=turns)


def switch_nudging(context: ActionContext, given: ActionInput) -> ActionOffer:
    _require_own_gate(context)
    if context.state.gate.silenced:
        step = Command("/gate start", lambda later: not later.state.gate.silenced)
        return ActionOffer(_("Start nudging again"), yes(_("Start"), step))
    step = Command("/gate stop", lambda later: later.state.gate.silenced)
    note = _("The gate sends nothing more until you next write to this session.")
    return ActionOffer(_("Stop nudging"), yes(_("Stop"), step), notes=(note,))


def _require_own_gate(context: ActionContext) -> None:
    if context.cold:
        has_gate = context.state.plugin.gate is not None
    else:
        has_gate = context.has_own_command("gate")
    if not has_gate:
        raise Unavailable(_("dsh-tui's gate is not at work in this session. `dsh-tui plugin status` says more."))
