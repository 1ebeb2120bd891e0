"""Real hosts with our own plugin installed, and what their models were asked."""

import json

import psutil
import pytest

from dsh_tui.demo.host import DemoHost
from dsh_tui.log.home import Home
from dsh_tui.sessions.reports import ReportBuilder
from tests.support import wait_for
from tests.support.hosts import logged_events
from tests.support.old_host import launcher_for

NO_NUDGES = "[gate]\nnudge_delay_sec = 0\n"


def hosts_with_plugin():
    """Fixture parameters: for each host that takes the plugin, a function that gives its `launcher`."""
    return [
        pytest.param(lambda: launcher_for("0.2"), id="0.2"),
        pytest.param(lambda: launcher_for("0.1.5"), id="0.1.5", marks=pytest.mark.old_host),
    ]


@pytest.fixture(scope="session", params=hosts_with_plugin())
def own_host(request):
    """Shared, so give each test a session of its own. The gate sends no nudges here."""
    with DemoHost(own_plugin=True, config=NO_NUDGES, launcher=request.param()) as host:
        yield host


def plugin_pid(host):
    """The id of the plugin's process, once it has started."""

    def running():
        status = json.loads(next(host.root.glob(f"state/plugin/*/{host.pid}-*.json")).read_text())
        return status.get("pid") if psutil.pid_exists(status.get("pid") or -1) else None

    return wait_for(running)


def kill_plugin(host):
    """Crash the plugin's process. The bridge starts another."""
    process = psutil.Process(plugin_pid(host))
    process.kill()
    process.wait(60)


def report_of(host, session_id):
    home = Home(host.home)
    session = home.find(session_id)
    return ReportBuilder(home).report(session) if session else None


def wait_for_report(host, session_id, condition):
    def matching():
        report = report_of(host, session_id)
        return report if report and condition(report) else None

    return wait_for(matching)


def requests_of(host, session_id):
    return [request for request in host.model.requests if request.session_id == session_id]


def tool_results(host, session_id):
    """Each result in the log, as text to search."""
    return [str(event["data"]["message"]["content"]) for event in logged_events(host, session_id, "tool/result")]
