"""Finding and opening what a real host has written."""

import json
from pathlib import Path

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, call
from dsh_tui.log import locks
from dsh_tui.log.home import Home
from tests.support import wait_for
from tests.support.controlling import HeldTool, log_in


class MovedHost(DemoHost):
    """Its profile keeps the sessions in another folder."""

    def _launch(self, port):
        row = {"id": "session-persistence-jsonl", "config": {"root": str(self.root / "moved")}}
        (self.home / "cordis.patch.yml").write_text(json.dumps([row]))
        super()._launch(port)


def test_a_moved_root_an_export_and_holders_found_with_no_lock_table(cli, monkeypatch, tmp_path):
    def status(session):
        return cli("status", session, "--json").json

    monkeypatch.setattr(locks, "KERNEL_TABLE", Path("/proc/no-such-table"))
    with MovedHost() as host:
        log_in(host, monkeypatch)
        delegating = call("subagent", description="Check prices", prompt="Check them")
        parent = host.create_session(delegating, Reply("Sent."), Reply("Heard."))
        tool = HeldTool(host)
        busy = host.create_session(tool.step)
        for session in (parent, busy):
            host.prompt(session, "Go")
        wait_for(tool.started)
        assert Home(host.home).find(busy).folder.is_relative_to(host.root / "moved")
        assert (status(busy)["status"], status(busy)["live"]) == ("working", True)

        # The host lets go of a subagent that has ended.
        (child,) = wait_for(lambda: [each["child"] for each in status(parent)["watchdog"]])
        wait_for(lambda: status(child)["turns"] and status(child)["live"] is False)

        (tmp_path / "export.zip").write_bytes(host.with_client(lambda client: client.export(parent)))
        exported = status(tmp_path / "export.zip")
        assert (exported["id"], exported["watchdog"][0]["child"]) == (parent, child)

        host.kill()
        assert status(busy)["status"] == "crashed"
