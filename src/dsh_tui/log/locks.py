"""Who holds a session, read from the kernel's table. Taking the lock to find out would make the host fail."""

import os
import time
from pathlib import Path

LOCK_NAME = "session.lock"


class LockTable:
    """The exclusive flocks of this machine at one moment."""

    def __init__(self, source: Path = Path("/proc/locks")) -> None:
        self._source = source
        self.read()

    def read(self) -> None:
        """The kernel takes about 10 ms to answer."""
        self._holders: dict[int, list[tuple[int, int]]] = {}
        self.read_at = time.monotonic()
        try:
            rows = [line.split() for line in self._source.read_text().splitlines()]
        except OSError:
            self.available = False
            return
        self.available = True
        for row in rows:
            if row[1:4] == ["FLOCK", "ADVISORY", "WRITE"]:
                major, minor, inode = row[5].split(":")
                device = os.makedev(int(major, 16), int(minor, 16))
                self._holders.setdefault(int(inode), []).append((device, int(row[4])))

    @property
    def inodes(self) -> set[int]:
        return set(self._holders)

    def is_held(self, folder: Path, log_format: int) -> bool | None:
        """None where the lack of a holder proves nothing: without the table, or with a host too old to lock."""
        if not self.available:
            return None
        try:
            lock = (folder / LOCK_NAME).stat()
        except FileNotFoundError:
            return False if log_format >= 4 else None
        except OSError:
            return None
        if self._pid_holding(lock) is not None:
            return True
        return False if log_format > 0 else None

    def holder(self, folder: Path) -> int | None:
        """The id of the process that holds the session."""
        try:
            return self._pid_holding((folder / LOCK_NAME).stat())
        except OSError:
            return None

    def _pid_holding(self, lock: os.stat_result) -> int | None:
        holders = self._holders.get(lock.st_ino, ())
        return next((pid for device, pid in holders if device == lock.st_dev or _has_open(pid, lock)), None)


def _has_open(pid: int, lock: os.stat_result) -> bool:
    """On btrfs and overlayfs the table names another device than `stat` does, so ask the process."""
    try:
        descriptors = list(Path(f"/proc/{pid}/fd").iterdir())
    except OSError as error:
        return isinstance(error, PermissionError)
    return any(_is_file(descriptor, lock) for descriptor in descriptors)


def _is_file(descriptor: Path, lock: os.stat_result) -> bool:
    try:
        return os.path.samestat(descriptor.stat(), lock)
    except OSError:
        return False
