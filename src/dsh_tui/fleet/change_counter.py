"""Counting what sessions have changed in their workspaces, for the rows that someone is looking at.

That reads logs and walks a repository, holding the interpreter's lock, so a process of its own does it. Run as a
program, this module is that process.
"""

import threading
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec

from dsh_tui.fleet.entry import ChangeCounts
from dsh_tui.i18n import use_language
from dsh_tui.log.home import Session
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.sessions.worker import Worker, serve
from dsh_tui.state.report import Report
from dsh_tui.store.settings import load_settings
from dsh_tui.text import one_line
from dsh_tui.workspace.model import FileChange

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

    def __init__(self, reports: Mapping[Session, Report], on_count: Callable[[Session], object]) -> None:
        self.counts: dict[Session, ChangeCounts | None] = {}
        self._reports = reports
        self._on_count = on_count
        self._wanted: list[Session] = []
        self._wanted_at = 0.0
        self._counted: dict[Session, _Counted] = {}
        self._worker: Worker | None = None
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
        self._worker = self._worker or Worker(__name__)
        started = time.monotonic()
        answer = None if self._closed else self._worker.ask(session)
        now = time.monotonic()
        rest = max(_REST_SECONDS, _REST_FACTOR * (now - started))
        self._counted[session] = _Counted(_tool_calls(report), report.status, now, now + rest)
        if answer is None:
            self._end_worker()  # it died on this repository, and the next session gets a new one
        counts = None
        if answer:
            counts = msgspec.json.decode(answer, type=ChangeCounts)
        self.counts[session] = counts
        self._on_count(session)

    def _end_worker(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None


def _tool_calls(report: Report) -> int:
    """Those of the whole family that have ended."""
    states = [report.state, *(child.report.state for child in report.subagents())]
    return sum(state.tool_calls - len(state.open_calls) for state in states)


def _count_changes(session: Session) -> bytes:
    from dsh_tui.workspace.changes import read_changes  # only the worker pays for pygit2

    changes = read_changes(session, ReportBuilder(session.home).report(session))
    # Sessions often share a repository, and each row should tell of its own work.
    own = [file for file in changes.files if file.by_session]
    paths = {file.path for file in own}
    counts = ChangeCounts(
        added=sum(file.added for file in own),
        removed=sum(file.removed for file in own),
        file_count=len(own),
        files=tuple(
            FileChange(one_line(file.path), file.change, file.added, file.removed) for file in own[:_FILES_NAMED]
        ),
        weakened=tuple(one_line(test.detail) for test in changes.concerns if test.path in paths)[:_FILES_NAMED],
    )
    return msgspec.json.encode(counts)


if __name__ == "__main__":
    use_language(load_settings().language)
    serve(_count_changes)
