"""What `report` says of each session, as plain data. It is made to be passed on, so credentials are masked."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.credentials import mask_credentials
from dsh_tui.errors import Problem
from dsh_tui.fleet.entry import Entry
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.remote import RemoteSource
from dsh_tui.fleet.ssh import Remote
from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.home_reports import read_home
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.state.checks import CheckRun, with_check
from dsh_tui.state.report import Report, Status
from dsh_tui.state.spending import Spend
from dsh_tui.state.status_object import ConcernJson, SpendJson, spend_json
from dsh_tui.state.task.status import TaskStatus
from dsh_tui.state.usage import topmost
from dsh_tui.text import joined
from dsh_tui.units import now_ms
from dsh_tui.workspace.changes import read_changes
from dsh_tui.workspace.model import Changes, ChangeType, Commit

# How far back a report goes unless it is told.
NIGHT_MS = 24 * 3_600_000
# Whatever calls for a person comes first. Among equals, one with a concern does.
_ORDER: list[Status] = ["needs-you", "crashed", "failed", "unreadable", "unknown", "stopped", "paused", "done"]


class FileLine(Struct, frozen=True):
    """One changed file in a report."""

    path: str
    change: ChangeType
    added: int
    removed: int
    certain: bool = True


class ChangesSummary(Struct, frozen=True):
    """The files that the session's own calls account for. `other_files` counts the rest of those that differ."""

    added: int = 0
    removed: int = 0
    files: tuple[FileLine, ...] = ()
    other_files: int = 0
    commits: tuple[Commit, ...] = ()
    notes: tuple[str, ...] = ()


class CheckLine(Struct, frozen=True):
    """The last run of a test or build command, in a report."""

    command: str
    passed: bool
    time: int


class SessionWriteup(Struct, frozen=True):
    """One session, together with its descendants."""

    id: str
    title: str
    cwd: str | None
    status: Status
    reason: str
    request: str
    answer: str
    concerns: tuple[ConcernJson, ...]
    changes: ChangesSummary
    checks: tuple[CheckLine, ...]
    created: int | None
    updated: int | None
    worked_ms: int
    subagents: int
    spent: SpendJson
    warnings: tuple[str, ...]
    # Set for a session on another machine.
    machine: str | None = None


class WriteupTotals(Struct, frozen=True):
    """The sums over a report's sessions."""

    sessions: int
    statuses: dict[Status, int]
    with_concerns: int
    files: int
    added: int
    removed: int
    worked_ms: int
    spent: SpendJson


class Writeup(Struct, frozen=True):
    """A whole report. `since` is None if its sessions were named."""

    since: int | None
    totals: WriteupTotals
    sessions: tuple[SessionWriteup, ...]
    # The machines that could not be asked, each with the reason.
    left_out: tuple[str, ...] = ()


def write_up_home(home: Home, since: int) -> list[SessionWriteup]:
    """The main sessions that were active since then, but for those that lists leave out."""
    return [
        _write_up(session, report)
        for session, report in topmost(read_home(home)).items()
        if _is_active(report, since) and not (report.blank or report.archived)
    ]


def write_up_sessions(sessions: Iterable[Session], since: int | None = None) -> list[SessionWriteup]:
    """Some sessions, which may lie in different homes. A subagent beside its parent is in the parent's part."""
    builders: dict[Path | None, ReportBuilder] = {}
    reports = {}
    for session in sessions:
        home_path = session.home.path if session.home else None
        if home_path not in builders:
            builders[home_path] = ReportBuilder(session.home)
        reports[session] = builders[home_path].report(session)
    for builder in builders.values():
        builder.save()
    return [
        _write_up(session, report) for session, report in topmost(reports).items() if _is_active(report, since or 0)
    ]


def write_up_fleet(sources: Sequence[Source], marked: Sequence[Entry], now: int) -> Writeup:
    """The marked sessions or, with none marked, the last day on every machine."""
    since = now - NIGHT_MS
    sessions = []
    left_out = []
    for source in sources:
        chosen = [entry for entry in marked if entry.machine == source.name]
        if marked and not chosen:
            continue
        try:
            if isinstance(source, RemoteSource):
                sessions += _ask_machine(source.remote, chosen)
            elif isinstance(source, LocalSource) and marked:
                sessions += write_up_sessions(filter(None, map(source.session_of, chosen)))
            elif isinstance(source, LocalSource):
                sessions += write_up_home(source.home, since)
        except (Problem, msgspec.DecodeError) as problem:
            left_out.append(mask_credentials(f"{source.name}: {problem}"))
    return replace(combine_writeups(sessions, None if marked else since), left_out=tuple(left_out))


def _ask_machine(remote: Remote, chosen: Sequence[Entry]) -> list[SessionWriteup]:
    arguments = ["report", "--json"]
    if chosen:
        arguments += ["--", *(entry.key.session for entry in chosen)]
    printed = remote.ask(*arguments)
    # A login script may have printed something first.
    writeup = msgspec.json.decode(printed.strip().rpartition(b"\n")[2], type=Writeup)
    return [replace(session, machine=remote.name) for session in writeup.sessions]


def _is_active(report: Report, since: int) -> bool:
    """Whether it did something since then, itself or through a descendant, or is still under way."""
    latest = max(member.state.last_time for member in report.family())
    return latest >= since or bool(report.live and report.status in ("needs-you", "working"))


def _write_up(session: Session, report: Report) -> SessionWriteup:
    """Reads the session's logs and its workspace, so it takes a while."""
    state = report.state
    family = report.family()
    changes = read_changes(session, report)
    concerns = [ConcernJson(concern.kind, concern.detail) for concern in report.concerns]
    concerns += [ConcernJson(concern.kind, concern.detail) for concern in changes.own_concerns]
    writeup = SessionWriteup(
        id=report.id,
        title=report.title,
        cwd=state.cwd,
        status=report.status,
        reason=_reason(report),
        request=state.request or (report.task.task.objective if report.task else ""),
        answer=state.answer,
        concerns=tuple(concerns),
        changes=_summary(changes),
        checks=_last_checks(family, report.task),
        created=state.created_at or None,
        updated=state.last_time or None,
        worked_ms=report.worked_by(now_ms()),
        subagents=len(family) - 1,
        spent=spend_json(report.spent.total),
        warnings=tuple(report.warnings),
    )
    return msgspec.convert(_masked(msgspec.to_builtins(writeup)), SessionWriteup)


def combine_writeups(sessions: Iterable[SessionWriteup], since: int | None) -> Writeup:
    ordered = sorted(sessions, key=_rank)
    statuses: dict[Status, int] = {}
    spend = Spend()
    for session in ordered:
        statuses[session.status] = statuses.get(session.status, 0) + 1
        spend += session.spent.as_spend()
    # Two sessions that changed one file both show its whole difference.
    files = {(each.machine, each.cwd, file.path): file for each in ordered for file in each.changes.files}
    totals = WriteupTotals(
        sessions=len(ordered),
        statuses=statuses,
        with_concerns=sum(bool(session.concerns) for session in ordered),
        files=len(files),
        added=sum(file.added for file in files.values()),
        removed=sum(file.removed for file in files.values()),
        worked_ms=sum(session.worked_ms for session in ordered),
        spent=spend_json(spend),
    )
    return Writeup(since, totals, tuple(ordered))


def _rank(session: SessionWriteup) -> tuple[int, bool, int]:
    urgency = len(_ORDER)
    if session.status in _ORDER:
        urgency = _ORDER.index(session.status)
    return urgency, not session.concerns, session.created or 0


def _reason(report: Report) -> str:
    if report.needs:
        need = report.needs[0]
        subject = need.call.gist if need.call else need.detail
        return joined(": ", need.reason, subject)
    if report.status == "done":
        return report.plain_reason  # its own reason only repeats its answer or a concern
    return report.reason


def _summary(changes: Changes) -> ChangesSummary:
    own = [file for file in changes.files if file.by_session]
    return ChangesSummary(
        added=sum(file.added for file in own),
        removed=sum(file.removed for file in own),
        files=tuple(FileLine(file.path, file.change, file.added, file.removed, file.certain) for file in own),
        other_files=sum(file.origin == "other" for file in changes.files),
        commits=tuple(changes.own_commits),
        notes=tuple(changes.notes),
    )


def _last_checks(family: list[Report], task: TaskStatus | None) -> tuple[CheckLine, ...]:
    """The last run of each program by the session or a descendant, and of each check of its task. Oldest first."""
    runs: list[CheckRun] = []
    for run in sorted((run for member in family for run in member.state.checks), key=lambda run: run.time):
        runs = with_check(runs, run)
    lines = [CheckLine(run.command, not run.failed, run.time) for run in runs]
    if task:
        latest = (checks[-1] for checks in task.history.checks.values() if checks)
        lines += [CheckLine(check.command, check.passed, check.time) for check in latest]
    by_command = {line.command: line for line in sorted(lines, key=lambda line: line.time)}
    return tuple(sorted(by_command.values(), key=lambda line: line.time))


def _masked(value: Any) -> Any:
    """Every string in it, so that no field can be forgotten."""
    if isinstance(value, str):
        return mask_credentials(value)
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item) for item in value]
    return value
