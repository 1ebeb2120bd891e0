import shutil
import sys
from contextlib import contextmanager

import pytest

from dsh_tui.fleet import local
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.receiver import FleetReceiver
from dsh_tui.log.home import Home
from dsh_tui.sessions import follower, home_reports, pool, scanner
from tests.support import wait_for
from tests.support.fleets import asking, night
from tests.support.logs import Log
from tests.support.stories import busy_log


@contextmanager
def following(home):
    """Gives a function that returns each session's status."""
    receiver = FleetReceiver([LocalSource(Home(home), stand_ins=True)])
    fleet = receiver.fleet

    def statuses():
        receiver.receive(0)
        return {entry.id: entry.status for entry in fleet.entries.values()}

    with receiver:
        wait_for(lambda: statuses() is not None and fleet.listed)
        yield statuses


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(local, "LOOK_SECONDS", 0.02)


@pytest.fixture
def no_sweep(monkeypatch):
    monkeypatch.setattr(scanner, "RECENT", 0)
    monkeypatch.setattr(scanner.Scanner, "_next_of_sweep", lambda _self: [])
    monkeypatch.setattr(scanner.Scanner, "watch_home", lambda _self: None)


def test_sessions_come_change_and_go():
    first = Log().turn()
    with following(first.home) as statuses:
        second = Log().turn(end="error")
        wait_for(lambda: statuses() == {first.id: "done", second.id: "failed"})
        first.turn(end="aborted")
        shutil.rmtree(second.folder)
        wait_for(lambda: statuses() == {first.id: "stopped"})


def test_the_lock_table_alone_tells_of_a_host_that_comes_and_dies(no_sweep):
    log = Log().prompt().flush()
    (log.folder / "session.lock").touch()
    wait_for(lambda: scanner.sight(log.session).stamps)
    with following(log.home) as statuses:
        assert statuses() == {log.id: "crashed"}
        with log.held():
            wait_for(lambda: statuses() == {log.id: "working"})
            asking(log).flush()
            wait_for(lambda: statuses() == {log.id: "needs-you"})
        wait_for(lambda: statuses() == {log.id: "crashed"})


def test_a_change_in_a_child_reaches_its_parent():
    parent = Log().turn()
    child = parent.child().prompt().flush()
    with parent.held(), child.held(), following(parent.home) as statuses:
        assert statuses() == {parent.id: "waiting", child.id: "working"}
        child.end().flush()
        wait_for(lambda: statuses() == {parent.id: "done", child.id: "done"})


def test_copies_and_damaged_logs_each_get_a_row_and_a_folder_with_no_log_none(cli):
    good, bad = Log().turn(), Log()
    bad.path.write_bytes(b"\xff" * 99)
    (good.folder.parent / "session-no-log-yet").mkdir()
    shutil.copytree(good.folder, good.home / "sessions" / "--other--" / good.id)
    listed = cli("ls", "--json").json_lines
    assert [(each["id"], each["status"]) for each in listed] == [(bad.id, "unreadable"), *[(good.id, "done")] * 2]
    assert sum("folder" in each for each in listed) == 1


def test_a_log_that_breaks_the_fold_does_not_hide_the_others(cli, monkeypatch):
    good, bad = Log().turn(), Log().title("boom").flush()
    apply = follower.apply
    monkeypatch.setattr(follower, "apply", lambda state, event: (apply(state, event), state.title and 1 / 0))
    assert {each["id"]: each["status"] for each in cli("ls", "--json").json_lines} == {
        good.id: "done",
        bad.id: "unreadable",
    }


@pytest.mark.parametrize("fault", ["none", "no cache folder", "workers die"])
def test_a_pool_gives_the_same_answers(cli, monkeypatch, tmp_path, fault):
    with night():
        busy_log()
        alone = cli("ls", "--json", "--all").json_lines
        (tmp_path / "file").touch()
        monkeypatch.setenv("DSHMON_CACHE_DIR", str(tmp_path / ("file" if fault == "no cache folder" else "cache")))
        monkeypatch.setattr(home_reports, "POOL_WORTH", 1)
        if fault == "workers die":
            monkeypatch.setattr(sys, "executable", shutil.which("false"))
        else:
            monkeypatch.setattr(follower, "apply", None)  # so nothing can be folded in this process
        assert cli("ls", "--json", "--all").json_lines == alone


def test_small_and_warm_homes_start_no_pool(cli, monkeypatch):
    monkeypatch.setattr(pool, "Pool", None)
    with night():
        cold = cli("ls", "--json").json_lines
        monkeypatch.setattr(home_reports, "POOL_WORTH", 1)
        assert cli("ls", "--json").json_lines == cold


def test_a_session_at_rest_is_held_in_full_only_once_it_is_in_view():
    parent = Log().prompt().reply("All shelved.").end().flush()
    parent.child().turn()
    source = LocalSource(Home(parent.home))

    def reports_held():
        return sum(report is not None for report in source._reader.reports.values())

    def answers():
        receiver.receive(0)
        return [entry.answer for entry in receiver.fleet.entries.values()]

    with FleetReceiver([source]) as receiver:
        wait_for(lambda: answers() == ["", ""] and not reports_held())
        source.request_details([parent.id])
        wait_for(lambda: "All shelved." in answers())
        assert reports_held() == 2
