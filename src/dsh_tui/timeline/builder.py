"""Which events get a row, and which settle a row that is already there."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from dsh_tui.log import events
from dsh_tui.log.endings import Ending, ending_of, job_ending
from dsh_tui.log.shapes import Message
from dsh_tui.state.fold import apply
from dsh_tui.state.inbox import InboxMessage
from dsh_tui.state.messages import Sender
from dsh_tui.state.recent import remember
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.history import Change
from dsh_tui.timeline.edits import is_edit
from dsh_tui.timeline.messages import is_boilerplate, messages_of
from dsh_tui.timeline.rows import Kind, Rows

_BY_SENDER = {
    Sender.HUMAN: Kind.PROMPT,
    Sender.GOAL: Kind.GOAL,
    Sender.GATE: Kind.NUDGE,
    Sender.GUARD_NUDGE: Kind.NUDGE,
    Sender.LOOP_STEER: Kind.NUDGE,
    Sender.RELAY: Kind.RECOVERY,
    Sender.GUARD_RELAY: Kind.RECOVERY,
    Sender.WATCHDOG_NOTICE: Kind.RECOVERY,
    Sender.GUARD_NOTICE: Kind.RECOVERY,
}
_FAILED_TURNS = ("error", "max-tokens", "interrupted", "blocked")
_REMEMBERED = 1000


class RowBuilder(Struct):
    """Adds rows as events arrive. Its fields are the rows that later events may change, by the ids that those name."""

    # Calls, commands and approvals that wait for their other half, and the tool of each such call.
    open: dict[str, int] = {}
    tools: dict[str, str] = {}
    # The row of the call that each open approval is about.
    approvals: dict[str, int] = {}
    jobs: dict[str, int] = {}
    # The latest job that settled before its call returned.
    quick_job: events.JobSettled | None = None
    # Messages that the model has not been given.
    messages: dict[str, int] = {}
    inbox_revision: int = 0
    todos_position: int = 0
    # The latest value of each setting, by its event's class.
    settings: dict[str, str] = {}
    folder: str = ""
    # When the latest pause that has a row began.
    paused_at: int = 0

    def fold(self, rows: Rows, state: SessionState, event: events.Event) -> None:
        """Apply an event to the state, and to the rows."""
        news = apply(state, event)
        if handler := _HANDLERS.get(type(event)):
            handler(self, rows, state, event)
        if state.inbox.revision != self.inbox_revision:
            changed = list(state.inbox.changed_since(self.inbox_revision))
            self.inbox_revision = state.inbox.revision
            for message in reversed(changed):
                self._message_changed(rows, message, event)
        for change in news or ():
            if isinstance(change, Change):
                _add_task_change(rows, change, event)

    def unsettled(self) -> set[int]:
        """The rows that may still change."""
        return {*self.open.values(), *self.jobs.values(), *self.messages.values()}

    def _header(self, _rows: Rows, _state: SessionState, event: events.Header) -> None:
        self.folder = self.folder or event.cwd or ""

    def _reply(self, rows: Rows, _state: SessionState, event: events.AssistantMessage) -> None:
        written = {block.type for block in event.data.message.content if block.text and not block.text.isspace()}
        if "reasoning" in written:
            rows.append(Kind.REASONING, event)
        if "text" in written:
            rows.append(Kind.REPLY, event)

    def _call(self, rows: Rows, _state: SessionState, event: events.ToolCall) -> None:
        call = event.data
        row = rows.append(Kind.EDIT if is_edit(call) else Kind.TOOL, event)
        self.open[call.call_id] = row
        self.tools[call.call_id] = call.name
        if call.name == "todo_write" and self.todos_position:
            rows.note(row, earlier=self.todos_position)

    def _result(self, rows: Rows, state: SessionState, event: events.ToolResult) -> None:
        if event.replaces:
            return
        call_id = event.data.message.tool_call_id
        ending = ending_of(self.tools.get(call_id, ""), event)
        row = self._settle(rows, call_id, Kind.TOOL, event, failed=ending.failed)
        # Only a host that logs its jobs will say how this one ends.
        if ending.failed or not state.logs_jobs:
            return
        for job in state.jobs.values():
            if job.call_id == call_id or job.id == ending.detail:
                remember(self.jobs, job.id, row, _REMEMBERED)
                rows.note(row, job=Ending("background", job.id))
        if self.quick_job and self.quick_job.data.job_id == ending.detail:
            _end_job(rows, row, self.quick_job)

    def _job_settled(self, rows: Rows, _state: SessionState, event: events.JobSettled) -> None:
        row = self.jobs.pop(event.data.job_id, None)
        if row is None:
            self.quick_job = event
        else:
            _end_job(rows, row, event)

    def _todos(self, _rows: Rows, _state: SessionState, event: events.TodoWrite) -> None:
        self.todos_position = event.position

    def _command_run(self, rows: Rows, _state: SessionState, event: events.CommandRun) -> None:
        self.open[event.data.command_id] = rows.append(Kind.COMMAND, event)

    def _command_done(self, rows: Rows, _state: SessionState, event: events.CommandDone) -> None:
        self._settle(rows, event.data.command_id, Kind.COMMAND, event, failed=event.data.kind != "success")

    def _approval_asked(self, rows: Rows, _state: SessionState, event: events.ApprovalAsked) -> None:
        call_row = self.open.get(event.data.call_id)
        if call_row is not None:
            self.approvals[event.data.id] = call_row
            rows.note(call_row, approval="asked")
        self.open[event.data.id] = rows.append(Kind.APPROVAL, event)

    def _approval_decided(self, rows: Rows, _state: SessionState, event: events.ApprovalDecided) -> None:
        call_row = self.approvals.pop(event.data.id, None)
        if call_row is not None:
            rows.note(call_row, approval=event.data.outcome, decided_at=event.time)
        self._settle(rows, event.data.id, Kind.APPROVAL, event, failed=False)

    def _turn_end(self, rows: Rows, state: SessionState, event: events.TurnEnd) -> None:
        # A command may outlast a turn, as `/pause` does.
        self._abandon(rows, state, event, keep=Kind.COMMAND)
        rows.append(Kind.TURN_END, event, failed=event.data.reason.kind in _FAILED_TURNS)

    def _reload(self, rows: Rows, state: SessionState, event: events.SeedEnd) -> None:
        self._abandon(rows, state, event, keep=None)
        self.quick_job = None  # the next host numbers its jobs afresh
        rows.append(Kind.RELOAD, event)

    def _setting(self, rows: Rows, state: SessionState, event: events.Event) -> None:
        """A row for a change, but not for how the session was set up, nor for what a command's row already says."""
        name = type(event).__name__
        value = repr(getattr(event, "data", None))
        is_change = state.turns > 0 and self.settings.get(name) != value
        self.settings[name] = value
        if is_change and not any(rows.kind(row) is Kind.COMMAND for row in self.open.values()):
            rows.append(Kind.OTHER, event)

    def _record(self, rows: Rows, state: SessionState, event: events.SupervisorRecord) -> None:
        """A row for a pause that our plugin made by itself. A person's has the row of its command."""
        pause = state.plugin.pause
        if pause and pause.cause and pause.since != self.paused_at:
            self.paused_at = pause.since
            rows.append(Kind.OTHER, event)

    def _hook(self, rows: Rows, _state: SessionState, event: events.HookResult) -> None:
        """Hooks run around every call, so only one that objects gets a row."""
        if event.data.exit_code or event.data.decision in ("block", "deny", "stop"):
            rows.append(Kind.OTHER, event)

    def _compaction_end(self, rows: Rows, _state: SessionState, event: events.CompactionEnd) -> None:
        rows.append(Kind.COMPACTION, event, failed=bool(event.data.error))

    def _message_changed(self, rows: Rows, changed: InboxMessage, event: events.Event) -> None:
        """A message keeps the row of when it was sent. Its partner is the latest event that has its text."""
        message = _carried(event, changed.id)
        row = self.messages.get(changed.id)
        if row is None:
            if message is None or is_boilerplate(message, changed.sender):
                return
            row = rows.append(_BY_SENDER.get(changed.sender, Kind.NOTICE), event)
            remember(self.messages, changed.id, row, _REMEMBERED)
        if message:
            rows.partners[row] = event.position
            rows.note(row, message_id=message.id)
        rows.note(row, delivery=changed.delivery)
        rows.set_failed(row, changed.delivery == "lost" and changed.is_irreplaceable)
        if changed.delivery == "delivered":
            del self.messages[changed.id]

    def _settle(self, rows: Rows, key: str, kind: Kind, event: events.Event, *, failed: bool) -> int:
        self.tools.pop(key, None)
        row = self.open.pop(key, None)
        if row is None:  # its opening was lost
            row = rows.append(kind, event)
        rows.partners[row] = event.position
        if failed:
            rows.set_failed(row, True)
        return row

    def _abandon(self, rows: Rows, state: SessionState, event: events.Event, keep: Kind | None) -> None:
        """Close the rows that nothing will settle now."""
        for key, row in list(self.open.items()):
            if rows.kind(row) is not keep:
                self._settle(rows, key, rows.kind(row), event, failed=False)
        self.approvals.clear()
        for job_id in [job_id for job_id in self.jobs if job_id not in state.jobs]:
            rows.note(self.jobs.pop(job_id), job=Ending("cut", "TOOL_OUTCOME_UNKNOWN"))


def _carried(event: events.Event, key: str) -> Message | None:
    """The event's message that the inbox knows by that key. The earliest hosts gave no ids."""
    return next((message for message in messages_of(event) if message.id in (key, "")), None)


def _end_job(rows: Rows, row: int, event: events.JobSettled) -> None:
    ending = job_ending(event.data.status, event.data.detail)
    rows.note(row, job=ending, job_ended_at=event.time)
    rows.set_failed(row, ending.failed)


def _add_task_change(rows: Rows, change: Change, event: events.Event) -> None:
    rows.changes[len(rows)] = change
    kind = Kind.REVIEW if change.kind in ("review", "fault") else Kind.TASK
    rows.append(kind, event, failed=change.kind == "fault")


_Handler = Callable[[RowBuilder, Rows, SessionState, Any], object]


def _own_row(kind: Kind, *, failed: bool = False) -> _Handler:
    return lambda _builder, rows, _state, event: rows.append(kind, event, failed=failed)


_HANDLERS: dict[type[events.Event], _Handler] = {
    events.Header: RowBuilder._header,
    events.AssistantMessage: RowBuilder._reply,
    events.ToolCall: RowBuilder._call,
    events.ToolResult: RowBuilder._result,
    events.JobSettled: RowBuilder._job_settled,
    events.TodoWrite: RowBuilder._todos,
    events.CommandRun: RowBuilder._command_run,
    events.CommandDone: RowBuilder._command_done,
    events.ApprovalAsked: RowBuilder._approval_asked,
    events.ApprovalDecided: RowBuilder._approval_decided,
    events.TurnEnd: RowBuilder._turn_end,
    events.SeedEnd: RowBuilder._reload,
    events.SupervisorRecord: RowBuilder._record,
    events.ModelSelection: RowBuilder._setting,
    events.PermissionPreset: RowBuilder._setting,
    events.PlanMode: RowBuilder._setting,
    events.DirectoryChange: RowBuilder._setting,
    events.HookResult: RowBuilder._hook,
    events.CompactionEnd: RowBuilder._compaction_end,
    events.Retry: _own_row(Kind.RETRY, failed=True),
    events.GoalChange: _own_row(Kind.GOAL),
    events.Damage: _own_row(Kind.DAMAGE, failed=True),
    events.Other: _own_row(Kind.OTHER),
}
