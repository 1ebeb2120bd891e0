"""One session, kept current on the event loop from its log and from the host that holds it. It sends nothing."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

from dsh_tui.host.errors import HostProblem
from dsh_tui.host.link import HostLink
from dsh_tui.host.link_state import ConnectionStatus
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session
from dsh_tui.log.locks import LockTable, is_listening
from dsh_tui.observable import Observable, in_background
from dsh_tui.sessions.liveness import HostFacts
from dsh_tui.sessions.third_party import has_first_task_control, read_control_settings
from dsh_tui.sessions.watch import SessionWatch
from dsh_tui.state.pause import Mode
from dsh_tui.state.report import Report
from dsh_tui.state.task.status import PanelFacts
from dsh_tui.store.logins import store_path
from dsh_tui.timeline.index import Snapshot

# The host writes about 200 ms after an event.
FLUSH_SECONDS = 2
# By then the report says so, if the log does not catch up.
_BEHIND_SECONDS = 6
_JOB_TAIL_CHARACTERS = 16_000
_JOB_PACE_SECONDS = 0.25


class HostSetup(NamedTuple):
    """How a session's host is set up, where neither the log nor the link tells."""

    # What a bare /pause does.
    default_mode: Mode = "safe-wait"
    # A profile in the home has dsh-task-control 0.1.0.
    first_task_control: bool = False
    # The process that holds the session's lock listens on no port.
    headless: bool = False


@dataclass(eq=False)
class _WatchedJob:
    """The background job whose output is being followed."""

    id: str
    output: str = ""
    # Its output has been asked for since it last grew.
    is_wanted: bool = True


class LiveSession(Observable):
    """A session's latest snapshot and host link. Run `run()` as a task, and cancel it to stop."""

    def __init__(
        self,
        session: Session,
        session_id: str = "",
        *,
        with_host: bool = True,
        with_timeline: bool = False,
    ) -> None:
        super().__init__()
        self.session = session
        self.session_id = session_id or _id_of(session)
        self.snapshot: Snapshot | None = None
        # How much of a long log has been read.
        self.progress = 0.0
        self.setup = HostSetup()
        self.link = HostLink(self.session_id, lambda _state: self._host_changed())
        self._with_host = with_host
        self._panel: PanelFacts | None = None
        self._job = _WatchedJob("")
        self._loop = asyncio.get_running_loop()
        self._watch = SessionWatch(session, self._on_snapshot, self._on_progress, with_timeline=with_timeline)

    @property
    def report(self) -> Report | None:
        return self.snapshot.report if self.snapshot else None

    async def run(self) -> None:
        # A thread of its own: the fleet holds more sessions than the loop's pool has threads.
        thread = ThreadPoolExecutor(1, "watch")
        watching = self._loop.run_in_executor(thread, self._watch.run)
        thread.shutdown(wait=False)
        try:
            async with asyncio.TaskGroup() as tasks:
                if self._with_host:
                    tasks.create_task(self._follow_host())
                await asyncio.shield(watching)
        finally:
            self._watch.stop()
            await asyncio.wait([watching])

    async def ready(self) -> None:
        """Wait until the log has been read and the hosts have answered."""
        await self.wait_until(lambda: self.link.state.connection is not ConnectionStatus.CONNECTING)
        if self.link.state.loaded:
            await self.wait_until(self._report_agrees_with_host, FLUSH_SECONDS)
        await self.refresh()

    async def refresh(self) -> None:
        """Let the log catch up with the host, and read what may have changed unseen."""
        await self.catch_up(self.link.state.seq)
        await self._read_setup()

    async def catch_up(self, host_seq: int | None) -> bool:
        """Wait for the log to reach one of the host's events. Return whether it did."""

        def has_reached() -> bool:
            return self.report is not None and self.report.state.has_reached(host_seq)

        def is_behind() -> bool:
            return self.report is not None and self.report.surroundings.behind is not None

        await self.wait_until(lambda: has_reached() or is_behind(), _BEHIND_SECONDS)
        return has_reached()

    def job_output(self, job_id: str) -> str:
        """The end of what a job has written. It is kept current for as long as each change is asked for."""
        if self._job.id != job_id:
            self._job = _WatchedJob(job_id)
        self._job.is_wanted = True
        self.wake()
        return self._job.output

    def poll_now(self) -> None:
        """Read the session's files now. One may have been written in a folder that is not watched yet."""
        self._watch.refresh()

    def prepare(self, snapshot: Snapshot) -> None:
        """Called on the thread that reads the log, for slow work on a snapshot before it is announced."""

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        self.prepare(snapshot)
        self._hand_to_loop(snapshot, 1.0)

    def _on_progress(self, fraction: float) -> None:
        self._hand_to_loop(None, fraction)

    def _hand_to_loop(self, snapshot: Snapshot | None, progress: float) -> None:
        def arrive() -> None:
            self.snapshot = snapshot or self.snapshot
            self.progress = progress
            self.announce()

        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(arrive)

    async def before_connecting(self) -> None:
        """The log comes first, and must not wait for the host's libraries."""
        await self.wait_until(lambda: self.snapshot)

    async def _follow_host(self) -> None:
        await self.before_connecting()
        if store_path().exists():
            await asyncio.to_thread(import_module, "dsh_tui.host.connection")  # too slow an import for the event loop
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.link.run())
            tasks.create_task(self._whenever(self._setup_occasion, self._read_setup))
            tasks.create_task(self._whenever(self._panel_occasion, self._read_panel))
            tasks.create_task(self._follow_jobs())

    def _report_agrees_with_host(self) -> bool:
        """Whether the report has taken in what the host that holds the session said of it."""
        if not (self.report and self.report.live):
            return False
        return not (self.report.state.turn_open and self._may_have_stopped_unlogged())

    def _may_have_stopped_unlogged(self) -> bool:
        link = self.link.state
        return not link.abilities.logs_early_stop and not link.running

    def _host_changed(self) -> None:
        link = self.link.state
        panel = self._panel if link.loaded else None
        self._watch.set_host_facts(HostFacts(link.loaded, link.seq, panel, self._may_have_stopped_unlogged()))
        self.announce()

    async def _whenever(self, occasion: Callable[[], object], read: Callable[[], Awaitable[None]]) -> None:
        """Call `read` each time that `occasion` gives another value."""
        last: object = None

        def has_arisen() -> bool:
            return occasion() != last

        while await self.wait_until(has_arisen):
            last = occasion()
            await read()

    def _panel_occasion(self) -> object:
        """All that the supervisor's panel depends on, or None where it has nothing to add."""
        report = self.report
        link = self.link.state
        if not (report and report.task) or report.task.task.finished or not link.has_command("task"):
            return None
        if report.task.task.is_ours:
            return None
        state = report.state
        reviews = [(job.id, job.status) for job in report.task.jobs[-1:]]
        return report.task.task, reviews, state.supervisor.armed, state.loaded_at, state.turn_open, link.running

    async def _read_panel(self) -> None:
        """The route is optional. If it does not answer, the log gives a guess."""
        reply = None
        if self._panel_occasion():
            with suppress(HostProblem):
                reply = await self.link.client.panel(self.session_id)
        self._panel = _panel_facts(reply)
        self._host_changed()

    async def _follow_jobs(self) -> None:
        while await self.wait_until(lambda: self._job.id):
            await self._follow_job(self._job)

    async def _follow_job(self, job: _WatchedJob) -> None:
        """Follow one job until another is asked for, or none."""

        async def read() -> None:
            try:
                async with aclosing(self.link.client.job_output(self.session_id, job.id)) as pieces:
                    async for piece in pieces:
                        job.output = (job.output + piece)[-_JOB_TAIL_CHARACTERS:]
                        self.wake()
            except HostProblem as problem:
                job.output += f"\n{problem}"
                self.wake()

        shown = ""

        def has_news() -> bool:
            return self._job is not job or job.output != shown

        async with in_background(read()):
            while await self.wait_until(has_news) and self._job is job:
                shown = job.output
                job.is_wanted = False
                self.announce()
                await asyncio.sleep(_JOB_PACE_SECONDS)
                if not await self.wait_until(lambda: job.is_wanted or self._job is not job, _BEHIND_SECONDS):
                    self._job = _WatchedJob("")

    def _setup_occasion(self) -> object:
        link = self.link.state
        return link.address, link.commands, self.report and self.report.live

    async def _read_setup(self) -> None:
        link = self.link.state
        pause_settings = read_control_settings()
        if link.has_command("pause"):
            with suppress(HostProblem, TimeoutError):
                async with asyncio.timeout(FLUSH_SECONDS):
                    served = await self.link.client.pause_settings()
                pause_settings = served.model_dump(by_alias=True)
        setup = HostSetup(
            default_mode=_default_mode(pause_settings),
            first_task_control=has_first_task_control(self.session.home),
            headless=not link.loaded and is_headless(self.session),
        )
        if setup != self.setup:
            self.setup = setup
            self.announce()


async def new_session_in(home: Home, session_id: str, timeout: float) -> Session | None:
    """Wait for the folder of a session that a host has just made."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            while not (session := await asyncio.to_thread(home.find, session_id)):
                await asyncio.sleep(0.05)
            return session
    return None


def is_headless(session: Session) -> bool:
    """Only `dsh web` listens, and only a process that listens can be sent anything."""
    pid = LockTable().holder(session.folder)
    return pid is not None and is_listening(pid) is False


def _id_of(session: Session) -> str:
    header = read_head(session, events=1).header
    return header.id if header else session.name


def _default_mode(pause_settings: object) -> Mode:
    match pause_settings:
        case {"defaultMode": "force"}:
            return "force"
        case {"safeReasoning": "stop"}:
            return "safe-stop"
    return "safe-wait"


def _panel_facts(reply: dict[str, object] | None) -> PanelFacts | None:
    match reply:
        case {"live": True, "armed": bool(armed), "reviewing": bool(reviewing), "task": {"revision": int(revision)}}:
            listed = (reply or {}).get("actions")
            verbs = tuple(map(str, listed)) if isinstance(listed, list) else None
            return PanelFacts(armed, reviewing, revision, verbs)
    return None
