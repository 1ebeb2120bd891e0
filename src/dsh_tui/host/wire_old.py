"""The wire of DSH 0.1.0: dotted names, bare payloads, and two WebSockets that only send."""

from contextlib import aclosing
from typing import Any

from dsh_tui.host import errors
from dsh_tui.host.abilities import DSH_0_1_0
from dsh_tui.host.models import (
    CommandsChanged,
    Delivery,
    HistoryPage,
    ListedSession,
    PendingRequest,
    Projections,
    SessionListing,
)
from dsh_tui.host.sockets import Sockets
from dsh_tui.host.wire import HostStream, Json, Wire

MUX = "/api/events.mux"
NOTICES = "/api/events.host"


class OldWire(Wire):
    """The wire of the oldest supported host."""

    abilities = DSH_0_1_0
    attachments = "images"

    async def probe(self) -> None:
        await self.transport.call("host.describe", {})

    async def session_call(self, verb: str, request: Json) -> Any:
        return await self.transport.call(f"session.{verb}", request, changes=True)

    async def sessions(self) -> list[ListedSession]:
        items = await self.items()
        held = await self.held()
        return [self.parse(ListedSession, item | {"agentAvailable": item.get("sessionId") in held}) for item in items]

    async def items(self) -> list[Json]:
        return self.parse(SessionListing, await self.transport.call("session.list", {})).items

    async def held(self) -> set[str]:
        """The list does not say, but a new stream begins by naming every loaded session."""
        held = set()
        async with aclosing(Sockets(self.transport)) as sockets:
            await sockets.open(MUX)
            await sockets.round_trip()
            for _frame in range(sockets.backlog()):
                match await sockets.next():
                    case {"payload": {"type": "session/subscribed", "sessionId": str(session_id)}}:
                        held.add(session_id)
        return held

    async def projections(self, session_id: str) -> Projections:
        page = await self.transport.call("session.history", {"sessionId": session_id, "maxMessages": 1})
        return self.parse(HistoryPage, page).projections

    async def prompt(self, request: Json, request_id: str) -> None:
        await self.transport.call("session.prompt", request, changes=True, rpc_id=request_id)

    async def prompt_subagent(self, request: Json, delivery: Delivery, request_id: str) -> None:
        await self.transport.call("subagent.prompt", request, changes=True, rpc_id=request_id)

    async def interrupt_subagent(self, request: Json) -> None:
        await self.transport.call("subagent.interrupt", request, changes=True)

    def watch(self, session_id: str | None) -> HostStream:
        return OldStream(self, session_id)


class OldStream(HostStream):
    """A session's updates from the oldest supported host."""

    wire: OldWire

    def __init__(self, wire: OldWire, session_id: str | None) -> None:
        super().__init__(wire, session_id)
        self._approval_ids: dict[str, str] = {}  # by request id; an approval is settled under its second id

    async def subscribe(self) -> None:
        await self.sockets.open(MUX)
        if self.session_id:
            await self.sockets.open(NOTICES)

    async def refresh_presence(self) -> None:
        if not self.session_id:
            return
        for item in await self.wire.items():
            if item.get("sessionId") == self.session_id:
                session = self.wire.parse(ListedSession, item)
                self.move(listed=True, running=session.running, subagent=session.is_subagent)

    async def follow(self) -> None:
        """The stream already carries the events of every loaded session."""

    def on_frame(self, frame: object) -> None:
        match frame:
            case {"rpcId": str(rpc_id), "payload": dict(payload)}:
                self._on_request(rpc_id, payload)
                if self.session_id and payload.get("sessionId") == self.session_id:
                    self._on_session_notice(payload)

    async def answer(self, request: PendingRequest, value: str | Json) -> None:
        body: Json = {"sessionId": request.session_id}
        if request.kind == "approval":
            body |= {"approvalId": self._approval_ids[request.id], "outcome": value}
        else:
            body |= {"answer": value}
        transport = self.wire.transport
        envelope = {"type": "client-response", "rpcId": request.id, "result": {"ok": True, "value": body}}
        match (await transport.post("/api/respond", envelope, changes=True)).json:
            case {"accepted": True}:
                return
            case {"reason": "not-pending"}:
                raise errors.NoLongerPending(transport.address)
            case {"reason": str(reason)}:
                raise errors.Refused(transport.address, reason, reason)
        raise errors.OutcomeUnknown(transport.address)

    def _on_request(self, rpc_id: str, payload: Json) -> None:
        match payload:
            case {"type": "approval/requested", "sessionId": str(session_id), "approvalId": str(approval_id)}:
                self._approval_ids[rpc_id] = approval_id
                self.ask(rpc_id, session_id, payload)
            case {"type": "question/requested", "sessionId": str(session_id)}:
                self.ask(rpc_id, session_id, payload)
            case {"type": "approval/resolved", "approvalId": approval_id}:
                for request_id in [key for key, known in self._approval_ids.items() if known == approval_id]:
                    del self._approval_ids[request_id]
                    self.settle(request_id)
            case {"type": "question/resolved", "questionRpcId": str(request_id)}:
                self.settle(request_id)
            case {"type": "host/remote-event", "event": "commands/change"}:
                self.updates.append(CommandsChanged())
            case {"type": "stream/error", "error": dict(error)}:
                raise errors.refusal(self.wire.transport.address, error)

    def _on_session_notice(self, payload: Json) -> None:
        match payload:
            case {"type": "session/subscribed", "lastSeq": int(seq)}:
                self.move(listed=True, loaded=True, seq=seq)
            case {"type": "host/session-added", "origin": "subagent"}:
                self.move(subagent=True)
            case {"type": "host/session-removed"}:
                self.move(loaded=False, running=False, seq=None)
            case {"type": "host/session-status", "running": bool(running)}:
                self.move(running=running)
            case {"type": "session/event", "event": raw}:
                self.log(raw)
