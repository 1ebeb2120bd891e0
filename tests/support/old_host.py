"""DSH 0.1.0-rc.8, as scripts/install-old-host leaves it, and fixtures that run a test on both wires."""

from pathlib import Path

import pytest

from dsh_tui.demo.host import DemoHost

OLD_DSH = Path(__file__).parents[2] / ".old-host" / "dsh"


def launcher_for(wire):
    """The `launcher` of a DemoHost that speaks this wire."""
    if wire == "0.2":
        return ()
    if not OLD_DSH.exists():
        pytest.fail("DSH 0.1.0-rc.8 is not installed. Run scripts/install-old-host first.", pytrace=False)
    return (OLD_DSH,)


@pytest.fixture(scope="session", params=["0.2", pytest.param("0.1", marks=pytest.mark.old_host)])
def wire(request):
    return request.param


@pytest.fixture(scope="session")
def old_approval_host():
    with DemoHost(approvals=True, launcher=launcher_for("0.1")) as host:
        yield host


@pytest.fixture
def either_host(wire, request):
    """A shared stock host of each generation, on which tools can ask for approval."""
    return request.getfixturevalue("approval_host" if wire == "0.2" else "old_approval_host")


@pytest.fixture(scope="session")
def old_stock_host():
    with DemoHost(launcher=launcher_for("0.1")) as host:
        yield host


@pytest.fixture
def either_stock_host(wire, request):
    """The same with no sandbox, so that tools run on any machine."""
    return request.getfixturevalue("stock_host" if wire == "0.2" else "old_stock_host")


@pytest.fixture
def start_either_host(wire, start_host):
    return lambda *args, **options: start_host(*args, launcher=launcher_for(wire), **options)
