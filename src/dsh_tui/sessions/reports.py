"""Building a session's report: its log's state, joined with its surroundings and its subagents' reports."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session
from dsh_tui.log.locks import LockTable
from dsh_tui.sessions.follower import Depth, LogFollower, Progress
from dsh_tui.sessions.lineage import MAIN_PREFIX, Lineage
from dsh_tui.sessions.liveness import HostFacts, Liveness
from dsh_tui.sessions.surroundings import SurroundingsReader
from dsh_tui.state.fold.turns import with_turn_stopped
from dsh_tui.state.report import Report, Surroundings
from dsh_tui.state.session import SessionState
from dsh_tui.state.status import assess
from dsh_tui.store.prices import look_up_ahead
from dsh_tui.units import now_ms

# Only the read of a long log reports so little progress.
_EARLY = 0.02


class _Followed:
    """What is kept of a session between one report and the next."""

    def __init__(self, follower: LogFollower) -> None:
        self.follower = follower
        self.liveness = Liveness()
        self.report: Report | None = None


class _Member(NamedTuple):
    """A session of the family that is being reported on, read but not yet judged."""

    session: Session
    state: SessionState
    surroundings: Surroundings
    children: list[Session]


class ReportBuilder:
    """Builds reports on the sessions of one home, for one thread at a time.

    A report that would say the same as the last is the same object.
    """

    def __init__(
        self, home: Home | None, *, depth: Depth = "state", locks_fresh_s: float = 0, with_prices: bool = True
    ) -> None:
        self.home = home
        self.depth = depth
        self.lineage = Lineage(home)
        self.surroundings = SurroundingsReader(home, with_prices=with_prices)
        self._followed: dict[Session, _Followed] = {}
        self._locks: LockTable | None = None
        self._locks_fresh_s = locks_fresh_s
        self._locks_read_at = 0.0

    def follow(self, session: Session, *, with_timeline: bool = False) -> LogFollower:
        if session not in self._followed:
            self._followed[session] = _Followed(LogFollower(session, "timeline" if with_timeline else self.depth))
        return self._followed[session].follower

    def report(self, session: Session, host: HostFacts | None = None, progress: Progress | None = None) -> Report:
        self.refresh()
        return self.family(session, host, progress)[session]

    def reports(self, sessions: Iterable[Session]) -> Iterator[tuple[Session, Report]]:
        self.refresh()
        return ((session, self.family(session)[session]) for session in sessions)

    def refresh(self, locks: LockTable | None = None) -> None:
        """Look up what all sessions share: who is whose subagent, the host's files, and which locks are held.

        A caller that has just read the locks passes them, since the kernel is slow to list them.
        """
        self.lineage.refresh()
        self.surroundings.refresh()
        if locks:
            self._locks = locks
        elif self._locks is None:
            self._locks = LockTable()
        elif time.monotonic() - self._locks_read_at >= self._locks_fresh_s:
            self._locks.refresh()
        else:
            return
        self._locks_read_at = time.monotonic()

    def family(
        self, top: Session, host: HostFacts | None = None, progress: Progress | None = None
    ) -> dict[Session, Report]:
        """The reports of a session and its descendants, each after its children's. Call `refresh` first.

        It is two loops and no recursion, because subagents can nest to any depth.
        """
        now = now_ms()
        members = []
        seen = {top.name}
        waiting = [(top, host or HostFacts())]
        while waiting:
            session, facts = waiting.pop()
            member = self._read(session, facts, seen, progress, now)
            members.append(member)
            from_above = HostFacts(lock_hidden=self._followed[session].liveness.lock_hidden)
            waiting += [(child, from_above) for child in member.children]

        reports: dict[Session, Report] = {}
        for member in reversed(members):
            children = sorted((reports[child] for child in member.children), key=_created_at)
            reports[member.session] = self._judge(member, children, now)
        return reports

    def shelve(self, session: Session) -> None:
        """Hold as little of the session as lets it be followed, until its next report."""
        if followed := self._followed.get(session):
            followed.follower.shelve()
            followed.report = None

    def forget(self, session: Session) -> None:
        self._followed.pop(session, None)

    def save(self) -> None:
        for followed in self._followed.values():
            followed.follower.save()

    def _read(self, session: Session, host: HostFacts, seen: set[str], progress: Progress | None, now: int) -> _Member:
        """`seen` has the ids of the family so far, so that a loop of parents ends."""
        assert self._locks
        follower = self.follow(session)
        grew = follower.catch_up(progress)
        state = follower.state
        if host.idle and host.holds and state.turn_open and state.last_seq == host.seq:
            state = with_turn_stopped(state)
        liveness = self._followed[session].liveness
        # An export is a picture of a session that may be running elsewhere, so nothing here tells of its host.
        if not (self.home and self.home.is_export):
            liveness.update(session, state, self._locks, host, now, grew=grew)

        session_id = state.id_or(session.name)
        seen.add(session_id)
        # The lineage passes over a subagent that has an id like a main session's, but its parent's log names it.
        unusual = [self.lineage.find(name) for name in state.children if name.startswith(MAIN_PREFIX)]
        candidates = [*self.lineage.children_of(session_id), *filter(None, unusual)]
        children = [child for child in candidates if child.name not in seen]
        seen.update(child.name for child in children)
        return _Member(session, state, self.surroundings.read(session_id, follower, liveness, host), children)

    def _judge(self, member: _Member, children: list[Report], now: int) -> Report:
        followed = self._followed[member.session]
        last = followed.report
        if last and not _has_same_inputs(last, member, children):
            last = None
        if last and not _has_deadline(last):
            return last
        report = assess(member.session.name, member.state, member.surroundings, children, now)
        if last and last.task == report.task:
            report = last
        followed.report = report
        return report


def read_report(session: Session) -> Report:
    """One session's report, for a caller that needs no second one."""
    builder = ReportBuilder(session.home)
    is_pricing = False

    def price_during_long_read(fraction: float) -> None:
        nonlocal is_pricing
        if fraction < _EARLY and not is_pricing:
            is_pricing = True
            if source := read_head(session).first_reply:
                look_up_ahead(source.provider, source.model)

    report = builder.report(session, progress=price_during_long_read)
    builder.save()
    return report


def _created_at(report: Report) -> int:
    return report.state.created_at


def _has_same_inputs(last: Report, member: _Member, children: list[Report]) -> bool:
    if (
        last.state is not member.state
        or last.surroundings != member.surroundings
        or len(last.children) != len(children)
    ):
        return False
    return all(old is new for old, new in zip(last.children, children, strict=True))


def _has_deadline(report: Report) -> bool:
    """A review's deadline passes with no event."""
    return bool(report.task and (report.task.review or report.task.task.review_fault))
