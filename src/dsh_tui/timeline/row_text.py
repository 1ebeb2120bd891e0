"""The whole text that an event gives its row: what is searched, copied and exported."""

import json
from typing import Any

from dsh_tui.i18n import _
from dsh_tui.log import events
from dsh_tui.log.decode import parse
from dsh_tui.log.shapes import failure_text, text_of
from dsh_tui.state.task.records import Repair, ReviewJob
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.messages import messages_of
from dsh_tui.timeline.rows import Kind

# The events that settle a row.
RESULTS = (events.ToolResult, events.CommandDone, events.ApprovalDecided)


def row_texts(row: Row) -> tuple[str, str | None]:
    """The row's own text, and that of its result if it has one. A message's text is as it was last edited."""
    if message := row.message:
        return message.text, None
    text = full_text(row.kind, row.event)
    if isinstance(row.partner, RESULTS) and row.partner is not row.event:
        return text, full_text(row.kind, row.partner)
    return text, None


def full_text(kind: Kind, event: events.Event | None) -> str:
    match event:
        case events.AssistantMessage():
            return text_of(event.data.message.content, "reasoning" if kind is Kind.REASONING else "text")
        case events.UserMessage() | events.Splice():
            return "\n\n".join(message.text for message in messages_of(event))
        case events.ToolCall():
            return f"{event.data.name}\n{_arguments(event.data.arguments)}"
        case events.ToolResult():
            return event.data.message.text
        case events.CommandRun():
            return f"/{event.data.name}{event.data.args}"
        case events.CommandDone():
            return event.data.text
        case events.ApprovalAsked():
            return f"{event.data.tool_name}: {event.data.reason}"
        case events.ApprovalDecided():
            return event.data.outcome
        case events.Retry():
            return failure_text(event.data.failure)
        case events.TurnEnd():
            return failure_text(event.data.reason.error)
        case events.CompactionEnd():
            return failure_text(event.data.error)
        case events.GoalChange() if event.data.goal:
            return event.data.goal.objective
        case events.SupervisorRecord():
            return _finding(event)
        case events.ModelSelection():
            return _("the model is now {model}").format(model=event.data.model)
        case events.PermissionPreset():
            return _("the permission is now {preset}").format(preset=event.data.preset)
        case events.PlanMode() if event.data.active:
            return _("plan mode is on")
        case events.PlanMode():
            return _("plan mode is off")
        case events.DirectoryChange():
            return _("the working directory is now {path}").format(path=event.data.cwd)
        case events.HookResult():
            return _("a {point} hook objected: {reason}").format(
                point=event.data.point, reason=event.data.stderr_summary
            )
        case events.Other():
            return f"{event.name}\n{_json(event.data)}"
    return ""


def _arguments(arguments: str) -> str:
    if (fields := parse(arguments, dict[str, Any])) is None:
        return arguments
    lines = []
    for key, value in fields.items():
        if not isinstance(value, str):
            value = _json(value)
        lines.append(f"{key}: {value}")
    return "\n".join(lines)


def _json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "…"


def _finding(event: events.SupervisorRecord) -> str:
    record = event.data
    if record.kind == "job" and (job := parse(record.payload, ReviewJob)):
        if job.decision:
            return job.decision.finding
        if job.fault:
            return job.fault.message
    if record.kind == "proposal" and (repair := parse(record.payload, Repair)):
        return repair.reason
    return ""
