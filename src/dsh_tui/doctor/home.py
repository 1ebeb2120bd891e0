"""The DSH home and our own folders."""

import os
from collections import Counter
from collections.abc import Iterator

from dsh_tui.doctor import Finding
from dsh_tui.i18n import _
from dsh_tui.log.events import NEWEST_FORMAT
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, desktop_home, newest_first
from dsh_tui.store.folders import cache_dir, state_dir


def home_findings(home: Home) -> Iterator[Finding]:
    headers = {session: read_head(session, events=1).header for session in newest_first(home.sessions())}
    if headers:
        yield Finding("ok", _("{path}, sessions: {count}").format(path=home.path, count=len(headers)))
    else:
        remedy = _("Start one in DSH, or name another home with --home. Run as the user that DSH runs as.")
        yield Finding("warning", _("{path} has no sessions that can be seen.").format(path=home.path), remedy)

    for version, count in sorted(Counter(header.version for header in headers.values() if header).items()):
        text = _("Log format {version}, sessions: {count}").format(version=version, count=count)
        if version > NEWEST_FORMAT:
            yield Finding("warning", text, _("Upgrade dsh-tui: this format is newer than it knows."))
        elif version == 0:
            yield Finding(
                "note", text, _("These hosts take no lock. Log in to tell a running session from a dead one.")
            )
        else:
            yield Finding("ok", text)
    if unreadable := [session.name for session, header in headers.items() if not header]:
        text = _("Logs whose header cannot be read: {count}").format(count=len(unreadable))
        yield Finding("warning", text, _("`dsh-tui status {session}` names the cause.").format(session=unreadable[0]))

    for blind_spot in home.blind_spots():
        yield Finding("warning", blind_spot, _("Sessions there are missing from every list."))
    desktop = Home(desktop_home())
    if desktop.path != home.path and desktop.projects():
        text = _("The desktop app keeps its own sessions in {path}.").format(path=desktop.path)
        yield Finding("note", text, _("Name that folder with --home to see them."))

    for folder, variable in ((state_dir(), "DSHMON_STATE_DIR"), (cache_dir(), "DSHMON_CACHE_DIR")):
        existing = next(path for path in (folder, *folder.absolute().parents) if os.access(path, os.F_OK))
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            text = _("{path} cannot be written. Watching works, but nothing is kept there.").format(path=folder)
            yield Finding("warning", text, _("Set ${variable} to a folder of your own.").format(variable=variable))
