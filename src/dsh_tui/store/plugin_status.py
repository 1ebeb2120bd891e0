"""What our plugin says of itself while a host runs it. The bridge writes one file for each host."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from dsh_tui.store.folders import state_dir
from dsh_tui.units import now_ms

JobStatus = Literal["on", "off", "aside"]
# A process that ended this recently is being started again.
_RESTART_MS = 10_000


class ProcessReport(Struct, rename="camel"):
    """The part of a bridge's status that comes from the plugin's process."""

    version: str = ""
    jobs: dict[str, JobStatus] = {}
    config_fault: str | None = None
    # The latest exception that a job raised.
    fault: str | None = None
    # The sessions that were loaded under the boot rules.
    revived: list[str] = []


class BridgeStatus(Struct, rename="camel"):
    """How our plugin is doing in one host, as its bridge writes it to a file."""

    format: Literal[1]
    host_pid: int
    # The name of the bundle that it loaded, and when.
    install: str
    since: int
    # The plugin's process, while one is running.
    pid: int | None = None
    # How often a process has ended; how and when the last one did.
    failures: int = 0
    failure: str = ""
    failed_at: int = 0
    # The latest exception in the bridge itself, which means that the host's hooks are not as expected.
    fault: str | None = None
    report: ProcessReport | None = None


def status_folder(home: Path, state: Path | None = None) -> Path:
    return (state or state_dir()) / "plugin" / hashlib.sha256(bytes(home.resolve())).hexdigest()[:16]


def read_statuses(folder: Path) -> list[BridgeStatus]:
    """Those of the hosts that are running. A host that was killed leaves its file behind."""
    statuses = []
    for path in sorted(folder.glob("*.json")):
        with suppress(OSError, msgspec.DecodeError):
            status = msgspec.json.decode(path.read_bytes(), type=BridgeStatus)
            if _is_running(status):
                statuses.append(status)
    return statuses


def remove_dead_statuses(folder: Path) -> None:
    for path in folder.glob("*.json"):
        with suppress(OSError, msgspec.DecodeError):
            if not _is_running(msgspec.json.decode(path.read_bytes(), type=BridgeStatus)):
                path.unlink()


def running_jobs(home: Path) -> frozenset[str]:
    """The jobs that are seen to in a running host, by our plugin or by one that it stands aside for."""
    jobs: set[str] = set()
    for status in read_statuses(status_folder(home)):
        if status.report and (status.pid or now_ms() - status.failed_at < _RESTART_MS):
            jobs.update(name for name, job in status.report.jobs.items() if job != "off")
    return frozenset(jobs)


def _is_running(status: BridgeStatus) -> bool:
    import psutil  # only where the plugin is installed

    try:
        host = psutil.Process(status.host_pid)
        # A later process may have been given the same id.
        return host.status() != psutil.STATUS_ZOMBIE and host.create_time() * 1000 < status.since + _RESTART_MS
    except psutil.Error:
        return False
