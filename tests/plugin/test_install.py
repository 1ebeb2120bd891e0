"""`plugin install`, `plugin remove` and `plugin status`, and what `doctor` says of a plugin in trouble."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, call
from dsh_tui.doctor.own_plugin import JOBS
from dsh_tui.plugin import install
from tests.support import wait_for
from tests.support.controlling import log_in
from tests.support.hosts import wait_for_events
from tests.support.old_host import launcher_for
from tests.support.own_plugin import NO_NUDGES, plugin_pid, requests_of, wait_for_report


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def dsh_says(tmp_path, monkeypatch):
    """Makes `dsh --version` print something, or with None takes `dsh` off the PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def say(version):
        (folder / "dsh").unlink(missing_ok=True)
        if version:
            (folder / "dsh").write_text(f"#!/bin/sh\necho {version}\n")
            (folder / "dsh").chmod(0o755)

    say("0.2.1-rc.2")
    return say


@pytest.fixture
def home(dsh_says):
    home = Path(os.environ["DSH_HOME"])
    (home / "profiles/web").mkdir(parents=True)
    (home / "profiles/web/package.json").write_bytes(
        b'{"name":"\xe7\xbd\x91",\r\n\t"dsh":{"profile":{"bundles":["a"]}}}'
    )
    (home / "profiles/web/cordis.patch.yml").write_text("# mine\n[]")
    return home


def test_install_asks_first_and_remove_leaves_the_home_as_it_was(cli, home):
    before = contents(home)
    refused = cli("plugin", "install")
    assert refused.code == 2
    assert str(home / "profiles/web/package.json") in refused.out
    assert all(job in refused.out for job in JOBS)
    assert cli("--read-only", "plugin", "install", "--yes").code == 1
    assert contents(home) == before

    assert cli("plugin", "install", "--yes").code == 0
    installed = contents(home)
    assert cli("plugin", "install", "--yes").code == 0
    assert contents(home) == installed
    assert installed["profiles/web/cordis.patch.yml"] == before["profiles/web/cordis.patch.yml"]
    assert cli("plugin", "remove", "--yes").code == 0
    assert contents(home) == before
    assert "not installed" in cli("plugin", "remove").out


def test_remove_keeps_what_was_added_since(cli, home):
    cli("plugin", "install", "--yes")
    path = home / "profiles/web/package.json"
    manifest = json.loads(path.read_bytes())
    manifest["dsh"]["profile"]["bundles"].append("later")
    path.write_text(json.dumps(manifest))
    cli("plugin", "remove", "--yes")
    assert json.loads(path.read_bytes())["dsh"]["profile"]["bundles"] == ["a", "later"]


def test_a_damaged_profile_is_named_and_nothing_is_written(cli, home):
    (home / "profiles/web/package.json").write_text("{")
    before = contents(home)
    ran = cli("plugin", "install", "--yes")
    assert (ran.code, contents(home)) == (1, before)
    assert "web/package.json is not a DSH profile" in ran.err


@pytest.mark.parametrize(
    ("version", "log_format", "refusal"),
    [
        ("0.1.5-rc.1", None, None),
        ("0.1.2-rc.1", 4, "says 0.1.2-rc.1"),
        ("0.2.10", None, "says 0.2.10"),
        (None, 4, None),
        (None, 2, "written by an older one"),
        ("Distributed Shell", None, "nothing tells"),
    ],
)
def test_other_hosts_are_refused_with_the_reason(cli, home, dsh_says, version, log_format, refusal):
    dsh_says(version)
    if log_format:
        (home / "sessions/project/session-1").mkdir(parents=True)
        (home / f"sessions/project/session-1/session.v{log_format}.jsonl").touch()
    ran = cli("plugin", "install", "--yes")
    assert (ran.code, bool(install.bundle_folders(home))) == ((1, False) if refusal else (0, True))
    assert (refusal or "") in ran.err


def test_status_tells_of_a_stale_or_broken_install(cli, home):
    assert "not installed" in cli("plugin", "status").out
    cli("plugin", "install", "--yes")
    (folder,) = install.bundle_folders(home)
    (folder / "bridge.mjs").write_text("// older")
    assert "stale" in cli("doctor").out
    install.install(home, install.bridge_config(home, ["/no/such/python"]))
    ran = cli("plugin", "status")
    assert (ran.code, "Python is gone" in ran.out) == (1, True)
    shutil.rmtree(install.bundle_folders(home)[0])
    assert "files are missing" in cli("plugin", "status").out
    cli("plugin", "remove", "--yes")
    assert install.listed_bundles(home, "web") == []


@pytest.mark.old_host
@pytest.mark.parametrize("generation", ["0.1.2", "0.1.5"])
def test_an_older_host_is_refused_or_takes_the_plugin_at_its_next_start(cli, monkeypatch, generation):
    with DemoHost(launcher=launcher_for(generation)) as host:
        log_in(host, monkeypatch)
        ran = cli("plugin", "install", "--yes")
        if generation == "0.1.2":
            assert (ran.code, install.bundle_folders(host.home)) == (1, [])
            assert "is 0.1.2" in ran.err
            return
        assert "not in effect until you restart" in ran.out
        host.restart()
        session = host.create_session()
        assert host.command(session, "/pause")["text"] == "Paused."
        assert "until it is restarted" in cli("plugin", "remove", "--yes").out
        host.restart()
        host.prompt(session, "Go on")
        wait_for(lambda: requests_of(host, session))


def test_install_upgrade_and_remove_under_a_running_host(cli, monkeypatch):
    with DemoHost() as host:
        log_in(host, monkeypatch)
        session = host.create_session()
        assert host.command(session, "/pause") is None
        ran = cli("plugin", "install", "--yes")
        assert all(f"{job}: done by dsh-tui's plugin" in ran.out for job in JOBS), ran.out
        assert "dsh-task-control is running" not in cli("doctor").out
        assert host.command(session, "/pause")["text"] == "Paused."
        host.prompt(session, "Held")

        monkeypatch.setenv("TZ", "UTC0")  # any change makes it another install
        ran = cli("plugin", "install", "--yes")
        assert ran.out.count("pause: done by") == 1, ran.out
        assert len(install.bundle_folders(host.home)) == 1
        host.prompt(session, "Still held")
        wait_for_report(host, session, lambda report: len(report.state.queued) == 2 and report.status == "paused")

        assert cli("plugin", "remove", "--yes").out.endswith("Removed.\n")
        assert requests_of(host, session) == []
        host.restart()
        host.prompt(session, "Go on")
        wait_for(lambda: any("Go on" in request.prompts for request in requests_of(host, session)))
        assert {"Held", "Still held"} <= set(requests_of(host, session)[-1].prompts)
        assert wait_for_report(host, session, lambda report: report.status == "done").pause.state == "none"


def test_sessions_work_and_pauses_stand_while_the_process_is_hung_or_missing(cli, monkeypatch):
    with DemoHost(own_plugin=True, config=NO_NUDGES) as host:
        for name, folder in host.own_folders.items():
            monkeypatch.setenv(name, folder)
        log_in(host, monkeypatch)
        held = host.create_session()
        host.command(held, "/pause")
        host.prompt(held, "Held")
        working = host.create_session(Reply("One."), call("Aurorix_complete"))

        os.kill(plugin_pid(host), signal.SIGSTOP)
        host.prompt(working, "Work")
        wait_for_events(host, working, "turn/end")
        wait_for(lambda: "it stopped answering" in cli("plugin", "status").out)

        host.config_file.write_text("[gate]\nnudge_delay_sec = 'soon'")
        host.prompt(working, "Work on")
        assert wait_for_report(host, working, lambda report: report.state.gate.state == "complete")
        assert "nudge_delay_sec" in cli("doctor").err
        host.config_file.write_text(NO_NUDGES)

        host.kill()
        install.install(host.home, install.bridge_config(host.home, [sys.executable, "-m", "no_such_module"]))
        host.restart()
        host.prompt(held, "Still held")
        host.prompt(working, "Work more")
        wait_for_events(host, working, "turn/end", 3)
        wait_for_report(host, held, lambda report: len(report.state.queued) == 2 and report.status == "paused")
        assert requests_of(host, held) == []
        assert "No module named no_such_module" in cli("plugin", "status").out


def test_on_a_host_whose_hooks_have_changed_sessions_work_and_a_pause_stands(cli, monkeypatch):
    with DemoHost([Path(__file__).with_name("changed_hooks.mjs")], own_plugin=True, config=NO_NUDGES) as host:
        log_in(host, monkeypatch)
        session = host.create_session()
        host.prompt(session, "Work")
        wait_for_events(host, session, "turn/end")
        host.command(session, "/pause")
        host.prompt(session, "Held")
        wait_for_events(host, session, "turn/end", 2)
        assert len(requests_of(host, session)) == 1
        assert "hooks may have changed" in cli("doctor").out
