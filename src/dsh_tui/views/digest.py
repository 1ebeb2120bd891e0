"""What happened while the user was away. Reads the logs and the workspace, so it is built off the event loop."""

from collections.abc import Sequence

from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.state.answers import gist_of
from dsh_tui.state.report import Report
from dsh_tui.store.visits import Visit
from dsh_tui.text import Line, dotted, one_line, plain
from dsh_tui.timeline.away import first_unseen_row
from dsh_tui.timeline.index import Snapshot, Timeline
from dsh_tui.timeline.rows import Kind
from dsh_tui.timeline.summary import summarise
from dsh_tui.units import amount, date_and_clock, duration
from dsh_tui.views.changes import commit_line, file_lines, totals_line
from dsh_tui.views.document import Document, Link, Markdown, ToEvent, ToFile, heading
from dsh_tui.views.rows import row_line
from dsh_tui.views.watchdog import subagent_link

_SHOWN = 25


def digest_document(
    session: Session, snapshot: Snapshot, timeline: Timeline, visit: Visit | None, now: int, width: int
) -> Document:
    """`visit` is when the user left, or None for all of the session."""
    report = snapshot.report
    if visit:
        opening = _("You left at {time}.").format(time=date_and_clock(visit.at))
    else:
        opening = _("All of the session, from {time}.").format(time=date_and_clock(report.state.created_at))
    since = visit.at if visit else 0
    unseen = range(first_unseen_row(snapshot, visit), snapshot.row_count)
    subagents = _subagents(report, since)
    if not unseen and not subagents:
        return [[(opening, "dim")], [(_("Nothing has happened since."), "")]]
    document: Document = [[(opening, "dim")], _figures(report, timeline, unseen, visit, now)]
    if report.state.answer and timeline.rows.matching([Kind.REPLY], unseen.start, unseen.stop):
        title = _("Its latest words") if report.state.turn_open else _("Answer")
        document += [*heading(title), Markdown(report.state.answer)]
    document += _files(session, report, since) + subagents
    for title, numbers in _rows_by_subject(timeline, unseen).items():
        if numbers:
            document += [*heading(f"{title} ({len(numbers)})"), *_links(timeline, numbers, width)]
    return document


def _figures(report: Report, timeline: Timeline, unseen: range, visit: Visit | None, now: int) -> Line:
    rows = timeline.rows
    worked = max(_worked_since(report, timeline, unseen, visit, now), 0)
    return dotted(
        (_("worked {time}").format(time=duration(worked)), "bold"),
        _("turns: {count}").format(count=len(rows.matching([Kind.TURN_END], unseen.start, unseen.stop))),
        _("tool calls: {count}").format(count=len(rows.matching([Kind.TOOL, Kind.EDIT], unseen.start, unseen.stop))),
        _("{count} tokens").format(count=amount(max(_tokens_since(report, visit), 0))),
    )


def _worked_since(report: Report, timeline: Timeline, unseen: range, visit: Visit | None, now: int) -> int:
    if visit and visit.worked_ms is not None:
        return report.worked_by(now) - visit.worked_ms
    if visit and unseen.start:  # an older release did not note it, and the log tells only the session's own
        then = timeline.state_at(timeline.rows.positions[unseen.start - 1])
        return report.state.worked_by(report.state.last_time) - then.worked_by(visit.at)
    return report.worked_by(now)


def _tokens_since(report: Report, visit: Visit | None) -> int:
    if visit is None:
        return report.spent.total.fresh_tokens
    if visit.spent is None:  # an older release noted only the session's own count
        return report.state.tokens.input + report.state.tokens.output - visit.tokens
    return report.spent.total.fresh_tokens - visit.spent


def _rows_by_subject(timeline: Timeline, unseen: range) -> dict[str, Sequence[int]]:
    rows = timeline.rows

    def of_kind(kind: Kind) -> Sequence[int]:
        return rows.matching([kind], unseen.start, unseen.stop)

    node_steps = [row for row in of_kind(Kind.TASK) if rows.changes[row].kind == "node"]
    return {
        _("Nodes passed"): [row for row in node_steps if rows.changes[row].value == "passed"],
        _("Nodes reworked"): [row for row in node_steps if rows.changes[row].value == "reworked"],
        _("Verdicts"): [row for row in of_kind(Kind.REVIEW) if not rows.failed(row)],
        _("Nudges"): of_kind(Kind.NUDGE),
        _("Recoveries"): of_kind(Kind.RECOVERY),
        _("Errors"): rows.matching((), unseen.start, unseen.stop, failures=True),
    }


def _files(session: Session, report: Report, since: int) -> Document:
    from dsh_tui.workspace.changes import read_changes  # pygit2 is slow to import
    from dsh_tui.workspace.scope import Scope

    changes = read_changes(session, report, Scope(since=since))
    if not changes.files and not changes.commits:
        return []
    document: Document = [[], [(_("Files changed") + f" ({len(changes.files)})  ", "bold"), *totals_line(changes)]]
    for file, line in zip(changes.files[:_SHOWN], file_lines(changes), strict=False):
        document.append(Link(line, ToFile(file.path)))
    if len(changes.files) > _SHOWN:
        document.append([(_("and {count} more").format(count=len(changes.files) - _SHOWN), "dim")])
    return document + [commit_line(commit) for commit in changes.commits[-_SHOWN:]]


def _subagents(report: Report, since: int) -> Document:
    """Their work leaves little in the parent's log, and a recovery that succeeds leaves nothing."""
    active = [child for child in report.subagents() if child.report.state.last_time > since]
    if not active:
        return []
    document = heading(_("Subagents") + f" ({len(active)})")
    if len(active) > _SHOWN:
        document.append([(_("{count} earlier ones are left out").format(count=len(active) - _SHOWN), "dim")])
    for child in active[-_SHOWN:]:
        state = child.report.state
        calls = _("tool calls: {count}").format(count=state.tool_calls)
        link = subagent_link(child)
        gist = one_line(gist_of(state.answer))
        if gist in plain(link.line):
            gist = ""
        document += [link, [("  ", ""), *dotted((calls, "dim"), gist)]]
    return document


def _links(timeline: Timeline, numbers: Sequence[int], width: int) -> Document:
    document: Document = []
    if len(numbers) > _SHOWN:
        document.append([(_("{count} earlier rows are left out").format(count=len(numbers) - _SHOWN), "dim")])
    for row in timeline.read(numbers[-_SHOWN:]):
        document.append(Link(row_line(summarise(row), width - 2, None), ToEvent(timeline.rows.positions[row.number])))
    return document
