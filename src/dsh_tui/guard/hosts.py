"""The logged-in hosts, for the length of one look. Nothing stays connected, so a restart needs no handling."""

from __future__ import annotations

from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING

from dsh_tui.errors import Problem
from dsh_tui.host.errors import HostProblem, NoLogin, SessionNotFound
from dsh_tui.rules.boot import is_lockless
from dsh_tui.state.report import Report
from dsh_tui.store.logins import DamagedLogins, load_logins

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient

_TIMEOUT_SECONDS = 10


class Hosts(AsyncExitStack):
    """No host is called until the first question."""

    def __init__(self) -> None:
        super().__init__()
        self._held: dict[HostClient, set[str]] | None = None
        # Why some host could not be asked.
        self.problem: Problem | None = None

    async def holder(self, root: Report) -> HostClient | None:
        return next((client for client, held in (await self._survey()).items() if root.id in held), None)

    async def client_for(self, root: Report) -> HostClient:
        """The holder, or else a host that can load the session without migrating its log."""
        if holder := await self.holder(root):
            return holder
        clients = list(await self._survey())
        for client in clients:
            if client.abilities.locks_sessions != is_lockless(root):
                with suppress(SessionNotFound):
                    await client.projections(root.id)
                    return client
        raise self.problem or (SessionNotFound(clients[0].address) if clients else NoLogin())

    async def _survey(self) -> dict[HostClient, set[str]]:
        if self._held is None:
            self._held = {}
            try:
                logins = load_logins()
            except DamagedLogins as problem:
                logins, self.problem = [], problem
            for login in logins:
                from dsh_tui.host.client import HostClient  # aiohttp and pydantic, which an idle guard can do without

                try:
                    client = await self.enter_async_context(HostClient(login, _TIMEOUT_SECONDS))
                    self._held[client] = await client.held_sessions()
                except HostProblem as problem:
                    self.problem = self.problem or problem
        return self._held
