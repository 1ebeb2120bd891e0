"""Who holds a session's lock, found without touching it. Taking the lock to find out would make the host fail."""

import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

LOCK_NAME = "session.lock"
KERNEL_TABLE = Path("/proc/locks")
# Asking every process for its open files is slow, so between such searches only the known holders are asked.
_SEARCH_SECONDS = 10
_TCP_LISTEN = "0A"
OWN_PROCESS = Path("/proc/self")
# The kernel gives this number to the namespace that holds every process, containers' too.
_FIRST_PID_NAMESPACE = "pid:[4026531836]"
_SHARED_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "9p", "virtiofs", "ceph", "lustre", "fuse.sshfs"}


class _Lock(NamedTuple):
    """A lock file, and the process that holds it."""

    inode: int
    device: int
    pid: int


class LockTable:
    """The session locks that are held on this machine, as of the last `read`.

    Linux lists them. Elsewhere, as on macOS, a lock counts as held by the process that has its file open: the host
    keeps that file open for exactly as long as it holds the session.
    """

    def __init__(self) -> None:
        # When the table was last sure to have every holder, in seconds since the epoch.
        self.complete_at = 0.0
        self._locks: dict[int, list[_Lock]] = {}
        self._from_kernel = True
        # By device: whether its sessions' hosts run where their locks do not show.
        self._is_foreign: dict[int, bool] = {}
        self.read()

    def read(self) -> None:
        """Look for every holder. The kernel takes about 10 ms to answer, and a search of all processes far longer."""
        self.complete_at = time.time()
        listed = _listed_by_kernel()
        self._from_kernel = listed is not None
        self._keep(_opened_by(None) if listed is None else listed)

    def refresh(self) -> None:
        """A cheaper `read`, for polling. It sees a holder go at once, but may see a new one only after some seconds."""
        if self._from_kernel or abs(time.time() - self.complete_at) > _SEARCH_SECONDS:
            self.read()
        else:
            self._keep(_opened_by({lock.pid for locks in self._locks.values() for lock in locks}))

    @property
    def inodes(self) -> set[int]:
        return set(self._locks)

    def is_held(self, folder: Path, log_format: int) -> bool | None:
        """None where the lack of a holder proves nothing, as with a host too old to lock."""
        try:
            lock_file = (folder / LOCK_NAME).stat()
        except FileNotFoundError:
            return False if log_format >= 4 else None
        except OSError:
            return None
        if self._pid_holding(lock_file) is not None:
            return True
        can_see_holder = self._from_kernel or os.geteuid() in (0, lock_file.st_uid)
        if not can_see_holder or log_format == 0:
            return None
        if lock_file.st_dev not in self._is_foreign:
            self._is_foreign[lock_file.st_dev] = _is_written_from_elsewhere(folder, lock_file.st_dev)
        return None if self._is_foreign[lock_file.st_dev] else False

    def holder(self, folder: Path) -> int | None:
        """The id of the process that holds the session."""
        try:
            return self._pid_holding((folder / LOCK_NAME).stat())
        except OSError:
            return None

    def _keep(self, locks: list[_Lock]) -> None:
        self._locks = {}
        for lock in locks:
            self._locks.setdefault(lock.inode, []).append(lock)

    def _pid_holding(self, lock_file: os.stat_result) -> int | None:
        for lock in self._locks.get(lock_file.st_ino, ()):
            # On btrfs and overlayfs the kernel's table names another device than `stat` does, so ask the process.
            if lock.device == lock_file.st_dev or _may_have_open(lock.pid, lock_file):
                return lock.pid
        return None


def is_listening(pid: int) -> bool | None:
    """Whether a holder listens on any TCP port. None where that cannot be seen, as for another user's process.

    psutil would look in our own network namespace, and miss the ports of a host in a container.
    """
    process = Path(f"/proc/{pid}")
    opened = set()
    try:
        for descriptor in (process / "fd").iterdir():
            with suppress(FileNotFoundError):  # closed meanwhile
                opened.add(str(descriptor.readlink()))
        rows = [line.split() for table in process.glob("net/tcp*") for line in table.read_text().splitlines()[1:]]
    except OSError:
        return None
    return any(row[3] == _TCP_LISTEN and f"socket:[{row[9]}]" in opened for row in rows)


def _is_written_from_elsewhere(folder: Path, device: int) -> bool:
    """Whether the folder's host must be in another container or on another machine, so that its lock cannot show.

    A container or a network file system alone proves nothing: most people run the host beside us there, and their
    crashes must still be called crashes. So it must also be that no host could have written the folder from here.
    """
    try:
        in_container = str((OWN_PROCESS / "ns/pid").readlink()) != _FIRST_PID_NAMESPACE
        if not in_container and _file_system(device) not in _SHARED_FILE_SYSTEMS:
            return False
        is_read_only = bool(os.statvfs(folder).f_flag & os.ST_RDONLY)
    except OSError:
        return False
    return is_read_only or not _can_run_a_host()


def _file_system(device: int) -> str:
    """The type of the file system on a device. Linux only."""
    number = f"{os.major(device)}:{os.minor(device)}"
    for line in (OWN_PROCESS / "mountinfo").read_text(errors="replace").splitlines():
        mount, _separator, source = line.partition(" - ")
        if mount.split()[2] == number:
            return source.split()[0]
    return ""


def _can_run_a_host() -> bool:
    """DSH comes as a command from PyPI, perhaps into our own environment, or runs on Node."""
    path = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    return any(shutil.which(command, path=path) for command in ("dsh", "node"))


def _listed_by_kernel() -> list[_Lock] | None:
    """None where there is no table, or a container has mounted something else over it."""
    try:
        if KERNEL_TABLE.stat().st_dev != KERNEL_TABLE.parent.stat().st_dev:
            return None
        rows = [line.split() for line in KERNEL_TABLE.read_text().splitlines()]
    except OSError:
        return None
    locks = []
    for row in rows:
        if row[1:4] == ["FLOCK", "ADVISORY", "WRITE"]:
            major, minor, inode = row[5].split(":")
            locks.append(_Lock(int(inode), os.makedev(int(major, 16), int(minor, 16)), int(row[4])))
    return locks


def _opened_by(pids: set[int] | None) -> list[_Lock]:
    """The session locks that these processes have open. None stands for all processes."""
    import psutil  # Linux does without it

    locks = []
    for pid in psutil.pids() if pids is None else pids:
        with suppress(psutil.Error, OSError):
            for file in psutil.Process(pid).open_files():
                if file.path.endswith("/" + LOCK_NAME):
                    with suppress(OSError):
                        stat = Path(file.path).stat()
                        locks.append(_Lock(stat.st_ino, stat.st_dev, pid))
    return locks


def _may_have_open(pid: int, lock_file: os.stat_result) -> bool:
    """Linux only. Another user's process cannot be asked, and has the benefit of the doubt."""
    try:
        descriptors = list(Path(f"/proc/{pid}/fd").iterdir())
    except OSError as error:
        return isinstance(error, PermissionError)
    for descriptor in descriptors:
        with suppress(OSError):
            if os.path.samestat(descriptor.stat(), lock_file):
                return True
    return False
