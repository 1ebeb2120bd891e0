"""What another machine may send. Here `ssh` is a script that runs the command on this one."""

import json
import shlex
import sys

import pytest

from dsh_tui.fleet import remote
from dsh_tui.fleet.calls import Notifier
from dsh_tui.fleet.entry import Entry
from dsh_tui.fleet.receiver import FleetReceiver
from dsh_tui.fleet.remote import RemoteSource
from dsh_tui.fleet.ssh import Remote
from dsh_tui.fleet.writeup import write_up_fleet
from dsh_tui.store.settings import Machine, settings_path
from dsh_tui.units import now_ms
from tests.support import wait_for
from tests.support.fleets import ssh_to_here
from tests.support.logs import Log
from tests.support.terminal import DSH_TUI


@pytest.fixture(autouse=True)
def no_real_ssh(tmp_path, monkeypatch):
    ssh_to_here(tmp_path, monkeypatch)


def configure(**machines):
    settings_path().parent.mkdir(exist_ok=True)
    tables = (
        f"[machines.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
        for name, fields in machines.items()
    )
    settings_path().write_text("".join(tables))


def status(name, state="done", **fields):
    return json.dumps({"id": name, "status": state, "turns": 1} | fields).encode()


def test_bad_lines_are_skipped_and_the_rest_is_shown(cli, tmp_path):
    lines = [
        b"Welcome to box \xff\x1b[2J",
        b'{"id": 3}',
        b'{"id": "no-status"}',
        b'{"a":' + b"[" * 100_000,
        status("wrong-shape", tokens="many"),
        status("nul\0"),
        b"no newline after this" + status("first", title="\x1b]2;x\x07\ud83d", machine="local", loading=True),
        status("newer", "hibernating", since=10**30, progress={"done": 10**9, "total": 1}, surprise=[1]),
        b'{"listed": true}',
    ]
    (tmp_path / "said").write_bytes(b"\n".join(lines))
    configure(box={"command": f"cat {tmp_path}/said #"})
    listed = cli("ls", "--on", "box", "--json").json_lines
    assert [(each["id"], each["machine"]) for each in listed] == [("newer", "box"), ("first", "box")]
    assert (listed[0]["status"], listed[0]["surprise"]) == ("hibernating", [1])
    text = cli("ls", "--on", "box").out
    assert "UNKNOWN" in text
    assert "\x1b" not in text


def test_machines_merge_and_one_without_the_command_says_so(cli, tmp_path):
    here, there = Log().turn(), Log(tmp_path / "it's a $HOME; really").turn(end="error")
    command = f"{shlex.quote(sys.executable)} -m dsh_tui"
    configure(box={"command": command, "home": str(there.home)}, bare={"command": "no-such-dshmon"})
    for ran in (
        cli("ls", "--on", "all", "--json"),
        cli("--on", "box", "--on", "bare", "ls", "--on", "local", "--json"),
    ):
        assert [(each["id"], each.get("machine")) for each in ran.json_lines] == [(there.id, "box"), (here.id, None)]
        assert ran.code == 1
        assert "bare: “no-such-dshmon” is not there" in ran.err


@pytest.mark.parametrize("name", ["-oProxyCommand=true", "", "two words"])
def test_a_name_that_is_no_machine_is_refused(cli, name):
    configure(box={"ssh": name or "-x"})
    assert cli("ls", f"--on={name}").code == cli("ls", "--on", "box").code == 2


def test_after_a_drop_only_what_changed_meanwhile_is_news(tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "RETRY_SECONDS", (0.05,))
    said = tmp_path / "said"

    def say(*lines):
        (tmp_path / "draft").write_bytes(b"\n".join([*lines, b'{"listed": true}\n']))
        (tmp_path / "draft").replace(said)

    sources = [RemoteSource(Remote("box", Machine(command=f"cat {said} #")))]
    notifier = Notifier()
    receiver = FleetReceiver(sources, notifier=notifier)
    fleet = receiver.fleet

    def state():
        receiver.receive(0)
        return fleet.machines["box"].state, sorted(key.session for key in fleet.entries)

    say(status("same", "failed"), status("changed", "working"), status("removed"))
    with receiver:
        wait_for(lambda: state() == ("lost", ["changed", "removed", "same"]))
        say(status("same", "failed"), status("changed"), status("new", "crashed"))
        wait_for(lambda: state()[1] == ["changed", "new", "same"])
    assert sorted(entry.id for entry in notifier.due(float("inf"))) == ["changed", "new"]


def test_the_report_has_the_sessions_of_other_machines_and_names_those_that_do_not_answer(tmp_path):
    there = Log(tmp_path / "there", start=now_ms()).title("Fix the cart").turn()
    box = RemoteSource(Remote("box", Machine(command=shlex.join(DSH_TUI), home=str(there.home))))
    bare = RemoteSource(Remote("bare", Machine(command="no-such-program")))
    writeup = write_up_fleet([box, bare], [], now_ms())
    assert [(session.machine, session.title) for session in writeup.sessions] == [("box", "Fix the cart")]
    assert writeup.left_out[0].startswith("bare: “no-such-program” is not there")
    marked = write_up_fleet([box, bare], [Entry(id=there.id, status="done", machine="box")], now_ms())
    assert (marked.totals.sessions, marked.left_out) == (1, ())
