"""The Changes pane: the files and commits that differ since the session began."""

from contextlib import closing

from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.sessions.changes_worker import ChangesWorker
from dsh_tui.state.report import Report
from dsh_tui.text import one_line
from dsh_tui.views.changes import commit_line, concern_words, file_lines, nothing_changed, totals_line
from dsh_tui.views.document import Document, Link, PaneContent, Room, ToFile, ViewContext
from dsh_tui.workspace.model import Changes

CALLS_READ_HERE = 2000
_PANE_FILES = 200
_LONGEST_NAME = 28
_RELOAD_MS = 3000


def changes_pane(context: ViewContext) -> PaneContent:
    """Reads the logs and the workspace, so it runs in a thread."""
    if context.session is None or context.link is None:
        return PaneContent(Room.NONE, [], [[(_("Changes are shown for the present only."), "dim")]])
    changes = _read(context.session, context.report)
    if changes is None:
        return PaneContent(Room.WORD, [], [[(_("The changes could not be read. `dsh-tui diff` says why."), "warn")]])
    # The frame may show only the first few.
    weakened = {concern.path for concern in changes.own_concerns}
    changes.files.sort(key=lambda file: file.path not in weakened)
    document: Document = []
    for file, line in zip(changes.files[:_PANE_FILES], file_lines(changes, _LONGEST_NAME), strict=False):
        document.append(Link(line, ToFile(file.path)))
    if len(changes.files) > _PANE_FILES:
        document.append([(_("and {count} more").format(count=len(changes.files) - _PANE_FILES), "dim")])
    document += [commit_line(commit) for commit in changes.commits]
    if not document:
        document.append([(nothing_changed(changes), "dim")])
    document += [[(one_line(note), "dim")] for note in changes.notes]
    has_news = changes.own_commits or changes.own_files
    return PaneContent(
        Room.SMALL if has_news else Room.WORD, totals_line(changes), document, concern=concern_words(changes)
    )


def _read(session: Session, report: Report) -> Changes | None:
    """A long session's calls are held only by a passing process, so that the screen's memory stays flat."""
    calls = report.state.tool_calls + sum(child.report.state.tool_calls for child in report.subagents())
    if calls <= CALLS_READ_HERE:
        from dsh_tui.workspace.changes import read_changes  # pygit2 is slow to import

        return read_changes(session, report, ask_host=True)
    with closing(ChangesWorker()) as worker:
        return worker.changes_of(session, ask_host=True)


def changes_reload_key(context: ViewContext) -> object:
    """Changes every few seconds while the logs grow, and once more afterwards. Long logs are read less often."""
    states = [context.report.state, *(subagent.report.state for subagent in context.report.subagents())]
    period = max(_RELOAD_MS, sum(state.events for state in states) // 3)
    latest = max(state.last_time for state in states)
    if context.link is None:
        return None
    return context.report.status, context.link.connected, min(context.now, latest + period) // period
