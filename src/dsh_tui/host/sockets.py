"""The frames of a watch's WebSockets, as one queue."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from aiohttp import ClientError, ClientWebSocketResponse, WSMsgType

from dsh_tui.host.errors import HostDown
from dsh_tui.host.transport import Transport

_MARK = b"mark"


class Sockets:
    """A stream's WebSockets, read as one.

    Reads in the background, because a host drops a peer that leaves its pings unanswered for 4 s.
    """

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._readers: dict[ClientWebSocketResponse, asyncio.Task[None]] = {}
        self._frames: asyncio.Queue[object] = asyncio.Queue()
        self._marks: asyncio.Queue[None] = asyncio.Queue()
        self._lost = False

    async def open(self, path: str) -> None:
        socket = await self._transport.socket(path)
        self._readers[socket] = asyncio.create_task(self._read(socket))

    async def aclose(self) -> None:
        for reader in self._readers.values():
            reader.cancel()
        await asyncio.gather(*self._readers.values(), return_exceptions=True)
        for socket in self._readers:
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), 1)

    async def send(self, frame: object) -> None:
        for socket in self._readers:
            with suppress(ClientError, OSError):  # the reader reports the loss
                await socket.send_json(frame)

    async def round_trip(self) -> None:
        """Prove that the same host process is still there. What it sent before is then in the queue."""
        for socket in self._readers:
            self._check()
            try:
                await socket.ping(_MARK)
                await asyncio.wait_for(self._marks.get(), self._transport.timeout)
            except (ClientError, OSError):
                self._lost = True
        self._check()

    def put(self, frame: object) -> None:
        self._frames.put_nowait(frame)

    def backlog(self) -> int:
        return self._frames.qsize()

    async def next(self) -> Any:
        if self._frames.empty():
            self._check()
        return await self._frames.get()

    def _check(self) -> None:
        if self._lost:
            raise HostDown(self._transport.address)

    async def _read(self, socket: ClientWebSocketResponse) -> None:
        with suppress(ClientError, OSError, ValueError):
            async for message in socket:
                if message.type is WSMsgType.TEXT:
                    self.put(json.loads(message.data))
                elif message.type is WSMsgType.PING:
                    await socket.pong(message.data)
                elif message.type is WSMsgType.PONG and message.data == _MARK:
                    self._marks.put_nowait(None)
        self._lost = True
        self.put(None)  # wakes whoever waits
        self._marks.put_nowait(None)
