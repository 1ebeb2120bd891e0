"""The sessions of a home on this machine."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from dsh_tui.fleet.entry import HERE, Entry, Key, farewell, local_entry
from dsh_tui.fleet.model import MachineStatus, Tell, Update
from dsh_tui.i18n import _
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.control_file import control_dir
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.sessions.scanner import HomeScanner, stamp_of
from dsh_tui.state.report import Report, Surroundings
from dsh_tui.state.session import SessionState
from dsh_tui.state.status import assess
from dsh_tui.store import cache
from dsh_tui.store.pauses import pauses_dir

LOOK_SECONDS = 1.0
# A deadline or a pending pause can lapse with no file changing, so unfinished sessions are also judged this often.
_REJUDGE_SECONDS = 10
_BATCH_SECONDS = 0.1
_STAND_INS = 40
_UNFINISHED = ("needs-you", "working", "waiting")
# In bytes of log: the work that pays for starting processes, and what opening one more log costs.
POOL_WORTH = 8 << 20
_PER_LOG = 40 << 10

Families = dict[Session, list[Session]]


class LocalSource:
    name = HERE

    def __init__(self, home: Home, *, stand_ins: bool = False) -> None:
        self.home = home
        self._wants_stand_ins = stand_ins
        self._builder, self._scanner = ReportBuilder(home), HomeScanner(home)
        self._by_name: dict[str, Session] = {}
        self._owners: dict[Key, Session] = {}
        self._entries: dict[Session, Entry] = {}
        self._reports: dict[Session, Report] = {}
        self._unfinished: set[Session] = set()
        self._stopped = threading.Event()
        self._kill_pool: Callable[[], object] = lambda: None

    def session_of(self, entry: Entry) -> Session | None:
        return self._owners.get(entry.key)

    def stop(self) -> None:
        self._stopped.set()
        self._kill_pool()

    def run(self, tell: Tell, *, follow: bool) -> None:
        self._list(tell)
        self._builder.save()
        notes, judged_at = None, time.monotonic()
        while follow and not self._stopped.wait(LOOK_SECONDS):
            changed, gone = self._scanner.look(self._unfinished)
            notes_before, notes = notes, (stamp_of(control_dir()), stamp_of(pauses_dir()))
            if notes != notes_before or time.monotonic() - judged_at > _REJUDGE_SECONDS:
                changed += self._unfinished | (self._scanner.held if notes != notes_before else set())
                judged_at = time.monotonic()
            if (changed or gone) and (entries := list(self._changes(changed, gone))):
                tell(Update(HERE, MachineStatus("live"), entries))
        self._builder.save()

    def _list(self, tell: Tell) -> None:
        sessions = self._with_logs(self._scanner.look()[0])
        if self._wants_stand_ins:
            tell(Update(HERE, MachineStatus(total=len(sessions)), list(self._stand_ins(sessions))))
        families = self._families(sessions)
        batch: list[Entry] = []
        told_at = time.monotonic()
        for entry in self._read(self._as_folded(families), sessions):
            batch.append(entry)
            if time.monotonic() - told_at > _BATCH_SECONDS:
                tell(Update(HERE, MachineStatus(done=len(self._reports), total=len(sessions)), batch))
                batch, told_at = [], time.monotonic()
        tell(Update(HERE, MachineStatus("live"), batch))

    def _changes(self, changed: list[Session], gone: set[Session]) -> Iterator[Entry]:
        for session in gone:
            self._builder.forget(session)
            self._reports.pop(session, None)
            self._unfinished.discard(session)
            if self._by_name.get(session.name) == session:
                del self._by_name[session.name]
            if entry := self._entries.pop(session, None):
                del self._owners[entry.key]
                yield farewell(entry)
                if parent := self._by_name.get(entry.parent or ""):
                    changed.append(parent)
        sessions = self._with_logs(session for session in changed if session not in gone)
        yield from self._read(self._families(sessions), sessions)

    def _with_logs(self, sessions: Iterable[Session]) -> list[Session]:
        """A host makes the folder before the log. One that cannot be listed is shown, as unreadable."""
        return [
            session
            for session in sessions
            if session in self._entries or self._scanner.sightings[session].log or _is_closed(session)
        ]

    def _stand_ins(self, sessions: list[Session]) -> Iterator[Entry]:
        for session in [session for session in sessions if session.name.startswith("session-")][:_STAND_INS]:
            header, title = read_head(session, events=20)
            if header and header.id == session.name:
                written = self._scanner.sightings[session].written_ms
                entry = Entry(
                    id=header.id, status="unknown", title=title, cwd=header.cwd, updated=written, loading=True
                )
                if self._owners.setdefault(entry.key, session) == session:
                    self._entries[session] = entry
                    yield entry

    def _families(self, sessions: list[Session]) -> Families:
        """By their topmost ancestor, since a parent's status depends on its children's."""
        self._by_name.update((session.name, session) for session in sessions)
        families = defaultdict(list)
        for session in sessions:
            line = [session]
            while (parent := self._by_name.get(self._builder.parent_of(line[-1]) or "")) and parent not in line:
                line.append(parent)
            families[line[-1]].append(session)
        return families

    def _as_folded(self, families: Families) -> Iterator[Session]:
        """The head of each family, once there is little left to do for it."""
        sightings = self._scanner.sightings
        work = {
            head: sum(
                sightings[session].size + _PER_LOG
                for session in members
                if (log := sightings[session].log) and not cache.has(log, "state")
            )
            for head, members in families.items()
        }
        if sum(work.values()) - max(work.values(), default=0) < POOL_WORTH:
            yield from families
            return
        from dsh_tui.sessions.pool import Pool

        with closing(Pool({head: families[head] for head in families if work[head]})) as pool:
            self._kill_pool = pool.kill
            yield from (head for head in families if not work[head])
            for head, folded in pool.results():
                for session, state in folded.items():
                    self._builder.follow(session).take_over(state)
                yield head

    def _read(self, heads: Iterable[Session], members: list[Session]) -> Iterator[Entry]:
        """Members come with their family's head. One that did not, as in a loop of parents, is read by itself."""
        report_family = self._builder.family_reporter()
        seen: set[Session] = set()
        for head in (head for group in (heads, members) for head in group if head not in seen):
            if self._stopped.is_set():
                return
            try:
                reports = report_family(head)
            except Exception as error:  # whatever one log does to us, the others must still be shown
                trouble = _("the log cannot be read: {error}").format(error=repr(error))
                reports = {head: assess(head.name, SessionState(), Surroundings(trouble=trouble), [], 0)}
            seen.update(reports)
            for session, report in reversed(reports.items()):
                if report is not self._reports.get(session) and (session in self._scanner.sightings):
                    yield from self._note(session, report)

    def _note(self, session: Session, report: Report) -> Iterator[Entry]:
        self._reports[session] = report
        folder = None
        if report.id != session.name or self._owners.get(Key(HERE, report.id), session) != session:
            folder = str(session.folder)
        entry, before = local_entry(report, folder), self._entries.get(session)
        if before and before.key != entry.key:
            del self._owners[before.key]
            yield farewell(before)
        self._entries[session], self._owners[entry.key] = entry, session
        self._unfinished.discard(session)
        lives_by_growth = report.live and session not in self._scanner.held
        if (
            lives_by_growth
            or report.pause.state != "none"
            or (report.live is not False and report.status in _UNFINISHED)
        ):
            self._unfinished.add(session)
        if entry != before:
            yield entry


def _is_closed(session: Session) -> bool:
    return not os.access(session.folder, os.R_OK | os.X_OK) and stamp_of(session.folder) is not None
