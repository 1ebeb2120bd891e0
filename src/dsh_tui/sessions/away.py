"""When the user left. A screen that stays open overnight counts from the last key, not from its start."""

from dsh_tui.sessions.watch import Snapshot
from dsh_tui.store.visits import Visit, read_visit, write_visit

_AWAY_MS = 10 * 60_000
_SAVE_MS = 5000


class AwayTracker:
    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._left = read_visit(session_id)
        self._seen: Visit | None = None
        self._saved: Visit | None = None
        self._unread = False

    def has_news(self, snapshot: Snapshot, now: int) -> bool:
        """Something happened during the last absence, and the user has not asked what."""
        if self._seen and now - self._seen.at <= _AWAY_MS:
            return self._unread
        left = self._seen or self._left
        return self._unread or (left is not None and first_unseen_row(snapshot, left) < snapshot.row_count)

    def catch_up(self, snapshot: Snapshot, now: int) -> Visit | None:
        """Where the last absence began; None on a first visit."""
        self.look(snapshot, now)
        self._unread = False
        return self._left

    def look(self, snapshot: Snapshot, now: int) -> None:
        """The user is here and sees this. It is saved as we go, since a dropped connection leaves no time."""
        if not snapshot.timeline or snapshot.report.status == "unreadable":
            return
        # A key pressed in passing must not bury news that was never read.
        if self._seen and now - self._seen.at > _AWAY_MS and not self._unread:
            self._left = self._seen
        self._unread = self.has_news(snapshot, now)
        rows, tokens = snapshot.row_count, snapshot.report.state.tokens
        self._seen = Visit(
            now, rows, snapshot.timeline.rows.seconds[rows - 1] if rows else 0, tokens.input + tokens.output
        )
        if self._saved is None or now - self._saved.at > _SAVE_MS:
            self.save()

    def save(self) -> None:
        if self._seen and self._seen is not self._saved:
            write_visit(self._session_id, self._seen)
            self._saved = self._seen


def first_unseen_row(snapshot: Snapshot, visit: Visit | None) -> int:
    if not (visit and visit.rows and snapshot.timeline):
        return 0
    rows = snapshot.timeline.rows
    if visit.rows <= snapshot.row_count and rows.seconds[visit.rows - 1] == visit.second:
        return visit.rows
    return rows.at_time(visit.second + 1, snapshot.row_count)
