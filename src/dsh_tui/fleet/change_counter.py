"""Counting what sessions have changed in their workspaces, for the rows that someone is looking at."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from dsh_tui.fleet.entry import ChangeCounts
from dsh_tui.log.home import Session
from dsh_tui.sessions.changes_worker import ChangesWorker
from dsh_tui.state.report import Report
from dsh_tui.text import one_line
from dsh_tui.workspace.model import Changes, FileChange

_FILES_NAMED = 20
# A session at work is counted again only after this long, and this many times as long as the count took.
_REST_SECONDS = 10
_REST_FACTOR = 20
# People change workspaces too, so a count this old is made again when the rows in view change.
_STALE_SECONDS = 300
_WORKER_IDLE_SECONDS = 30


class _Counted(NamedTuple):
    """How a session stood when its changes were last counted."""

    tool_calls: int
    status: str
    at: float
    rest_until: float


class ChangeCounter:
    """Keeps `counts` current for the wanted sessions, from a thread that runs between `start` and `close`."""

    def __init__(self, reports: Mapping[Session, Report | None], on_count: Callable[[Session], object]) -> None:
        self.counts: dict[Session, ChangeCounts | None] = {}
        self._reports = reports
        self._on_count = on_count
        self._wanted: list[Session] = []
        self._wanted_at = 0.0
        self._counted: dict[Session, _Counted] = {}
        self._worker: ChangesWorker | None = None
        self._woken = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="changes", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def update(self, wanted: list[Session]) -> None:
        """Call it when other sessions are wanted, the most wanted first, and when their reports have changed."""
        if wanted != self._wanted:
            self._wanted = wanted
            self._wanted_at = time.monotonic()
        self._woken.set()

    def close(self) -> None:
        self._closed = True
        self._woken.set()
        if worker := self._worker:
            worker.kill()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed:
            self._woken.clear()
            due = {session: at for session in self._wanted if (at := self._due_at(session)) is not None}
            if due:
                session = min(due, key=due.__getitem__)
                if not self._woken.wait(max(due[session] - time.monotonic(), 0)):
                    self._count(session)
            elif not self._woken.wait(_WORKER_IDLE_SECONDS if self._worker else None):
                self._end_worker()
        self._end_worker()

    def _due_at(self, session: Session) -> float | None:
        report = self._reports.get(session)
        if report is None or not (tool_calls := _tool_calls(report)):
            return None
        last = self._counted.get(session)
        if last is None or self._wanted_at - last.at > _STALE_SECONDS:
            return 0
        if (tool_calls, report.status) == (last.tool_calls, last.status):
            return None
        if report.status in ("working", "waiting"):
            return last.rest_until
        return 0

    def _count(self, session: Session) -> None:
        if not (report := self._reports.get(session)):
            return
        self._worker = self._worker or ChangesWorker()
        started = time.monotonic()
        changes = None if self._closed else self._worker.changes_of(session)
        now = time.monotonic()
        rest = max(_REST_SECONDS, _REST_FACTOR * (now - started))
        self._counted[session] = _Counted(_tool_calls(report), report.status, now, now + rest)
        if changes is None:
            self._end_worker()  # it died on this repository, and the next session gets a new one
        self.counts[session] = _counts_of(changes) if changes else None
        self._on_count(session)

    def _end_worker(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None


def _tool_calls(report: Report) -> int:
    """Those of the whole family that have ended."""
    states = [report.state, *(child.report.state for child in report.subagents())]
    return sum(state.tool_calls - len(state.open_calls) for state in states)


def _counts_of(changes: Changes) -> ChangeCounts:
    """Sessions often share a repository, and each row tells of its own work."""
    own = changes.own_files
    named = (
        FileChange(one_line(file.path), file.change, file.added, file.removed, certain=file.certain)
        for file in own[:_FILES_NAMED]
    )
    return ChangeCounts(
        added=changes.added,
        removed=changes.removed,
        file_count=len(own),
        files=tuple(named),
        weakened=tuple(one_line(test.detail) for test in changes.own_concerns[:_FILES_NAMED]),
    )
