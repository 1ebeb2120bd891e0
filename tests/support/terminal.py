"""A program in a real pseudo-terminal, and the screen that it draws."""

import os
import select
import sys
import termios
import time
from contextlib import suppress

import pexpect
import pyte

from tests.support import patience

DSH_TUI = (sys.executable, "-m", "dsh_tui")
_ASSUMED = {"TERM": "xterm-256color", "COLORTERM": "", "LC_ALL": "C.UTF-8"}
# Each mode that is switched one way for the screen, and how it is switched back.
_MODES = {f"?{mode}h": f"?{mode}l" for mode in (1049, 1000, 1002, 1003, 1004, 1006, 2004)}
_MODES |= {"?25l": "?25h", "?7l": "?7h", ">1u": "<u"}


class Terminal:
    """A context manager. `output` is every byte so far, and `screen` is pyte's. It answers no queries."""

    def __init__(self, *command, size=(100, 30), env=None, **options):
        self.output = bytearray()
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self._drawn = 0
        program, *arguments = map(str, command)
        environment = {**os.environ, **_ASSUMED, **(env or {})}
        self.child = pexpect.spawn(program, arguments, env=environment, dimensions=size[::-1], **options)
        self.child.ptyproc.delayafterclose = 0

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.child.isalive():
            self.child.kill(9)
            self.child.wait()
        with suppress(OSError):
            self.child.close()

    @property
    def text(self):
        """Drawn only when asked for, so that pyte's time stays out of measurements."""
        fresh, self._drawn = bytes(self.output[self._drawn :]), len(self.output)
        self._stream.feed(fresh.replace(b"\x1b[>1u", b"").replace(b"\x1b[<u", b""))
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)) for row in rows)

    @property
    def restored(self):
        modes_off = all(
            self.output.rfind(f"\x1b[{on}".encode()) <= self.output.rfind(f"\x1b[{off}".encode())
            for on, off in _MODES.items()
        )
        cooked = termios.ECHO | termios.ICANON | termios.ISIG
        return modes_off and termios.tcgetattr(self.child.child_fd)[3] & cooked == cooked

    def send(self, keys):
        os.write(self.child.child_fd, keys if isinstance(keys, bytes) else keys.encode())

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def hang_up(self):
        self.child.ptyproc.fileobj.close()

    def read(self, timeout=0.02):
        """Take in what comes within `timeout`. Returns whether anything did."""
        with suppress(OSError):  # the program has ended
            if select.select([self.child.child_fd], [], [], timeout)[0]:
                self.output += (data := os.read(self.child.child_fd, 1 << 16))
                return bool(data)
        return False

    def until(self, condition, timeout=60):
        for _try in patience(timeout):
            if value := condition():
                return value
            self.read()
        raise TimeoutError(f"never came true; the screen shows:\n{self.text}")

    def shows(self, words, timeout=60):
        self.until(lambda: words in self.text, timeout)

    def exit_code(self, timeout=60, *, reading=True):
        """As a shell would give it. Without `reading` the terminal is stalled."""
        for _try in patience(timeout):
            if not self.child.isalive():
                break
            if not (reading and self.read()):
                time.sleep(0.005)
        else:
            raise TimeoutError(f"still running; the screen shows:\n{self.text}")
        while reading and self.read(0):
            pass
        return 128 + self.child.signalstatus if self.child.signalstatus else self.child.exitstatus
