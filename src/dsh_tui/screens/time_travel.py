"""The session as it was at the row under the cursor."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from textual.screen import Screen

from dsh_tui.log.home import Session
from dsh_tui.monitor.observer import Observer
from dsh_tui.monitor.past import report_then
from dsh_tui.monitor.places import neighbour
from dsh_tui.monitor.watch import Snapshot
from dsh_tui.state.report import Report
from dsh_tui.state.rows import Kind

_STATE_CHANGES = (
    Kind.PROMPT,
    Kind.COMMAND,
    Kind.APPROVAL,
    Kind.TURN_END,
    Kind.NUDGE,
    Kind.RECOVERY,
    Kind.TASK,
    Kind.REVIEW,
    Kind.GOAL,
    Kind.RELOAD,
)


class TimeTravel:
    def __init__(self, screen: Screen[None], session: Session, on_change: Callable[[], object]) -> None:
        # The row asked for, which is None in the present, and the report that was last worked out.
        self.row: int | None = None
        self.report: Report | None = None
        self._screen, self._on_change = screen, on_change
        self._locate = Observer(session.home).session_of
        self._busy = False

    @property
    def active(self) -> bool:
        return self.row is not None

    def go(self, snapshot: Snapshot, row: int) -> None:
        self.row = row
        if not self._busy:
            self._busy = True
            self._screen.run_worker(self._travel(snapshot))

    def leave(self) -> None:
        self.row = self.report = None
        self._on_change()

    @staticmethod
    def next_change(snapshot: Snapshot, row: int, step: int) -> int | None:
        if not snapshot.timeline:
            return None
        return neighbour(snapshot.timeline.rows.matching(_STATE_CHANGES, 0, snapshot.row_count), row, step)

    async def _travel(self, snapshot: Snapshot) -> None:
        """A held key moves on meanwhile; only its latest row is worked out next."""
        reached = None
        with suppress(OSError):  # the header says so
            while self.row is not None and self.row != reached:
                reached = self.row
                report = await asyncio.to_thread(self._report_at, snapshot, reached)
                if self.active:
                    self.report = report
                    self._on_change()
        self._busy = False

    def _report_at(self, snapshot: Snapshot, row: int) -> Report | None:
        if not (timeline := snapshot.timeline) or row >= len(timeline.rows):
            return None
        # A command's effects are logged between its two events, so its row stands for the second.
        settled = timeline.rows.partners[row] if timeline.rows.kind(row) is Kind.COMMAND else 0
        return report_then(snapshot.report, timeline.state_at(settled or timeline.rows.positions[row]), self._locate)
