"""Noticing that the other end of a terminal or a pipe has gone, even when no signal says so."""

import select
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO


def when_hung_up(stream: TextIO, callback: Callable[[], object]) -> None:
    """Call back from a thread of its own."""

    def wait() -> None:
        # Windows has no poll, and a captured stream no descriptor.
        with suppress(AttributeError, OSError):
            poller = select.poll()
            poller.register(stream.fileno(), select.POLLHUP | select.POLLERR)
            if not any(events & select.POLLNVAL for _descriptor, events in poller.poll()):
                callback()

    threading.Thread(target=wait, name="hang-up", daemon=True).start()
