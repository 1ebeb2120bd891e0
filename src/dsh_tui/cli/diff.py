"""`diff`: what changed in a session's workspace."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit, Problem
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Session
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.workspace import repository
from dsh_tui.workspace.model import Changes


def run(call: Invocation) -> int:
    session = call.session()
    git = _begin_walk(session)
    # Imported only now, while another core walks the workspace.
    from dsh_tui.sessions.reports import read_report
    from dsh_tui.workspace.changes import read_changes
    from dsh_tui.workspace.scope import Scope

    report = read_report(session)
    if report.status == "unreadable":
        raise Problem(f"{report.id}: {report.reason}")
    changes = read_changes(session, report, Scope(call.args.turn, call.args.node), ask_host=True, opened=git)
    if call.args.json:
        call.output.json(_json(changes, with_hunks=not call.args.stat))
    else:
        call.output.lines(_text(changes, with_hunks=not call.args.stat))
    return Exit.DONE


def _begin_walk(session: Session) -> repository.GitRepository | None:
    """Most sessions begin at the top of their repository, and stay in it."""
    header = read_head(session, events=1).header
    with suppress(*repository.ERRORS):  # it is opened again, and the reason given then
        if header and header.cwd:
            git = repository.GitRepository(Path(header.cwd).resolve())
            git.begin_walk()
            return git
    return None


def _json(changes: Changes, *, with_hunks: bool) -> object:
    fields = msgspec.to_builtins(changes)
    for file in fields["files"]:
        for touch in file["calls"]:
            del touch["position"]  # it means nothing outside this program
        if not with_hunks:
            del file["hunks"]
    return fields


def _text(changes: Changes, *, with_hunks: bool) -> Iterator[Line]:
    from dsh_tui.views import changes as view  # scripts want JSON, and want it fast

    yield dotted(*view.baseline(changes))
    for note in changes.notes:
        yield [(one_line(note), "warn")]
    yield from view.file_lines(changes)
    yield from map(view.commit_line, changes.commits)
    if changes.files or changes.commits:
        yield view.totals_line(changes)
    else:
        yield [(view.nothing_changed(changes), "")]
    if not with_hunks:
        return
    for file in changes.files:
        if file.hunks:
            yield []
            yield view.file_heading(changes, file)
        for hunk in file.hunks:
            yield from view.hunk_lines(hunk)
