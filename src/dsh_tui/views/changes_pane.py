"""The Changes pane: the files and commits that differ since the session began."""

from dsh_tui.i18n import _
from dsh_tui.text import one_line
from dsh_tui.views.changes import commit_line, concern_words, file_lines, nothing_changed, totals_line
from dsh_tui.views.document import Document, Link, PaneContent, Room, ToFile, ViewContext

_PANE_FILES = 200
_LONGEST_NAME = 28
_RELOAD_MS = 3000


def changes_pane(context: ViewContext) -> PaneContent:
    """Reads the logs and the workspace, so it runs in a thread."""
    from dsh_tui.workspace.changes import read_changes  # pygit2 is slow to import

    if context.session is None or context.link is None:
        return PaneContent(Room.NONE, [], [[(_("Changes are shown for the present only."), "dim")]])
    changes = read_changes(context.session, context.report, ask_host=True)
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


def changes_reload_key(context: ViewContext) -> object:
    """Changes every few seconds while the logs grow, and once more afterwards. Long logs are read less often."""
    states = [context.report.state, *(subagent.report.state for subagent in context.report.subagents())]
    period = max(_RELOAD_MS, sum(state.events for state in states) // 3)
    latest = max(state.last_time for state in states)
    if context.link is None:
        return None
    return context.report.status, context.link.connected, min(context.now, latest + period) // period
