"""Reports on the sessions of one home: each log's state, joined with its lock, plugins' files and children."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from dsh_tui.i18n import _
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session
from dsh_tui.log.locks import LockTable
from dsh_tui.log.storages import HostStorages
from dsh_tui.sessions.control_file import read_control_pause
from dsh_tui.sessions.follower import LogFollower, Progress
from dsh_tui.sessions.gate_config import read_gate_config
from dsh_tui.sessions.liveness import HostFacts, Liveness
from dsh_tui.state.fold.turns import with_turn_stopped
from dsh_tui.state.gate_outlook import GateConfig
from dsh_tui.state.report import Report, Surroundings
from dsh_tui.state.status import assess
from dsh_tui.store.pauses import read_own_pause
from dsh_tui.store.prices import current_prices
from dsh_tui.units import now_ms

_CONFIG_FRESH_MS = 5000


class _Watched(Struct):
    follower: LogFollower
    liveness: Liveness
    report: Report | None = None


class _Round(Struct):
    """What is looked up once for all the sessions in one pass."""

    now: int
    locks: LockTable
    children: Mapping[str, list[Session]]
    progress: Progress | None
    made: dict[Session, Report] = {}


class ReportBuilder:
    """For one thread at a time. A report that would say the same as the last is the same object."""

    def __init__(self, home: Home | None, *, locks_fresh_s: float = 0) -> None:
        self.home = home
        self._storages = HostStorages(home.path) if home else None
        self._prices = current_prices()
        self._locks: LockTable | None = None
        self._locks_fresh_s = locks_fresh_s
        self._watched: dict[Session, _Watched] = {}
        self._parents: dict[Session, str | None] = {}
        self._gate_config, self._gate_config_read = GateConfig(), 0

    def follow(self, session: Session, *, with_timeline: bool = False) -> LogFollower:
        if session not in self._watched:
            self._watched[session] = _Watched(LogFollower(session, with_timeline=with_timeline), Liveness())
        return self._watched[session].follower

    def report(self, session: Session, host: HostFacts | None = None, progress: Progress | None = None) -> Report:
        return self._report(session, self._round(progress), host or HostFacts(), ())

    def reports(self, sessions: Iterable[Session]) -> Iterable[tuple[Session, Report]]:
        shared = self._round(None)
        return ((session, self._report(session, shared, HostFacts(), ())) for session in sessions)

    def family_reporter(self) -> Callable[[Session], dict[Session, Report]]:
        """For one pass over many sessions: gives the reports of a session and of all its descendants."""
        shared = self._round(None)

        def report_family(session: Session) -> dict[Session, Report]:
            shared.made = {}
            self._report(session, shared, HostFacts(), ())
            return shared.made

        return report_family

    def forget(self, session: Session) -> None:
        self._watched.pop(session, None)
        self._parents.pop(session, None)

    def save(self) -> None:
        for watched in self._watched.values():
            watched.follower.save()

    def gate_config(self) -> GateConfig:
        if self.home and now_ms() - self._gate_config_read > _CONFIG_FRESH_MS:
            self._gate_config, self._gate_config_read = read_gate_config(self.home.path), now_ms()
        return self._gate_config

    def _sessions(self) -> list[Session]:
        return self.home.sessions() if self.home else []

    def _round(self, progress: Progress | None) -> _Round:
        self._prices = current_prices()
        if self._storages:
            self._storages.refresh()
        children = defaultdict(list)
        for session in self._sessions():
            if parent := self.parent_of(session):
                children[parent].append(session)
        if not self._locks or time.monotonic() - self._locks.read_at >= self._locks_fresh_s:
            self._locks = LockTable()
        return _Round(now_ms(), self._locks, children, progress)

    def parent_of(self, session: Session) -> str | None:
        # The host starts the id of every root session this way, which saves opening most logs of a large home.
        if session.name.startswith("session-"):
            return None
        if session not in self._parents and (header := read_head(session, events=1).header):
            self._parents[session] = header.subagent_of
        return self._parents.get(session)

    def _report(self, session: Session, shared: _Round, host: HostFacts, ancestors: tuple[str, ...]) -> Report:
        follower = self.follow(session)
        watched = self._watched[session]
        grew = follower.catch_up(shared.progress)
        state = follower.state
        if host.idle and host.holds and state.turn_open and state.last_seq == host.seq:
            state = with_turn_stopped(state)
        session_id = state.header.id if state.header else session.name
        live = watched.liveness.judge(session, state, shared.locks, host, shared.now, grew=grew)

        lineage = (*ancestors, session_id)
        above = HostFacts(lock_hidden=watched.liveness.lock_hidden)
        children = [
            self._report(child, shared, above, lineage)
            for child in self._children(session_id, state.children, shared)
            if child.name not in lineage
        ]
        children.sort(key=lambda child: child.state.header.created_at if child.state.header else 0)

        around = self._surroundings(session_id, watched, live, host)
        last = watched.report
        same = last and last.state is state and last.around == around and _same(last.children, children)
        # A review's deadline passes with no event.
        if last and same and not (last.task and (last.task.review or last.task.task.review_fault)):
            shared.made[session] = last
            return last
        report = assess(session.name, state, around, children, shared.now)
        watched.report = shared.made[session] = last if last and same and last.task == report.task else report
        return watched.report

    def _children(self, session_id: str, named: Iterable[str], shared: _Round) -> list[Session]:
        unusual = (self.home.find(name) for name in named if self.home and name.startswith("session-"))
        return [*shared.children.get(session_id, ()), *filter(None, unusual)]

    def _surroundings(self, session_id: str, watched: _Watched, live: bool | None, host: HostFacts) -> Surroundings:
        follower, warnings = watched.follower, []
        control = own = None
        if not follower.state.is_subagent:
            own = read_own_pause(session_id)
            try:
                control = read_control_pause(session_id)
            except (OSError, ValueError):
                warnings.append(_("task-control's state file cannot be read, so a pause may be missed"))
        if follower.cut_short:
            warnings.append(_("the log is cut short inside a large frame; what that held so far was read"))
        if behind := watched.liveness.behind:
            warnings.append(_("the host is ahead of its log on disk; if it restarts, the newest events are lost"))
        gate = self.gate_config() if follower.state.gate.governed else GateConfig()
        storages = self._storages
        if storages and storages.schedules_unreadable:
            warnings.append(_("the host's list of schedules cannot be read, so one may be missed"))
        return Surroundings(
            live=live,
            control=control,
            own=own,
            gate=gate,
            panel=host.panel,
            trouble=follower.trouble,
            warnings=tuple(warnings),
            behind=behind,
            schedules=tuple(storages.schedules.get(session_id, ())) if storages else (),
            archived=storages is not None and session_id in storages.archived,
            price=self._prices,
        )


def _same(before: list[Report], now: list[Report]) -> bool:
    return len(before) == len(now) and all(old is new for old, new in zip(before, now, strict=True))
