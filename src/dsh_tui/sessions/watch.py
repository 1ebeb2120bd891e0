"""One session, followed live in a thread."""

import time
from collections.abc import Callable
from contextlib import closing, suppress

from dsh_tui.log.home import Session
from dsh_tui.sessions.liveness import HostFacts
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.sessions.scanner import Scanner
from dsh_tui.state.report import Report
from dsh_tui.timeline.index import Snapshot

_POLL_S = 1.0
# A few updates go out at once; only a sustained burst is slowed, since every repaint crosses the network.
_BURST = 4
_SUSTAINED_S = 0.3
_PROGRESS_S = 0.2


class _Stopped(Exception):
    """Ends a long read of the log once the watch has been stopped."""


class SessionWatch:
    """Follows one session and its subagents. `run` blocks until `stop`, and calls back on its own thread."""

    def __init__(
        self,
        session: Session,
        on_snapshot: Callable[[Snapshot], object],
        on_progress: Callable[[float], object] | None = None,
        *,
        with_timeline: bool = True,
    ) -> None:
        self._session = session
        self._on_snapshot = on_snapshot
        self._on_progress = on_progress
        # Each poll reads the locks, so that a new frame need not wait for them.
        self._builder = ReportBuilder(session.home, locks_fresh_s=_POLL_S)
        self._follower = self._builder.follow(session, with_timeline=with_timeline)
        self._host = HostFacts()
        self._scanner = Scanner(session.home)
        self._stopped = False
        self._progress_due = 0.0

    def set_host_facts(self, host: HostFacts) -> None:
        if host != self._host:
            self._host = host
            self._scanner.wake()

    def refresh(self) -> None:
        self._scanner.wake()

    def stop(self) -> None:
        self._stopped = True
        self._scanner.wake()

    def run(self) -> None:
        try:
            with closing(self._scanner), suppress(_Stopped):
                self._follow()
        finally:
            self._builder.save()

    def _follow(self) -> None:
        last = None
        allowed_at = 0.0
        while not self._stopped:
            self._progress_due = time.monotonic() + _PROGRESS_S
            report = self._builder.report(self._session, self._host, self._progress)
            if report is not last:
                timeline = self._follower.timeline
                self._on_snapshot(Snapshot(report, timeline, len(timeline.rows) if timeline else 0))
                if last is None:
                    self._builder.save()
                if self._stopped:
                    return
                self._scanner.watch_closely([self._session, *self._busy_subagents(report)])
                last = report
                now = time.monotonic()
                allowed_at = max(allowed_at, now - _BURST * _SUSTAINED_S) + _SUSTAINED_S
                # With no rows to paint, a budget matters more: the guard must see its limit before the next reply.
                if timeline or not report.surroundings.budget.is_set:
                    time.sleep(max(allowed_at - now, 0))
                else:
                    allowed_at = now
            self._scanner.wait(_POLL_S)

    def _progress(self, fraction: float) -> None:
        if self._stopped:
            raise _Stopped
        if self._on_progress and time.monotonic() >= self._progress_due:
            self._progress_due = time.monotonic() + _PROGRESS_S
            self._on_progress(fraction)

    def _busy_subagents(self, report: Report) -> list[Session]:
        busy = [child.report.id for child in report.subagents() if child.report.state.turn_open]
        return [session for session in map(self._builder.lineage.find, busy) if session]
