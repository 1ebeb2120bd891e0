"""The gate pane. For a third party's gate, its times are estimates."""

from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.state.gate import Act, GateState
from dsh_tui.state.gate_outlook import GateAction, NoCountdown, is_led_by_task, would_revive
from dsh_tui.text import Span, Tone, dotted, if_any, one_line, unemphasised
from dsh_tui.units import age, clock
from dsh_tui.views.document import Document, PaneContent, Room, ViewContext, heading, paragraph
from dsh_tui.views.keys import key_label
from dsh_tui.views.status import short_path

_STATES: dict[GateState, tuple[str, Tone]] = {
    "idle": (N_("idle"), ""),
    "nudging": (N_("stopped without saying why"), "warn"),
    "waiting": (N_("waiting for a machine"), "accent"),
    "blocked": (N_("waiting for you"), "warn"),
    "complete": (N_("complete"), "good"),
    "stopped": (N_("stopped"), ""),
}
_ACTIONS: dict[GateAction, str] = {"nudge": N_("next nudge"), "poll": N_("next check"), "remind": N_("next reminder")}
_NO_COUNTDOWN: dict[NoCountdown, tuple[str, Tone]] = {
    "disabled": (N_("monitoring is off"), "dim"),
    "not-needed": (N_("no reminder needed"), "dim"),
    "no-interval": (N_("no reminder is set"), "dim"),
    "limit": (N_("limit reached, no more reminders"), "bad"),
    "paused": (N_("no reminders while it is paused"), "dim"),
    "silenced": (N_("you stopped the reminders"), "dim"),
    "aside": (N_("the goal or the task keeps it going"), "dim"),
}
_ACTS: dict[Act, str] = {
    "complete": N_("said that it has finished"),
    "wait": N_("said that it is waiting"),
    "blocked": N_("said that it needs you"),
    "cancel": N_("cancelled its wait"),
    "refused": N_("the gate did not accept what it said"),
    "reminder": N_("the gate sent a reminder"),
    "wait-settled": N_("the wait ended"),
    "guard-nudge": N_("the guard sent a nudge"),
}


def gate_pane(context: ViewContext) -> PaneContent:
    gate = context.report.state.gate
    name, tone = _STATES[gate.state]
    summary: Span = (_(name), tone)
    room = Room.SMALL
    if context.report.due_nudge:
        summary = (_("a nudge is due"), "warn")
    elif not gate.governed:
        summary = (_("off"), "dim")
        if not gate.guard_nudges or context.report.status == "done":
            room = Room.WORD
    elif _stands_aside(context):
        summary = (_("not needed"), "dim")
        room = Room.WORD
    elif gate.state in ("idle", "complete", "stopped") and not gate.refused_for:
        room = Room.WORD
    return PaneContent(room, [summary], [*_due_nudge(context), *_standing(context)], _details(context))


def _stands_aside(context: ViewContext) -> bool:
    state = context.report.state
    return context.report.gate.no_countdown == "aside" or (state.plugin.gate is not None and is_led_by_task(state))


def _standing(context: ViewContext) -> Document:
    gate = context.report.state.gate
    nudged = ngettext("{count} nudge by the guard", "{count} nudges by the guard", gate.guard_nudges)
    nudges = if_any(nudged, count=gate.guard_nudges)
    if not gate.governed:
        no_gate = dotted((_("no gate in this session"), "dim"), nudges)
        if nudges:
            return [no_gate]
        what_for = _("A gate nudges an agent that stops before it has finished. `dsh-tui plugin install` adds one.")
        return [no_gate, *paragraph(what_for, "dim", indent="")]
    name, tone = _STATES[gate.state]
    document: Document = [dotted((_(name), tone), _timer(context), nudges)]
    if context.report.gate.action != "none" and not context.report.gate.is_estimate and not _stands_aside(context):
        document.append([(_keys(silenced=gate.silenced), "dim")])
    if gate.standing and gate.explanation:
        document.append([(_("It said: "), "dim"), (unemphasised(one_line(gate.explanation, 600)), "")])
    if gate.refused_for:
        document.append([(_("It said that it had finished, but these todos are open:"), "warn")])
        document += [[(f"  ○ {one_line(todo)}", "")] for todo in gate.refused_for]
    return document


def _details(context: ViewContext) -> Document:
    gate = context.report.state.gate
    details: Document = []
    if gate.governed:
        counters = _("{unanswered} unanswered · {undeclared} undeclared")
        counted = counters.format(unanswered=gate.unanswered, undeclared=gate.undeclared)
        details += [dotted(gate.reason, (counted, "dim")), *_background(context)]
    if gate.history:
        details += heading(_("History"))
    for entry in reversed(gate.history):
        details.append([(clock(entry.time) + "  ", "dim"), (_(_ACTS[entry.act]), "")])
    return details


def _keys(*, silenced: bool) -> str:
    if silenced:
        hint = _("{now} nudges now; {switch} starts nudging.")
    else:
        hint = _("{now} nudges now; {switch} stops nudging.")
    return hint.format(now=key_label("action.nudge-now"), switch=key_label("action.stop-nudging"))


def _due_nudge(context: ViewContext) -> Document:
    nudge = context.report.due_nudge
    if nudge is None:
        return []
    when = _("The guard will nudge it at {time}.").format(time=clock(nudge.due))
    how = _("{pause} or {cancel} calls that off.")
    keys = how.format(pause=key_label("action.pause"), cancel=key_label("action.cancel"))
    return [[(when + " ", "warn"), (keys, "dim")]]


def _timer(context: ViewContext) -> Span:
    report = context.report
    outlook = report.gate
    if _stands_aside(context):
        return _(_NO_COUNTDOWN["aside"][0]), "dim"
    if report.state.gate.withdrawn and outlook.no_countdown != "disabled":
        return _("the plugin seems to have been removed"), "dim"
    if outlook.no_countdown or outlook.due_at is None:
        text, tone = _NO_COUNTDOWN[outlook.no_countdown or "not-needed"]
        return _(text), tone
    action = _(_ACTIONS[outlook.action])
    if report.live is False:
        return _("nothing is due while the host is down"), "warn"
    if outlook.held:
        return _("{action} waits for the turn's end").format(action=action), ""
    if outlook.due_at <= context.now:
        return _("{action} is due").format(action=action), ""
    countdown = _("{action} in ~{time}") if outlook.is_estimate else _("{action} in {time}")
    return countdown.format(action=action, time=age(outlook.due_at - context.now + 999)), ""


def _background(context: ViewContext) -> Document:
    state = context.report.state
    config = context.report.surroundings.gate
    notes = []
    is_ours = state.plugin.gate is not None
    if state.goal and state.goal.phase == "active" and not is_ours:
        notes.append(_("A goal is active, so the gate may be standing back."))
    if would_revive(state, config.settings, context.now):
        notes.append(_("If the host restarts, the gate wakes this session."))
    else:
        notes.append(_("If the host restarts, the gate leaves this session alone."))
    if is_ours:
        return [[(note, "dim")] for note in notes]
    if config.source:
        notes.append(_("Settings from {path}.").format(path=short_path(config.source)))
    else:
        notes.append(_("Default settings are assumed."))
    notes.append(_("Reconstructed from the log; times are estimates."))
    return [[(note, "dim")] for note in notes]
