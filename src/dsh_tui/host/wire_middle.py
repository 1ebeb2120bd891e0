"""The wire of DSH 0.1.2 and 0.1.5: that of 0.2, without its calls that say where one session stands."""

from contextlib import suppress
from uuid import uuid4

from dsh_tui.host import errors
from dsh_tui.host.abilities import DSH_0_1_2, DSH_0_1_5
from dsh_tui.host.models import Delivery, Projections
from dsh_tui.host.wire import Json
from dsh_tui.host.wire_new import NewWire


class MiddleWire(NewWire):
    """The wire of the hosts between the old and the new one."""

    abilities = DSH_0_1_5

    async def probe(self) -> None:
        # Both calls are about a session that does not exist. A refusal proves that the host has the method.
        nobody = str(uuid4())
        page = {"address": {"kind": "session", "sessionId": nobody}, "throughSeq": 0}
        with suppress(errors.SessionNotFound):
            await self.transport.call("session/page", {"args": {"request": page}})
        try:
            with suppress(errors.SessionNotFound, errors.Refused):
                await self.transport.call("goals/get", {"args": {"agentId": nobody}})
        except errors.NotAHost:
            self.abilities = DSH_0_1_2
            self.attachments = "images"

    async def items(self) -> list[Json]:
        items = await super().items()
        held = await self.held()
        return [item | {"agentAvailable": item.get("sessionId") in held} for item in items]

    async def projections(self, session_id: str) -> Projections:
        if loaded := (await self.baseline()).get(session_id):
            return self.parse(Projections, loaded)
        for item in await super().items():
            if item.get("sessionId") == session_id:
                return self.parse(Projections, item.get("projections", {}))
        raise errors.SessionNotFound(self.transport.address)

    async def prompt_subagent(self, request: Json, delivery: Delivery, request_id: str) -> None:
        if self.abilities is DSH_0_1_5:
            await super().prompt_subagent(request, delivery, request_id)
            return
        request = request | {"requestId": request_id}
        await self.transport.call("subagents/prompt", {"args": {"request": request}}, changes=True)
