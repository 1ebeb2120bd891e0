"""The calls of a session and its subagents that can have changed a file, read from their logs."""

import os
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from dsh_tui.log import events
from dsh_tui.log.endings import SHELL_TOOLS, ending_of
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Session
from dsh_tui.log.tail import Cursor, open_log, read_on, still_holds
from dsh_tui.state.report import Report
from dsh_tui.state.session import Call
from dsh_tui.store import cache
from dsh_tui.timeline.edits import FileEdit, edit_of, is_edit
from dsh_tui.units import now_ms
from dsh_tui.workspace.model import CallPlace
from dsh_tui.workspace.reach import ANYTHING, NOTHING, Chance, Reach, reach_of

# Besides the shells: a terminal's input, and a script, which can write files by itself.
_RUNNING_TOOLS = SHELL_TOOLS | {"terminal_send", "run_code"}
# Tools of MCP servers may do anything.
_MCP = "mcp__"
_COMMAND_CHARACTERS = 2000
_NEVER_RAN = ("ABORTED_BEFORE_DISPATCH", "TOOL_NOT_STARTED")
# A job that runs for longer is taken for a server, which must not account for whatever anyone does meanwhile.
_JOB_MS = 15 * 60_000
# In bytes of log.
_WORTH_SAVING = 1 << 18


class WritingCall(Struct):
    """An edit, or a command, which may have written any file while it ran."""

    place: CallPlace
    started: int
    ended: int
    # Its path is absolute.
    edit: FileEdit | None = None
    is_long_job: bool = False

    @property
    def reach(self) -> Reach:
        """What its command can write."""
        reach = ANYTHING
        is_shell = self.place.tool in SHELL_TOOLS or self.place.tool == "check"
        if is_shell and len(self.place.command) < _COMMAND_CHARACTERS:
            reach = reach_of(self.place.command)
        if self.is_long_job:
            return Reach(reach.names, min(reach.others, Chance.SLIGHT))
        return reach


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


def read_calls(session: Session, report: Report) -> SessionCalls:
    """The calls of the whole tree in order of time, with the turns of its root."""
    found = _calls_of_member(session, report)
    found.calls += _checks_of(report)
    for subagent in report.subagents():
        if child := session.relative(subagent.report.id):
            found.calls += _calls_of_member(child, subagent.report).calls
    found.calls.sort(key=lambda call: call.started)
    return found


def read_rival_calls(session: Session, report: Report, root: Path, start: int, end: int) -> list[WritingCall]:
    """The calls of the home's other sessions that were at work under `root` between two times, in order of time."""
    family = {member.id for member in report.family()}
    calls = []
    for other in session.home.sessions() if session.home else []:
        with suppress(OSError, ValueError):
            written = other.written_at()
            header = read_head(other, events=1).header if written >= start else None
            if header is None or header.id in family or header.created_at > end or not header.cwd:
                continue
            folder = Path(header.cwd).resolve()
            if folder.is_relative_to(root) or root.is_relative_to(folder):
                found = _calls_of(other, header.id, until=written, is_at_rest=True)
                calls += [call for call in found.calls if call.started >= header.created_at]
    return sorted(calls, key=lambda call: call.started)


def _checks_of(report: Report) -> list[WritingCall]:
    """The runs of its tasks' checks. They are no tool's calls, but one may format or generate files."""
    checks = [
        check
        for history in report.state.supervisor.tasks.values()
        for runs in history.checks.values()
        for check in runs
    ]
    calls = []
    for check in checks:
        place = CallPlace(report.id, check.position, check.started, "check", check.command[:_COMMAND_CHARACTERS])
        call = WritingCall(place, check.started, check.started + check.milliseconds)
        is_inherited = check.started < report.state.created_at
        if not is_inherited and call.reach != NOTHING:
            calls.append(call)
    return calls


def _calls_of_member(session: Session, report: Report) -> SessionCalls:
    until = now_ms() if report.live else report.state.last_time
    return _calls_of(session, report.id, until=until, is_at_rest=not report.state.turn_open)


def _calls_of(session: Session, session_id: str, *, until: int, is_at_rest: bool) -> SessionCalls:
    """A call that has no result yet counts as running `until` then."""
    collector = _CallCollector(session_id)
    with suppress(OSError):  # the status says that the log cannot be read
        if path := session.log():
            collector = _caught_up(path, session_id, is_at_rest)
    collector.close_open_calls(until)
    return collector.found


def _caught_up(path: Path, session_id: str, is_at_rest: bool) -> "_CallCollector":
    """Goes on from the cache, so that the changes of a session at work cost only its new events."""
    collector = cache.load(path, "calls", _CallCollector)
    with open_log(path) as file:
        if collector is None or not still_holds(file, collector.cursor, thorough=True):
            collector = _CallCollector(session_id)
        start = collector.cursor.offset
        for event in read_on(file, collector.cursor):
            collector.add(event)
    grown = collector.cursor.offset - start
    if grown > _WORTH_SAVING or (grown and is_at_rest):
        cache.save(path, "calls", collector)
    return collector


class _CallCollector(Struct):
    """Collects the writing calls of one log. It is plain data, so that it can be cached."""

    session_id: str
    cursor: Cursor = field(default_factory=Cursor)
    found: SessionCalls = field(default_factory=SessionCalls)
    folder: str = ""
    open: dict[str, events.ToolCall] = {}
    # The call that each open approval is about.
    awaiting_approval: dict[str, str] = {}
    # The index in `found.calls` of the command that started each running job.
    jobs: dict[str, int] = {}

    def add(self, event: events.Event) -> None:
        match event:
            case events.Quiet():
                pass
            case events.ToolCall():
                name = event.data.name
                if name in _RUNNING_TOOLS or name.startswith(_MCP) or is_edit(event.data):
                    self.open[event.data.call_id] = event
            case events.ToolResult():
                if call := self.open.pop(event.data.message.tool_call_id, None):
                    self._finish(call, event)
            case events.JobSettled():
                self._end_job(event.data.job_id, event.time)
            case events.ApprovalAsked():
                if event.data.call_id in self.open:
                    self.awaiting_approval[event.data.id] = event.data.call_id
            case events.ApprovalDecided():
                self._decide(event)
            case events.TurnStart():
                self.found.turns.append(TurnRecord(event.data.turn or len(self.found.turns) + 1, event.time))
            case events.WorkspaceChanges():
                for turn in self.found.turns[-2:]:
                    if turn.number == event.data.turn:
                        turn.changes_seq = event.seq
            case events.SeedEnd() if event.data.inherited:
                self.found = SessionCalls()
                self.open.clear()
                self.jobs.clear()
            case events.SeedEnd():  # no job outlives its host
                self._end_jobs(event.time)
            case events.Header():
                self.folder = event.cwd or ""
            case events.DirectoryChange():
                self.folder = event.data.cwd

    def _end_job(self, job_id: str, time: int) -> None:
        if job_id in self.jobs:
            call = self.found.calls[self.jobs.pop(job_id)]
            call.ended = time
            call.is_long_job = time - call.started >= _JOB_MS

    def _end_jobs(self, time: int) -> None:
        for job_id in list(self.jobs):
            self._end_job(job_id, time)

    def _decide(self, decision: events.ApprovalDecided) -> None:
        """What changes while a call waits for its approval is not its doing."""
        call_id = self.awaiting_approval.pop(decision.data.id, "")
        call = self.open.pop(call_id, None)
        if call and decision.data.outcome.startswith("allowed"):
            call.time = decision.time
            self.open[call_id] = call

    def _finish(self, call: events.ToolCall, result: events.ToolResult) -> None:
        ending = ending_of(call.data.name, result)
        if not is_edit(call.data):
            if ending.detail not in _NEVER_RAN:
                index = len(self.found.calls)
                self._keep(call, result.time)
                if ending.kind == "background" and index < len(self.found.calls):
                    self.jobs[ending.detail] = index
        elif not ending.failed and (edit := edit_of(call.data, result)):
            edit.path = os.path.normpath(os.path.join(self.folder, edit.path))  # noqa: PTH118
            self._keep(call, result.time, edit)

    def close_open_calls(self, time: int) -> None:
        self._end_jobs(time)
        waiting = set(self.awaiting_approval.values())
        for call_id, call in self.open.items():
            if call_id not in waiting and not is_edit(call.data):
                self._keep(call, time)

    def _keep(self, call: events.ToolCall, ended: int, edit: FileEdit | None = None) -> None:
        place = CallPlace(self.session_id, call.position, call.time, call.data.name)
        if edit is None:
            place.command = Call(call.data.call_id, call.data.name, call.data.arguments).gist[:_COMMAND_CHARACTERS]
        writing = WritingCall(place, call.time, ended, edit)
        if edit or writing.reach != NOTHING:
            self.found.calls.append(writing)
