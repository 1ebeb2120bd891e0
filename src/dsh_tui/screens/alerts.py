"""Calling the user from inside the app: the bell, the terminal's title and a terminal notification."""

import os
import time

from dsh_tui.app import MonitorApp
from dsh_tui.fleet.calls import Notifier
from dsh_tui.fleet.entry import Entry, local_entry
from dsh_tui.state.report import Report
from dsh_tui.text import ASCII, one_line, plain
from dsh_tui.views.fleet import badge_of, call_line, name_of

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
# When a host dies, all its sessions call at once.
_MOST_NOTIFICATIONS = 3


class Alerts:
    """For the screen at the bottom of the stack, which outlives the others. Call `ring` each second while `pending`."""

    def __init__(self, app: MonitorApp) -> None:
        # The last call that the user may not have seen. It stays in the title until it is cleared.
        self.unseen = ""
        self._app, self._wanted = app, app.settings.notifications
        self._notifier = Notifier()
        self._title: str | None = None
        self._report: Report | None = None
        self._own_title = ""

    @property
    def pending(self) -> bool:
        """A change is still settling."""
        return self._notifier.wait(time.monotonic()) is not None

    def see(self, entry: Entry, *, at_start: bool) -> None:
        self._notifier.see(entry, time.monotonic(), at_start=at_start)

    def follow(self, report: Report) -> None:
        """All that a screen of one session needs. Its title is always that session's status."""
        if report is not self._report:
            self._report, entry = report, local_entry(report)
            self._own_title = f"{badge_of(entry)[0]} {name_of(entry)}"
            self.see(entry, at_start=True)
        self._call()
        self._set_title(self._own_title)

    def ring(self, resting_title: str) -> list[Entry]:
        if calls := self._call():
            self.unseen = plain(call_line(calls[-1]))
        self._set_title(self.unseen or resting_title)
        return calls

    def close(self) -> None:
        if self._title is not None:
            # A terminal that keeps no stack of titles is at least not left with a false one.
            self._write("\x1b]2;\x07" + _RESTORE_TITLE)
            self._title = None

    def _call(self) -> list[Entry]:
        calls = self._notifier.due(time.monotonic())
        if calls and self._wanted.bell:
            self._app.bell()
        for entry in calls[:_MOST_NOTIFICATIONS] if self._wanted.terminal else ():
            # Our name comes first, since some terminals take a leading number for a command.
            notification = f"\x1b]9;dsh-tui: {self._clean(plain(call_line(entry)))}\x07"
            self._write(f"\x1bPtmux;\x1b{notification}\x1b\\" if os.environ.get("TMUX") else notification)
        return calls

    def _set_title(self, title: str) -> None:
        if self._wanted.title and title != self._title:
            text = self._clean(f"{title} · dsh-tui" if title else "dsh-tui")
            self._write(f"{_SAVE_TITLE if self._title is None else ''}\x1b]2;{text}\x07")
            self._title = title

    def _clean(self, text: str) -> str:
        return one_line(text, 200).translate(ASCII if self._app.settings.ascii else {})

    def _write(self, sequence: str) -> None:
        if driver := self._app._driver:
            driver.write(sequence)
