"""A process of our own that answers questions about sessions, one at a time, and ends when its parent does.

Not `multiprocessing`: its workers outlive a parent that is killed, and they start with the working directory, which
may be an agent's, on the import path.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from dsh_tui.log.home import Session

_LENGTH_BYTES = 8


class Worker:
    """A child process that answers questions about sessions. `module` is run as a program, and must call `serve`."""

    def __init__(self, module: str) -> None:
        # -P keeps the working directory off the import path.
        self._process = subprocess.Popen([sys.executable, "-P", "-m", module], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)

    def ask(self, session: Session, *details: str) -> bytes | None:
        """None if the worker has no answer, or has died."""
        assert self._process.stdin
        assert self._process.stdout
        paths = [path and str(path) for path in session]
        try:
            self._process.stdin.write(json.dumps([paths, details]).encode() + b"\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            return None
        length = int.from_bytes(self._process.stdout.read(_LENGTH_BYTES))
        answer = self._process.stdout.read(length)
        if not length or len(answer) != length:
            return None
        return answer

    def kill(self) -> None:
        """From any thread."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(BrokenPipeError), self._process:
            pass


def serve(answer: Callable[..., bytes]) -> None:
    """The worker's end: a question comes in as a line of JSON, and its answer goes out after its length."""
    for line in sys.stdin:
        paths, details = json.loads(line)
        content = answer(Session(*(path and Path(path) for path in paths)), *details)
        sys.stdout.buffer.write(len(content).to_bytes(_LENGTH_BYTES) + content)
        sys.stdout.buffer.flush()
