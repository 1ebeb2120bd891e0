"""What everything that stays current on the event loop shares: telling of changes, and running in the background."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any


class Observable:
    """Something that changes. Its listeners are called after each change, and a task can wait for one."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[], object]] = []
        self.changes = 0
        self._changed = asyncio.Event()

    def announce(self) -> None:
        self.changes += 1
        self.wake()
        for listener in list(self.listeners):
            listener()

    def wake(self) -> None:
        """Have those who wait test their conditions again."""
        self._changed.set()
        self._changed.clear()

    async def wait_until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        """Wait for the condition, which is tested after each change. Return False if the time ran out first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()
                return True
        return False

    async def next_change(self, seen: int) -> int:
        """Wait until `changes` is past a value that was seen, and return the new one."""
        await self.wait_until(lambda: self.changes != seen)
        return self.changes


@asynccontextmanager
async def in_background(work: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Run `work` for the length of a block. If it fails, so does the block, which might otherwise wait for ever."""
    try:
        async with asyncio.TaskGroup() as tasks:
            task = tasks.create_task(work)
            yield
            task.cancel()
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__
