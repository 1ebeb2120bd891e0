"""JSON lines to and from the bridge, on standard input and output."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from itertools import count
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

from dsh_tui.log.decode import parse

T = TypeVar("T")
_LONGEST_LINE = 1 << 30


class HostCallFailed(Exception):
    """The host did not do what it was asked."""


class Line(Struct):
    """A request (`id` and `method`), a notification (`method` alone), or an answer (`id` alone)."""

    id: int | None = None
    method: str = ""
    session: str = ""
    params: Raw = Raw(b"null")
    result: Raw = Raw(b"null")
    error: str | None = None


def read_as(source: Raw | bytes, shape: type[T]) -> T:
    value = parse(source, shape)
    if value is None:
        raise HostCallFailed(f"the bridge sent something that is no {shape.__name__}")
    return value


class BridgeChannel:
    """The JSON lines between the plugin's process and the bridge in the host."""

    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        # A stray print must not be taken for a message.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._ids = count(1)
        self._answers: dict[int | None, asyncio.Future[Line]] = {}

    async def lines(self) -> AsyncIterator[Line]:
        """The bridge's requests and notifications, until the host is gone."""
        reader = asyncio.StreamReader(limit=_LONGEST_LINE)
        protocol = asyncio.StreamReaderProtocol(reader)
        transport, _protocol = await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
        while (text := await reader.readline()).endswith(b"\n"):
            line = read_as(text, Line)
            if line.method:
                yield line
            elif (answer := self._answers.get(line.id)) and not answer.done():
                answer.set_result(line)
        transport.close()

    def write(self, **message: object) -> None:
        # Node would end a line at these two characters.
        encoded = msgspec.json.encode(message).replace(b"\xe2\x80\xa8", b"\\u2028").replace(b"\xe2\x80\xa9", b"\\u2029")
        self._output.write(encoded + b"\n")
        self._output.flush()

    async def call(self, method: str, **params: object) -> Raw:
        """Ask the host. Cancelling the caller aborts the work there."""
        call_id = next(self._ids)
        self._answers[call_id] = asyncio.get_running_loop().create_future()
        self.write(id=call_id, method=method, params=params)
        try:
            answer = await self._answers[call_id]
        except asyncio.CancelledError:
            self.write(method="abort", params={"id": call_id})
            raise
        finally:
            del self._answers[call_id]
        if answer.error is not None:
            raise HostCallFailed(answer.error)
        return answer.result
