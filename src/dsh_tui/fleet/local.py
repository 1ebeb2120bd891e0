"""The sessions of a home on this machine, as entries of the fleet."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing

from dsh_tui.fleet.entry import HERE, Entry, Key, farewell, local_entry
from dsh_tui.fleet.model import MachineStatus, Tell, Update
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.home_reports import HomeReader
from dsh_tui.sessions.lineage import MAIN_PREFIX
from dsh_tui.state.report import Report

LOOK_SECONDS = 1.0
_BATCH_SECONDS = 0.1
_STAND_INS = 40


class LocalSource:
    """With `stand_ins`, the latest sessions are first told of by title alone, so that a screen has rows at once."""

    name = HERE

    def __init__(self, home: Home, *, stand_ins: bool = False) -> None:
        self.home = home
        self._wants_stand_ins = stand_ins
        self._reader = HomeReader(home)
        self._owners: dict[Key, Session] = {}
        self._entries: dict[Session, Entry] = {}
        self._stopped = threading.Event()

    def session_of(self, entry: Entry) -> Session | None:
        return self._owners.get(entry.key)

    def stop(self) -> None:
        self._stopped.set()
        self._reader.stop()

    def run(self, tell: Tell, *, follow: bool) -> None:
        self._list(tell)
        self._reader.save()
        if follow:
            with closing(self._reader.scanner) as scanner:
                scanner.watch_home()
                self._follow(tell)
            self._reader.save()

    def _list(self, tell: Tell) -> None:
        sessions = self._reader.find_all()
        if self._wants_stand_ins:
            tell(Update(HERE, MachineStatus(total=len(sessions)), list(self._stand_ins(sessions))))
        batch: list[Entry] = []
        told_at = time.monotonic()
        for session, report in self._reader.read_all(sessions):
            batch += self._entries_for(session, report)
            if time.monotonic() - told_at > _BATCH_SECONDS:
                tell(Update(HERE, MachineStatus(done=len(self._reader.reports), total=len(sessions)), batch))
                batch = []
                told_at = time.monotonic()
        tell(Update(HERE, self._status(), batch))

    def _follow(self, tell: Tell) -> None:
        told = self._status()
        while not self._stopped.wait(LOOK_SECONDS):
            changes = self._reader.read_changes()
            entries = [entry for session, report in changes for entry in self._entries_for(session, report)]
            if entries or self._status() != told:
                told = self._status()
                tell(Update(HERE, told, entries))

    def _status(self) -> MachineStatus:
        return MachineStatus("live", problem=" ".join(self.home.blind_spots()))

    def _stand_ins(self, sessions: list[Session]) -> Iterator[Entry]:
        for session in [session for session in sessions if session.name.startswith(MAIN_PREFIX)][:_STAND_INS]:
            header, title, _has_turn = read_head(session, events=20)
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
        is_a_second_copy = self._owners.get(Key(HERE, report.id), session) != session
        return local_entry(report, None if is_named_for_it and not is_a_second_copy else str(session.folder))
