"""Through a real OpenSSH server on loopback, with keys and config of its own."""

import getpass
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from dsh_tui.demo.replies import Reply, bash
from dsh_tui.screens.dialogs.dialog import QUIET_SECONDS
from dsh_tui.store.settings import settings_path
from tests.support import wait_for
from tests.support.controlling import busy_session, decisions, endings, log_in, prompts, started_session
from tests.support.fleets import Running, night
from tests.support.logs import Log
from tests.support.terminal import DSH_TUI, Terminal

pytestmark = pytest.mark.ssh


class Server:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitUserRC no\n"
        )
        (folder / "ssh_config").write_text(
            f"Host *\nHostName 127.0.0.1\nPort {self.port}\nUser {getpass.getuser()}\nIdentityFile {folder}/user\n"
            f"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {folder}/known_hosts\n"
        )
        (folder / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/ssh_config "$@"\n')
        (folder / "ssh").chmod(0o755)

    def start(self):
        if os.geteuid() == 0:  # then sshd needs this empty folder, which its service would have made
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        log = self.folder / "log"
        log.write_text("")
        self.process = subprocess.Popen(["/usr/sbin/sshd", "-D", "-E", log, "-f", self.folder / "sshd_config"])
        wait_for(lambda: "listening" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def connections(self):
        return Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()

    def stop(self):
        """With its connections, and their own children."""
        doomed = self.connections()
        for pid in doomed:
            with suppress(OSError):
                if b"sshd" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    doomed += Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
                    os.kill(int(pid), signal.SIGKILL)
        self.process.terminate()
        self.process.wait()


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    server = Server(tmp_path_factory.mktemp("sshd"))
    monkeypatch.setenv("PATH", f"{server.folder}:{os.environ['PATH']}")
    server.start()
    yield server
    server.stop()


def name_machine(home):
    """Over there, dsh-tui has this test's folders too."""
    ours = [f"{name}={value}" for name, value in os.environ.items() if name.startswith(("DSHMON_", "DSH_TASK"))]
    command = shlex.join(["env", *ours, "LC_ALL=C.UTF-8", sys.executable, "-m", "dsh_tui"])
    settings_path().parent.mkdir(exist_ok=True)
    settings_path().write_text(f"[machines.box]\ncommand = {json.dumps(command)}\nhome = {json.dumps(str(home))}\n")


def processes_on(home):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] * (f"--home={home}".encode() in path.read_bytes())
    return found


def test_ls_lists_the_other_machine(server, cli, tmp_path):
    home = tmp_path / "a home's"
    name_machine(home)
    with night(home):
        here = cli("ls", "--json", "--all", "--home", home).json_lines
        assert cli("ls", "--json", "--all", "--on", "box").json_lines == [each | {"machine": "box"} for each in here]


def test_a_machine_without_the_command_says_so(server, cli):
    settings_path().parent.mkdir()
    settings_path().write_text('[machines.box]\ncommand = "/nowhere/dshmon"\n')
    ran = cli("ls", "--on", "box")
    assert ran.code == 1
    assert "Install dsh-tui on it" in ran.err


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_running_on_either_side(server, how):
    log = Log().turn()
    name_machine(log.home)
    with Running("watch", "--on", "box", "--run", "true") as watch:
        watch.complains("Watching 1 session")
        assert len(processes_on(log.home)) >= 2
        watch.process.send_signal(how)
    wait_for(lambda: not processes_on(log.home) and not server.connections())


def test_the_fleet_goes_stale_reconnects_and_attaches(server):
    log = Log().title("Far away").turn()
    name_machine(log.home)
    with Terminal(*DSH_TUI, "--on", "box") as terminal:
        terminal.shows("Far away")
        server.stop()
        terminal.shows("box has been stale for")
        terminal.shows("(stale) Far away")
        log.turn(end="error")
        server.start()
        terminal.until(lambda: "FAILED" in terminal.text and "stale" not in terminal.text)
        terminal.until(lambda: "dsh-tui: ✗ FAILED box: Far away".encode() in terminal.output)
        terminal.send("\r")
        terminal.shows("Timeline")
        terminal.send("q")
        terminal.shows("1 session ")
        terminal.send("q")
        assert terminal.exit_code() == 0
        assert terminal.restored
    wait_for(lambda: not processes_on(log.home))


def test_keys_approve_and_send_a_message_over_there(server, start_host, monkeypatch):
    host = log_in(start_host(approvals=True), monkeypatch)
    step = bash("echo far", "Echo", sandbox_permissions="danger-full-access", justification="Needs it")
    session = started_session(host, step, Reply("Done."), Reply("Noted."), event="approval/asked")
    name_machine(host.home)
    with Terminal(*DSH_TUI, "--on", "box") as terminal:
        terminal.shows("bash awaits approval")
        terminal.send("a")
        terminal.shows("Approve bash?")
        assert decisions(host, session) == []
        terminal.until(lambda: not terminal.read(2 * QUIET_SECONDS))  # a dialog is deaf until it has been still
        terminal.send("y")
        terminal.shows("Approve: in effect")
        assert decisions(host, session) == ["allowed-once"]
        terminal.send("i")
        terminal.shows("Send a message")
        terminal.send("it's $HOME\r")
        terminal.until(lambda: prompts(host, session)[-1] == "it's $HOME")
        terminal.shows("Send: in effect")
        terminal.send("q")
        assert terminal.exit_code() == 0
    assert b"Traceback" not in terminal.output
    wait_for(lambda: not processes_on(host.home))


def test_marked_sessions_pause_together_over_there(server, start_host, monkeypatch):
    host = log_in(start_host(), monkeypatch)
    busy = [busy_session(host, bash("sleep 60", "Next")) for _number in range(2)]
    name_machine(host.home)
    with Terminal(*DSH_TUI, "--on", "box", size=(200, 30)) as terminal:
        terminal.shows("2 running")
        terminal.send("*")
        terminal.shows("2 marked")
        terminal.send("p")
        terminal.shows("Pause: 2 sessions")
        terminal.until(lambda: not terminal.read(2 * QUIET_SECONDS))  # a dialog is deaf until it has been still
        terminal.send("y")
        terminal.until(lambda: len(list((Path(os.environ["DSHMON_STATE_DIR"]) / "pauses").glob("*.json"))) == 2)
        for _session, tool in busy:
            tool.release()
        terminal.until(lambda: terminal.text.count("in effect") == 2)
        assert [endings(host, session) for session, _tool in busy] == [["aborted"]] * 2
