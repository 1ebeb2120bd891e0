"""Real hosts with our own plugin installed, and what their models were asked."""

import pytest

from dsh_tui.demo.host import DemoHost
from tests.support.hosts import logged_events
from tests.support.old_host import launcher_for


def hosts_with_plugin():
    """Fixture parameters: for each host that takes the plugin, a function that gives its `launcher`."""
    return [
        pytest.param(lambda: launcher_for("0.2"), id="0.2"),
        pytest.param(lambda: launcher_for("0.1.5"), id="0.1.5", marks=pytest.mark.old_host),
    ]


@pytest.fixture(scope="session", params=hosts_with_plugin())
def own_host(request):
    """Shared, so give each test a session of its own."""
    with DemoHost(own_plugin=True, launcher=request.param()) as host:
        yield host


def requests_of(host, session_id):
    return [request for request in host.model.requests if request.session_id == session_id]


def tool_results(host, session_id):
    """Each result in the log, as text to search."""
    return [str(event["data"]["message"]["content"]) for event in logged_events(host, session_id, "tool/result")]
