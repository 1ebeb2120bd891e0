"""The loop, the scope and the cap on revivals, on written logs with no host."""

import os

import pytest

from dsh_tui.errors import Problem
from dsh_tui.guard.runner import Guard
from dsh_tui.guard.scope import GuardScope
from dsh_tui.log.home import Home
from dsh_tui.rules.acts import Rules, ms
from dsh_tui.sessions.scanner import sight
from dsh_tui.store.folders import state_dir, write_private
from dsh_tui.store.revivals import Revivals
from dsh_tui.units import now_ms
from tests.support import wait_for
from tests.support.logs import Log

MAX_AGE = ms(Rules().max_age)


def failed(minutes_ago):
    log = Log(start=now_ms() - minutes_ago * 60_000).turn(end="error")
    os.utime(log.path, (log.time / 1000,) * 2)
    return log


async def looks(home, *, dry_run):
    told = []
    scope = GuardScope(Home(home), None, MAX_AGE)
    guard = Guard(scope, Rules(), lambda outcome, target, why: told.append((outcome, target.id)), dry_run=dry_run)
    await guard.run_once()
    await guard.run_once()
    return told


async def test_a_dry_run_names_the_three_latest_and_writes_nothing():
    fresh, *logs, _too_old = (failed(minutes) for minutes in (1, 5, 6, 7, 8, 800))
    outcomes = ["nudge", "nudge", "nudge", "left"]
    assert await looks(fresh.home, dry_run=True) == list(zip(outcomes, [log.id for log in logs], strict=True))
    assert not state_dir().exists()


async def test_a_missing_host_is_reported_once_and_spends_no_revival():
    log = failed(5)
    assert await looks(log.home, dry_run=False) == [("failed", log.id)]
    assert not state_dir().exists()


def test_the_scope_passes_over_old_logs_until_they_change():
    old, recent, now = failed(800), failed(5), now_ms()
    wait_for(lambda: sight(recent.session).stamps)
    scope = GuardScope(Home(old.home), None, MAX_AGE)
    assert (scope.changed_roots(now), scope.changed_roots(now)) == ({recent.session}, set())
    old.turn()
    recent.child().child().turn()
    assert scope.changed_roots(now) == {old.session, recent.session}


def test_a_named_scope_has_only_that_session_and_its_children():
    named, other, now = failed(800), failed(5), now_ms()
    scope = GuardScope(Home(named.home), [named.session], MAX_AGE)
    other.child().turn()
    assert scope.changed_roots(now) == set()
    named.child().turn()
    assert scope.changed_roots(now) == {named.session}


def test_guards_share_the_revivals_and_a_new_crash_renews_them():
    def claim(name, stopped_at, guarded="abcde"):
        return Revivals(guarded, 3, dry_run=False).claim(name, stopped_at, now=100)

    assert [claim(name, 50) for name in "abcda"] == [True, True, True, False, True]
    assert claim("d", 101)
    assert claim("e", 50, guarded="e")


def test_nothing_is_revived_if_the_count_is_lost():
    write_private(state_dir() / "revivals.json", b"{")
    with pytest.raises(Problem, match=r"revivals\.json"):
        Revivals("a", 3, dry_run=False).claim("a", 0, 1)


def test_the_command_says_what_is_wrong(cli):
    log = Log().turn()
    assert [cli("guard").code, cli("guard", log.id, "--all").code] == [2, 2]
    assert f"Guard its parent, {log.id}" in cli("guard", log.child().flush().id).err
    assert "No host is logged in" in cli("guard", log.id).err
    with pytest.raises(SystemExit):
        cli("guard", "--all", "--delay", "nan")
