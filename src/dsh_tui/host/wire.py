"""What the two wires have in common, and what each must supply."""

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from dsh_tui.host.abilities import Abilities
from dsh_tui.host.errors import NotAHost
from dsh_tui.host.models import (
    Delivery,
    Delta,
    ListedSession,
    Model,
    PendingRequest,
    Presence,
    Projections,
    ReplyBegun,
    ReplyOver,
    Settled,
    StreamedEvent,
    Synced,
    Update,
)
from dsh_tui.host.sockets import Sockets
from dsh_tui.host.transport import Transport

M = TypeVar("M", bound=Model)
Json = dict[str, Any]


class Wire(ABC):
    """How one generation of the host spells each call."""

    abilities: Abilities
    attachments: str  # what commands/execute calls its third argument

    def __init__(self, transport: Transport) -> None:
        self.transport = transport

    def parse(self, model: type[M], value: object) -> M:
        try:
            return model.model_validate(value)
        except ValidationError:
            raise NotAHost(self.transport.address, model.__name__) from None

    @abstractmethod
    async def probe(self) -> None:
        """Raise NotAHost unless the host speaks this wire."""

    @abstractmethod
    async def session_call(self, verb: str, request: Json) -> Any:
        """A call such as create, cancel or fork, whose request is the same on every wire."""

    @abstractmethod
    async def sessions(self) -> list[ListedSession]: ...

    @abstractmethod
    async def held(self) -> set[str]: ...

    @abstractmethod
    async def projections(self, session_id: str) -> Projections: ...

    @abstractmethod
    async def prompt(self, request: Json, request_id: str) -> None: ...

    @abstractmethod
    async def prompt_subagent(self, request: Json, delivery: Delivery, request_id: str) -> None: ...

    @abstractmethod
    async def interrupt_subagent(self, request: Json) -> None: ...

    @abstractmethod
    def watch(self, session_id: str | None) -> "HostStream": ...


class HostStream(ABC):
    """One session's updates, or with None every session's requests. It ends by raising, and never loads a session."""

    def __init__(self, wire: Wire, session_id: str | None) -> None:
        self.wire = wire
        self.session_id = session_id
        self.sockets = Sockets(wire.transport)
        self.presence = Presence()
        self.pending: dict[str, PendingRequest] = {}
        self.updates: deque[Update] = deque()
        # Whether the model is being asked just now, and how many such requests have begun since the stream did.
        self.replying = False
        self.requests_begun = 0

    async def start(self) -> None:
        # Subscribe before listing, so that no change falls between the two.
        await self.subscribe()
        await self.refresh_presence()
        await self.catch_up()
        self.updates.append(Synced())

    async def catch_up(self) -> None:
        """Bring `presence` and `pending` up to this moment, on the very process that the watch began with."""
        await self.sockets.round_trip()
        for _frame in range(self.sockets.backlog()):
            self.on_frame(await self.sockets.next())
        await self.follow()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Update:
        while not self.updates:
            self.on_frame(await self.sockets.next())
            if not self.sockets.backlog():
                await self.follow()
        return self.updates.popleft()

    def move(self, **changes: Any) -> None:
        self.presence = replace(self.presence, **changes)
        self.updates.append(self.presence)

    def ask(self, request_id: str, session_id: str, details: Json) -> None:
        if self.session_id in (None, session_id):
            request = self.wire.parse(PendingRequest, details | {"id": request_id, "sessionId": session_id})
            self.pending[request_id] = request
            self.updates.append(request)

    def settle(self, request_id: str) -> None:
        if self.pending.pop(request_id, None):
            self.updates.append(Settled(request_id))

    def log(self, raw: object) -> None:
        event = self.wire.parse(StreamedEvent, raw)
        self.presence = replace(self.presence, seq=event.seq)
        self.updates.append(event)
        if self.wire.abilities.announces_requests:
            return
        # Such a host streams the model's reply through the log itself.
        match event.type, event.data:
            case "step/start" | "llm/retry-started", _:
                self.requests_begun += 1
            case "assistant/chunk", {"chunk": chunk}:
                self.begin_reply()
                self.write(chunk)
            case "assistant/message" | "llm/retry" | "step/end", _:
                self.end_reply()

    def begin_reply(self) -> None:
        if not self.replying:
            self.replying = True
            self.updates.append(ReplyBegun())

    def end_reply(self) -> None:
        self.replying = False
        self.updates.append(ReplyOver())

    def write(self, chunk: object) -> None:
        match chunk:
            case {"type": "text-delta", "text": str(text)}:
                self.updates.append(Delta(text=text))
            case {"type": "reasoning-delta", "text": str(text)}:
                self.updates.append(Delta(reasoning=text))

    @abstractmethod
    async def subscribe(self) -> None: ...

    @abstractmethod
    async def refresh_presence(self) -> None:
        """Find the session in the host's list."""

    @abstractmethod
    async def follow(self) -> None:
        """Start or stop reading the session's events, as its presence allows."""

    @abstractmethod
    def on_frame(self, frame: object) -> None:
        """Turn one frame into updates."""

    @abstractmethod
    async def answer(self, request: PendingRequest, value: str | Json) -> None: ...
