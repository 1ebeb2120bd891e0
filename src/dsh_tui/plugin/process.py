"""The plugin's process: it folds the events that the bridge sends, and passes each hook to the jobs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import msgspec

from dsh_tui import __version__
from dsh_tui.i18n import use_language
from dsh_tui.log.decode import decode
from dsh_tui.log.home import Home
from dsh_tui.log.shapes import Message, Shape
from dsh_tui.plugin.channel import BridgeChannel, Line, read_as
from dsh_tui.plugin.host import Activity, Host, HostedSession, OtherPlugins
from dsh_tui.plugin.job import Job, Refusal, Setup, ToolAnswer
from dsh_tui.plugin.revival import revive
from dsh_tui.state.fold import apply
from dsh_tui.state.session import Call
from dsh_tui.store.plugin_status import ProcessReport

PROTOCOL = 1
# After the host's own sections.
_SECTION_ORDER = 5000
_LINES_BETWEEN_SIGNS = 2000


class _Params(Shape):
    """Whatever the bridge's messages carry. Each uses a few of these."""

    session: str = ""
    protocol: int = 0
    others: OtherPlugins | None = None
    report: ProcessReport | None = None
    requested_id: str | None = None
    headless: bool = False
    name: str = ""
    text: str = ""
    call: Call | None = None
    messages: list[Message] = []


class PluginProcess:
    """The plugin's main loop: it reads the bridge's messages, and calls the jobs' hooks."""

    def __init__(self, home: Home, job_types: Sequence[type[Job]]) -> None:
        self._channel = BridgeChannel()
        self.host = Host(self._channel, home, self._set_up)
        self.jobs = [job_type(self.host) for job_type in job_types]
        self.host.jobs += self.jobs
        # By session: what the bridge was last told to offer. A session is here once its history has been folded.
        self._offered: dict[str, object] = {}
        self._hooks: dict[str, Callable[[HostedSession, _Params], Awaitable[object]]] = {
            "loaded": self._loaded,
            "idle": self._idle,
            "linger": self._linger,
            "step": self._step,
            "call": self._call,
            "tool": self._tool,
            "command": self._command,
        }

    async def run(self) -> None:
        lines_read = 0
        async for line in self._channel.lines():
            lines_read += 1
            if lines_read % _LINES_BETWEEN_SIGNS == 0:
                # The bridge's ping may be waiting behind a long history, and silence would be taken for a hang.
                self._channel.write(method="pong")
            try:
                self._receive(line)
            except Exception as error:
                self.host.note_fault(error)
            self.host.notify()

    def _receive(self, line: Line) -> None:
        """Whatever changes a session is done here, in the order in which the host sent it."""
        host = self.host
        match line.method:
            case "event":
                self._fold(host.sessions[line.session], bytes(line.params))
            case "activity":
                host.sessions[line.session].activity = read_as(line.params, Activity)
            case "opened":
                params = read_as(line.params, _Params)
                session = HostedSession(host, params.session, params.requested_id, headless=params.headless)
                host.sessions[session.id] = session
            case "unloaded":
                session = host.sessions.pop(line.session)
                self._offered.pop(session.id, None)
                for job in self.jobs:
                    host.spawn(job.unloaded(session))
            case "others":
                host.others = read_as(line.params, OtherPlugins)
                self._report_jobs()
                for session_id in self._offered:
                    host.spawn(host.sessions[session_id].refresh())
            case "hello":
                self._greet(read_as(line.params, _Params))
                self._channel.write(id=line.id, result=None)
            case "ping":
                self._channel.write(method="pong")
            case _:
                params = read_as(line.params, _Params)
                if line.method == "loaded":
                    self._offered[params.session] = None
                host.spawn(self._answer(line, params))

    def _greet(self, hello: _Params) -> None:
        if hello.protocol != PROTOCOL:
            raise SystemExit("The bridge is from another version of dsh-tui. Run `dsh-tui plugin install` again.")
        self.host.others = hello.others or OtherPlugins()
        self.host.report = ProcessReport(__version__, revived=hello.report.revived if hello.report else [])
        use_language(self.host.settings.language)
        self.host.spawn(revive(self.host, self.jobs))
        self._report_jobs()

    def _report_jobs(self) -> None:
        statuses = {job.name: job.status() for job in self.jobs}
        if statuses != self.host.report.jobs:
            self.host.report.jobs = statuses
            self.host.publish_report()

    def _fold(self, session: HostedSession, text: bytes) -> None:
        event = decode(text)
        apply(session.state, event)
        if session.id in self._offered:
            for job in self.jobs:
                job.changed(session, event)

    async def _answer(self, request: Line, params: _Params) -> None:
        try:
            if params.session not in self.host.sessions:
                raise Refusal("The session is not loaded.")
            result = await self._hooks[request.method](self.host.sessions[params.session], params)
        except Refusal as refusal:
            self._channel.write(id=request.id, error=str(refusal))
        except Exception as error:
            self.host.note_fault(error)
            self._channel.write(id=request.id, error=f"dsh-tui's plugin failed: {error}")
        else:
            self._channel.write(id=request.id, result=result)

    def _setups(self, session: HostedSession) -> list[Setup]:
        return [job.setup(session) for job in self.jobs]

    async def _set_up(self, session: HostedSession) -> None:
        setups = self._setups(session)
        offer: dict[str, Any] = {
            "tools": [
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for setup in setups
                for tool in setup.tools
            ],
            "commands": [
                {"name": command.name, "description": command.description, "hint": command.hint}
                for setup in setups
                for command in setup.commands
            ],
            # The host would take double braces for one of its variables.
            "sections": [
                {"name": f"dsh-tui:{name}", "order": _SECTION_ORDER, "text": text.replace("{{", "{\u200b{\u200b")}
                for setup in setups
                for name, text in setup.sections.items()
            ],
            "checksCalls": any(setup.checks_calls for setup in setups),
            "settlesAfterIdle": any(setup.settles_after_idle for setup in setups),
            "checksSteps": any(setup.checks_steps for setup in setups),
        }
        if session.headless and not session.state.is_subagent:
            # The bridge must know it ahead, since a run can be ended at any moment.
            codes = (job.exit_code(session) for job in self.jobs)
            offer["exitCode"] = next((code for code in codes if code is not None), None)
        encoded = msgspec.json.encode(offer)
        if session.is_loaded and hash(encoded) != self._offered.get(session.id):
            self._offered[session.id] = hash(encoded)
            await self._channel.call("setup", session=session.id, **offer)

    async def _each_job(self, hook: Callable[[Job], Awaitable[None]]) -> None:
        """One job's fault is not another's."""
        for outcome in await asyncio.gather(*map(hook, self.jobs), return_exceptions=True):
            if isinstance(outcome, Exception):
                self.host.note_fault(outcome)

    async def _loaded(self, session: HostedSession, _params: _Params) -> None:
        self._report_jobs()
        await self._each_job(lambda job: job.loaded(session))
        await session.refresh()

    async def _idle(self, session: HostedSession, _params: _Params) -> None:
        await self._each_job(lambda job: job.idle(session))
        self._report_jobs()
        await session.refresh()

    async def _linger(self, session: HostedSession, params: _Params) -> dict[str, object] | None:
        await self._idle(session, params)
        await self.host.until(lambda: not session.is_idle or not any(job.busy(session) for job in self.jobs))
        if not session.is_idle:
            return None
        await session.refresh()
        return {"words": "".join(job.parting_words(session) for job in self.jobs)}

    async def _step(self, session: HostedSession, params: _Params) -> dict[str, str | None]:
        edits: dict[str, str | None] = {}
        for job in self.jobs:
            edits |= await job.before_step(session, params.messages)
        return edits

    async def _call(self, session: HostedSession, params: _Params) -> str | None:
        assert params.call
        for job in self.jobs:
            if reason := await job.before_call(session, params.call):
                return reason
        return None

    async def _tool(self, session: HostedSession, params: _Params) -> ToolAnswer:
        tools = {tool.name: tool for setup in self._setups(session) for tool in setup.tools}
        if params.name not in tools:
            raise Refusal(f"{params.name} is no longer available.")
        tool = tools[params.name]
        try:
            arguments = msgspec.json.decode(params.text, type=tool.arguments)
        except msgspec.DecodeError as error:
            raise Refusal(f"The arguments of {tool.name} are not valid: {error}") from None
        answer = await tool.run(arguments)
        await session.refresh()
        if isinstance(answer, str):
            return ToolAnswer(answer)
        return answer

    async def _command(self, session: HostedSession, params: _Params) -> str:
        commands = {command.name: command for setup in self._setups(session) for command in setup.commands}
        if params.name not in commands:
            raise Refusal(f"/{params.name} is no longer available.")
        reply = await commands[params.name].run(params.text.strip())
        await session.refresh()
        return reply
