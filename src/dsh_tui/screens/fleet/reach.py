"""Reaching the fleet's sessions: a controller for one on this machine, for as long as it is in use."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any

from textual.screen import Screen

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import Unavailable
from dsh_tui.app import MonitorApp
from dsh_tui.fleet.entry import HERE, Entry, Key
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.remote import RemoteSource
from dsh_tui.fleet.ssh import Remote
from dsh_tui.i18n import _
from dsh_tui.log.home import Session

# Long enough for the last outcome to be read.
_KEPT_SECONDS = 25


class Sessions:
    def __init__(self, screen: Screen[Any], sources: Sequence[Source], on_change: Callable[[], object]) -> None:
        self._screen, self._on_change = screen, on_change
        self._sources = {source.name: source for source in sources}
        self._held: dict[Key, tuple[Entry, asyncio.Future[Controller]]] = {}
        self._used_at: dict[Key, float] = {}

    @property
    def controllers(self) -> list[tuple[Entry, Controller]]:
        return [(entry, ready.result()) for entry, ready in self._held.values() if ready.done()]

    def remote_of(self, entry: Entry) -> Remote | None:
        source = self._sources[entry.machine]
        return source.remote if isinstance(source, RemoteSource) else None

    def session_of(self, entry: Entry) -> Session:
        source = self._sources[HERE]
        if isinstance(source, LocalSource) and (session := source.session_of(entry)):
            return session
        raise Unavailable(_("{session} was removed.").format(session=entry.id))

    async def controller_of(self, entry: Entry) -> Controller:
        self._used_at[entry.key] = time.monotonic()
        if entry.key not in self._held:
            session, ready = self.session_of(entry), asyncio.Future[Controller]()
            self._held[entry.key] = entry, ready
            self._screen.run_worker(self._hold(entry.key, session, ready))
        return await asyncio.shield(self._held[entry.key][1])

    async def _hold(self, key: Key, session: Session, ready: asyncio.Future[Controller]) -> None:
        from dsh_tui.actions.attach import controlling

        app = self._screen.app
        assert isinstance(app, MonitorApp)
        async with controlling(session, read_only=app.read_only) as controller:
            app.controllers.append(controller)
            controller.listeners.append(self._on_change)
            ready.set_result(controller)
            try:
                while time.monotonic() - self._used_at[key] < _KEPT_SECONDS:
                    await asyncio.sleep(1)
                    if not self._screen.is_active or any(sent.under_way for sent in controller.sent):
                        self._used_at[key] = time.monotonic()
            finally:
                app.controllers.remove(controller)
                del self._held[key], self._used_at[key]
