"""The fleet's action keys. They run the same actions as a session's screen, for the row or for the marked ones."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from textual.binding import Binding
from textual.screen import Screen

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import ActionOffer, Form, FormAnswer, Option
from dsh_tui.actions.table import ACTIONS, is_offered
from dsh_tui.app import MonitorApp
from dsh_tui.errors import Problem
from dsh_tui.fleet.entry import HERE, Entry, SessionKey
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.order import Family
from dsh_tui.fleet.ssh import Remote
from dsh_tui.i18n import _
from dsh_tui.screens.controls import Controls, action_of, ask_for_login, latest_outcome, warn
from dsh_tui.screens.fleet.controllers import ControllerPool
from dsh_tui.terminal.lending import lend_terminal
from dsh_tui.text import Line, one_line
from dsh_tui.views.document import ToFile, ToRow
from dsh_tui.views.fleet import full_name
from dsh_tui.views.keys import key_label

FLEET_ACTIONS = (
    *("approve", "pause", "force-pause", "resume", "cancel", "say", "new", "login"),
    *("queue", "job", "schedule", "permission", "plan-mode", "rename", "fork", "export", "budget"),
)
_FOR_MARKED = ("pause", "resume")
_MOST_MARKED = 40
# An action, and its session unless it is for the marked ones.
_Job = tuple[str, SessionKey | None]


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
        self._machines = [source.name for source in sources]
        self._pool = ControllerPool(screen, sources, on_change)
        self._controls = Controls(screen, lambda _session_id: None)
        self._connecting: dict[SessionKey, Entry] = {}
        self._busy: set[_Job] = set()

    def notices(self) -> list[Line]:
        """The newest first."""
        lines = [line for controller in self._pool.running if (line := latest_outcome(controller))]
        for entry in self._connecting.values():
            lines.append([(one_line(full_name(entry), 30) + "  ", "bold"), ("○ " + _("asking its host…"), "dim")])
        return lines[::-1]

    def attach(self, entry: Entry, first: ToFile | ToRow | None = None) -> None:
        """Open a session: at its end, at a row, or in the review of its changes."""
        from dsh_tui.screens.session.screen import SessionScreen

        if remote := self._pool.remote_of(entry.machine):
            options = []
            if self._app.read_only:
                options.append("--read-only")
            if self._app.settings.ascii:
                options.append("--ascii")
            if isinstance(first, ToRow):
                options.append(f"--row={first.row}")
            elif first is not None:
                options.append("--review")
            self._run_there(remote, ["attach", *options, "--", entry.key.session], full_name(entry))
            return
        try:
            self._app.push_screen(SessionScreen(self._pool.session_of(entry), first=first))
        except Problem as problem:
            warn(self._app, problem)

    def log_in(self, family: Family | None) -> None:
        """Connect the selected session's machine to a host. A login is kept on the machine that uses it."""
        machine = family.entry.machine if family else HERE
        if machine != HERE and (remote := self._pool.remote_of(machine)):
            self._run_there(remote, ["login"], machine)
        else:
            ask_for_login(self._app)

    def start(self, action_id: str, family: Family) -> None:
        entry = family.lead if action_id == "approve" else family.entry
        if action_id == "pause":
            self._work((action_id, entry.key), self._pause(entry))
        else:
            self._ask(action_id, full_name(entry), partial(self._pool.controller_of, entry))

    def new_session(self, family: Family | None) -> None:
        """Start a session. The selected one's folder is suggested, if it is on the machine that is picked."""
        from dsh_tui.screens.dialogs.form import FormDialog

        def start_on(machine: str) -> None:
            folder = ""
            if family and family.entry.machine == machine:
                folder = family.entry.cwd or ""
            self._ask("new", machine, partial(self._pool.controller_of_machine, machine), folder)

        def picked(answer: FormAnswer | None) -> None:
            if answer:
                start_on(answer.selected[0])

        if len(self._machines) == 1:
            start_on(self._machines[0])
        else:
            form = Form(options=tuple(Option(machine, machine) for machine in self._machines))
            self._app.push_screen(FormDialog(ActionOffer(_("New session: on which machine?")), form), picked)

    def start_bulk(self, action_id: str, entries: list[Entry], on_sent: Callable[[], object]) -> None:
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

    def _run_there(self, remote: Remote, arguments: list[str], heading: str) -> None:
        command = remote.command(*arguments, terminal=True)
        try:
            lend_terminal(self._app, command, heading, after_failure=_("Press Enter to return to the fleet."))
        except Problem as problem:
            warn(self._app, problem)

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

    async def _pause(self, entry: Entry) -> None:
        """A pause usually asks nothing, so the keys stay free for the next row."""
        self._connecting[entry.key] = entry
        self._on_change()
        try:
            controller = await self._pool.controller_of(entry)
        finally:
            self._connecting.pop(entry.key, None)
            self._on_change()
        await self._controls.start("pause", controller)

    def _ask(
        self, action_id: str, about: str, get_controller: Callable[[], Awaitable[Controller]], subject: str = ""
    ) -> None:
        """Run an action that has dialogs. From this moment, no key reaches the fleet until they are over."""
        from dsh_tui.screens.dialogs.waiting import WaitingDialog

        action = ACTIONS[action_id]
        waiting = WaitingDialog(_(action.title), about)
        self._app.push_screen(waiting)

        async def run() -> None:
            try:
                controller = await get_controller()
                if waiting.is_active:  # else the user gave up
                    waiting.stand_back()
                    await self._controls.run(action, controller, subject, on_asked=waiting.vanish)
            except Problem as problem:
                warn(self._app, problem)
            finally:
                waiting.vanish()

        self._screen.run_worker(run())
