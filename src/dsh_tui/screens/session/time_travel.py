"""The session as it was at the row under the cursor."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from dsh_tui.screens.session.feed import Feed
from dsh_tui.state.report import Report
from dsh_tui.timeline.index import Snapshot, Timeline
from dsh_tui.timeline.past import report_then
from dsh_tui.timeline.places import neighbour
from dsh_tui.timeline.rows import STATE_CHANGES, Kind
from dsh_tui.widgets.timeline_view import TimelineView


class TimeTravel:
    """Shows how the session stood at the row under the timeline's cursor."""

    def __init__(self, view: TimelineView, feed: Feed, on_change: Callable[[], object]) -> None:
        # The row asked for, which is None in the present, and the report that was last worked out.
        self.row: int | None = None
        self.report: Report | None = None
        self._view = view
        self._feed = feed
        self._on_change = on_change
        self._busy = False
        self._timeline: Timeline | None = None

    @property
    def active(self) -> bool:
        return self.row is not None

    def go_to_cursor(self) -> None:
        if self._feed.snapshot and self._view.row is not None:
            self.row = self._view.row
            self._view.following = False
            self._timeline = self._feed.snapshot.timeline
            if not self._busy:
                self._busy = True
                self._view.run_worker(self._travel(self._feed.snapshot))

    def outlived_by(self, snapshot: Snapshot) -> bool:
        """The log that it went back in has been replaced, or cannot be read."""
        return self.active and (snapshot.timeline is not self._timeline or snapshot.report.status == "unreadable")

    def leave(self) -> None:
        self.row = self.report = None
        self._view.action_last()
        self._on_change()

    def next_change(self, step: int) -> int | None:
        snapshot = self._feed.snapshot
        row = self._view.row
        if not (snapshot and snapshot.timeline) or row is None:
            return None
        return neighbour(snapshot.timeline.rows.matching(STATE_CHANGES, 0, snapshot.row_count), row, step)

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
        return report_then(
            snapshot.report, timeline.state_at(settled or timeline.rows.positions[row]), self._feed.session
        )
