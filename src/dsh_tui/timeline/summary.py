"""A row in a few words: its label, what it is about, how it ended and how long it took."""

from typing import Any, NamedTuple

from dsh_tui.i18n import N_, _, words_for
from dsh_tui.log import events
from dsh_tui.log.decode import parse
from dsh_tui.log.endings import ending_of
from dsh_tui.log.shapes import Message, failure_text
from dsh_tui.state.answers import without_marks
from dsh_tui.state.flaws import describe_flaw
from dsh_tui.state.messages import Sender, sender_of
from dsh_tui.state.needs import pause_reason
from dsh_tui.state.plugin import PAUSE_CAUSES, PluginPause
from dsh_tui.state.task.history import Change
from dsh_tui.state.task.words import attempt_text, word
from dsh_tui.text import Line, Span, Tone, dotted, if_any, one_line
from dsh_tui.timeline.calls import ToolUse, call_label, call_line, ending_words, error_line
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.messages import message_words
from dsh_tui.timeline.row_text import full_text
from dsh_tui.timeline.rows import Kind
from dsh_tui.timeline.wording import readable, words_of
from dsh_tui.units import clock, duration

_LABELS: dict[Kind, tuple[str, Tone]] = {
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
_TEXT_TONES: dict[Kind, Tone] = {Kind.PROMPT: "bold", Kind.REASONING: "dim", Kind.NOTICE: "dim"}
_GUARD = (Sender.GUARD_NUDGE, Sender.GUARD_RELAY, Sender.GUARD_NOTICE, Sender.LOOP_STEER)
_DECISIONS: dict[str, tuple[str, Tone]] = {
    "allowed-once": (N_("allowed"), "good"),
    "rejected": (N_("denied"), "bad"),
    "unavailable": (N_("nobody to ask"), "warn"),
    "cancelled": (N_("not answered"), "warn"),
}
_TURN_ENDS: dict[str, tuple[str, Tone]] = {
    "completed": (N_("completed"), "dim"),
    "aborted": (N_("stopped"), "warn"),
    "error": (N_("failed"), "bad"),
    "max-tokens": (N_("hit the token limit"), "bad"),
    "interrupted": (N_("cut off by the host's death"), "bad"),
    "blocked": (N_("refused before the model was asked"), "bad"),
}
_STOPPED_BY = {"disposed": N_("the host shut down"), "parent": N_("by its parent"), "hook": N_("by a hook")}
# A message that waited longer than this says when it was delivered.
_PROMPT_AT_ONCE_MS = 2000
_NOTICE_AT_ONCE_MS = 60_000
_NO_OUTCOME: Span = ("", "")


class Summary(NamedTuple):
    """A row of the timeline in a few words, before it is fitted to a width."""

    time: int
    label: Span
    text: Line
    outcome: Span = _NO_OUTCOME
    took: int | None = None
    # While it waits for a result, when it began to run. That is after its approval, if it needed one.
    open_since: int | None = None
    # Why it failed. On a narrow screen this keeps its room, and `text` gives way.
    error: str = ""

    @property
    def words(self) -> Line:
        return [*self.text, (if_any(" · {}", self.error), "bad")]


def summarise(row: Row) -> Summary:
    name, tone = _LABELS[row.kind]
    label = (_(name), tone)
    event = row.event
    if row.change:
        return Summary(event.time if event else 0, label, change_line(row.change), took=row.change.duration)
    if event is None:
        return Summary(0, label, [(_("no longer in the log"), "dim")])
    if isinstance(event, events.ToolCall):
        return _call(row, event)
    if message := row.message:
        if sender_of(message) in _GUARD:
            label = (_("guard"), tone)
        text = one_line(message_words(message))
        return Summary(event.time, label, [(text, _TEXT_TONES.get(row.kind, ""))], _delivery(row, message))
    summary = Summary(event.time, label, _text(row, event))
    if row.partner is None:
        if isinstance(event, events.CommandRun | events.ApprovalAsked):
            return summary._replace(open_since=event.time)
        return summary
    outcome = _outcome(row.partner)
    if outcome is None:
        return summary._replace(outcome=(_("no result"), "warn"))
    return summary._replace(outcome=outcome, took=_between(event.time, row.partner.time, row))


def change_line(change: Change) -> Line:
    """A step of a supervised task."""
    value = word(change.value)
    if change.kind == "fault":
        value = ("✗ " + one_line(change.value), "bad")
    if change.kind == "task":
        about = one_line(change.text or change.subject)
        if change.value == "paused":
            about = pause_reason(one_line(change.text))
        return [value, (f" · {about}", "dim")]
    detail = attempt_text(int(change.text)) if change.value == "reset" else one_line(change.text)
    prefix = {"repair": _("repair") + " ", "draft": _("draft") + " "}.get(change.kind, "")
    return [(prefix + one_line(change.subject, 80) + ": ", ""), value, (if_any(" · {}", detail), "dim")]


def _between(start: int, end: int, row: Row) -> int | None:
    """None for a row whose opening was lost, or has no time."""
    if not start or row.partner is row.event:
        return None
    return end - start


def _call(row: Row, event: events.ToolCall) -> Summary:
    call = event.data
    facts = row.facts
    result = row.partner if isinstance(row.partner, events.ToolResult) else None
    use = ToolUse(call, parse(call.arguments, dict[str, Any]) or {}, result, row.earlier, row.folder)
    summary = Summary(event.time, (call_label(call), ""), [("└ " if call.nested else "", "dim"), *call_line(use)])
    started = facts.decided_at or event.time
    if row.partner is None and facts.approval == "asked":
        return summary._replace(outcome=(_("awaits approval"), "warn"), open_since=started)
    if row.partner is None:
        return summary._replace(outcome=_NO_OUTCOME, open_since=started)
    if result is None:
        return summary._replace(outcome=(_("no result"), "warn"))
    ending = ending_of(call.name, result)
    if ending.kind == "error" and facts.approval in _DECISIONS and facts.approval != "allowed-once":
        words, tone = _DECISIONS[facts.approval]
        return summary._replace(outcome=("✗ " + _(words), tone))
    if facts.job:
        summary = summary._replace(outcome=ending_words(facts.job))
        if facts.job_ended_at:
            summary = summary._replace(took=facts.job_ended_at - started)
        if facts.job.kind == "background":
            summary = summary._replace(open_since=started)
        return summary
    # A host that logs no jobs never says how long one ran. A call that was never approved did not run at all.
    has_no_length = ending.kind == "background" or facts.approval in ("asked", "cancelled")
    return summary._replace(
        outcome=ending_words(ending),
        took=None if has_no_length else _between(started, result.time, row),
        error=error_line(result) if ending.failed and ending.kind != "cut" else "",
    )


def _delivery(row: Row, message: Message) -> Span:
    """What became of a message, unless it went straight to the model as it was sent."""
    at_once = _PROMPT_AT_ONCE_MS if row.kind is Kind.PROMPT else _NOTICE_AT_ONCE_MS
    match row.facts.delivery:
        case "lost":
            return "✗ " + _("never delivered"), "bad" if row.failed else "dim"
        case "withdrawn":
            return _("withdrawn"), "dim"
        case "queued":
            words = ["○ " + _("queued")]
        case _ if row.event and row.partner and row.partner.time - row.event.time > at_once:
            words = [_("delivered {time}").format(time=clock(row.partner.time))]
        case _:
            words = []
    first = row.first_message
    if first and first.text != message.text:
        words.append(_("edited"))
    return ", ".join(words), "warn" if row.facts.delivery == "queued" else "dim"


def _text(row: Row, event: events.Event) -> Line:
    text = full_text(row.kind, event)
    match event:
        case events.AssistantMessage():
            return [(without_marks(text), _TEXT_TONES.get(row.kind, ""))]
        case events.CommandRun():
            reply = one_line(readable(full_text(row.kind, row.partner)))
            return [(one_line(text), "bold"), (if_any("  {}", reply), "dim")]
        case events.TurnEnd():
            return _turn_end(event)
        case events.Retry():
            attempt = f"{event.data.retry}/{event.data.max_retries or '…'}"
            wait = ""
            if event.data.delay_ms:
                wait = _("waits {time}").format(time=duration(event.data.delay_ms))
            return dotted((attempt, "dim"), (wait, "dim"), one_line(text))
        case events.GoalChange():
            reason = failure_text(event.data.goal.blocked_reason) if event.data.goal else ""
            return dotted((one_line(event.data.operation), "bold"), (one_line(reason), "warn"), one_line(text))
        case events.CompactionEnd() if text:
            return [(one_line(text), "bad")]
        case events.CompactionEnd():
            return [(_("earlier turns were summarised"), "dim")]
        case events.SeedEnd() if event.data.inherited:
            return [(_("inherited history ends here"), "dim")]
        case events.SeedEnd():
            return [(_("the session was loaded"), "dim")]
        case events.SupervisorRecord() if pause := parse(event.data.payload, PluginPause):
            return dotted((_("paused"), "warn"), words_for(PAUSE_CAUSES, pause.cause))
        case events.Damage():
            return [(describe_flaw(event.kind), "bad")]
        case events.Other():
            return [(one_line(f"{event.name} {words_of(event.data)}"), "dim")]
    return [(one_line(readable(text)), "")]


def _turn_end(event: events.TurnEnd) -> Line:
    reason = event.data.reason
    how, tone = _TURN_ENDS.get(reason.kind, ("", "dim"))
    ending = f"{event.data.turn or ''} {_(how) or one_line(reason.kind)}".strip()
    cause = words_for(_STOPPED_BY, reason.cause) if reason.kind == "aborted" else ""
    return dotted((ending, tone), cause, one_line(failure_text(reason.error)))


def _outcome(partner: events.Event) -> Span | None:
    match partner:
        case events.ToolResult():  # its call was lost, and with it the tool's name
            return ending_words(ending_of("", partner))
        case events.CommandDone() if partner.data.kind == "success":
            return "✓", "good"
        case events.CommandDone():
            return "✗ " + _("refused"), "bad"
        case events.ApprovalDecided():
            words, tone = _DECISIONS.get(partner.data.outcome, ("", "warn"))
            return _(words) or one_line(partner.data.outcome), tone
    return None
