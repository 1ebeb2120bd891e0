"""The host and its loaded sessions, as a job sees them."""

import asyncio
import traceback
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from typing import Any, Literal, TypeVar

from dsh_tui.log.home import Home
from dsh_tui.log.shapes import OWN_FORMAT, OWN_MESSAGE_KIND, Shape
from dsh_tui.plugin.channel import BridgeChannel, HostCallFailed, read_as
from dsh_tui.rules.hands_off import TASK_HELPERS
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.state.report import Report, Surroundings
from dsh_tui.state.session import SessionState
from dsh_tui.state.status import assess
from dsh_tui.store.plugin_status import ProcessReport
from dsh_tui.store.settings import Settings, current_fault, current_settings
from dsh_tui.units import now_ms

T = TypeVar("T")
Delivery = Literal["followup", "steer", "inject"]


class OtherPlugins(Shape):
    """What the host and third parties offer to every session."""

    commands: list[str] = []
    tools: list[str] = []
    plugins: list[str] = []


class Activity(Shape):
    """What an agent is doing, which its log does not say."""

    idle: bool = True
    held_step: bool = False
    # The calls that wait at the hold, and whether each had started.
    held_calls: dict[str, bool] = {}
    # Kept up to date only while a hold covers it.
    running_calls: list[str] = []


class CheckResult(Shape):
    """How a command that the host ran for us ended."""

    # None if a signal ended it.
    exit_code: int | None
    timed_out: bool
    # The sandbox refused it something.
    denied: bool
    stdout: str
    stderr: str


class ChildEnd(Shape):
    """How a subagent that we started ended."""

    id: str
    # `completed`, `max-tokens`, `aborted`, `error` or `refusal`.
    stop_reason: str
    text: str


class Host:
    """The host, as the plugin's jobs see it: its loaded sessions, our settings, and the calls that the bridge has."""

    def __init__(
        self, channel: BridgeChannel, home: Home, set_up: "Callable[[HostedSession], Awaitable[None]]"
    ) -> None:
        self.channel = channel
        self.home = home
        self.set_up = set_up
        self.sessions: dict[str, HostedSession] = {}
        self.jobs: list[object] = []
        self.others = OtherPlugins()
        # What `plugin status` shows. The bridge keeps it across restarts of this process.
        self.report = ProcessReport()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._change = asyncio.Event()

    @property
    def settings(self) -> Settings:
        """config.toml as it is now. While it is faulty, the last good settings stay in force."""
        settings = current_settings()
        if current_fault() != self.report.config_fault:
            self.report.config_fault = current_fault()
            self.publish_report()
        return settings

    def job(self, kind: type[T]) -> T:
        return next(job for job in self.jobs if isinstance(job, kind))

    async def disk_report(self, session_id: str) -> Report | None:
        """A session as its log has it, loaded or not, with its subagents and no costs. None if it has no log."""

        def read() -> Report | None:
            session = self.home.find(session_id)
            if session is None:
                return None
            # The price data is large, and would stay in this process's memory.
            builder = ReportBuilder(self.home, with_prices=False)
            report = builder.report(session)
            builder.save()
            return report

        return await asyncio.to_thread(read)

    def publish_report(self) -> None:
        self.channel.write(id=0, method="report", params=self.report)

    def spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Run work in the background. If it fails, `doctor` will say so."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        self.notify()
        if not task.cancelled() and (error := task.exception()):
            self.note_fault(error)

    def note_fault(self, error: BaseException) -> None:
        if isinstance(error, HostCallFailed) and str(error).endswith("is not loaded"):
            return  # a session may be unloaded at any moment
        traceback.print_exception(error)
        place = traceback.extract_tb(error.__traceback__)[-1]
        self.report.fault = f"{type(error).__name__}: {error} ({place.name}, line {place.lineno})"
        self.publish_report()

    def notify(self) -> None:
        """Have `until` look again. Every line from the host and the end of every spawned task does this."""
        self._change.set()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._change.clear()
            await self._change.wait()

    async def load(self, session_id: str) -> None:
        """Have the host load a root session. That starts no turn."""
        await self.channel.call("load", session=session_id)

    async def create(self, session_id: str, folder: str | None) -> None:
        """Have the host make a root session or, if it has one of this id, load that."""
        await self.channel.call("create", session=session_id, cwd=folder)


class HostedSession:
    """A loaded session. Its state includes all that the host logged before it last spoke or answered."""

    def __init__(self, host: Host, session_id: str, requested_id: str | None, *, headless: bool) -> None:
        self.host = host
        self.id = session_id
        # The id that `run_child` asked for, if that started it. DSH 0.1.5 gives the session another.
        self.requested_id = requested_id
        self.headless = headless
        self.state = SessionState()
        self.activity = Activity()

    @property
    def is_idle(self) -> bool:
        return self.activity.idle

    @property
    def is_loaded(self) -> bool:
        return self.host.sessions.get(self.id) is self

    @property
    def is_task_helper(self) -> bool:
        return self.requested_id is not None or self.id.startswith(TASK_HELPERS)

    @property
    def parent(self) -> "HostedSession | None":
        """The loaded session that this one is a subagent of."""
        header = self.state.header
        if header and header.subagent_of:
            return self.host.sessions.get(header.subagent_of)
        return None

    @property
    def root(self) -> "HostedSession":
        parent = self.parent
        return parent.root if parent else self

    def family(self) -> "Iterator[HostedSession]":
        """This session and its loaded descendants, each after its parent."""
        yield self
        for session in list(self.host.sessions.values()):
            if session.parent is self:
                yield from session.family()

    def report(self) -> Report:
        """What the screens would say of it. Its children are those that are loaded."""
        children = [session.report() for session in self.host.sessions.values() if session.parent is self]
        return assess(self.id, self.state, Surroundings(live=True), children, now_ms())

    @property
    def is_held(self) -> bool:
        """Whether our pause covers it."""
        return self.root.state.plugin.pause is not None

    async def refresh(self) -> None:
        """Bring its tools, commands and prompt up to date with the jobs' `setup`."""
        await self.host.set_up(self)

    async def record(
        self, namespace: str, kind: str, payload: object, *, hold: bool | None = None, skip_reason: str | None = None
    ) -> None:
        """Write a record to the log. It is on disk and in `state` when this returns.

        With the record, `hold` stops or frees every step and call of the session and its subagents.
        `skip_reason` has the freed calls refused instead of run.
        """
        record = {
            "namespace": namespace,
            "schemaVersion": OWN_FORMAT,
            "kind": kind,
            "recordId": str(uuid.uuid4()),
            "payload": payload,
        }
        await self._call("record", record=record, hold=hold, skipReason=skip_reason)
        await self.refresh()

    async def send(
        self,
        job: str,
        text: str,
        message_id: str,
        how: Delivery = "followup",
        *,
        if_unchanged: bool = False,
        about: str = "",
        summary: str = "",
    ) -> bool:
        """Give the agent a message, unless its id is among the latest in the log. Return whether it was sent.

        `followup` starts a turn of its own, `steer` joins the running one, and `inject` wakes nothing.
        With `if_unchanged`, it is not sent if the host has logged anything that `state` lacks.
        `about` is the id of the subagent that a notice concerns, and `summary` is the message's row in a timeline.
        """
        if message_id in self.state.inbox.messages:
            return False
        after = self.state.last_seq if if_unchanged else None
        source = _source(job, "notice")
        if about:
            source["senderSessionId"] = about
        if summary:
            source["summary"] = summary
        return read_as(await self._call("send", id=message_id, text=text, source=source, how=how, afterSeq=after), bool)

    async def send_to_child(self, job: str, child_id: str, text: str) -> None:
        """Give a continuable subagent its next turn, loading it if it has settled."""
        source = _source(job, "relay") | {"senderSessionId": self.id}
        await self._call("sendToChild", child=child_id, text=text, source=source)

    async def requeue_lost(self, *, doubtful_too: bool) -> None:
        """Put back, as they were first sent, the messages lost since the model was last given one. Nothing wakes."""
        lost = [message for message in self.state.inbox.lost_since_delivery() if doubtful_too or not message.doubtful]
        recent = [{"id": message.id, "target": message.target} for message in lost]
        if recent:
            await self._call("requeue", messages=recent)

    async def put_back(self, message_id: str) -> None:
        """Return a message that a step has taken to the inbox, for the next step. Nothing wakes."""
        await self._call("requeue", messages=[{"id": message_id, "target": "next-step"}])

    async def wake(self) -> None:
        """If the agent is idle while messages wait in its inbox, start a turn for them."""
        await self._call("wake")

    async def stop_turn(self, reason: str | None) -> None:
        """Abort the turn and keep the inbox. With no reason, the log has it as a person's stop."""
        cause = {"kind": "user"}
        if reason:
            cause = {"kind": "hook", "reason": reason}
        await self._call("stopTurn", cause=cause)

    async def interrupt(self, call_id: str) -> None:
        """Abort a running call, which then waits at the hold to be run again or skipped."""
        await self._call("interrupt", callId=call_id)

    async def run_command(self, line: str) -> str:
        return read_as(await self._call("runCommand", line=line), str)

    async def run_tool(self, name: str, arguments: str) -> str:
        """Run one of the model's calls again, under the host's own checks. The log shows nothing of it."""
        return read_as(await self._call("runTool", name=name, args=arguments), str)

    async def run_check(self, command: str, timeout_sec: float, *, read_only: bool = False) -> CheckResult:
        """Run a shell command in the session's folder, sandbox and permission, or with no right to write."""
        ran = await self._call("runCheck", command=command, timeoutMs=int(timeout_sec * 1000), readOnly=read_only)
        return read_as(ran, CheckResult)

    async def run_child(
        self, child_id: str, label: str, prompt: str, model: str | None = None, tools: list[str] | None = None
    ) -> ChildEnd:
        """Run a subagent with a fresh context to its end. It has only `tools`, and those of the jobs' `setup`."""
        end = await self._call("runChild", id=child_id, label=label, prompt=prompt, model=model, tools=tools)
        return read_as(end, ChildEnd)

    async def _call(self, method: str, **params: object) -> Any:
        return await self.host.channel.call(method, session=self.id, **params)


def _source(job: str, form: str) -> dict[str, object]:
    return {"kind": OWN_MESSAGE_KIND, "format": OWN_FORMAT, "job": job, "form": form, "summary": f"dsh-tui {job}"}
