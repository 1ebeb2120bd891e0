"""What keeps a session screen current: the log's watcher in a thread, and the link to its host."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from dsh_tui.actions.controller import Controller
from dsh_tui.host.link import HostLink
from dsh_tui.log.home import Session
from dsh_tui.sessions.watch import SessionWatch, Snapshot
from dsh_tui.store.logins import store_path
from dsh_tui.views.summaries import Summaries

_NEWEST_ROWS = 60
# Streaming text changes with every token.
_STREAM_PACE_S = 0.25


class Feed:
    """Calls `on_change` on the event loop whenever one of its attributes is newer."""

    def __init__(self, session: Session, session_id: str, on_change: Callable[[], object], *, read_only: bool) -> None:
        self.session = session
        self.snapshot: Snapshot | None = None
        self.summaries: Summaries | None = None
        self.progress = 0.0
        self.link = HostLink(session_id, lambda _link: self.controller.see())
        self.watch = SessionWatch(session, self._prepare, self._progressed)
        self.controller = Controller(session, self.link, self.watch, read_only=read_only)
        self.controller.listeners.append(self._show_soon)
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._prepared: Summaries | None = None
        self._link_due: asyncio.TimerHandle | None = None
        self._loaded = asyncio.Event()

    async def run(self) -> None:
        thread = ThreadPoolExecutor(1, "watch")
        try:
            await asyncio.gather(self._loop.run_in_executor(thread, self.watch.run), self._connect())
        finally:
            self.watch.stop()
            thread.shutdown(wait=False)

    async def _connect(self) -> None:
        await self._loaded.wait()
        if store_path().exists():
            await asyncio.to_thread(import_module, "dsh_tui.host.connection")  # too slow an import for the event loop
        await asyncio.gather(self.link.run(), self.controller.run())

    def _show_soon(self) -> None:
        pace = _STREAM_PACE_S if self.link.state.running else 0
        self._link_due = self._link_due or self._loop.call_later(pace, self._show_link)

    def _show_link(self) -> None:
        self._link_due = None
        self._on_change()

    def _prepare(self, snapshot: Snapshot) -> None:
        """On the watcher's thread: the newest rows are read here, so that they are painted at once."""
        if snapshot.timeline:
            if not self._prepared or self._prepared.timeline is not snapshot.timeline:
                self._prepared = Summaries(snapshot.timeline)
            self._prepared.fetch(range(max(snapshot.row_count - _NEWEST_ROWS, 0), snapshot.row_count))
        self._from_thread(snapshot, self._prepared, 1.0)

    def _progressed(self, fraction: float) -> None:
        self._from_thread(None, None, fraction)

    def _from_thread(self, snapshot: Snapshot | None, summaries: Summaries | None, progress: float) -> None:
        def arrive() -> None:
            self.progress = progress
            if snapshot:
                self.snapshot, self.summaries = snapshot, summaries
                self._loaded.set()
                self.controller.see(snapshot.report)
            self._on_change()

        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(arrive)
