import os
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import watchfiles

from dsh_tui.log import locks
from dsh_tui.log.locks import LockTable
from dsh_tui.sessions import liveness, watch
from dsh_tui.sessions.liveness import HostFacts, Liveness
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.sessions.watch import SessionWatch
from tests.support import wait_for
from tests.support.logs import Log


@contextmanager
def watching(log):
    snapshots = []
    session_watch = SessionWatch(log.session, snapshots.append)
    thread = threading.Thread(target=session_watch.run)
    thread.start()
    try:
        wait_for(lambda: snapshots)
        yield lambda: snapshots[-1].report
    finally:
        session_watch.stop()
        thread.join()


def test_the_file_system_wakes_the_watch(monkeypatch):
    monkeypatch.setattr(watch, "_POLL_S", 1000)
    log = Log().turn()
    with watching(log) as latest:
        assert wait_for(lambda: log.turn() and latest().state.turns > 1)


def test_polling_carries_on_when_the_watch_limit_is_used_up(monkeypatch):
    def refuse(*_paths, **_options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    log = Log().turn()
    with watching(log) as latest:
        log.turn()
        assert wait_for(lambda: latest().state.turns == 2)


def test_a_host_that_dies_shows_with_no_event():
    log = Log().prompt().flush()
    with log.held() as _held, watching(log) as latest:
        assert latest().status == "working"
        (log.folder / "session.lock").unlink()
        assert wait_for(lambda: latest().status == "crashed")


def test_watching_changes_nothing_in_the_home(cli):
    def contents():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in log.home.rglob("*")}

    log = Log().prompt().add("todo/write", todos=[{"content": "x"}]).flush()
    (log.folder / "session.lock").touch()
    before = contents()
    with watching(log), log.held():  # a host can still take the lock
        before[log.folder / "session.lock"] = contents()[log.folder / "session.lock"]
        assert [cli(command, log.id).code for command in ("status", "log", "dag")] == [0, 0, 0]
    assert contents() == before


def test_growth_with_no_lock_showing_is_never_a_crash(monkeypatch):
    log = Log().prompt().flush()
    builder = ReportBuilder(log.session.home)
    assert builder.report(log.session).status == "crashed"
    log.reply().flush()
    assert builder.report(log.session).status == "working"
    monkeypatch.setattr(liveness, "_GROWTH_PROVES_MS", 0)
    assert builder.report(log.session).status == "unknown"


def test_the_last_flush_of_a_host_that_died_is_not_life():
    log = Log().prompt().flush()
    builder = ReportBuilder(log.session.home)
    with log.held():
        assert builder.report(log.session).status == "working"
        log.reply().flush()
    assert builder.report(log.session).status == "crashed"


@pytest.mark.parametrize(
    ("version", "holds", "status"),
    [(4, True, "working"), (4, False, "crashed"), (0, True, "working"), (0, False, "crashed"), (0, None, "unknown")],
)
def test_a_connected_host_settles_it(version, holds, status):
    log = Log(version=version).prompt().flush()
    assert ReportBuilder(log.session.home).report(log.session, HostFacts(holds=holds)).status == status


def test_a_host_ahead_of_its_log_is_warned_of(monkeypatch):
    monkeypatch.setattr(liveness, "_FLUSHED_MS", 5)
    log = Log().turn()
    builder = ReportBuilder(log.session.home)
    (warning,) = wait_for(lambda: builder.report(log.session, HostFacts(holds=True, seq=40)).warnings)
    assert "ahead of its log" in warning
    assert builder.report(log.session, HostFacts(holds=True, seq=log.seq - 1)).warnings == []


@pytest.mark.parametrize("table", ["/proc/no-such-table", "/dev/shm"], ids=["missing", "mounted over"])
def test_with_no_lock_table_the_holder_is_found_by_its_open_files(monkeypatch, table):
    monkeypatch.setattr(locks, "KERNEL_TABLE", Path(table))
    log = Log().prompt().flush()
    builder = ReportBuilder(log.session.home)
    with log.held():
        assert builder.report(log.session).status == "working"
        assert LockTable().holder(log.folder) == os.getpid()
    assert builder.report(log.session).status == "crashed"
    with log.held():  # a new host, between two searches of all processes
        log.reply().flush()
        assert builder.report(log.session).status == "working"
    assert builder.report(log.session).status == "crashed"


@pytest.mark.parametrize(
    ("namespace", "file_system", "command", "status"),
    [
        (4026531836, "ext4", "python", "crashed"),
        (4026532999, "ext4", "python", "unknown"),
        (4026532999, "ext4", "dsh", "crashed"),
        (4026532999, "ext4", "node", "crashed"),
        (4026531836, "nfs4", "python", "unknown"),
        (4026531836, "nfs4", "dsh", "crashed"),
    ],
)
def test_a_missing_lock_proves_nothing_if_the_host_must_be_elsewhere(
    tmp_path, monkeypatch, namespace, file_system, command, status
):
    log = Log().prompt().flush()
    with log.held():
        device = log.folder.stat().st_dev
    process = tmp_path / "process"
    (process / "ns").mkdir(parents=True)
    (process / "ns/pid").symlink_to(f"pid:[{namespace}]")
    (process / "mountinfo").write_text(f"36 35 {os.major(device)}:{os.minor(device)} / / rw - {file_system} x rw\n")
    (process / command).touch(mode=0o755)
    monkeypatch.setattr(locks, "OWN_PROCESS", process)
    monkeypatch.setattr("sys.executable", str(process / "python"))
    monkeypatch.setenv("PATH", str(process))
    assert ReportBuilder(log.session.home).report(log.session).status == status


def test_a_lock_listed_under_another_device_is_checked_with_its_holder(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "KERNEL_TABLE", tmp_path / "locks")
    log = Log()
    with log.held():
        inode = (log.folder / "session.lock").stat().st_ino
        (tmp_path / "locks").write_text(
            f"1: FLOCK  ADVISORY  WRITE {threading.main_thread().native_id} 7f:7f:{inode} 0 EOF\n"
        )
        assert LockTable().is_held(log.folder, 4) is True
    assert LockTable().is_held(log.folder, 4) is False


def test_a_turn_that_an_idle_host_left_open_is_stopped():
    log = Log(version=0).prompt().flush()
    builder = ReportBuilder(log.session.home)
    assert builder.report(log.session, HostFacts(holds=True, seq=log.seq, idle=True)).status == "working"
    assert builder.report(log.session, HostFacts(holds=True, seq=log.seq - 1, idle=True)).status == "stopped"
    assert builder.report(log.session).status == "unknown"


@pytest.mark.parametrize(("version", "expected"), [(0, "stalled"), (4, "copy")])
def test_only_a_missing_lock_shows_that_a_log_behind_its_host_is_a_copy(version, expected):
    log, liveness = Log(version=version).prompt().flush(), Liveness()
    for now in (1, 10_000):
        liveness.update(log.session, log.report().state, LockTable(), HostFacts(holds=True, seq=99), now, grew=False)
    assert liveness.behind == expected
