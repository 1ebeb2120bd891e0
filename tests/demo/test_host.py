import subprocess
import sys
from pathlib import Path

import pytest

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import bash
from dsh_tui.errors import Problem
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events

OWNER = """
from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import bash

with DemoHost() as host:
    host.prompt(host.create_session(bash("echo $$ > pid.tmp; mv pid.tmp tool.pid; exec sleep 600")), "Go")
    print(host.root, host.workspace, host.pid, sep="\\n", flush=True)
    input()
"""


def test_nothing_outlives_a_killed_owner():
    with subprocess.Popen([sys.executable, "-c", OWNER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        root, workspace, host_pid = (owner.stdout.readline().decode().strip() for line in range(3))
        wait_for(Path(workspace, "tool.pid").exists)
        processes = [Path("/proc", pid) for pid in (host_pid, Path(workspace, "tool.pid").read_text().strip())]
        assert all(process.exists() for process in processes)
        owner.kill()
    wait_for(lambda: not Path(root).exists())
    assert not any(process.exists() for process in processes)


def test_a_restart_keeps_home_and_port_and_the_users_environment_stays_out(monkeypatch):
    monkeypatch.setenv("USERS_OWN_SETTING", "private")
    with DemoHost() as host:
        session = host.create_session(bash("env"), bash("sleep 600"))
        host.prompt(session, "Go")
        wait_for_events(host, session, "tool/call", 2)
        environment = str(logged_events(host, session, "tool/result")[0])
        assert f"HOME={host.root}" in environment
        assert "USERS_OWN_SETTING" not in environment
        address = host.address
        host.kill()
        assert not Path(f"/proc/{host.pid}").exists()
        host.restart()
        host.command(session, "/permission")
        assert host.address == address
        assert wait_for_events(host, session, "turn/end")[0]["data"]["reason"] == {"kind": "interrupted"}
    assert not host.root.exists()
    assert not Path(f"/proc/{host.pid}").exists()


def test_the_default_permission_mode_asks_for_approval(approval_host):
    step = bash("true", sandbox_permissions="danger-full-access", justification="It deploys")
    session = approval_host.create_session(step)
    approval_host.prompt(session, "Go")
    assert wait_for_events(approval_host, session, "approval/asked")[0]["data"]["toolName"] == "bash"


def test_a_host_that_cannot_start_is_quoted():
    host = DemoHost(launcher=[sys.executable, "-c", "raise SystemExit('no room')"])
    with pytest.raises(Problem, match="no room"), host:
        pass
    assert not host.root.exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "deepseek_harness_runtime", None)
    with pytest.raises(Problem, match=r"dsh-tui\[demo\]"):
        DemoHost()
