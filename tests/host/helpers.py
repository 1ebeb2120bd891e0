"""Sessions, links and a tunnel for the tests of the host channel."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from dsh_tui.demo.replies import bash, call
from dsh_tui.host.client import HostClient
from dsh_tui.host.link import HostLink
from dsh_tui.host.link_state import ConnectionStatus
from dsh_tui.host.login import fetch_login
from tests.support import until
from tests.support.hosts import logged_events

QUESTION = {"id": "db", "question": "用哪个数据库？", "options": [{"label": "SQLite"}, {"label": "PostgreSQL"}]}


def needs_approval(command="echo deployed"):
    return bash(command, sandbox_permissions="danger-full-access", justification="It writes elsewhere")


def asks(*questions):
    return call("ask_user_question", questions=list(questions or [QUESTION]))


async def new_session(host, *steps, prompt=None):
    async with HostClient(await fetch_login(host.url)) as client:
        session = await client.create_session(str(host.workspace))
        host.model.script(session, *steps)
        if prompt:
            await client.load_and_prompt(session, prompt)
    return session


async def finished_session(host):
    session = await new_session(host, prompt="Go")
    await logged(host, session, "turn/end")
    return session


async def logged(host, session, type, count=1):
    """The data of the session's events of one type, once there are that many on disk."""
    await until(lambda: len(logged_events(host, session, type)) >= count)
    return [event["data"] for event in logged_events(host, session, type)]


async def first(watch, kind, condition=lambda update: True):
    async with asyncio.timeout(60):
        async for update in watch:
            if isinstance(update, kind) and condition(update):
                return update
    raise AssertionError("a watch ends only by raising")


@asynccontextmanager
async def running_link(session, on_change=None):
    link = HostLink(session, on_change)
    async with asyncio.TaskGroup() as tasks:
        task = tasks.create_task(link.run())
        yield link
        task.cancel()


class Tunnel:
    """Forwards a port of its own to a host, as `ssh -L` does, and keeps the start of each connection's request."""

    def __init__(self, host, prefix=""):
        self.host = host
        self.prefix = prefix
        self.requests = []
        self._writers = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._forward, "127.0.0.1", 0)
        self.address = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}{self.prefix}"
        self.url = self.host.url.replace(self.host.address, self.address)
        return self

    async def __aexit__(self, *exception):
        self._server.close()
        self.cut()

    def cut(self):
        while self._writers:
            self._writers.pop().transport.abort()

    def count(self, text):
        return sum(text.encode() in request for request in self.requests)

    def rewrite(self, head):
        return head.replace(f" {self.prefix}/".encode(), b" /", 1)

    async def _forward(self, reader, writer):
        self._writers.append(writer)
        with suppress(OSError, asyncio.IncompleteReadError):
            head = await reader.readuntil(b"\r\n\r\n")
            self.requests.append(head)
            if f" {self.prefix}/".encode() in head:
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", urlsplit(self.host.address).port)
                self._writers.append(far_writer)
                far_writer.write(self.rewrite(head))
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
        writer.close()


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


@asynccontextmanager
async def connect(session_id):
    """A link that is connected, with its pending requests and, unless the session is cold, its commands known."""
    link = HostLink(session_id)
    running = asyncio.create_task(link.run())
    ready = asyncio.create_task(link.until(lambda state: state.connection is not ConnectionStatus.CONNECTING))
    try:
        await asyncio.wait([running, ready], return_when=asyncio.FIRST_COMPLETED)
        if link.state.problem:
            raise link.state.problem
        if ready.done():
            yield link
    finally:
        ready.cancel()
        running.cancel()
        await asyncio.wait([running])
        if not running.cancelled():
            running.result()
