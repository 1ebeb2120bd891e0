"""A terminal's bytes as keys, sequences and pastes."""

import os
import re
import select
import time
from codecs import getincrementaldecoder
from collections.abc import Iterator

from dsh_tui.terminal.bursts import Bursts, Pasted
from dsh_tui.terminal.sequences import InputSplitter

# Bytes closer together than any fingers could make them count as one arrival.
_TOGETHER_S = 0.002
_LONGEST_ARRIVAL_S = 0.05
# In GBK and its kin, the second byte of a character can be an ASCII letter.
_GARBLED = re.compile("(?<=\ufffd)[@-~]")


def read_input(descriptor: int, encoding: str, stop: int) -> Iterator[list[str | Pasted]]:
    """Yield what arrives together, until `stop` is readable. Raises EOFError or OSError when the terminal has gone."""
    decoder = getincrementaldecoder(encoding)("replace")
    splitter = InputSplitter()
    bursts = Bursts()
    quiet_since = time.monotonic()
    while True:
        left = None
        if splitter.timeout is not None:
            left = max(quiet_since + splitter.timeout - time.monotonic(), 0)
        ready = select.select([descriptor, stop], [], [], left)[0]
        if stop in ready:
            return
        if ready:
            data = _arrival(descriptor)
            stray = "\ufffd" if decoder.getstate()[0] else ""  # an earlier byte must not spoil this key
            tokens = splitter.feed(_GARBLED.sub("\ufffd", decoder.decode(data).removeprefix(stray)))
        else:
            tokens = splitter.time_out()
        quiet_since = time.monotonic()
        yield bursts.sort(tokens, quiet_since)


def _arrival(descriptor: int) -> bytes:
    data = b""
    deadline = time.monotonic() + _LONGEST_ARRIVAL_S
    while more := os.read(descriptor, 65536):
        data += more
        if time.monotonic() > deadline or not select.select([descriptor], [], [], _TOGETHER_S)[0]:
            return data
    raise EOFError
