"""The wire of DSH 0.2: named arguments, and streams multiplexed on one WebSocket."""

from contextlib import aclosing
from typing import Any
from uuid import uuid4

from dsh_tui.host import errors
from dsh_tui.host.abilities import DSH_0_2
from dsh_tui.host.models import (
    CommandsChanged,
    Delivery,
    Delta,
    ListedSession,
    PendingRequest,
    Projections,
    SessionListing,
)
from dsh_tui.host.sockets import Sockets
from dsh_tui.host.wire import HostStream, Json, Wire

MUX = "/api/remote.mux"


def opening(stream: str, endpoint: str, **args: object) -> Json:
    return {"type": "open", "streamId": stream, "endpoint": endpoint, "payload": {"args": args}}


class NewWire(Wire):
    """The wire of the current host."""

    abilities = DSH_0_2
    attachments = "submittedAttachments"

    async def probe(self) -> None:
        await self._projections(str(uuid4()))

    async def session_call(self, verb: str, request: Json) -> Any:
        return await self.transport.call(f"session/{verb}", {"args": {"request": request}}, changes=True)

    async def sessions(self) -> list[ListedSession]:
        return [self.parse(ListedSession, item) for item in await self.items()]

    async def items(self) -> list[Json]:
        return self.parse(SessionListing, await self.transport.call("session/list", {"args": {"_request": {}}})).items

    async def held(self) -> set[str]:
        return set(await self.baseline())

    async def baseline(self) -> Json:
        """The projections of each loaded session."""
        async with aclosing(Sockets(self.transport)) as sockets:
            await sockets.open(MUX)
            await sockets.send(opening("control", "session/control"))
            while True:
                match await sockets.next():
                    case {"value": {"type": "baseline", "value": {"projections": dict(sessions)}}}:
                        return sessions
                    case {"type": "error", "error": dict(error)}:
                        raise errors.refusal(self.transport.address, error)

    async def projections(self, session_id: str) -> Projections:
        if (value := await self._projections(session_id)) is None:
            raise errors.SessionNotFound(self.transport.address)
        return self.parse(Projections, value)

    async def prompt(self, request: Json, request_id: str) -> None:
        await self.session_call("prompt", request | {"requestId": request_id})

    async def prompt_subagent(self, request: Json, delivery: Delivery, request_id: str) -> None:
        request = request | {"delivery": delivery, "requestId": request_id}
        await self.transport.call("subagents/prompt", {"args": {"request": request}}, changes=True)

    async def interrupt_subagent(self, request: Json) -> None:
        await self.transport.call("subagents/interruptByParent", {"args": request}, changes=True)

    def watch(self, session_id: str | None) -> HostStream:
        return NewStream(self, session_id)

    async def _projections(self, session_id: str) -> Any:
        return await self.transport.call("session/projections", {"args": {"request": {"sessionId": session_id}}})


class NewStream(HostStream):
    """A session's updates from the current host."""

    wire: NewWire
    _client_id = ""
    _address: Json | None = None
    _following: str | None = None
    _has_snapshot = False

    async def subscribe(self) -> None:
        await self.sockets.open(MUX)
        await self.sockets.send(opening("events", "$events"))
        while not self._client_id:
            self.on_frame(await self.sockets.next())

    async def refresh_presence(self) -> None:
        if self.session_id:
            for item in await self.wire.items():
                self._on_listed(item)

    async def follow(self) -> None:
        # Following loads a cold session. This socket dies with the host, so it never reaches a restarted one.
        if self._following and not self.presence.loaded:
            await self.sockets.send({"type": "cancel", "streamId": self._following})
            self._following = None
        elif self.presence.loaded and self._address and not self._following:
            self._following = str(uuid4())
            self._has_snapshot = False
            request = {"address": self._address, "assistantStream": True, "maxMessages": 1}
            await self.sockets.send(opening(self._following, "session/follow", request=request))
            while not self._has_snapshot:
                self.on_frame(await self.sockets.next())

    def on_frame(self, frame: object) -> None:
        match frame:
            case {"type": "item", "streamId": "events", "value": value}:
                self._on_notice(value)
            case {"type": "item", "streamId": self._following, "value": value}:
                self._on_followed(value)
            case {"type": "error", "streamId": "events" | self._following, "error": dict(error)}:
                raise errors.refusal(self.wire.transport.address, error)
            case {"type": "end", "streamId": "events" | self._following}:
                raise errors.HostDown(self.wire.transport.address)

    async def answer(self, request: PendingRequest, value: str | Json) -> None:
        args = {"clientId": self._client_id, "eventId": request.id, "outcome": {"kind": "result", "value": value}}
        await self.wire.transport.call("$events/result", {"args": args}, changes=True)
        # The host tells every client but the one that answered.
        self.sockets.put({"type": "item", "streamId": "events", "value": {"type": "cancel", "eventId": request.id}})

    def _on_listed(self, item: Json) -> None:
        if item.get("sessionId") != self.session_id:
            return
        session = self.wire.parse(ListedSession, item)
        if not session.is_subagent:
            self._address = {"kind": "session", "sessionId": self.session_id}
        elif session.subagent_mode:
            self._address = {
                "kind": "subagent",
                "parentSessionId": session.parent_session_id,
                "childSessionId": self.session_id,
                "mode": session.subagent_mode,
            }
        seq = session.as_of_seq if session.loaded else None
        self.move(listed=True, loaded=session.loaded, running=session.running, subagent=session.is_subagent, seq=seq)

    def _on_notice(self, value: object) -> None:
        match value:
            case {"type": "ready", "clientId": str(client_id)}:
                self._client_id = client_id
            case {
                "event": "approval/request" | "user-questions/request",
                "eventId": str(request_id),
                "agentId": str(session_id),
                "request": dict(details),
            }:
                self.ask(request_id, session_id, details)
            case {"type": "cancel", "eventId": str(request_id)}:
                self.settle(request_id)
            case {"event": "api-session/added", "args": [dict(item)]}:
                # An older host announces a session only as it loads it, and does not say so.
                self._on_listed({"agentAvailable": True} | item)
            case {"event": "api-session/removed", "args": [self.session_id]}:
                self.move(loaded=False, running=False, seq=None)
            case {"event": "api-session/status", "args": [self.session_id, bool(running)]}:
                self.move(running=running)
            case {"event": "commands/change"}:
                self.updates.append(CommandsChanged())

    def _on_followed(self, value: object) -> None:
        match value:
            case {"type": "event", "event": event}:
                self.log(event)
            case {"type": "assistant-stream", "frame": {"type": "start"}}:
                self.requests_begun += 1
                # On an older host, a stop before the first word would leave the turn open in the log.
                if self.wire.abilities.logs_early_stop:
                    self.begin_reply()
            case {"type": "assistant-stream", "frame": {"type": "chunk", "chunk": chunk}}:
                self.begin_reply()
                self.write(chunk)
            case {"type": "assistant-stream", "frame": {"type": "end"}}:
                self.end_reply()
            case {"type": "snapshot", "cursor": int(seq), **snapshot}:
                self._has_snapshot = True
                self.move(seq=seq)
                match snapshot:
                    case {"assistantStream": {"activeAttempt": {"stream": list(records)}}}:
                        self.begin_reply()
                        for record in records:
                            self._replay(record)

    def _replay(self, record: object) -> None:
        match record:
            case {"type": "text-chunks", "texts": list(texts)}:
                self.updates.append(Delta(text="".join(texts)))
            case {"type": "reasoning-chunks", "texts": list(texts)}:
                self.updates.append(Delta(reasoning="".join(texts)))
            case {"type": "chunk", "chunk": chunk}:
                self.write(chunk)
