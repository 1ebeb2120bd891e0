"""Calling the user from inside the app: the bell, the terminal's title and a terminal notification."""

import time

from dsh_tui.app import MonitorApp
from dsh_tui.fleet.calls import Notifier
from dsh_tui.fleet.entry import Entry, local_entry
from dsh_tui.fleet.outgoing import discreet
from dsh_tui.state.report import Report
from dsh_tui.text import joined, plain
from dsh_tui.views.fleet import badge_of, call_line, name_of

# When a host dies, all its sessions call at once.
_MOST_NOTIFICATIONS = 3


class Alerts:
    """The bell, the terminal's title and its notifications.

    For the screen at the bottom of the stack, which outlives the others. Call `ring` each second while `pending`.
    """

    def __init__(self, app: MonitorApp) -> None:
        # The last call that the user may not have seen. It stays in the title until it is cleared.
        self.unseen = ""
        self._app = app
        self._wanted = app.settings.notifications
        self.notifier = Notifier()
        self._report: Report | None = None
        self._own_title = ""

    @property
    def pending(self) -> bool:
        """A change is still settling."""
        return self.notifier.wait(time.monotonic()) is not None

    def follow(self, report: Report) -> None:
        """All that a screen of one session needs. Its title is always that session's status."""
        if report is not self._report:
            self._report = report
            entry = discreet(local_entry(report))
            self._own_title = f"{badge_of(entry)[0]} {name_of(entry)}"
            self.notifier.update(entry, time.monotonic(), at_start=True)
        self._call()
        self._set_title(self._own_title)

    def ring(self, resting_title: str) -> list[Entry]:
        if calls := self._call():
            self.unseen = plain(call_line(calls[-1]))
        self._set_title(self.unseen or resting_title)
        return calls

    def close(self) -> None:
        self._app.restore_terminal_title()

    def _call(self) -> list[Entry]:
        calls = [discreet(entry) for entry in self.notifier.due(time.monotonic())]
        if calls and self._wanted.bell:
            self._app.bell()
        if self._wanted.terminal:
            for entry in calls[:_MOST_NOTIFICATIONS]:
                self._app.notify_terminal(plain(call_line(entry)))
        return calls

    def _set_title(self, title: str) -> None:
        if self._wanted.title:
            self._app.set_terminal_title(joined(" · ", title, "dsh-tui"))
