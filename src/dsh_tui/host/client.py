"""One API over every generation of host.

Only the methods named `load_…` take over a cold session, which locks it and appends to its log. Nothing is ever
sent twice. Every failure is a `HostProblem`; after `OutcomeUnknown` the host may have acted.
"""

import asyncio
from base64 import b64encode
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import Any, Literal, Self
from uuid import uuid4

from dsh_tui.host import answers, errors
from dsh_tui.host.abilities import Abilities
from dsh_tui.host.models import (
    CommandReply,
    Commands,
    Delivery,
    GoalRef,
    HostCommand,
    Image,
    JobChunk,
    ListedSession,
    PauseSettings,
    PendingRequest,
    Permissions,
    Projections,
)
from dsh_tui.host.sockets import Sockets
from dsh_tui.host.transport import Response, Transport
from dsh_tui.host.wire import HostStream, Json, Wire
from dsh_tui.host.wire_middle import MiddleWire
from dsh_tui.host.wire_new import MUX, NewWire, opening
from dsh_tui.host.wire_old import OldWire
from dsh_tui.store.logins import Login

TIMEOUT_SECONDS = 30
_SETTINGS = "/task-control/settings"
_PANEL = "/api/task-supervisor"


class HostClient:
    """The calls of one host. Entering it with `async with` connects, and finds out which wire the host speaks."""

    def __init__(self, login: Login, timeout: float = TIMEOUT_SECONDS) -> None:
        self.address = login.address
        self._login = login
        self._timeout = timeout
        self._watches: list[HostStream] = []
        self._answered: set[str] = set()

    async def __aenter__(self) -> Self:
        self._transport = Transport(self._login, self._timeout)
        try:
            self._wire = await self._detect()
        except BaseException:
            await self._transport.aclose()
            raise
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._transport.aclose()

    @property
    def abilities(self) -> Abilities:
        return self._wire.abilities

    async def sessions(self) -> list[ListedSession]:
        """Every session in the host's home. It takes half a second at 1,000 sessions, so do not poll it."""
        return await self._wire.sessions()

    async def held_sessions(self) -> set[str]:
        """The ids of the sessions that this host has loaded. Quick on a home of any size."""
        async with self._in_time():
            return await self._wire.held()

    async def holds(self, session_id: str) -> bool:
        return session_id in await self.held_sessions()

    async def projections(self, session_id: str) -> Projections:
        return await self._wire.projections(session_id)

    @asynccontextmanager
    async def watch(self, session_id: str | None = None) -> AsyncIterator[HostStream]:
        """A session's live updates, or with None the requests of every session. Nothing after entry is missed.

        The watch's `presence` and `pending` are current on entry, and stay so while it is iterated.
        """
        watch = self._wire.watch(session_id)
        async with aclosing(watch.sockets):
            async with self._in_time():
                await watch.start()
            self._watches.append(watch)
            try:
                yield watch
            finally:
                self._watches.remove(watch)

    async def answer(self, request_id: str, reply: answers.Reply) -> None:
        """Answer a request that an open watch has delivered. The log shows whether another client was quicker."""
        watch = next((watch for watch in self._watches if request_id in watch.pending), None)
        if watch is None or request_id in self._answered:
            raise errors.NoLongerPending(self.address)
        request = watch.pending[request_id]
        value = answers.encode(request, reply)
        self._answered.add(request_id)
        try:
            await watch.answer(request, value)
        except BaseException:
            self._answered.remove(request_id)  # the user may answer again: a host takes only the first
            raise

    async def create_session(self, cwd: str) -> str:
        return self._wire.parse(ListedSession, await self._wire.session_call("create", {"cwd": cwd})).session_id

    async def cancel(self, session_id: str) -> None:
        """Stop the running turn, if any. A cold session raises SessionNotFound."""
        await self._wire.session_call("cancel", {"sessionId": session_id})

    async def load_commands(self, session_id: str) -> tuple[HostCommand, ...]:
        async with self._loading(session_id):
            listed = await self._transport.call("commands/list", {"args": {"agentId": session_id}})
        return self._wire.parse(Commands, {"commands": listed}).commands

    async def load_and_execute(self, session_id: str, line: str) -> CommandReply:
        """Run a slash command. One that the host lacks raises PluginMissing, and one that says no raises Refused."""
        args = {"agentId": session_id, "line": line, self._wire.attachments: []}
        async with self._loading(session_id):
            value = await self._transport.call("commands/execute", {"args": args}, changes=True)
        if value is None:
            raise errors.PluginMissing(self.address, line.strip().partition(" ")[0])
        reply = self._wire.parse(CommandReply, value)
        if reply.kind != "success":
            raise errors.Refused(self.address, reply.text, "command")
        return reply

    async def load_and_prompt(
        self,
        session_id: str,
        text: str,
        delivery: Delivery = "queue",
        request_id: str | None = None,
        attachments: Sequence[Json] = (),
    ) -> str:
        """Send a message and return its id, the log's `source.rpcId`. Only wire 0.2 ignores an id it has seen."""
        request_id = request_id or str(uuid4())
        content = [*_content(text), *attachments]
        async with self._loading(session_id):
            await self._wire.prompt({"sessionId": session_id, "mode": delivery, "content": content}, request_id)
        return request_id

    async def image(self, session_id: str, attachment_id: str) -> Json:
        """An image that the session's log names, as an attachment for a prompt."""
        with self._if_supported():
            stored = await self._wire.session_call(
                "attachment", {"sessionId": session_id, "attachmentId": attachment_id}
            )
        return {"type": "image", **self._wire.parse(Image, stored).model_dump(by_alias=True, exclude_none=True)}

    async def load_and_upload(self, session_id: str, name: str, content: bytes) -> Json:
        """Give the host a file, and return it as an attachment for a prompt."""
        request = {"name": name, "data": b64encode(content).decode()}
        with self._if_supported():
            # Not a change: until a prompt names the file, nothing has happened to the session.
            answer = await self._transport.call(
                "fileUploads/upload", {"args": {"agentId": session_id, "request": request}}
            )
        match answer:
            case {"receiptId": str(receipt)}:
                return {"type": "file", "receiptId": receipt}
        raise errors.Unsupported(self.address, "fileUploads/upload")

    async def load_and_prompt_subagent(
        self,
        parent_id: str,
        child_id: str,
        text: str,
        delivery: Delivery = "queue",
        request_id: str | None = None,
        attachments: Sequence[Json] = (),
    ) -> str:
        """Continue a child of a loaded parent. A repeated id runs again, and wire 0.1 always queues."""
        request_id = request_id or str(uuid4())
        request = _child(parent_id, child_id) | {"content": [*_content(text), *attachments]}
        await self._wire.prompt_subagent(request, delivery, request_id)
        return request_id

    async def interrupt_subagent(self, parent_id: str, child_id: str) -> None:
        await self._wire.interrupt_subagent(_child(parent_id, child_id))

    async def fork(self, session_id: str) -> str:
        """Copy a session up to its last finished turn, and return the copy's id."""
        with self._if_supported():
            made = await self._wire.session_call("fork", {"sessionId": session_id})
        return self._wire.parse(ListedSession, made).session_id

    async def load_and_rename(self, session_id: str, title: str) -> None:
        with self._if_supported():
            await self._wire.session_call("rename", {"sessionId": session_id, "title": title})

    async def export(self, session_id: str) -> bytes:
        """A zip of the logs of a session and all its subagents."""
        query = {"sessionId": session_id, "includeDescendants": "true"}
        response = await self._transport.get("/api/session.export", query)
        if response.status >= 400 and response.status != 404:
            raise errors.Refused(self.address, response.body.decode(errors="replace"))
        if not response.body.startswith(b"PK"):
            raise errors.Unsupported(self.address, f"session.export: HTTP {response.status}")
        return response.body

    async def edit_queued(self, session_id: str, message_id: str, text: str) -> None:
        await self._update_queue(session_id, message_id, {"kind": "edit", "content": _content(text)})

    async def move_queued(self, session_id: str, message_id: str, how: Literal["remove", "steer"]) -> None:
        await self._update_queue(session_id, message_id, {"kind": how})

    async def kill_job(self, session_id: str, job_id: str) -> None:
        await self._change("job/kill", request={"sessionId": session_id, "jobId": job_id})

    async def job_output(self, session_id: str, job_id: str) -> AsyncGenerator[str]:
        """What a job has written and goes on to write, until it ends."""
        async with aclosing(Sockets(self._transport)) as sockets:
            await sockets.open(MUX)
            await sockets.send(opening("job", "job/follow", request={"sessionId": session_id, "jobId": job_id}))
            while True:
                match await sockets.next():
                    case {"value": {"type": "output", "chunks": list(chunks)}}:
                        yield "".join(self._wire.parse(JobChunk, chunk).text for chunk in chunks)
                    case {"type": "error", "error": dict(error)}:
                        raise errors.refusal(self.address, error)
                    case {"type": "end"}:
                        return

    async def delete_schedule(self, session_id: str, schedule_id: str) -> None:
        match await self._change("schedule/delete", request={"sessionId": session_id, "id": schedule_id}):
            case {"deleted": False} as answer:
                raise errors.Refused(self.address, str(answer.get("code", "")))

    async def load_and_start_goal(self, session_id: str, objective: str) -> None:
        """Not through /goal, which would read an objective such as "edit the README" as its verb."""
        await self._change("goals/create", agentId=session_id, request={"objective": objective})

    async def load_and_limit_goal(self, session_id: str, rounds: int) -> None:
        with self._if_supported():
            goal = await self._transport.call("goals/get", {"args": {"agentId": session_id}})
        ref = self._wire.parse(GoalRef, goal).model_dump()
        await self._change("goals/edit", agentId=session_id, ref=ref, request={"maxGoalRounds": rounds})

    async def load_and_answer_late(self, request: PendingRequest, reply: answers.Reply) -> None:
        """Answer a timed question whose time has run out. The request's id is that of the call."""
        value = answers.encode(request, reply)
        if not await self._change("userQuestions/answer", agentId=request.session_id, callId=request.id, answer=value):
            raise errors.NoLongerPending(self.address)

    async def permissions(self) -> Permissions:
        """Empty on a host that does not list them."""
        with suppress(errors.NotAHost):
            return self._wire.parse(Permissions, await self._transport.call("permissionPresets/catalog", {"args": {}}))
        return Permissions()

    async def turn_changes(self, session_id: str, seq: int, index: int | None = None) -> object:
        """The files of the record that a `workspace/changes` event announced, or with `index` one file's hunks.

        None once the host no longer has that record.
        """
        query = {"sessionId": session_id, "seq": str(seq)}
        if index is None:
            return (await self._transport.get("/api/changes.summary", query)).json
        return (await self._transport.get("/api/changes.diff", query | {"index": str(index)})).json

    async def pause_settings(self) -> PauseSettings:
        return self._settings(await self._transport.get(_SETTINGS))

    async def set_pause_settings(self, settings: PauseSettings) -> PauseSettings:
        return self._settings(await self._transport.post(_SETTINGS, settings.model_dump(by_alias=True), changes=True))

    async def panel(self, session_id: str, **query: str) -> Json:
        """The supervisor's view of a session; `view="history"` and the like select another."""
        response = await self._transport.get(_PANEL, {"sessionId": session_id, **query})
        return self._plugin_reply(response, "dsh-task-supervisor")

    async def panel_action(self, session_id: str, action: str, **fields: Any) -> Json:
        """Post to the supervisor's panel, with fields as it spells them. It refuses a cold session."""
        body = {"action": action, **fields}
        response = await self._transport.post(_PANEL, body, changes=True, query={"sessionId": session_id})
        return self._plugin_reply(response, "dsh-task-supervisor")

    async def _change(self, method: str, **args: object) -> Any:
        with self._if_supported():
            return await self._transport.call(method, {"args": args}, changes=True)

    async def _update_queue(self, session_id: str, message_id: str, action: Json) -> None:
        request = {"sessionId": session_id, "itemId": message_id, "action": action}
        with self._if_supported():
            await self._wire.session_call("updateQueue", request)

    @contextmanager
    def _if_supported(self) -> Iterator[None]:
        """For a call that older hosts lack. This one is known to be a host."""
        try:
            yield
        except errors.NotAHost as unknown:
            raise errors.Unsupported(self.address, unknown.detail) from None

    async def _detect(self) -> Wire:
        for wire in (NewWire(self._transport), MiddleWire(self._transport)):
            with suppress(errors.NotAHost):
                await wire.probe()
                return wire
        oldest = OldWire(self._transport)
        await oldest.probe()
        return oldest

    @asynccontextmanager
    async def _loading(self, session_id: str) -> AsyncIterator[None]:
        """The host reports a failed migration like any other failure to load, so ask about the log's format."""
        try:
            yield
        except errors.LoadFailed as failure:
            outdated = False
            with suppress(errors.HostProblem):
                outdated = (await self.projections(session_id)).kind == "migration-required"
            if outdated:
                raise errors.MigrationFailed(self.address, failure.detail, failure.code) from None
            raise

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._timeout):
                yield
        except TimeoutError:
            raise errors.HostDown(self.address) from None

    def _settings(self, response: Response) -> PauseSettings:
        return self._wire.parse(PauseSettings, self._plugin_reply(response, "dsh-task-control").get("settings"))

    def _plugin_reply(self, response: Response, plugin: str) -> Json:
        if not isinstance(response.json, dict):
            raise errors.PluginMissing(self.address, plugin)
        if response.status >= 400:
            raise errors.Refused(self.address, str(response.json.get("error", "")), str(response.json.get("code", "")))
        return response.json


def _content(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]


def _child(parent_id: str, child_id: str) -> Json:
    return {"parentSessionId": parent_id, "childSessionId": child_id, "mode": "continuable"}
