"""A session's changes, put together from git, its log and the host's own record."""

import os
import tempfile
from functools import partial
from pathlib import Path

from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.state.report import Report
from dsh_tui.store.logins import store_path
from dsh_tui.workspace import repository
from dsh_tui.workspace.attribution import Attribution
from dsh_tui.workspace.calls import SessionCalls, WritingCall, read_calls, read_rival_calls
from dsh_tui.workspace.model import Changes, FileChange
from dsh_tui.workspace.repository import GitRepository
from dsh_tui.workspace.scope import WHOLE, Scope, Stretch, stretches_of
from dsh_tui.workspace.weakening import weakened_tests

# The calls that touched each file, by its path.
Touching = dict[str, list[WritingCall]]
# The host is asked about a whole session only if that takes no more requests than this.
_RECORDS = 50


def read_changes(
    session: Session,
    report: Report,
    scope: Scope = WHOLE,
    *,
    ask_host: bool = False,
    opened: GitRepository | None = None,
) -> Changes:
    """What differs in the session's workspace. It reads the logs and walks the workspace, so it takes a while.

    With `ask_host`, a logged-in host that holds the session is asked for its own record too. A repository that is
    `opened` already is used if it is the right one.
    """
    found = read_calls(session, report)
    began = _beginning(report, found)
    workspace = workspace_of(report)
    changes, git = _read_git(workspace, began, opened)
    root = Path(changes.root)
    ended = max((call.ended for call in found.calls), default=began)
    read_rivals = partial(read_rival_calls, session, report, root, began, ended)
    attribution = Attribution(root, workspace, began, found.calls, read_rivals)
    touching: Touching = {}
    for file in changes.files:
        origin, certain, touching[file.path] = attribution.judge(file)
        file.set_origin(origin, certain=certain)
    if git and git.is_sparse:
        # libgit2 takes every file that is not checked out for deleted.
        changes.files = [file for file in changes.files if file.by_session or file.change != "deleted"]
    for commit in changes.commits:
        attribution.judge_commit(commit)
    if scope == WHOLE:
        listed = {*touching, *(file.old_path for file in changes.files)}
        for path, edits in attribution.edits.items():
            if path not in listed and _hidden_from(git, path):
                changes.files.append(_from_edits(path, edits))
                touching[path] = edits
    else:
        touching = _narrow(changes, attribution.edits | touching, stretches_of(scope, report, found))
    for file in changes.files:
        file.calls = [call.place for call in touching.get(file.path, [])]
    if ask_host and report.live and store_path().exists() and (seqs := _record_seqs(found, scope)):
        from dsh_tui.workspace.host_record import HostRecord  # aiohttp, which nobody without a login pays for

        HostRecord(report, found, attribution, changes).apply(seqs, scope)
    changes.files.sort(key=lambda file: (not file.by_session, file.origin == "before", file.path))
    changes.concerns = weakened_tests([file for file in changes.files if file.origin != "before"])
    changes.turns = sorted({turn for call in found.calls if (turn := found.turn_at(call.started))})
    return changes


def workspace_of(report: Report) -> str:
    """Where the session works now or, if it has stepped out of its repository, where it began."""
    header = report.state.header
    first = header.cwd if header else None
    folders = [folder for folder in (report.state.cwd, first) if folder and os.path.isabs(folder)]  # noqa: PTH117
    for folder in folders:
        if repository.repository_root(folder):
            return folder
    return folders[-1] if folders else ""


def _beginning(report: Report, found: SessionCalls) -> int:
    """When the session was first set to work. It may have stood open and empty for a day before that."""
    created = report.state.created_at
    # A fork of an older format begins with its parent's turns, and no event marks their end.
    found.calls = [call for call in found.calls if call.started >= created]
    found.turns = [turn for turn in found.turns if turn.started >= created]
    starts = [turn.started for turn in found.turns[:1]] + [call.started for call in found.calls[:1]]
    return min(starts, default=created)


def _record_seqs(found: SessionCalls, scope: Scope) -> list[int]:
    """The events that announced the host's records of the turns in scope. It has none for a part of a turn."""
    if scope.node is not None or scope.since:
        return []
    seqs = [turn.changes_seq for turn in found.turns if turn.changes_seq and scope.turn in (None, turn.number)]
    return seqs if len(seqs) <= _RECORDS else []


def _read_git(workspace: str, began: int, opened: GitRepository | None) -> tuple[Changes, GitRepository | None]:
    """What git says, or else no files and a note that says why."""
    root = repository.repository_root(workspace)
    if not workspace:
        reason = _("The log names no workspace.")
    elif not os.path.isdir(workspace):  # noqa: PTH112
        reason = _("The workspace {path} is gone.").format(path=workspace)
    else:
        reason = _("The workspace is not in a git repository.")
    try:
        if root:
            git = opened if opened and opened.root == root else GitRepository(root)
            if not _is_ignored_folder(git, workspace):
                return _compare(git, began), git
    except repository.ERRORS as error:
        reason = _("The git repository cannot be read: {error}.").format(error=error)
    note = _("These are the edits in the log. What commands changed is not shown.")
    folder = os.path.realpath(workspace.replace("\0", "")) if workspace else "/"
    return Changes(folder, "log", notes=[f"{reason} {note}"]), None


def _is_ignored_folder(git: GitRepository, workspace: str) -> bool:
    """As a project is in a home folder whose settings are kept in git."""
    folder = Path(workspace).resolve()
    return folder != git.root and git.ignores(f"{folder.relative_to(git.root)}/")


def _compare(git: GitRepository, began: int) -> Changes:
    base = git.commit_at(began)
    changes = Changes(str(git.root), "git", base, git.branch, git.files_changed_since(base), git.commits_since(base))
    if base is None:
        changes.notes.append(_("The repository had no commit when the session began, so every file counts as new."))
    if len(changes.commits) == repository.COMMITS:
        changes.notes.append(_("Only the latest {count} commits are listed.").format(count=repository.COMMITS))
    return changes


def _hidden_from(git: GitRepository | None, path: str) -> bool:
    """Whether git cannot tell of an edited file. One that it can, and does not list, is again as it was."""
    if Path(path).is_absolute():
        is_scratch = Path(path).is_relative_to(os.path.realpath(tempfile.gettempdir()))
        return git is None or not is_scratch
    return git is None or git.ignores(path)


def _from_edits(path: str, calls: list[WritingCall]) -> FileChange:
    edits = [call.edit for call in calls if call.edit]
    file = FileChange(path, "added" if edits[0].created else "modified", source="log")
    file.set_hunks([hunk for edit in edits for hunk in edit.hunks])
    return file


def _narrow(changes: Changes, touching: Touching, stretches: list[Stretch]) -> Touching:
    """Keep what the calls of those stretches touched, and return those calls by file."""

    def is_inside(call: WritingCall) -> bool:
        return any(call.place.session in part.sessions and part.start <= call.started < part.end for part in stretches)

    by_path = {file.path: file for file in changes.files}
    changes.files = []
    kept = {}
    for path, calls in touching.items():
        inside = [call for call in calls if is_inside(call)]
        if not inside:
            continue
        kept[path] = inside
        file = by_path.get(path)
        is_all_of_it = file is not None and file.origin == "session" and len(inside) == len(calls)
        if file is None or (not is_all_of_it and all(call.edit for call in inside)):
            file = _from_edits(path, inside)
        else:
            file.wider = not is_all_of_it
        changes.files.append(file)
    changes.commits = [
        commit
        for commit in changes.commits
        if any(part.start // 1000 * 1000 <= commit.time < part.end for part in stretches)
    ]
    return kept
