"""Folding many logs with a process per core.

Not `multiprocessing`: its workers outlive a parent that is killed, and it cannot start them under Textual.
"""

import json
import os
import queue
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from dsh_tui.log.home import Session
from dsh_tui.sessions.worker import LENGTH_BYTES

_MOST_WORKERS = 8


def cores() -> int:
    return min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, _MOST_WORKERS)


class Pool:
    """It starts on the groups at once, in their order. Whatever a worker fails to fold is simply left out."""

    def __init__(self, groups: Mapping[Session, Sequence[Session]]) -> None:
        # -P keeps the working directory, which may be an agent's, off the import path.
        command = [sys.executable, "-P", "-m", "dsh_tui.sessions.worker"]
        self._workers = [subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) for _core in range(cores())]
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers), "fold")
        self._futures = {self._threads.submit(self._fold, group): name for name, group in groups.items()}

    def results(self) -> Iterator[tuple[Session, dict[Session, bytes]]]:
        for future in as_completed(self._futures):
            yield self._futures.pop(future), future.result()

    def kill(self) -> None:
        """From any thread."""
        for worker in self._workers:
            worker.kill()

    def close(self) -> None:
        self.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            with suppress(BrokenPipeError), worker:
                pass

    def _fold(self, group: Sequence[Session]) -> dict[Session, bytes]:
        worker, folded = self._idle.get(), {}
        assert worker.stdin
        assert worker.stdout
        with suppress(BrokenPipeError):
            for session in group:
                worker.stdin.write(json.dumps(str(session.folder)).encode() + b"\n")
                worker.stdin.flush()
                length = int.from_bytes(worker.stdout.read(LENGTH_BYTES))
                if length and len(state := worker.stdout.read(length)) == length:
                    folded[session] = state
        self._idle.put(worker)
        return folded
