"""When the user left a session. A screen that stays open overnight counts from the last key, not from its start."""

from msgspec import structs

from dsh_tui.store.visits import Visit, read_visit, write_visit
from dsh_tui.timeline.index import Snapshot

_AWAY_MS = 10 * 60_000
_SAVE_MS = 5000


class AwayTracker:
    """Knows where the user's last absence began, and whether they have asked what happened in it."""

    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        # The user's latest look, in this visit or the one before.
        self._seen = read_visit(session_id)
        self._saved = self._seen
        self._is_here = False
        self._unread = False

    def has_news(self, snapshot: Snapshot, now: int) -> bool:
        """Something happened during the last absence, and the user has not asked what."""
        return self._unread or self._is_back_to_news(snapshot, now)

    def catch_up(self, snapshot: Snapshot, now: int) -> Visit | None:
        """Where the last absence began in which something happened. None stands for the session's start."""
        self.record_visit(snapshot, now)
        self._unread = False
        return self._seen.left if self._seen else None

    def record_visit(self, snapshot: Snapshot, now: int) -> None:
        """The user is here and sees this. It is saved as we go, since a dropped connection leaves no time."""
        if not snapshot.timeline or snapshot.report.status == "unreadable":
            return
        left = self._seen.left if self._seen else None
        # A key pressed in passing must not bury news that was never read.
        if self._seen and not self._unread and self._is_back_to_news(snapshot, now):
            left = structs.replace(self._seen, left=None)
            self._unread = True
        rows = snapshot.row_count
        second = snapshot.timeline.rows.seconds[rows - 1] if rows else 0
        report = snapshot.report
        self._seen = Visit(
            at=now,
            rows=rows,
            second=second,
            tokens=report.state.tokens.input + report.state.tokens.output,
            spent=report.spent.total.fresh_tokens,
            worked_ms=report.worked_by(now),
            left=left,
        )
        if not self._is_here or self._saved is None or now - self._saved.at > _SAVE_MS:
            self.save()
        self._is_here = True

    def save(self) -> None:
        if self._seen and self._seen is not self._saved:
            write_visit(self._session_id, self._seen)
            self._saved = self._seen

    def _is_back_to_news(self, snapshot: Snapshot, now: int) -> bool:
        if self._seen is None or (self._is_here and now - self._seen.at <= _AWAY_MS):
            return False
        seen_at = self._seen.at
        subagents_went_on = any(child.report.state.last_time > seen_at for child in snapshot.report.subagents())
        return subagents_went_on or first_unseen_row(snapshot, self._seen) < snapshot.row_count


def first_unseen_row(snapshot: Snapshot, visit: Visit | None) -> int:
    if not (visit and visit.rows and snapshot.timeline):
        return 0
    rows = snapshot.timeline.rows
    if visit.rows <= snapshot.row_count and rows.seconds[visit.rows - 1] == visit.second:
        return visit.rows
    return rows.at_time(visit.second + 1, snapshot.row_count)
