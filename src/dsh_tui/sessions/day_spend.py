"""What all the sessions of a home have spent today, for whoever enforces the day's budget."""

from collections.abc import Iterable

from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.sessions.scanner import Scanner
from dsh_tui.state.budget import DayReached
from dsh_tui.state.session import SessionState
from dsh_tui.state.spending import Bucket, price_buckets
from dsh_tui.store.budgets import Budgets, write_day_reached
from dsh_tui.store.prices import current_prices
from dsh_tui.when import parse_when

_SCAN_MS = 1000


class DaySpend:
    """Checks what all sessions have spent today against the day's budget.

    It reads only the logs that were written today, and nothing at all while the day has no budget.
    """

    def __init__(self, home: Home) -> None:
        self._scanner = Scanner(home)
        self._scanned_at = 0
        self._followers: dict[Session, LogFollower] = {}

    def check(self, now: int, fresher: Iterable[SessionState] = ()) -> bool:
        """Note it if the day's budget has just been reached, and return whether it has.

        `fresher` are the states of sessions that may be ahead of their logs.
        """
        budgets = Budgets(now)
        if budgets.day is None or (budgets.day_reached and budgets.day_reached.usd >= budgets.day):
            return False
        spent = self._total(now, fresher)
        if spent >= budgets.day:
            write_day_reached(DayReached(spent, now))
        return spent >= budgets.day

    def _total(self, now: int, fresher: Iterable[SessionState]) -> float:
        midnight = parse_when("today", now)
        if abs(now - self._scanned_at) >= _SCAN_MS:
            self._scanned_at = now
            self._read_logs(midnight)
        # By id, so that neither a copy of a log nor a fresher state counts twice.
        ledgers: dict[str, list[Bucket]] = {}
        for state in [*(follower.state for follower in self._followers.values()), *fresher]:
            if state.header:
                ledgers[state.header.id] = state.ledger.buckets
        today = (bucket for buckets in ledgers.values() for bucket in buckets if bucket.start >= midnight)
        return price_buckets(today, current_prices()).known_cost

    def _read_logs(self, midnight: int) -> None:
        for session in self._scanner.poll().changed:
            if self._scanner.sightings[session].written_ms >= midnight:
                self._followers.setdefault(session, LogFollower(session)).catch_up()
        followers = self._followers.items()
        self._followers = {session: follower for session, follower in followers if follower.state.last_time >= midnight}
