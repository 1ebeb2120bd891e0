"""Folding many logs with a process per core. Run as a program, this module is one of those processes."""

import os
import queue
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from dsh_tui.log.bulk import keep_to_one_core
from dsh_tui.log.home import Session
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.sessions.worker import Worker, serve
from dsh_tui.tuning import tune_for_folding

_MOST_WORKERS = 8


def cores() -> int:
    available = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(available or 1, _MOST_WORKERS)


class Pool:
    """Folds groups of logs, in their order, starting at once. Whatever a worker fails to fold is simply left out."""

    def __init__(self, groups: Mapping[Session, Sequence[Session]]) -> None:
        self._workers = [Worker(__name__) for _core in range(cores())]
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers), "fold")
        self._futures = {self._threads.submit(self._fold_group, group): name for name, group in groups.items()}

    def results(self) -> Iterator[tuple[Session, dict[Session, bytes]]]:
        """Each group as it is finished, with what `LogFollower.take_over` needs for each of its logs."""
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
            worker.close()

    def _fold_group(self, group: Sequence[Session]) -> dict[Session, bytes]:
        worker = self._idle.get()
        folded = {session: state for session in group if (state := worker.ask(session))}
        self._idle.put(worker)
        return folded


def _fold(session: Session) -> bytes:
    follower = LogFollower(session)
    follower.catch_up()
    follower.save()
    if follower.trouble:
        return b""
    return follower.hand_over()


if __name__ == "__main__":
    tune_for_folding()
    keep_to_one_core()
    serve(_fold)
