"""Reading many logs with a process per core. Run as a program, this module is a process that folds them."""

import os
import queue
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from dsh_tui.log.bulk import keep_to_one_core
from dsh_tui.log.home import Session
from dsh_tui.sessions.follower import Depth, LogFollower
from dsh_tui.sessions.worker import Worker, serve
from dsh_tui.tuning import tune_for_folding

_MOST_WORKERS = 8


def cores() -> int:
    available = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(available or 1, _MOST_WORKERS)


class Pool:
    """Asks workers about groups of sessions, in their order, starting at once. What they fail at is simply left out.

    `module` is the workers' program, and `details` go with every question.
    """

    def __init__(self, groups: Mapping[Session, Sequence[Session]], module: str, *details: str) -> None:
        self._details = details
        self._workers = [Worker(module) for _core in range(cores())]
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers), "pool")
        self._futures = {self._threads.submit(self._ask_about, group): name for name, group in groups.items()}

    def results(self, *, in_order: bool = False) -> Iterator[tuple[Session, dict[Session, bytes]]]:
        """Each group with its answers. They come as they are finished, unless `in_order`."""
        for future in list(self._futures) if in_order else as_completed(self._futures):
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

    def _ask_about(self, group: Sequence[Session]) -> dict[Session, bytes]:
        worker = self._idle.get()
        answers = {session: answer for session in group if (answer := worker.ask(session, *self._details))}
        self._idle.put(worker)
        return answers


def folding_pool(groups: Mapping[Session, Sequence[Session]], depth: Depth) -> Pool:
    """Each of its answers is what `LogFollower.take_over` needs."""
    return Pool(groups, __name__, depth)


def _fold(session: Session, depth: Depth) -> bytes:
    follower = LogFollower(session, depth)
    follower.catch_up()
    follower.save()
    if follower.trouble:
        return b""
    return follower.hand_over()


def serve_in_pool(answer: Callable[..., bytes]) -> None:
    """Be one of a pool's workers."""
    tune_for_folding()
    keep_to_one_core()
    serve(answer)


if __name__ == "__main__":
    serve_in_pool(_fold)
