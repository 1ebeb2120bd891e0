"""The pause pane."""

from dsh_tui.actions.context import ActionContext
from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.state.pause import Mechanism, Pause
from dsh_tui.state.report import Report
from dsh_tui.text import DOT, Line, dotted, one_line
from dsh_tui.units import clock
from dsh_tui.views.document import Document, PaneContent, Room, ViewContext, paragraph

MECHANISMS: dict[Mechanism, str] = {
    "supervisor": N_("the supervisor"),
    "task-control": N_("task-control"),
    "goal": N_("the goal"),
    "own": N_("the host's own stop"),
}
MODES = {"safe": N_("safe"), "safe-wait": N_("safe wait"), "safe-stop": N_("safe stop"), "force": N_("force")}


def pause_pane(context: ViewContext) -> PaneContent:
    pause = context.report.pause
    document = pause_document(context)
    if pause.state != "none":
        return PaneContent(Room.SMALL, [(_("paused") if pause.state == "paused" else _("pausing"), "warn")], document)
    if pause.did_not_land:
        return PaneContent(Room.WORD, [(_("did not land"), "warn")], document)
    return PaneContent(Room.WORD, [(_("none"), "dim")], document)


def pause_document(context: ViewContext) -> Document:
    pause = context.report.pause
    if pause.state == "none":
        line = dotted((_("pause did not land"), "warn") if pause.did_not_land else (_("not paused"), "dim"))
        if not context.link or context.link.commands is None or context.link.subagent:
            return [line]
        first, *more = outlook(ActionContext(context.report, context.link, context.setup))
        return [[*line, DOT, (first, "dim")], *paragraph("\n".join(more), "dim", indent="")]
    document: Document = [_summary(pause)]
    for cut in context.report.state.cut_calls if pause.by == "supervisor" else pause.tools:
        how = _("interrupted, may have had effects") if cut.started else _("deferred, had no effect")
        document.append(dotted((one_line(cut.call.name), "bold"), one_line(cut.call.purpose), (how, "dim")))
    if going_on := _not_stopped(context.report):
        document.append([(_("A pause does not stop: {things}").format(things=", ".join(going_on)), "dim")])
    return document


def outlook(now: ActionContext) -> list[str]:
    """What a pause would use."""
    if now.cold:
        return [_("the mechanism is chosen once the host has loaded the session")]
    facts = [_("through {mechanism}").format(mechanism=_(MECHANISMS[now.mechanism]))]
    if now.link.has_command("pause") and now.unsafe_task_control:
        facts.append(_("task-control 0.1.0 is unsafe on this host"))
    elif now.link.has_command("pause"):
        facts.append(_("a bare /pause means {mode}").format(mode=_(MODES[now.setup.default_mode])))
    return facts


def _summary(pause: Pause) -> Line:
    return dotted(
        ("‖ " + (_("paused") if pause.state == "paused" else _("pausing")), "warn"),
        _(MODES[pause.mode]) if pause.mode else None,
        _("through {mechanism}").format(mechanism=_(MECHANISMS[pause.by or "own"])),
        (_("since {time}").format(time=clock(pause.since)), "dim"),
    )


def _not_stopped(report: Report) -> list[str]:
    subagents = sum(child.report.state.turn_open for child in report.subagents())
    queued, schedules = len(report.state.queued), len(report.schedules)
    counted = [
        (subagents, ngettext("{count} subagent", "{count} subagents", subagents)),
        (queued, ngettext("{count} queued prompt", "{count} queued prompts", queued)),
        (schedules, ngettext("{count} schedule", "{count} schedules", schedules)),
    ]
    return [text.format(count=count) for count, text in counted if count] or [_("subagents, queued prompts, schedules")]
