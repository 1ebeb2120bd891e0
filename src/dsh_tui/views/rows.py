"""A timeline row in one line."""

from typing import NamedTuple

from rich.cells import cell_len

from dsh_tui.i18n import N_, _
from dsh_tui.log import events
from dsh_tui.log.endings import ending_of
from dsh_tui.state.flaws import describe_flaw
from dsh_tui.state.messages import Sender, sender_of
from dsh_tui.state.needs import pause_reason
from dsh_tui.state.session import Call
from dsh_tui.state.task.history import Change
from dsh_tui.text import Line, Span, Tone, one_line, plain, printable, unemphasised
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.row_text import RESULTS, full_text, messages_of
from dsh_tui.timeline.rows import Kind
from dsh_tui.units import age, clock, duration
from dsh_tui.views.fit import fit, width_of
from dsh_tui.views.task_words import attempt_text, word

KINDS: dict[Kind, tuple[str, Tone]] = {
    Kind.PROMPT: (N_("prompt"), "bold"),
    Kind.REASONING: (N_("thought"), "dim"),
    Kind.REPLY: (N_("reply"), "accent"),
    Kind.TOOL: (N_("tool"), ""),
    Kind.EDIT: (N_("edit"), ""),
    Kind.COMMAND: (N_("command"), "bold"),
    Kind.APPROVAL: (N_("approval"), "warn"),
    Kind.RETRY: (N_("retry"), "warn"),
    Kind.TURN_END: (N_("turn"), "dim"),
    Kind.NOTICE: (N_("notice"), "dim"),
    Kind.NUDGE: (N_("gate"), "warn"),
    Kind.RECOVERY: (N_("watchdog"), "warn"),
    Kind.TASK: (N_("task"), "accent"),
    Kind.REVIEW: (N_("review"), "accent"),
    Kind.GOAL: (N_("goal"), "accent"),
    Kind.COMPACTION: (N_("compact"), "dim"),
    Kind.RELOAD: (N_("host"), "dim"),
    Kind.DAMAGE: (N_("damage"), "bad"),
    Kind.OTHER: (N_("event"), "dim"),
}
_GUARD = (Sender.GUARD_NUDGE, Sender.GUARD_RELAY, Sender.GUARD_NOTICE)
_CUT = {
    "ABORTED": N_("interrupted"),
    "ABORTED_BEFORE_DISPATCH": N_("not started"),
    "TOOL_NOT_STARTED": N_("not started"),
    "TOOL_OUTCOME_UNKNOWN": N_("outcome unknown"),
}
_APPROVALS: dict[str, tuple[str, Tone]] = {"allowed-once": (N_("allowed"), "good"), "rejected": (N_("denied"), "bad")}
_ENDS: dict[str, tuple[str, Tone]] = {
    "completed": (N_("completed"), "dim"),
    "aborted": (N_("stopped"), "warn"),
    "error": (N_("failed"), "bad"),
    "max-tokens": (N_("hit the token limit"), "bad"),
    "interrupted": (N_("cut off by the host's death"), "bad"),
}
_OPENINGS = (events.ToolCall, events.CommandRun, events.ApprovalAsked)
_NONE: Span = ("", "")


class Summary(NamedTuple):
    time: int
    label: Span
    text: Line
    outcome: Span = _NONE
    took: int | None = None
    # It waits for a result.
    open: bool = False


def summarise(row: Row) -> Summary:
    name, tone = KINDS[row.kind]
    label, event = (_(name), tone), row.event
    if row.change:
        return Summary(event.time if event else 0, label, change_line(row.change), took=row.change.duration)
    if event is None:
        return Summary(0, label, [(_("no longer in the log"), "dim")])
    if isinstance(event, events.ToolCall):
        label = (one_line(event.data.name.removeprefix("Aurorix_").removeprefix("task_"), 40), tone)
    elif any(sender_of(message) in _GUARD for message in messages_of(event)):
        label = (_("guard"), tone)
    text = _text(row, event)
    if row.partner is None:
        return Summary(event.time, label, text, open=isinstance(event, _OPENINGS))
    outcome = _outcome(row.partner)
    took = row.partner.time - event.time if outcome and event.time and row.partner is not event else None
    return Summary(event.time, label, text, outcome or (_("no result"), "warn"), took)


def row_as_text(row: Row) -> str:
    """For the clipboard and for files."""
    parts = [full_text(row.kind, row.event) or plain(summarise(row).text)]
    if isinstance(row.partner, RESULTS) and row.partner is not row.event:
        parts.append(full_text(row.kind, row.partner))
    return printable("\n\n".join(parts), keep_tabs=True)


def row_line(summary: Summary, width: int | None, running_at: int | None) -> Line:
    """`running_at` is the time now, or None if nothing is running the session."""
    outcome, took = summary.outcome, duration(summary.took) if summary.took is not None else ""
    if summary.open:
        outcome = ("●", "accent") if running_at else (_("no result yet"), "warn")
        took = age(running_at - summary.time) if running_at and summary.time else ""
    narrow = width is not None and width < 60
    label_width = 7 if narrow else 11 if width else max(11, cell_len(summary.label[0]))
    label = fit([summary.label], label_width)
    left: Line = [(clock(summary.time, "%H:%M" if narrow else "%H:%M:%S") + " ", "dim"), *label, (" ", "")]
    right: Line = [(" " + outcome[0], outcome[1])] if outcome[0] else []
    if width is None:
        return [*left, *summary.text, (" ", ""), *right, (" " + took, "dim")]
    if (took or right) and not narrow:
        right.append((took.rjust(8), "dim"))
    return [*left, *fit(summary.text, width - width_of(left) - width_of(right)), *right]


def _text(row: Row, event: events.Event) -> Line:
    text = one_line(full_text(row.kind, event)) if not isinstance(event, events.ToolCall) else ""
    match event:
        case events.ToolCall():
            gist = Call(event.data.call_id, event.data.name, event.data.arguments).gist
            return [("└ " if event.data.nested else "", "dim"), (one_line(gist), "")]
        case events.CommandRun():
            reply = one_line(full_text(row.kind, row.partner))
            return [(text, "bold"), (f"  {reply}" if reply else "", "dim")]
        case events.TurnEnd():
            how, tone = _ENDS.get(event.data.reason.kind, ("", "dim"))
            ending = f"{event.data.turn or ''} {_(how) if how else one_line(event.data.reason.kind)}".strip()
            return [(ending, tone), (f" · {text}" if text else "", "")]
        case events.Retry():
            return [(f"{event.data.retry}/{event.data.max_retries or '…'} · ", "dim"), (text, "")]
        case events.GoalChange():
            return [(one_line(event.data.operation) + " · ", "bold"), (text, "")]
        case events.CompactionEnd():
            return [(text, "bad") if text else (_("earlier turns were summarised"), "dim")]
        case events.SeedEnd():
            return [(_("inherited history ends here") if event.data.inherited else _("the session was loaded"), "dim")]
        case events.Damage():
            return [(describe_flaw(event.kind), "bad")]
    if row.kind is Kind.REPLY:
        text = unemphasised(text)
    quiet = row.kind in (Kind.REASONING, Kind.NOTICE, Kind.OTHER)
    return [(text, "dim" if quiet else "bold" if row.kind is Kind.PROMPT else "")]


def _outcome(partner: events.Event) -> Span | None:
    match partner:
        case events.ToolResult() if partner.data.message.is_error:
            cut = _CUT.get(partner.data.error.code if partner.data.error else "")
            return (f"■ {_(cut)}", "warn") if cut else ("✗ " + _("error"), "bad")
        case events.ToolResult() if ending_of("bash", partner).failed:
            return "✗ " + _("exit {code}").format(code=ending_of("bash", partner).detail), "bad"
        case events.ToolResult():
            return "✓", "good"
        case events.CommandDone():
            return ("✓", "good") if partner.data.kind == "success" else ("✗ " + _("refused"), "bad")
        case events.ApprovalDecided():
            text, tone = _APPROVALS.get(partner.data.outcome, ("", "warn"))
            return _(text) if text else one_line(partner.data.outcome), tone
    return None


def change_line(change: Change) -> Line:
    value: Span = ("✗ " + one_line(change.value), "bad") if change.kind == "fault" else word(change.value)
    text = one_line(change.text)
    if change.kind == "task":
        text = pause_reason(text) if change.value == "paused" else one_line(change.subject)
        return [value, (f" · {text}", "dim")]
    if change.value == "reset":
        text = attempt_text(int(change.text))
    prefix = {"repair": _("repair") + " ", "draft": _("draft") + " "}.get(change.kind, "")
    return [(prefix + one_line(change.subject, 80) + ": ", ""), value, (f" · {text}" if text else "", "dim")]
