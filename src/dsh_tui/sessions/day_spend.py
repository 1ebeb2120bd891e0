"""What all the sessions of a home have spent since some moment: for `usage`, and for the day's budget."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from dsh_tui.log.home import Home, Session
from dsh_tui.log.tail import Cursor, open_log, read_on
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.sessions.scanner import Scanner
from dsh_tui.state.budget import DayReached
from dsh_tui.state.fold import apply
from dsh_tui.state.report import Report
from dsh_tui.state.session import SessionState
from dsh_tui.state.spending import Bucket, price_bucket, price_buckets
from dsh_tui.state.usage import Charge, charges_of, longest_copies, slot_of, topmost
from dsh_tui.store.budgets import Budgets, write_day_reached
from dsh_tui.store.prices import current_prices
from dsh_tui.when import parse_when

_SCAN_MS = 1000


def charges_since(reports: Mapping[Session, Report], since: int) -> list[Charge]:
    """Every request from that moment on. A log is read again only if it has requests in the moment's own quarter."""
    roots = topmost(reports).values()
    charges = list(charges_of(roots, since))
    slot = slot_of(since)
    if slot == since:
        return charges
    sessions = longest_copies(reports)
    for root in roots:
        for report in root.family():
            if report.state.last_time >= since and any(bucket.start == slot for bucket in report.state.ledger.buckets):
                for bucket in _rest_of_slot(sessions[report.id], since):
                    charges.append(Charge(root, bucket, price_bucket(bucket, report.surroundings.price)))
    return charges


def _rest_of_slot(session: Session, since: int) -> list[Bucket]:
    """A log's requests from a moment to the end of its quarter of an hour."""
    slot = slot_of(since)
    state = SessionState()
    with suppress(OSError), open_log(session.log() or session.folder) as file:  # it was readable a moment ago
        for event in read_on(file, Cursor(), spending_only=True):
            apply(state, event)
            if not state.ledger.buckets:
                continue
            latest = state.ledger.buckets[-1]
            if state.last_time < since:
                latest.start = 0  # so that no later request joins it
            elif latest.start > max(slot, state.created_at):  # past the quarter, and past what a fork inherited
                break
    return [bucket for bucket in state.ledger.buckets if bucket.start == slot]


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
                self._followers.setdefault(session, LogFollower(session, "spending")).catch_up()
        followers = self._followers.items()
        self._followers = {session: follower for session, follower in followers if follower.state.last_time >= midnight}
