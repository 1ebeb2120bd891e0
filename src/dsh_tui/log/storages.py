"""What a host keeps about its sessions outside their logs: schedules, and which sessions are archived."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import field

from dsh_tui.log.decode import parse
from dsh_tui.log.shapes import Schedule, Shape
from dsh_tui.log.tail import Stamp

T = TypeVar("T")


class _ScheduledTask(Shape):
    session_id: str
    record: Schedule
    status: str = "active"


class _ScheduleTables(Shape):
    tasks: dict[str, _ScheduledTask] = {}


class _ScheduleFile(Shape):
    tables: _ScheduleTables = field(default_factory=_ScheduleTables)


class _Archive(Shape):
    archived_session_ids: frozenset[str] = frozenset()


class _WorkspaceFile(Shape):
    archive: _Archive = field(default_factory=_Archive, name="global")


class _StorageFile(Generic[T]):
    """One of the host's JSON files, read again when it changes. A missing one is empty."""

    def __init__(self, path: Path, shape: type[T]) -> None:
        self.content = shape()
        self.unreadable = False
        self._path = path
        self._shape = shape
        self._stamp: Stamp | None = None

    def refresh(self) -> bool:
        """Return whether it has changed."""
        stamp = None
        with suppress(OSError):
            stamp = Stamp.of(self._path.stat())
        if stamp == self._stamp:
            return False
        self._stamp = stamp
        content = None
        with suppress(OSError):
            content = parse(self._path.read_bytes(), self._shape)
        self.unreadable = stamp is not None and content is None
        self.content = content or self._shape()
        return True


class HostStorages:
    """The files in a home's `storages` folder, as they were at the last `refresh`."""

    def __init__(self, home: Path) -> None:
        self._schedule_file = _StorageFile(home / "storages" / "schedule.json", _ScheduleFile)
        self._workspace_file = _StorageFile(home / "storages" / "workspace.json", _WorkspaceFile)
        # Those that are still to fire, by session.
        self.schedules: Mapping[str, list[Schedule]] = {}

    @property
    def archived(self) -> frozenset[str]:
        return self._workspace_file.content.archive.archived_session_ids

    @property
    def schedules_unreadable(self) -> bool:
        return self._schedule_file.unreadable

    def refresh(self) -> set[str]:
        """Read what has changed, and return the ids of the sessions that it concerns."""
        archived_before = self.archived
        schedules_before = self.schedules
        changed: set[str] = set()
        if self._workspace_file.refresh():
            changed |= archived_before ^ self.archived
        if self._schedule_file.refresh():
            self.schedules = self._active_schedules()
            changed |= {*schedules_before, *self.schedules}
        return changed

    def _active_schedules(self) -> dict[str, list[Schedule]]:
        by_session = defaultdict(list)
        for task in self._schedule_file.content.tables.tasks.values():
            if task.status == "active":
                by_session[task.session_id].append(task.record)
        return dict(by_session)
