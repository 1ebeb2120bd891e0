"""The fleet's action keys. They run the same actions as a session's screen, for the row or for the marked ones."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from textual.binding import Binding
from textual.screen import Screen

from dsh_tui.actions.table import is_offered
from dsh_tui.app import MonitorApp
from dsh_tui.errors import Problem
from dsh_tui.fleet.entry import HERE, Entry, Key
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.order import Family
from dsh_tui.i18n import _
from dsh_tui.screens.controls import Controls, action_of, ask_for_login, latest_outcome, warn
from dsh_tui.screens.fleet.reach import ControllerPool
from dsh_tui.screens.fleet.remote import run_in_terminal
from dsh_tui.text import Line, one_line
from dsh_tui.views.fleet import full_name
from dsh_tui.views.keys import key_label

FLEET_ACTIONS = ("approve", "pause", "force-pause", "resume", "cancel", "say", "login")
_FOR_MARKED = ("pause", "resume")
_MOST_MARKED = 40
# An action, and its session unless it is for the marked ones.
_Job = tuple[str, Key | None]


def is_likely(binding: Binding, family: Family, *, marked: bool) -> bool:
    """Whether to hint at a key. No host is asked until one is pressed, so this goes by the status."""
    action = action_of(binding)
    if action is None:
        return True
    if marked:
        return action.id in _FOR_MARKED
    return is_offered(action, family.lead.status)


class FleetActions:
    """Starts the fleet's actions, and has the lines that say what came of them."""

    def __init__(self, screen: Screen[Any], sources: Sequence[Source], on_change: Callable[[], object]) -> None:
        assert isinstance(screen.app, MonitorApp)
        self._screen = screen
        self._app = screen.app
        self._on_change = on_change
        self._pool = ControllerPool(screen, sources, on_change)
        self._controls = Controls(screen, lambda _session_id: None)
        self._connecting: dict[Key, Entry] = {}
        self._busy: set[_Job] = set()

    def notices(self) -> list[Line]:
        """The newest first."""
        lines = [line for controller in self._pool.running if (line := latest_outcome(controller))]
        for entry in self._connecting.values():
            lines.append([(one_line(full_name(entry), 30) + "  ", "bold"), ("○ " + _("asking its host…"), "dim")])
        return lines[::-1]

    def attach(self, entry: Entry) -> None:
        from dsh_tui.screens.session.screen import SessionScreen

        if remote := self._pool.remote_of(entry.machine):
            options = ["--read-only"] * self._app.read_only + ["--ascii"] * self._app.settings.ascii
            run_in_terminal(self._app, remote, ["attach", *options, "--", entry.key.session], full_name(entry))
            return
        try:
            self._app.push_screen(SessionScreen(self._pool.session_of(entry)))
        except Problem as problem:
            warn(self._app, problem)

    def log_in(self, family: Family | None) -> None:
        """Connect the selected session's machine to a host. A login is kept on the machine that uses it."""
        machine = family.entry.machine if family else HERE
        if machine != HERE and (remote := self._pool.remote_of(machine)):
            run_in_terminal(self._app, remote, ["login"], machine)
        else:
            ask_for_login(self._app)

    def start(self, action_id: str, family: Family, selected: Callable[[], object]) -> None:
        """`selected` gives the key under the cursor, which may move while the host is asked."""
        entry = family.lead if action_id == "approve" else family.entry
        self._work((action_id, entry.key), self._start(action_id, entry, lambda: selected() == family.entry.key))

    def start_together(self, action_id: str, entries: list[Entry], on_sent: Callable[[], object]) -> None:
        from dsh_tui.screens.fleet.bulk import BulkAction

        def sent() -> None:
            self._busy.discard((action_id, None))
            on_sent()

        if action_id not in _FOR_MARKED:
            message = _("Marked sessions can be paused, resumed or dismissed together. {key} clears the marks.")
            warn(self._app, message.format(key=key_label("fleet.clear")))
        elif len(entries) > _MOST_MARKED:
            warn(self._app, _("Mark at most {count} sessions for this.").format(count=_MOST_MARKED))
        else:
            self._work((action_id, None), BulkAction(self._app, self._pool, action_id).run(entries, sent))

    def _work(self, job: _Job, work: Coroutine[Any, Any, None]) -> None:
        """Do some work, unless the same is under way: a held key sends once."""

        async def run() -> None:
            try:
                await work
            except Problem as problem:
                warn(self._app, problem)
            finally:
                self._busy.discard(job)

        if job in self._busy:
            work.close()
        else:
            self._busy.add(job)
            self._screen.run_worker(run())

    async def _start(self, action_id: str, entry: Entry, is_selected: Callable[[], bool]) -> None:
        self._connecting[entry.key] = entry
        self._on_change()
        try:
            controller = await self._pool.controller_of(entry)
        finally:
            self._connecting.pop(entry.key, None)
            self._on_change()
        # Someone who has moved on to another row does not expect a dialog. A pause usually has none.
        if self._screen.is_active and (is_selected() or action_id == "pause"):
            await self._controls.start(action_id, controller)
