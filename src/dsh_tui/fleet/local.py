"""The sessions of a home on this machine, as entries of the fleet."""

import queue
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import msgspec

from dsh_tui.fleet.change_counter import ChangeCounter
from dsh_tui.fleet.entry import HERE, Entry, SessionKey, farewell, local_entry
from dsh_tui.fleet.model import MachineStatus, Update, UpdateListener
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.home_reports import HomeReader
from dsh_tui.sessions.lineage import MAIN_PREFIX
from dsh_tui.sessions.scanner import stamp_of
from dsh_tui.state.report import Report
from dsh_tui.state.spending import price_bucket
from dsh_tui.store.visits import read_visit, visited_ids, visits_dir
from dsh_tui.units import now_ms

LOOK_SECONDS = 1.0
_BATCH_SECONDS = 0.1
_STAND_INS = 40
_ANSWER_LENGTH = 4000
# Today is at most this long, in any time zone.
_RECENT_MS = 25 * 3600_000


class LocalSource:
    """This machine's sessions. With `stand_ins`, the latest are first told of by title alone, to show at once."""

    name = HERE

    def __init__(self, home: Home, *, stand_ins: bool = False, now: Callable[[], int] = now_ms) -> None:
        self.home = home
        self._wants_stand_ins = stand_ins
        self._reader = HomeReader(home)
        self._owners: dict[SessionKey, Session] = {}
        self._entries: dict[Session, Entry] = {}
        self._now = now
        self._stopped = False
        self._visits_stamp = stamp_of(visits_dir())
        self._visited = visited_ids()
        # The names of the rows in view, and every session that has been among them.
        self._in_view: list[str] = []
        self._last_in_view = self._in_view
        self._detailed: set[Session] = set()
        self._counter = ChangeCounter(self._reader.reports, self._on_count)
        self._counted: queue.SimpleQueue[Session] = queue.SimpleQueue()

    def session_of(self, entry: Entry) -> Session | None:
        return self._owners.get(entry.key)

    def request_details(self, sessions: list[str]) -> None:
        self._in_view = sessions
        self._reader.scanner.wake()

    def stop(self) -> None:
        self._stopped = True
        self._reader.stop()
        self._reader.scanner.wake()

    def run(self, on_update: UpdateListener, *, follow: bool) -> None:
        self._list(on_update, shelve=follow)
        self._reader.save()
        if follow:
            with closing(self._reader.scanner) as scanner, closing(self._counter):
                self._counter.start()
                scanner.watch_home()
                self._follow(on_update)
            self._reader.save()

    def _list(self, on_update: UpdateListener, *, shelve: bool) -> None:
        """Most sessions of a large home never change again, and of those the entry is all that is needed."""
        sessions = self._reader.find_all()
        if self._wants_stand_ins:
            on_update(Update(HERE, MachineStatus(total=len(sessions)), list(self._stand_ins(sessions))))
        batch: list[Entry] = []
        told_at = time.monotonic()
        for session, report in self._reader.read_all(sessions):
            batch += self._entries_for(session, report)
            if shelve:
                self._reader.shelve(session)
            if time.monotonic() - told_at > _BATCH_SECONDS:
                on_update(Update(HERE, MachineStatus(done=len(self._reader.reports), total=len(sessions)), batch))
                batch = []
                told_at = time.monotonic()
        on_update(Update(HERE, self._status(), batch))

    def _follow(self, on_update: UpdateListener) -> None:
        told = self._status()
        poll_at = time.monotonic() + LOOK_SECONDS
        while not self._stopped:
            self._reader.scanner.wait(max(poll_at - time.monotonic(), 0))
            changes: dict[Session, Report | None] = {}
            if time.monotonic() >= poll_at or self._reader.scanner.has_hints:
                poll_at = time.monotonic() + LOOK_SECONDS
                changes = dict(self._reader.read_changes())
            self._follow_view(changes)
            entries = [entry for session, report in changes.items() for entry in self._entries_for(session, report)]
            if entries or self._status() != told:
                told = self._status()
                on_update(Update(HERE, told, entries))

    def _follow_view(self, changes: dict[Session, Report | None]) -> None:
        """Add the sessions whose entries change though their logs do not: those now in view, counted or opened."""
        names = self._in_view
        in_view = [self._owners[key] for name in names if (key := SessionKey(HERE, name)) in self._owners]
        stale = [*(set(in_view) - self._detailed), *self._newly_counted(), *self._newly_opened()]
        self._detailed.update(in_view)
        changes.update(self._reader.unshelve(stale))
        for session in stale:
            if report := self._reader.reports.get(session):
                changes[session] = report
        if changes or names is not self._last_in_view:
            self._last_in_view = names
            self._counter.update(in_view)

    def _on_count(self, session: Session) -> None:
        self._counted.put(session)
        self._reader.scanner.wake()

    def _newly_counted(self) -> list[Session]:
        return [self._counted.get() for _session in range(self._counted.qsize())]

    def _newly_opened(self) -> list[Session]:
        stamp = stamp_of(visits_dir())
        if stamp == self._visits_stamp:
            return []
        self._visits_stamp = stamp
        self._visited = visited_ids()
        return [session for session, entry in self._entries.items() if entry.unread and entry.id in self._visited]

    def _status(self) -> MachineStatus:
        return MachineStatus("live", problem=" ".join(self.home.blind_spots()))

    def _stand_ins(self, sessions: list[Session]) -> Iterator[Entry]:
        for session in [session for session in sessions if session.name.startswith(MAIN_PREFIX)][:_STAND_INS]:
            header, title, *_rest = read_head(session, events=20)
            if not header or header.id != session.name:
                continue
            written = self._reader.scanner.sightings[session].written_ms
            entry = Entry(id=header.id, status="unknown", title=title, cwd=header.cwd, updated=written, loading=True)
            if self._owners.setdefault(entry.key, session) == session:
                self._entries[session] = entry
                yield entry

    def _entries_for(self, session: Session, report: Report | None) -> Iterator[Entry]:
        """What to tell of a new report, or with None of a session that was removed."""
        before = self._entries.pop(session, None)
        entry = self._entry(session, report) if report else None
        if before and (entry is None or entry.key != before.key):
            del self._owners[before.key]
            yield farewell(before)
        if entry:
            self._entries[session] = entry
            self._owners[entry.key] = session
            if entry != before:
                yield entry

    def _entry(self, session: Session, report: Report) -> Entry:
        is_named_for_it = report.id == session.name or self.home.is_export
        is_a_second_copy = self._owners.get(SessionKey(HERE, report.id), session) != session
        entry = local_entry(
            report,
            folder=None if is_named_for_it and not is_a_second_copy else str(session.folder),
            recent_costs=_costs_since(report, self._now() - _RECENT_MS),
            answer=report.state.answer[:_ANSWER_LENGTH] if session in self._detailed else "",
            changes=self._counter.counts.get(session),
        )
        if self._is_unread(entry):
            return msgspec.structs.replace(entry, unread=True)
        return entry

    def _is_unread(self, entry: Entry) -> bool:
        if not entry.has_finished or entry.is_out_of_the_way:
            return False
        visit = read_visit(entry.id) if entry.id in self._visited else None
        return visit is None or visit.at < (entry.since or 0)


def _costs_since(report: Report, since: int) -> tuple[tuple[int, float | None], ...]:
    recent = [bucket for bucket in report.state.ledger.buckets if bucket.start >= since]
    return tuple((bucket.start, price_bucket(bucket, report.surroundings.price).cost) for bucket in recent)
