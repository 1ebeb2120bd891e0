"""Textual's driver for Unix terminals, with our own reading of the input."""

import os
import re
import select
import signal
import sys
import termios
import time
from codecs import getincrementaldecoder
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

from dsh_tui.terminal.keyboard import Bursts, Keyboard, Pasted
from dsh_tui.terminal.sequences import InputSplitter

_INSTEAD = {
    # Report the mouse only while a button is down: all its motion floods a slow link.
    "\x1b[?1003h": "\x1b[?1002h",
    "\x1b[?1003l": "\x1b[?1002l",
    # Of kitty's keyboard protocol only the unambiguous Esc, so that typed text and input methods stay plain text.
    "\x1b[>25u": "\x1b[>1u",
    # SIGWINCH tells of a new size, and the mouse is counted in cells.
    "\x1b[?2048$p": "",
}
_RESTORE = b"\x1b[?1000l\x1b[?1002l\x1b[?1015l\x1b[?1006l\x1b[?2004l\x1b[?1004l\x1b[?7h\x1b[<u\x1b[?1049l\x1b[?25h"

# Bytes closer together than any fingers could make them count as one arrival.
_TOGETHER_S = 0.002
_LONGEST_ARRIVAL_S = 0.05
# In GBK and its kin, the second byte of a character can be an ASCII letter.
_GARBLED = re.compile("(?<=\ufffd)[@-~]")


class TerminalDriver(LinuxDriver):
    """Textual's terminal driver, with our own reading of input."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        # Textual draws on standard error, which people redirect.
        self._file = open(1, "w", encoding=sys.stdout.encoding, errors="replace", closefd=False)  # noqa: SIM115
        self._encoding = sys.stdin.encoding
        self._keyboard = Keyboard(app)
        self._drawing = False
        # Wakes the input thread to end it, so that it need not poll.
        self._stop_heard, self._stop_said = os.pipe()

    def write(self, data: str) -> None:
        super().write(_INSTEAD.get(data, data))

    def start_application_mode(self) -> None:
        # Textual calls this on every SIGCONT, and a second start would remember the raw mode as the one to restore.
        if not self._drawing:
            super().start_application_mode()  # type: ignore[no-untyped-call]
            self._drawing = bool(self._writer_thread and self._writer_thread.is_alive())

    def stop_application_mode(self) -> None:
        super().stop_application_mode()
        self._drawing = False

    def disable_input(self) -> None:
        os.write(self._stop_said, b".")
        super().disable_input()
        os.read(self._stop_heard, 1)

    def abandon(self) -> None:
        """Restore the terminal from any thread, without waiting for it."""
        if self._drawing and self.attrs_before:
            with suppress(OSError, termios.error):
                termios.tcsetattr(self.fileno, termios.TCSANOW, self.attrs_before)
                # Opened anew, because the shell shares the blocking mode of our own descriptor.
                os.write(os.open(os.ttyname(1), os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY), _RESTORE)

    def _run_input_thread(self) -> None:
        try:
            for items in read_input(self.fileno, self._encoding, self._stop_heard):
                self._loop.call_soon_threadsafe(self._deliver, items)
        except (EOFError, OSError):
            os.kill(os.getpid(), signal.SIGHUP)  # on macOS this is the only sign of a hang-up

    def _deliver(self, items: list[str | Pasted]) -> None:
        with self._app._context():
            self._app.run_worker(self._keyboard.deliver(items), description="input", group="keyboard")

    def _get_terminal_size(self) -> tuple[int, int]:
        """Textual would believe an exported COLUMNS through every resize."""
        with suppress(OSError):
            if all(size := os.get_terminal_size(self.fileno)):
                return size.columns, size.lines
        return super()._get_terminal_size()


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
