"""From what a person typed for SESSION to one session."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session, newest_first
from dsh_tui.log.storages import HostStorages
from dsh_tui.sessions.lineage import MAIN_PREFIX
from dsh_tui.text import one_line

if TYPE_CHECKING:
    from dsh_tui.state.report import Report

_SHOWN = 8
_UUID_LENGTH = 36


def resolve(wanted: str, locate_home: Callable[[], Home]) -> Session:
    """A path, a whole id and `latest` each name one session. Any other word must match only one, in whatever way."""
    if path := _as_path(wanted):
        return _at_path(path, locate_home)
    home = locate_home()
    sessions = home.sessions()
    found = [session for session in sessions if _is_whole_id(wanted, session)]
    if len(found) == 1:
        return found[0]
    if wanted == "latest" and not found and (latest := _latest(home, sessions)):
        return latest

    from dsh_tui.sessions.home_reports import read_home  # only now must every session be read

    reports = read_home(home)
    if not found and wanted.strip() not in ("", "latest"):
        found = _matching(wanted, reports)
    if len(found) == 1:
        return found[0]
    if found:
        message = _("{count} sessions match “{wanted}”:").format(count=len(found), wanted=wanted)
        raise Problem(_listing(message, [reports[session] for session in found if session in reports]))
    if os.path.exists(wanted):  # noqa: PTH110 (it never raises)
        with suppress(Problem):
            return _at_path(Path(wanted), locate_home)
    if not reports:
        raise Problem(" ".join([_("There are no sessions in {home}.").format(home=home.path), *home.blind_spots()]))
    message = " ".join([*home.blind_spots(), _("No session matches “{wanted}”. The latest are:").format(wanted=wanted)])
    main = [report for report in reports.values() if not report.parent]
    raise Problem(_listing(message, main or reports.values()))


def _is_whole_id(wanted: str, session: Session) -> bool:
    return session.name == wanted or (len(wanted) == _UUID_LENGTH and session.name == MAIN_PREFIX + wanted)


def _latest(home: Home, sessions: list[Session]) -> Session | None:
    """The main session that was written last, of those that the host's own list shows."""
    storages = HostStorages(home.path)
    storages.refresh()
    for session in newest_first(sessions):
        header = read_head(session, events=1).header
        if header and not header.subagent_of and header.id not in storages.archived and not _is_blank(session):
            return session
    return None


def _is_blank(session: Session) -> bool:
    if read_head(session).has_turn:
        return False  # which spares us the rest of a long log
    from dsh_tui.sessions.follower import LogFollower  # `attach` paints its first frame without the fold

    follower = LogFollower(session)
    follower.catch_up()
    return follower.state.is_blank


def _matching(wanted: str, reports: dict[Session, Report]) -> list[Session]:
    """By the start of the id, by words of the title, or by the name of the project's folder."""
    words = wanted.casefold().split()
    by_id = [session for session, report in reports.items() if report.id.startswith((wanted, MAIN_PREFIX + wanted))]
    by_name = {
        session: report
        for session, report in reports.items()
        if all(word in report.title.casefold() for word in words) or _is_in_project(wanted, report)
    }
    # A subagent is named after its parent's work, and is no rival to it.
    covered = {child.report.id for report in by_name.values() if not report.parent for child in report.subagents()}
    by_name = {session: report for session, report in by_name.items() if report.id not in covered}
    shown = [session for session, report in by_name.items() if not (report.blank or report.archived)]
    return list(dict.fromkeys([*by_id, *(shown or by_name)]))


def _is_in_project(wanted: str, report: Report) -> bool:
    return not report.parent and _project_of(report).casefold() == wanted.casefold().rstrip("/")


def _project_of(report: Report) -> str:
    return PurePath(report.state.cwd or "").name


def _listing(message: str, reports: Iterable[Report]) -> str:
    latest = sorted(reports, key=lambda report: report.state.last_time, reverse=True)
    lines = [message]
    for report in latest[:_SHOWN]:
        parts = [one_line(report.id), one_line(report.title, 60), one_line(_project_of(report))]
        lines.append("  " + "  ".join(filter(None, parts)))
    if len(latest) > _SHOWN:
        lines.append("  " + _("and {count} more").format(count=len(latest) - _SHOWN))
    return "\n".join(lines)


def _as_path(wanted: str) -> Path | None:
    """A title may hold a slash or a file's name too, so one that is not on disk is a path only if it starts as one."""
    is_file_name = ".jsonl" in wanted or wanted.lower().endswith(".zip")
    if not (os.sep in wanted or wanted in (".", "..") or is_file_name):
        return None
    path = Path(os.path.expanduser(wanted))  # noqa: PTH111 (it never raises)
    if os.path.exists(path):  # noqa: PTH110
        return path
    if wanted.startswith((os.sep, ".", "~")) or (is_file_name and " " not in wanted):
        raise Problem(_("There is no file or folder {path}.").format(path=wanted))
    return None


def _at_path(path: Path, locate_home: Callable[[], Home]) -> Session:
    real = path.resolve()
    if real.is_dir():
        if not _log_in(real):
            raise Problem(_("There is no session log in {path}.").format(path=real))
        return _placed(real, path, locate_home)
    if not real.is_file():
        raise Problem(_("{path} is not a regular file. Save the log to one first.").format(path=real))
    if path.suffix.lower() == ".zip":
        from dsh_tui.log.export import unpack_export  # zipfile is slow to import

        return unpack_export(real)
    # The newest generation in a session's folder stands for the session, so that a migration is followed.
    session = _placed(real.parent, path.parent, locate_home)
    if session.home and _log_in(real.parent) == real:
        return session
    return Session(session.folder, real, session.home_path)


def _log_in(folder: Path) -> Path | None:
    try:
        return Session(folder).log()
    except OSError as error:
        message = _("{path} cannot be listed: {error}.")
        raise Problem(message.format(path=folder, error=error.strerror)) from None


def _placed(real: Path, typed: Path, locate_home: Callable[[], Home]) -> Session:
    """The session in this folder, by a path that leads to its home. Any step of the way there may be a symlink."""
    with suppress(Problem):
        for session in locate_home().sessions():
            with suppress(OSError):
                if session.folder.samefile(real):
                    return session
    as_typed = Path(os.path.abspath(typed))  # noqa: PTH100 (it must keep the links)
    if as_typed.parent.parent.name == "sessions" and as_typed.resolve() == real:
        return Session(as_typed)
    return Session(real)
