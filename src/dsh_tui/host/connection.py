"""One session on one host, followed through every disconnection."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from dsh_tui.host import errors
from dsh_tui.host.client import HostClient
from dsh_tui.host.link_state import ConnectionStatus, LinkState
from dsh_tui.host.models import CommandsChanged, Delta, HostCommand, ReplyOver, Update
from dsh_tui.host.wire import HostStream
from dsh_tui.store.logins import Login
from dsh_tui.text import printable

FIRST_RETRY_SECONDS = 0.25
LAST_RETRY_SECONDS = 8
TAIL_CHARACTERS = 4000


class HostConnection:
    """Follows one session on one host, and reconnects when the host is lost."""

    def __init__(self, login: Login, session_id: str, on_change: Callable[[], None]) -> None:
        self.state = LinkState(address=login.address)
        self.client: HostClient | None = None
        self._login = login
        self._session_id = session_id
        self._on_change = on_change
        self._commands: tuple[HostCommand, ...] | None = None
        self._text = self._reasoning = ""

    async def run(self) -> None:
        delay = FIRST_RETRY_SECONDS
        while True:
            began = monotonic()
            try:
                async with HostClient(self._login) as client:
                    await self._track(client)
            except errors.HostProblem as problem:
                self._fail(problem)
            if monotonic() - began > LAST_RETRY_SECONDS:
                delay = FIRST_RETRY_SECONDS
            await asyncio.sleep(delay)
            delay = min(2 * delay, LAST_RETRY_SECONDS)

    def _forget_loaded_session(self) -> None:
        self._commands = None
        self._text = ""
        self._reasoning = ""

    async def _track(self, client: HostClient) -> None:
        self._forget_loaded_session()
        async with client.watch(self._session_id) as watch:
            async for update in watch:
                self._on_update(update)
                if not watch.updates:
                    await self._list_commands(client, watch)
                    self._publish(self._describe(client, watch), client)

    def _on_update(self, update: Update) -> None:
        match update:
            case Delta(text, reasoning):
                self._text = (self._text + text)[-TAIL_CHARACTERS:]
                self._reasoning = (self._reasoning + reasoning)[-TAIL_CHARACTERS:]
            case ReplyOver():
                self._text = self._reasoning = ""
            case CommandsChanged():
                self._commands = None

    async def _list_commands(self, client: HostClient, watch: HostStream) -> None:
        if not watch.presence.loaded:
            self._forget_loaded_session()
        elif self._commands is None:
            # Listing would load the session on a host that has just restarted or let it go.
            await watch.catch_up()
            if watch.presence.loaded:
                try:
                    self._commands = () if watch.presence.subagent else await client.load_commands(self._session_id)
                except errors.SubagentSession:
                    self._commands = ()

    def _describe(self, client: HostClient, watch: HostStream) -> LinkState:
        presence = watch.presence
        if not presence.listed:
            missing = LinkState.failed(
                ConnectionStatus.NOT_LISTED, errors.SessionNotFound(client.address), client.address
            )
            return replace(missing, abilities=client.abilities)
        return LinkState(
            ConnectionStatus.CONNECTED,
            address=client.address,
            abilities=client.abilities,
            loaded=presence.loaded,
            running=presence.running,
            subagent=presence.subagent,
            seq=presence.seq,
            commands=self._commands,
            pending=tuple(watch.pending.values()),
            text=printable(self._text),
            reasoning=printable(self._reasoning),
        )

    def _fail(self, problem: errors.HostProblem) -> None:
        denied = isinstance(problem, errors.Unauthorised | errors.Forbidden)
        connection = ConnectionStatus.UNAUTHORISED if denied else ConnectionStatus.DOWN
        self._publish(LinkState.failed(connection, problem, self._login.address), None)

    def _publish(self, state: LinkState, client: HostClient | None) -> None:
        self.state = state
        self.client = client
        self._on_change()
