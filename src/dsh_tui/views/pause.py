"""The pause pane."""

from dsh_tui.actions.context import ActionContext
from dsh_tui.i18n import N_, _, ngettext, words_for
from dsh_tui.rules.lost import owed_to_family
from dsh_tui.state.pause import Mechanism, Pause
from dsh_tui.state.plugin import PAUSE_CAUSES
from dsh_tui.state.report import Report
from dsh_tui.state.status import wakers_of
from dsh_tui.state.task.records import epoch_ms
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.units import clock
from dsh_tui.views.document import Document, PaneContent, Room, ViewContext, paragraph
from dsh_tui.views.keys import key_label

_MECHANISMS: dict[Mechanism, str] = {
    "plugin": N_("A pause here holds the agent inside the host, with dsh-tui's plugin."),
    "supervisor": N_("A pause here pauses the supervised task."),
    "task-control": N_("A pause here is made by the task-control plugin."),
    "goal": N_("A pause here pauses the goal and ends the turn."),
    "own": N_("A pause here ends the turn, and resuming starts the next."),
}
_MODES = {"safe-wait": N_("safe wait"), "safe-stop": N_("safe stop"), "force": N_("force")}


def pause_pane(context: ViewContext) -> PaneContent:
    pause = context.report.pause
    document = [*_pause_lines(context.report), *_lost_lines(context.report)]
    how = paragraph("\n".join(_how(context)), "dim", indent="")
    if pause.state != "none":
        return PaneContent(Room.SMALL, [("‖ " + _state_word(pause), "warn")], document, how)
    if count := len(owed_to_family(context.report)):
        lost = ngettext("{count} lost message", "{count} lost messages", count).format(count=count)
        return PaneContent(Room.SMALL, [(lost, "bad")], _lost_lines(context.report), how)
    if pause.did_not_land:
        return PaneContent(Room.WORD, [(_("did not land"), "warn")], document, how)
    return PaneContent(Room.WORD, [(_("none"), "dim")], [*document, *_invitation(context)], how)


def _how(context: ViewContext) -> list[str]:
    pause = context.report.pause
    if pause.state != "none":
        return [_(_MECHANISMS[pause.by or "own"])]
    if not context.link or context.link.commands is None or context.link.subagent:
        return []
    return outlook(ActionContext(context.report, context.link, context.setup))


def _invitation(context: ViewContext) -> Document:
    if context.link is None:
        return []
    keys = _("{pause} pauses it once its step has ended, and {force} pauses it now.")
    return [[(keys.format(pause=key_label("action.pause"), force=key_label("action.force-pause")), "dim")]]


def _pause_lines(report: Report) -> Document:
    pause = report.pause
    if pause.did_not_land and pause.state == "none":
        return [[(_("The last pause did not land, so nothing was stopped."), "warn")]]
    if pause.state == "none":
        return [[(_("not paused"), "dim")]]
    document: Document = [_summary(pause)]
    cut_calls = report.state.cut_calls if pause.by == "supervisor" else pause.tools
    for cut in cut_calls:
        how = _("interrupted, may have had effects") if cut.started else _("never started")
        document.append(dotted((one_line(cut.call.name), "bold"), one_line(cut.call.purpose), (how, "dim")))
    return [*document, *_still_going(report)]


def _still_going(report: Report) -> Document:
    """What is at work in spite of the pause, and what may wake the agent."""
    pause = report.pause
    if pause.by == "plugin":
        return _beside_plugin_pause(report)
    lines: Document = []
    if pause.unattended:
        warning = _("It will run again when one of these ends, unless you pause it again: {things}")
        lines.append([(warning.format(things=", ".join(pause.wakers)), "warn")])
    elif pause.wakers:
        lines.append([(_("Waiting for the end of: {things}").format(things=", ".join(pause.wakers)), "")])
    elif wakers := wakers_of(report.state, report.children):
        lines.append([(_("A pause does not stop: {things}").format(things=", ".join(wakers)), "dim")])
    for schedule in report.schedules:
        due = epoch_ms(schedule.scheduled_at)
        when = clock(due, "%Y-%m-%d %H:%M") if due else None
        lines.append(dotted((_("A schedule will still wake it"), "warn"), one_line(schedule.title, 60), when))
    return [*lines, *_kept_messages(report)]


def _beside_plugin_pause(report: Report) -> Document:
    if report.state.is_subagent:
        return [[(_("Its parent's pause holds it. Resume the parent."), "dim")]]
    lines: Document = [[(_("Subagents, queued prompts, goal rounds and schedules are held too."), "dim")]]
    if jobs := [one_line(job.label, 60) for job in report.state.background_jobs]:
        lines.append([(_("A pause does not stop: {things}").format(things=", ".join(jobs)), "dim")])
    return [*lines, *_kept_messages(report)]


def _kept_messages(report: Report) -> Document:
    count = len(report.state.queued)
    kept = ngettext("{count} queued message is kept.", "{count} queued messages are kept.", count)
    if not count:
        return []
    return [[(kept.format(count=count), "dim")]]


def _lost_lines(report: Report) -> Document:
    lost = owed_to_family(report)
    if not lost:
        return []
    lines: Document = [[(_("The model was never given these. Resume sends them again."), "warn")]]
    for message in lost:
        line: Line = [(clock(message.time) + "  ", "dim"), (one_line(message.text, 200), "")]
        if message.doubtful:
            line.append(("  " + _("perhaps withdrawn, so resume asks first"), "dim"))
        lines.append(line)
    return lines


def outlook(now: ActionContext) -> list[str]:
    """What a pause would do."""
    if now.cold:
        return [_("How it is paused is settled once the host has loaded the session.")]
    facts = [_(_MECHANISMS[now.mechanism])]
    if now.mechanism == "plugin" or not now.link.has_command("pause"):
        return facts
    if now.unsafe_task_control:
        return [*facts, _("task-control 0.1.0 is unsafe on this host.")]
    return [*facts, _("A bare /pause means {mode}.").format(mode=_(_MODES[now.setup.default_mode]))]


def _state_word(pause: Pause) -> str:
    return _("paused") if pause.state == "paused" else _("pausing")


def _summary(pause: Pause) -> Line:
    return dotted(
        ("‖ " + _state_word(pause), "warn"),
        words_for(PAUSE_CAUSES, pause.cause),
        _("forced") if pause.mode == "force" else None,
        (_("since {time}").format(time=clock(pause.since)), "dim"),
    )
