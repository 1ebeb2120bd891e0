"""The calls of a session and its subagents that can have changed a file, read from their logs."""

import os
import re
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from dsh_tui.log import events
from dsh_tui.log.endings import SHELL_TOOLS, ending_of
from dsh_tui.log.home import Session
from dsh_tui.log.tail import Cursor, Stamp, open_log, read_on
from dsh_tui.state.report import Report
from dsh_tui.state.session import Call
from dsh_tui.store import cache
from dsh_tui.timeline.edits import FileEdit, edit_of, is_edit
from dsh_tui.units import now_ms
from dsh_tui.workspace.model import CallPlace

# Besides the shells: a terminal's input, and a script, which can write files by itself.
_RUNNING_TOOLS = SHELL_TOOLS | {"terminal_send", "run_code"}
# Tools of MCP servers may do anything.
_MCP = "mcp__"
_COMMAND_CHARACTERS = 2000
# Whatever changes while one of these runs is someone else's doing.
_ONLY_READS = re.compile(r"\s*(cat|cd|echo|grep|head|ls|pwd|rg|sleep|tail|wc|git (diff|log|show|status))(\s[^>`$]*)?")
_NEVER_RAN = ("ABORTED_BEFORE_DISPATCH", "TOOL_NOT_STARTED")
# A job that runs for longer, such as a server, would account for whatever anyone did meanwhile.
_JOB_MS = 15 * 60_000


class WritingCall(Struct):
    """An edit, or a command, which may have written any file while it ran."""

    place: CallPlace
    started: int
    ended: int
    # Its path is absolute.
    edit: FileEdit | None = None


class TurnRecord(Struct):
    """When a turn of the main session began, and which event announced the host's record of its changes."""

    number: int
    started: int
    changes_seq: int | None = None


class SessionCalls(Struct):
    """A session's writing calls, and its turns."""

    calls: list[WritingCall] = []
    turns: list[TurnRecord] = []

    def turn_at(self, time: int) -> int | None:
        """The turn that had last begun by then. Subagents go on after the turn that started them has ended."""
        index = bisect_right(self.turns, time, key=lambda turn: turn.started)
        return self.turns[index - 1].number if index else None


class _CachedCalls(Struct):
    """What was found in one log, when its file had this stamp."""

    stamp: Stamp
    found: SessionCalls


def read_calls(session: Session, report: Report) -> SessionCalls:
    """The calls of the whole tree in order of time, with the turns of its root."""
    found = _LogReader(report).read(session)
    for subagent in report.subagents():
        if child := session.relative(subagent.report.id):
            found.calls += _LogReader(subagent.report).read(child).calls
    found.calls.sort(key=lambda call: call.started)
    return found


class _LogReader:
    """Collects the writing calls of one log."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._found = SessionCalls()
        self._folder = ""
        self._open: dict[str, events.ToolCall] = {}
        self._awaiting_approval: dict[str, str] = {}
        self._jobs: dict[str, WritingCall] = {}

    def read(self, session: Session) -> SessionCalls:
        with suppress(OSError):  # the status says that the log cannot be read
            if path := session.log():
                self._read_log(path)
        self._close_open_calls(now_ms() if self._report.live else self._report.state.last_time)
        return self._found

    def _read_log(self, path: Path) -> None:
        stamp = Stamp.of(path.stat())
        cached = cache.load(path, "calls", _CachedCalls)
        if cached and cached.stamp == stamp:
            self._found = cached.found
            return
        with open_log(path) as file:
            for event in read_on(file, Cursor()):
                self._on_event(event)
        # A log with a turn open is about to change, and the calls that are open in it depend on the clock.
        if not self._open and not self._report.state.turn_open:
            cache.save(path, "calls", _CachedCalls(stamp, self._found))

    def _on_event(self, event: events.Event) -> None:
        match event:
            case events.Quiet():
                pass
            case events.ToolCall():
                name = event.data.name
                if name in _RUNNING_TOOLS or name.startswith(_MCP) or is_edit(event.data):
                    self._open[event.data.call_id] = event
            case events.ToolResult():
                if call := self._open.pop(event.data.message.tool_call_id, None):
                    self._finish(call, event)
            case events.JobSettled():
                job = self._jobs.pop(event.data.job_id, None)
                if job and event.time - job.started < _JOB_MS:
                    job.ended = event.time
            case events.ApprovalAsked():
                if event.data.call_id in self._open:
                    self._awaiting_approval[event.data.id] = event.data.call_id
            case events.ApprovalDecided():
                self._decide(event)
            case events.TurnStart():
                self._found.turns.append(TurnRecord(event.data.turn or len(self._found.turns) + 1, event.time))
            case events.WorkspaceChanges():
                for turn in self._found.turns[-2:]:
                    if turn.number == event.data.turn:
                        turn.changes_seq = event.seq
            case events.SeedEnd() if event.data.inherited:
                self._found = SessionCalls()
                self._open.clear()
            case events.Header():
                self._folder = event.cwd or ""
            case events.DirectoryChange():
                self._folder = event.data.cwd

    def _decide(self, decision: events.ApprovalDecided) -> None:
        """What changes while a call waits for its approval is not its doing."""
        call_id = self._awaiting_approval.pop(decision.data.id, "")
        call = self._open.pop(call_id, None)
        if call and decision.data.outcome.startswith("allowed"):
            call.time = decision.time
            self._open[call_id] = call

    def _finish(self, call: events.ToolCall, result: events.ToolResult) -> None:
        ending = ending_of(call.data.name, result)
        if not is_edit(call.data):
            if ending.detail not in _NEVER_RAN:
                command = self._add(call, result.time)
                if ending.kind == "background":
                    self._jobs[ending.detail] = command
        elif not ending.failed and (edit := edit_of(call.data, result)):
            edit.path = os.path.normpath(os.path.join(self._folder, edit.path))  # noqa: PTH118
            self._add(call, result.time, edit)

    def _close_open_calls(self, time: int) -> None:
        waiting = set(self._awaiting_approval.values())
        for call_id, call in self._open.items():
            if call_id not in waiting and not is_edit(call.data):
                self._add(call, time)

    def _add(self, call: events.ToolCall, ended: int, edit: FileEdit | None = None) -> WritingCall:
        place = CallPlace(self._report.id, call.position, call.time, call.data.name)
        if edit is None:
            place.command = Call(call.data.call_id, call.data.name, call.data.arguments).gist[:_COMMAND_CHARACTERS]
        added = WritingCall(place, call.time, ended, edit)
        if edit or not _only_reads(place.command):
            self._found.calls.append(added)
        return added


def _only_reads(command: str) -> bool:
    is_whole = len(command) < _COMMAND_CHARACTERS
    return is_whole and all(_ONLY_READS.fullmatch(part) for part in re.split(r"[;|&\n]+", command))
