"""The older hosts, as scripts/install-old-host leaves them, and fixtures that run a test on every generation."""

from pathlib import Path

import pytest

from dsh_tui.demo.host import DemoHost

OLD_HOSTS = Path(__file__).parents[2] / ".old-host"
OLD_GENERATIONS = ["0.1.0", "0.1.2", "0.1.5"]


def under_node(generation):
    """The `launcher` of a DemoHost that Node runs. Only this way can 0.2 migrate an older log."""
    launcher = OLD_HOSTS / f"dsh-{generation}"
    if not launcher.exists():
        pytest.fail(f"DSH {generation} is not installed. Run scripts/install-old-host first.", pytrace=False)
    return (launcher,)


def launcher_for(wire):
    """The `launcher` of a DemoHost of this generation."""
    return () if wire == "0.2" else under_node(wire)


@pytest.fixture(
    scope="session", params=["0.2", *(pytest.param(old, marks=pytest.mark.old_host) for old in OLD_GENERATIONS)]
)
def wire(request):
    return request.param


@pytest.fixture(scope="session")
def old_approval_host(wire):
    with DemoHost(approvals=True, launcher=launcher_for(wire)) as host:
        yield host


@pytest.fixture
def either_host(wire, request):
    """A shared stock host of each generation, on which tools can ask for approval."""
    return request.getfixturevalue("approval_host" if wire == "0.2" else "old_approval_host")


@pytest.fixture(scope="session")
def old_stock_host(wire):
    with DemoHost(launcher=launcher_for(wire)) as host:
        yield host


@pytest.fixture
def either_stock_host(wire, request):
    """The same with no sandbox, so that tools run on any machine."""
    return request.getfixturevalue("stock_host" if wire == "0.2" else "old_stock_host")


@pytest.fixture
def start_either_host(wire, start_host):
    return lambda *args, **options: start_host(*args, launcher=launcher_for(wire), **options)
