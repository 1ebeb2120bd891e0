"""A controller with its own watch on the log and link to the host, for callers that have neither."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from dsh_tui.actions.controller import CATCH_UP_SECONDS, Controller
from dsh_tui.host.link import HostLink
from dsh_tui.host.link_state import ConnectionStatus
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Session
from dsh_tui.sessions.watch import SessionWatch, Snapshot


@asynccontextmanager
async def controlling(session: Session, *, read_only: bool = False) -> AsyncIterator[Controller]:
    """It is ready to make offers on entry. Leaving gives up whatever still waits to be sent."""
    loop, header = asyncio.get_running_loop(), read_head(session, events=1).header

    def arrive(snapshot: Snapshot) -> None:
        loop.call_soon_threadsafe(controller.see, snapshot.report)

    watch = SessionWatch(session, arrive, with_timeline=False)
    link = HostLink(header.id if header else session.name, lambda _state: controller.see())
    controller = Controller(session, link, watch, read_only=read_only)
    # A thread of its own: the fleet holds more controllers than the loop's pool has threads.
    thread = ThreadPoolExecutor(1, "watch")
    watching = loop.run_in_executor(thread, watch.run)
    thread.shutdown(wait=False)
    running = [asyncio.create_task(link.run()), asyncio.create_task(controller.run())]
    # One that fails would otherwise leave the caller waiting for ever.
    caller, leaving = asyncio.current_task(), False
    for task in (watching, *running):
        task.add_done_callback(lambda _task: caller and not leaving and caller.cancel())
    try:
        await controller.until(lambda context: context.link.connection is not ConnectionStatus.CONNECTING)
        await controller.until(lambda context: context.report.live or not context.link.loaded, CATCH_UP_SECONDS)
        await controller.refresh()
        yield controller
    finally:
        leaving = True
        watch.stop()
        for task in running:
            task.cancel()
        await asyncio.wait([watching, *running])
        for task in (watching, *running):
            if not task.cancelled():
                task.result()
