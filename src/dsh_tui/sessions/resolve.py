"""From what a person typed for SESSION to one session."""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session
from dsh_tui.text import one_line

_SHOWN = 8


def resolve(wanted: str, locate_home: Callable[[], Home]) -> Session:
    """In order: a path, an id, `latest`, the start of an id, words of the title."""
    if os.sep in wanted or wanted in (".", "..") or (".jsonl" in wanted and os.path.isfile(wanted)):  # noqa: PTH113
        if (path := Path(os.path.expanduser(wanted))).exists():  # noqa: PTH111 (it never raises)
            return _at_path(path.resolve())
        if wanted.startswith((os.sep, ".", "~")) or ".jsonl" in wanted:
            raise Problem(_("There is no file or folder {path}.").format(path=wanted))
    home = locate_home()
    sessions = home.sessions()
    found = [session for session in sessions if wanted in (session.name, session.name.removeprefix("session-"))]
    if not found and wanted == "latest":
        found = list(islice(filter(_is_root, newest_first(sessions)), 1))
    if not found and wanted.strip():
        found = [session for session in sessions if session.name.startswith((wanted, f"session-{wanted}"))]
        found = found or _by_title(wanted, sessions)
    if not found and os.path.isfile(wanted):  # noqa: PTH113
        return _at_path(Path(wanted).resolve())
    if len(found) == 1:
        return found[0]
    if not (recent := newest_first(sessions)):
        raise Problem(_("There are no sessions in {home}.").format(home=home.path))
    if len(found) > 1:
        message = _("{count} sessions match “{wanted}”:").format(count=len(found), wanted=wanted)
        raise Problem(_listing(message, newest_first(found)))
    raise Problem(_listing(_("No session matches “{wanted}”. The latest are:").format(wanted=wanted), recent))


def newest_first(sessions: list[Session]) -> list[Session]:
    """Those that have a log, by when it was last written."""
    written = {}
    for session in sessions:
        with suppress(OSError):
            if log := session.log():
                written[session] = log.stat().st_mtime_ns
    return sorted(written, key=written.__getitem__, reverse=True)


def _at_path(path: Path) -> Session:
    if path.is_dir():
        if not Session(path).log():
            raise Problem(_("There is no session log in {path}.").format(path=path))
        return Session(path)
    if not path.is_file():
        raise Problem(_("{path} is not a regular file. Save the log to one first.").format(path=path))
    # The newest generation in a session's folder stands for the session, so that a migration is followed.
    session = Session(path.parent)
    return session if session.home and session.log() == path else Session(path.parent, path)


def _is_root(session: Session) -> bool:
    header = read_head(session, events=1).header
    return header is not None and header.subagent_of is None


def _by_title(wanted: str, sessions: list[Session]) -> list[Session]:
    words = wanted.casefold().split()
    titles = {session: _title(session).casefold() for session in sessions}
    found = [session for session, title in titles.items() if all(word in title for word in words)]
    found = [session for session in found if _is_root(session)] or found
    return [session for session in found if titles[session].split() == words] or found


def _title(session: Session) -> str:
    from dsh_tui.sessions.follower import LogFollower  # not needed to resolve an id, which must be quick

    follower = LogFollower(session)
    follower.catch_up()
    follower.save()
    return follower.state.name


def _listing(message: str, sessions: list[Session]) -> str:
    lines = [f"  {session.name}  {one_line(_title(session), 60)}".rstrip() for session in sessions[:_SHOWN]]
    if len(sessions) > _SHOWN:
        lines.append("  " + _("and {count} more").format(count=len(sessions) - _SHOWN))
    return "\n".join([message, *lines])
