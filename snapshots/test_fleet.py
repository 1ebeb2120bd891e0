"""Pictures of the fleet. Each test also asserts what its picture must say."""

from pathlib import Path

import pytest

from dsh_tui.fleet.entry import entry_of
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import MachineStatus, Update
from dsh_tui.log.home import Home
from dsh_tui.store.settings import Settings
from tests.support.fleets import MINUTE, MORNING, fleet_app, listed, night
from tests.support.screens import shown

SIZES = [(120, 40), (80, 24), (40, 20)]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return Path.home() / ".dsh"


@pytest.fixture
def logs(home):
    with night(home) as logs:
        yield logs


def after(*keys, says):
    async def run(pilot):
        await listed(pilot.app)
        await pilot.press(*keys)
        await shown(pilot.app, *says)

    return run


@pytest.mark.parametrize("size", SIZES, ids=lambda size: "x".join(map(str, size)))
def test_fleet(snap_compare, home, logs, size):
    run = after(says=["2 need you", "▸ ◆", "◆ NEEDS YOU", "plan awaits approval", "翻译结账页面"])
    assert snap_compare(fleet_app(home), terminal_size=size, run_before=run)


def test_unfolded_and_marked(snap_compare, home, logs):
    run = after("j", "l", "space", says=["└ check discounts", "1 marked", "rm -rf build"])
    assert snap_compare(fleet_app(home), terminal_size=(120, 24), run_before=run)


def test_filtered_in_ascii(snap_compare, home, logs):
    run = after("/", *"shop", says=["4 of 7 sessions", "* WORKING"])
    assert snap_compare(fleet_app(home, Settings(ascii=True)), terminal_size=(80, 24), run_before=run)


def test_empty(snap_compare, home):
    run = after(says=["There are no sessions in ~/.dsh", "dsh web"])
    assert snap_compare(fleet_app(home), terminal_size=(40, 20), run_before=run)


class Dropped:
    """A machine that was listed, and then lost."""

    name = "gpu-box"

    def run(self, on_update, *, follow):
        status = {"id": "session-1", "title": "Train the ranker", "status": "working", "reason": "running bash"}
        on_update(
            Update(self.name, MachineStatus("live"), [entry_of(status | {"since": MORNING - 20 * MINUTE}, self.name)])
        )
        on_update(Update(self.name, MachineStatus("lost", problem="No route to host", lost_at=MORNING - 12 * MINUTE)))

    def request_details(self, sessions):
        pass

    def stop(self):
        pass


def test_stale_machine(snap_compare, home, logs):
    run = after(says=["gpu-box has been stale for 12m", "(stale) Train the ranker"])
    app = fleet_app(home, sources=[LocalSource(Home(home)), Dropped()])
    assert snap_compare(app, terminal_size=(120, 24), run_before=run)
