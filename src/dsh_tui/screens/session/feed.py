"""A live session as its screen needs it: with the newest rows read ahead, and changes paced for painting."""

import asyncio
from collections.abc import Callable

from dsh_tui.actions.session_controller import SessionController
from dsh_tui.log.home import Session
from dsh_tui.sessions.live import LiveSession
from dsh_tui.store.logins import store_path
from dsh_tui.timeline.index import Snapshot
from dsh_tui.timeline.summaries import Summaries
from dsh_tui.widgets.paint import FIRST_PAINT_S

_NEWEST_ROWS = 60
# Streaming text changes with every token.
_STREAM_PACE_S = 0.25


class Feed(LiveSession):
    """A live session, with what its screen needs besides.

    Calls `on_change` when there is something new to paint. Run `controller.run()`, which runs this too.
    """

    def __init__(self, session: Session, session_id: str, on_change: Callable[[], object], *, read_only: bool) -> None:
        super().__init__(session, session_id, with_timeline=True)
        self.summaries: Summaries | None = None
        self.controller = SessionController(self, read_only=read_only)
        self.controller.listeners.append(self._changed_somehow)
        self._on_change = on_change
        self._prepared: Summaries | None = None
        self._shown: Snapshot | None = None
        self._paint_due: asyncio.TimerHandle | None = None

    def prepare(self, snapshot: Snapshot) -> None:
        """Read the newest rows, so that they are painted at once."""
        if not snapshot.timeline:
            return
        if not self._prepared or self._prepared.timeline is not snapshot.timeline:
            self._prepared = Summaries(snapshot.timeline)
        self._prepared.fetch(range(max(snapshot.row_count - _NEWEST_ROWS, 0), snapshot.row_count))

    async def before_connecting(self) -> None:
        """With no login there are no libraries to load, and the first paint can already say that there is none."""
        if store_path().exists():
            await super().before_connecting()
            await asyncio.sleep(FIRST_PAINT_S)

    def _changed_somehow(self) -> None:
        if self.snapshot is not self._shown:
            self._shown = self.snapshot
            # The thread may be a snapshot ahead, and that one may have another timeline.
            if self.snapshot and self._prepared and self._prepared.timeline is self.snapshot.timeline:
                self.summaries = self._prepared
            self._on_change()
        elif not self._paint_due:
            pace = _STREAM_PACE_S if self.link.state.running else 0
            self._paint_due = asyncio.get_running_loop().call_later(pace, self._paint)

    def _paint(self) -> None:
        self._paint_due = None
        self._on_change()
