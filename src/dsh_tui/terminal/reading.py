"""A terminal's bytes as keys, sequences and pastes."""

import os
import re
import select
import threading
import time
from codecs import getincrementaldecoder
from collections.abc import Iterator

from dsh_tui.terminal.bursts import Bursts, Pasted
from dsh_tui.terminal.sequences import Splitter

_STOP_CHECK_S = 0.1
# Bytes closer together than any fingers could make them count as one arrival.
_TOGETHER_S = 0.002
_LONGEST_ARRIVAL_S = 0.05
# In GBK and its kin, the second byte of a character can be an ASCII letter.
_GARBLED = re.compile("(?<=\ufffd)[@-~]")


def read_input(descriptor: int, encoding: str, stop: threading.Event) -> Iterator[list[str | Pasted]]:
    """Yield what arrives together, until `stop`. Raises EOFError or OSError when the terminal has gone."""
    decoder, splitter, bursts = getincrementaldecoder(encoding)("replace"), Splitter(), Bursts()
    quiet_since = time.monotonic()
    while not stop.is_set():
        left = _STOP_CHECK_S if splitter.timeout is None else quiet_since + splitter.timeout - time.monotonic()
        if data := _arrival(descriptor, min(max(left, 0), _STOP_CHECK_S)):
            stray = "\ufffd" if decoder.getstate()[0] else ""  # an earlier byte must not spoil this key
            tokens = splitter.feed(_GARBLED.sub("\ufffd", decoder.decode(data).removeprefix(stray)))
        elif splitter.timeout is not None and left <= _STOP_CHECK_S:
            tokens = splitter.time_out()
        else:
            continue
        quiet_since = time.monotonic()
        yield bursts.sort(tokens, quiet_since)


def _arrival(descriptor: int, wait: float) -> bytes:
    data, deadline = b"", float("inf")
    while time.monotonic() < deadline and select.select([descriptor], [], [], _TOGETHER_S if data else wait)[0]:
        if not (more := os.read(descriptor, 65536)):
            raise EOFError
        data, deadline = data + more, min(deadline, time.monotonic() + _LONGEST_ARRIVAL_S)
    return data
