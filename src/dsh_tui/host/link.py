"""A session's live connection, through whichever logged-in host holds it. It never loads a cold session."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from dsh_tui.host.errors import HostDown, NoLogin
from dsh_tui.host.link_state import ConnectionStatus, LinkState
from dsh_tui.store.logins import DamagedLogins, Login, load_logins

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient
    from dsh_tui.host.connection import HostConnection

LOGIN_CHECK_SECONDS = 2


class HostLink:
    """A session's link to the best of the logged-in hosts. Run `run()` as a task and cancel it to stop."""

    def __init__(self, session_id: str, on_change: Callable[[LinkState], object] | None = None) -> None:
        self.session_id = session_id
        self.state = LinkState()
        self._on_change = on_change
        self._trackers: dict[Login, tuple[HostConnection, asyncio.Task[None]]] = {}
        self._chosen: HostConnection | None = None
        self._without_hosts = LinkState()
        self._changed = asyncio.Event()
        self._logins_changed = asyncio.Event()

    @property
    def client(self) -> HostClient:
        """The client of the host in `state`. With no connection, this raises the problem that says why."""
        if self.state.connected and self._chosen and self._chosen.client:
            return self._chosen.client
        raise (self.state.problem or HostDown(self.state.address)).with_traceback(None)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._logins_changed.clear()
                self._track_logins(tasks)
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOGIN_CHECK_SECONDS):
                        await self._logins_changed.wait()

    def relogin(self) -> None:
        """Read the logins now, and try at once every host that is not connected."""
        for login, (tracker, task) in list(self._trackers.items()):
            if tracker.state.problem:
                task.cancel()
                del self._trackers[login]
        self._logins_changed.set()

    async def until(self, condition: Callable[[LinkState], object]) -> LinkState:
        while not condition(self.state):
            await self._changed.wait()
        return self.state

    def _track_logins(self, tasks: asyncio.TaskGroup) -> None:
        try:
            logins = load_logins()
            self._without_hosts = LinkState.failed(ConnectionStatus.NO_LOGIN, NoLogin())
        except DamagedLogins as problem:
            logins = []
            self._without_hosts = LinkState.failed(ConnectionStatus.NO_LOGIN, problem)
        before = self._trackers
        self._trackers = {
            login: before.pop(login) if login in before else self._start(login, tasks) for login in logins
        }
        for _tracker, task in before.values():
            task.cancel()
        self._choose()

    def _start(self, login: Login, tasks: asyncio.TaskGroup) -> tuple[HostConnection, asyncio.Task[None]]:
        from dsh_tui.host.connection import (
            HostConnection,  # aiohttp and pydantic, which nobody without a login pays for
        )

        tracker = HostConnection(login, self.session_id, self._choose)
        return tracker, tasks.create_task(tracker.run())

    def _choose(self) -> None:
        self._chosen = min((tracker for tracker, _task in self._trackers.values()), key=_rank, default=None)
        state = self._chosen.state if self._chosen else self._without_hosts
        if state != self.state:
            self.state = state
            self._changed.set()
            self._changed.clear()
            if self._on_change:
                self._on_change(state)


def _rank(tracker: HostConnection) -> tuple[bool, bool, bool, int]:
    """The holder wins. Nothing is called cold while a host that may hold it has yet to answer."""
    state = tracker.state
    unheard = state.connection is ConnectionStatus.CONNECTING
    return not state.running, not state.loaded, not unheard, list(ConnectionStatus).index(state.connection)
