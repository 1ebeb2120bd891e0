"""One session, followed live in a thread."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from dsh_tui.log.changes import ChangeHints
from dsh_tui.log.home import Session
from dsh_tui.sessions.control_file import control_dir
from dsh_tui.sessions.liveness import HostFacts
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.state.report import Report
from dsh_tui.store.pauses import pauses_dir
from dsh_tui.timeline.index import Timeline

_POLL_S = 1.0
# A few updates go out at once; only a sustained burst is slowed, since every repaint crosses the network.
_BURST = 4
_SUSTAINED_S = 0.3
_PROGRESS_S = 0.2


class Snapshot(NamedTuple):
    report: Report
    timeline: Timeline | None
    # The rows that belong to this report. The timeline may have grown since.
    row_count: int


class _Stopped(Exception):
    pass


class SessionWatch:
    """`run` blocks until `stop`, and calls back on its own thread."""

    def __init__(
        self,
        session: Session,
        on_snapshot: Callable[[Snapshot], object],
        on_progress: Callable[[float], object] | None = None,
        *,
        with_timeline: bool = True,
    ) -> None:
        self._session, self._on_snapshot, self._on_progress = session, on_snapshot, on_progress
        # Each poll reads the locks, so that a new frame need not wait for them.
        self._builder = ReportBuilder(session.home, locks_fresh_s=_POLL_S)
        self._follower = self._builder.follow(session, with_timeline=with_timeline)
        self._host = HostFacts()
        self._wake = threading.Event()
        self._stopped = False
        self._progress_due = 0.0

    def tell(self, host: HostFacts) -> None:
        if host != self._host:
            self._host = host
            self._wake.set()

    def refresh(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def run(self) -> None:
        hints = ChangeHints(lambda _paths: self._wake.set())
        try:
            self._follow(hints)
        except _Stopped:
            pass
        finally:
            hints.close()
            self._builder.save()

    def _follow(self, hints: ChangeHints) -> None:
        last, allowed_at = None, 0.0
        while not self._stopped:
            self._wake.clear()
            self._progress_due = time.monotonic() + _PROGRESS_S
            report = self._builder.report(self._session, self._host, self._progress)
            if report is not last:
                timeline = self._follower.timeline
                self._on_snapshot(Snapshot(report, timeline, len(timeline.rows) if timeline else 0))
                if last is None:
                    self._builder.save()
                if self._stopped:
                    return
                hints.watch(self._folders(report))
                last, now = report, time.monotonic()
                allowed_at = max(allowed_at, now - _BURST * _SUSTAINED_S) + _SUSTAINED_S
                time.sleep(max(allowed_at - now, 0))
            self._wake.wait(_POLL_S)

    def _progress(self, fraction: float) -> None:
        if self._stopped:
            raise _Stopped
        if self._on_progress and time.monotonic() >= self._progress_due:
            self._progress_due = time.monotonic() + _PROGRESS_S
            self._on_progress(fraction)

    def _folders(self, report: Report) -> list[Path]:
        folder = self._session.folder
        busy = [folder.parent / child.report.id for child in report.subagents() if child.report.state.turn_open]
        return [folder, control_dir(), pauses_dir(), *busy]
