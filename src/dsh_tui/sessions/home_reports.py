"""A report on every session of a home: all of them once, as fast as the cores allow, and then those that change."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from itertools import chain

from dsh_tui.i18n import _
from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.follower import Depth, is_cached
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.sessions.scanner import Scanner, stamp_of
from dsh_tui.state.report import Report, Surroundings
from dsh_tui.state.session import SessionState
from dsh_tui.state.status import assess
from dsh_tui.store.prices import current_prices

# In bytes of log: the work that pays for starting processes, and what opening one more log costs.
POOL_WORTH = 8 << 20
_PER_LOG = 40 << 10
# A deadline or a pending pause can lapse with no file changing, so unfinished sessions are also judged this often.
_REJUDGE_SECONDS = 10

# The members of each family, by their topmost ancestor. A parent's status depends on its children's.
Families = dict[Session, list[Session]]


def read_home(home: Home, depth: Depth = "state") -> dict[Session, Report]:
    """Every session's report, subagents included. A log that cannot be read gives an `unreadable` one."""
    reader = HomeReader(home, depth)
    reports = dict(reader.read_all(reader.find_all()))
    reader.save()
    return reports


def is_worth_a_pool(tasks: Collection[int]) -> bool:
    """Tasks are in bytes of log. One process takes a whole one, so the largest gains nothing from the others."""
    return sum(tasks) - max(tasks, default=0) >= POOL_WORTH


class HomeReader:
    """Keeps a report current for every session of a home. It is for one thread, but for `stop`."""

    def __init__(self, home: Home, depth: Depth = "state") -> None:
        self.scanner = Scanner(home)
        # None for a session that is shelved.
        self.reports: dict[Session, Report | None] = {}
        self._builder = ReportBuilder(home, depth=depth)
        self._prices = current_prices()
        self._unfinished: set[Session] = set()
        self._judged_at = time.monotonic()
        self._stopped = False
        self._kill_pool: Callable[[], object] = lambda: None

    def find_all(self) -> list[Session]:
        """The sessions, the latest first."""
        return self._with_logs(self.scanner.poll().changed)

    def read_all(self, sessions: list[Session]) -> Iterator[tuple[Session, Report]]:
        """Each report as soon as it is made."""
        self._builder.refresh(self.scanner.locks)
        return self._read(self._as_folded(self._families(sessions)), sessions)

    def read_changes(self) -> Iterator[tuple[Session, Report | None]]:
        """The reports that differ from the last, and None for each session that was removed."""
        scan = self.scanner.poll(self._unfinished)
        changed = [*scan.changed, *self._concerned_by_surroundings()]
        if scan.surroundings_changed:
            changed += self.scanner.held
        if scan.surroundings_changed or time.monotonic() - self._judged_at > _REJUDGE_SECONDS:
            changed += self._unfinished
            self._judged_at = time.monotonic()
        for session in scan.gone:
            if parent := self._builder.lineage.parent_of(session):
                changed.append(parent)
            self._builder.forget(session)
            self._unfinished.discard(session)
            self.reports.pop(session, None)
            yield session, None
        if sessions := self._with_logs(session for session in changed if session not in scan.gone):
            self._builder.refresh(self.scanner.locks)
            yield from self._read(self._families(sessions), sessions)

    def shelve(self, session: Session) -> None:
        """Let go of its report, if it is at rest. It is still followed, and a change brings a new one."""
        if session not in self._unfinished:
            self._builder.shelve(session)
            self.reports[session] = None

    def unshelve(self, sessions: Iterable[Session]) -> Iterator[tuple[Session, Report]]:
        """Bring back the reports of those that are shelved, and of their families."""
        shelved = [session for session in sessions if session in self.reports and self.reports[session] is None]
        return self._read(self._families(shelved), shelved)

    def save(self) -> None:
        self._builder.save()

    def stop(self) -> None:
        self._stopped = True
        self._kill_pool()

    def _concerned_by_surroundings(self) -> list[Session]:
        """Those that were archived or given a schedule, or all if the prices have changed."""
        prices_before = self._prices
        self._prices = current_prices()
        if self._prices is not prices_before:
            return list(self.reports)
        concerned = map(self._builder.lineage.find, self._builder.surroundings.drain_concerned())
        return [session for session in concerned if session]

    def _with_logs(self, sessions: Iterable[Session]) -> list[Session]:
        """A host makes the folder before the log. One that cannot be listed is shown, as unreadable."""
        sightings = self.scanner.sightings
        return [
            session
            for session in sessions
            if session in sightings and (sightings[session].log or session in self.reports or _is_closed(session))
        ]

    def _families(self, sessions: list[Session]) -> Families:
        families = defaultdict(list)
        for session in sessions:
            families[self._builder.lineage.root_of(session)].append(session)
        return families

    def _as_folded(self, families: Families) -> Iterator[Session]:
        """The top of each family, once there is little left to do for it."""
        work = {top: sum(map(self._work_to_fold, members)) for top, members in families.items()}
        if not is_worth_a_pool(work.values()):
            yield from families
            return
        from dsh_tui.sessions.pool import folding_pool  # most listings come from the cache

        unfolded = {top: members for top, members in families.items() if work[top]}
        with closing(folding_pool(unfolded, self._builder.depth)) as pool:
            self._kill_pool = pool.kill
            yield from (top for top in families if not work[top])
            for top, folded in pool.results():
                for session, state in folded.items():
                    self._builder.follow(session).take_over(state)
                yield top

    def _work_to_fold(self, session: Session) -> int:
        seen = self.scanner.sightings[session]
        if seen.log and not is_cached(seen.log, self._builder.depth):
            return seen.size + _PER_LOG
        return 0

    def _read(self, tops: Iterable[Session], members: list[Session]) -> Iterator[tuple[Session, Report]]:
        """Members come with their family. One that did not, as a copy or in a loop of parents, is read by itself."""
        done: set[Session] = set()
        for top in chain(tops, members):
            if self._stopped:
                return
            if top in done:
                continue
            reports = self._family(top)
            done.update(reports)
            for session, report in reversed(reports.items()):
                if session in self.scanner.sightings and report is not self.reports.get(session):
                    self._keep(session, report)
                    yield session, report

    def _family(self, top: Session) -> dict[Session, Report]:
        try:
            return self._builder.family(top)
        except Exception as error:  # whatever one log does to us, the others must still be shown
            trouble = _("the log cannot be read: {error}").format(error=repr(error))
            return {top: assess(top.name, SessionState(), Surroundings(trouble=trouble), [], 0)}

    def _keep(self, session: Session, report: Report) -> None:
        self.reports[session] = report
        lives_by_growth = report.live and session not in self.scanner.held
        is_under_way = report.live is not False and report.status in ("needs-you", "working", "waiting")
        if lives_by_growth or is_under_way or report.pause.state != "none":
            self._unfinished.add(session)
        else:
            self._unfinished.discard(session)


def _is_closed(session: Session) -> bool:
    return not os.access(session.folder, os.R_OK | os.X_OK) and stamp_of(session.folder) is not None
