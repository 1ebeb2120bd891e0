"""Reaching the fleet's sessions: a controller for each, here or on another machine, for as long as it is in use."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any

from textual.screen import Screen

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import Unavailable
from dsh_tui.actions.remote import RemoteController
from dsh_tui.actions.session_controller import SessionController
from dsh_tui.app import MonitorApp
from dsh_tui.errors import Problem
from dsh_tui.fleet.entry import HERE, Entry, SessionKey
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.remote import RemoteSource
from dsh_tui.fleet.ssh import Remote
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.sessions.live import LiveSession

# Long enough for the last outcome to be read.
_KEPT_SECONDS = 25


class ControllerPool:
    """Starts a session's controller when it is first needed, and stops it once it has been idle for a while."""

    def __init__(self, screen: Screen[Any], sources: Sequence[Source], on_change: Callable[[], object]) -> None:
        assert isinstance(screen.app, MonitorApp)
        self.running: list[Controller] = []
        self._screen = screen
        self._app = screen.app
        self._on_change = on_change
        self._sources = {source.name: source for source in sources}
        self._held: dict[SessionKey, asyncio.Future[Controller]] = {}
        self._used_at: dict[Controller, float] = {}

    def remote_of(self, machine: str) -> Remote | None:
        source = self._sources[machine]
        return source.remote if isinstance(source, RemoteSource) else None

    def session_of(self, entry: Entry) -> Session:
        source = self._sources[HERE]
        if isinstance(source, LocalSource) and (session := source.session_of(entry)):
            return session
        raise Unavailable(_("{session} was removed.").format(session=entry.id))

    async def controller_of(self, entry: Entry) -> Controller:
        """A controller that is ready to make offers."""
        read_only = self._app.read_only
        if remote := self.remote_of(entry.machine):
            return await self._get(entry.key, lambda: RemoteController(remote, entry.key.session, read_only=read_only))
        session = self.session_of(entry)
        return await self._get(entry.key, lambda: SessionController(LiveSession(session), read_only=read_only))

    async def controller_of_machine(self, machine: str) -> Controller:
        """The controller that starts sessions there."""
        from dsh_tui.actions.starting import MachineController

        read_only = self._app.read_only
        key = SessionKey(machine, "")
        if remote := self.remote_of(machine):
            return await self._get(key, lambda: RemoteController(remote, read_only=read_only))
        source = self._sources[machine]
        assert isinstance(source, LocalSource)
        return await self._get(key, lambda: MachineController(source.home, read_only=read_only))

    async def _get(self, key: SessionKey, make: Callable[[], Controller]) -> Controller:
        held = self._held.get(key)
        if held is None or (held.done() and held.result().lost):
            held = self._held[key] = asyncio.Future()
            self._screen.run_worker(self._hold(key, make(), held))
        controller = await asyncio.shield(held)
        self._used_at[controller] = time.monotonic()
        return controller

    async def _hold(self, key: SessionKey, controller: Controller, ready: asyncio.Future[Controller]) -> None:
        try:
            async with controller.running():
                ready.set_result(controller)
                try:
                    await self._keep_while_in_use(controller)
                finally:
                    self._forget(key, ready)
        except Problem as problem:
            self._forget(key, ready)
            ready.set_exception(problem)

    def _forget(self, key: SessionKey, ready: asyncio.Future[Controller]) -> None:
        if self._held.get(key) is ready:
            del self._held[key]

    async def _keep_while_in_use(self, controller: Controller) -> None:
        self._app.controllers.append(controller)
        self.running.append(controller)
        self._used_at[controller] = time.monotonic()
        controller.listeners.append(self._on_change)
        try:
            while time.monotonic() - self._used_at[controller] < _KEPT_SECONDS:
                await asyncio.sleep(1)
                if not self._screen.is_active or any(result.under_way for result in controller.sent):
                    self._used_at[controller] = time.monotonic()
        finally:
            self._app.controllers.remove(controller)
            self.running.remove(controller)
            del self._used_at[controller]
