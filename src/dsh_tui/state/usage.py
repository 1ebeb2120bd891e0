"""Spending across sessions: since some time, by group, by a task's node, and just now."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from dsh_tui.log.home import Session
from dsh_tui.state.report import Report
from dsh_tui.state.spending import SLOT_MS, Bucket, Spend, price_bucket, price_buckets
from dsh_tui.state.task.status import TaskStatus
from dsh_tui.units import clock

Grouping = Literal["hour", "day", "project", "model", "session"]

_MINUTE_MS = 60_000
_HOUR_MS = 60 * _MINUTE_MS


class Charge(NamedTuple):
    """A bucket of requests, priced. `root` is the session that made them, or whose descendant did."""

    root: Report
    bucket: Bucket
    spend: Spend


_KEYS: dict[Grouping, Callable[[Charge], str]] = {
    "hour": lambda charge: clock(charge.bucket.start or 1, "%Y-%m-%d %H:00"),
    "day": lambda charge: clock(charge.bucket.start or 1, "%Y-%m-%d"),
    "project": lambda charge: charge.root.state.cwd or "",
    "model": lambda charge: charge.bucket.model,
    "session": lambda charge: charge.root.id,
}


def topmost(reports: Mapping[Session, Report]) -> dict[Session, Report]:
    """Those that do not descend from another, so that nothing counts twice. Of a log's copies, the longest."""
    descendants: set[str] = set()
    unvisited = [child for report in reports.values() for child in report.children]
    while unvisited:
        child = unvisited.pop()
        if child.id not in descendants:
            descendants.add(child.id)
            unvisited += child.children
    by_id = longest_copies(reports)
    return {session: reports[session] for session_id, session in by_id.items() if session_id not in descendants}


def longest_copies(reports: Mapping[Session, Report]) -> dict[str, Session]:
    """For each id, the log that goes furthest."""
    by_length = sorted(reports, key=lambda session: reports[session].state.last_seq or 0)
    return {reports[session].id: session for session in by_length}


def slot_of(time: int) -> int:
    """The start of the quarter of an hour that a ledger keeps that time's requests under."""
    return time - time % SLOT_MS


def charges_of(roots: Iterable[Report], since: int = 0) -> Iterator[Charge]:
    """Those of some sessions and all their descendants, in the quarters of an hour that start from `since` on."""
    for root in roots:
        for report in root.family():
            for bucket in report.state.ledger.buckets:
                if bucket.start >= since:
                    yield Charge(root, bucket, price_bucket(bucket, report.surroundings.price))


def total_of(charges: Iterable[Charge]) -> Spend:
    return sum((charge.spend for charge in charges), Spend())


def group_charges(charges: Iterable[Charge], by: Grouping) -> dict[str, Spend]:
    """Times come in order, and other groups with the dearest first."""
    groups: dict[str, Spend] = defaultdict(Spend)
    key_of = _KEYS[by]
    for charge in charges:
        groups[key_of(charge)] += charge.spend
    if by in ("hour", "day"):
        return dict(sorted(groups.items()))
    return dict(sorted(groups.items(), key=lambda group: (-group[1].known_cost, -group[1].fresh_tokens, group[0])))


def hourly_rate(roots: Iterable[Report], now: int) -> float:
    """USD an hour, going by this quarter of an hour and the one before."""
    since = slot_of(now) - SLOT_MS
    recent = [charge for charge in charges_of(roots, since) if charge.bucket.start <= now]
    if not recent:
        return 0.0
    # Work that began a moment ago must not be spread over the time before it.
    began = min(charge.root.state.created_at for charge in recent)
    # In whole minutes, or a screen that shows the rate would be repainted every second.
    minutes = max((now - max(since, began)) // _MINUTE_MS, 1)
    return total_of(recent).known_cost * _HOUR_MS / (minutes * _MINUTE_MS)


def node_spend(report: Report, task: TaskStatus, node_id: str) -> Spend:
    """What a node cost in all its attempts: its workers, its reviewers, and the main agent while it did the work."""
    sessions: set[str | None] = set()
    for attempt in task.history.attempts:
        if attempt.node == node_id:
            sessions.update(attempt.workers)
    sessions.update(job.reviewer_session_id for job in task.jobs if job.kind == "stage" and job.stage_id == node_id)
    own_buckets = (bucket for bucket in report.state.ledger.buckets if bucket.node == f"{task.task.id}/{node_id}")
    own = price_buckets(own_buckets, report.surroundings.price)
    return sum((child.spent.total for child in report.children if child.id in sessions), own)
