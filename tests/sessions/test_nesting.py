"""Subagents nested 500 deep, with less room for recursion than that."""

import sys

import pytest

from dsh_tui.guard.scope import GuardScope
from dsh_tui.log.home import Home
from dsh_tui.rules.acts import Rules
from dsh_tui.rules.watchdog import recoveries
from dsh_tui.units import now_ms
from tests.support.fleets import asking, fleet_shown
from tests.support.logs import Log
from tests.support.screens import attached, shown

DEPTH = 500


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    logs = [Log(tmp_path_factory.mktemp("deep")).title("Top").turn()]
    for depth in range(DEPTH):
        logs.append(logs[-1].child(f"level {depth}", start=logs[0].time - 4000).turn())
    logs[-1].turn(end="max-tokens")
    return logs


@pytest.fixture(autouse=True)
def little_room():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(DEPTH - 50)
    yield
    sys.setrecursionlimit(limit)


def test_every_command_reaches_the_bottom(cli, line):
    top = line[0]
    for options in ([], ["--at", top.seq - 1]):
        assert len(cli("status", top.folder, "--json", *options).json["watchdog"]) == DEPTH
    assert cli("status", top.folder, "--json").json["spent"]["total"]["input"] == 100 * (DEPTH + 2)
    assert len(cli("ls", "--all", "--home", top.home).out.splitlines()) == DEPTH + 2
    assert f"level {DEPTH - 1}" in cli("dag", top.folder).out
    for command in (["status", "top"], ["diff", top.id], ["report", top.id], ["usage"]):
        assert cli(*command, "--home", top.home).code == 0


def test_the_guard_reaches_the_bottom(line):
    top = line[0]
    assert GuardScope(Home(top.home), None, now_ms()).changed_roots(now_ms()) == {top.session}
    assert [each.target.id for each in recoveries(top.report(), Rules())] == [line[-1].id]


async def test_the_screens_open_and_the_deepest_request_is_shown(line):
    async with attached(line[0]) as (app, _pilot):
        await shown(app, f"{DEPTH} subagents")
    asking(line[-1].prompt()).flush()
    with line[-1].held():
        async with fleet_shown(line[0].home) as (app, _pilot):
            await shown(app, "1 needs you", f"level {DEPTH - 1}: bash awaits approval")
