"""The guard as its user runs it: a process of its own, against the real host."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack
from uuid import uuid4

import pytest

from dsh_tui.demo.replies import Reply, call
from dsh_tui.errors import Problem
from dsh_tui.guard.runner import Guard
from dsh_tui.guard.scope import GuardScope
from dsh_tui.host.client import HostClient
from dsh_tui.host.errors import OutcomeUnknown
from dsh_tui.log.home import Home
from dsh_tui.rules.acts import Rules, ms
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.sessions.resolve import resolve
from dsh_tui.store.logins import save_login
from tests.support import wait_for
from tests.support.acting import driving
from tests.support.controlling import HeldTool
from tests.support.hosts import logged_events, wait_for_events

QUICK = ["--delay", "0.2", "--settle", "0.4", "--min-idle", "0.5", "--recheck", "2"]
CUT, TOO_LONG = Reply("Half a", cut=True), Reply("On and on", max_tokens=True)
# The real command, which kills itself at one point of a call to the host.
DYING = """
import asyncio, os, signal, sys
from dsh_tui.cli.main import run
from dsh_tui.host.client import HostClient

method, point = sys.argv[1:3]
real = getattr(HostClient, method)

async def fatal(*args, **options):
    if point != "before":
        await asyncio.wait([asyncio.create_task(real(*args, **options))], timeout=0.005 if point == "during" else None)
    os.kill(os.getpid(), signal.SIGKILL)

setattr(HostClient, method, fatal)
run(sys.argv[3:])
"""


class Running:
    def __init__(self, command, folder):
        self.out, self.err = (folder / uuid4().hex for _stream in range(2))
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(command, stdout=out, stderr=err)
        wait_for(self.err.read_text)

    def lines(self, word):
        assert "Traceback" not in self.err.read_text(), self.err.read_text()
        return [line for line in self.out.read_text().splitlines() if f"  {word} " in line]


@pytest.fixture
def guard(tmp_path):
    with ExitStack() as stack:

        def start(host, *arguments, dies=()):
            save_login(host.login)
            python = [sys.executable, *(["-c", DYING, *dies] if dies else ["-m", "dsh_tui"])]
            running = Running([*python, "guard", "--home", host.home, *QUICK, *arguments], tmp_path)
            stack.callback(running.process.wait)
            stack.callback(running.process.kill)
            return running

        yield start


def located(host, session_id):
    return resolve(session_id, lambda: Home(host.home))


def report(host, session_id):
    return ReportBuilder(Home(host.home)).report(located(host, session_id))


def ours(host, session_id, kind=""):
    """The guard's messages as they were queued, so that one that never ran counts too."""
    queued = [m for e in logged_events(host, session_id, "agent/inbox/spliced") for m in e["data"]["inserted"]]
    return [message for message in queued if message["source"].get("rpcId", "").startswith(f"dshmon-guard-{kind}")]


def new_session(host, *steps):
    """One that has had a turn: DSH 0.1 writes no log before that."""
    session = host.create_session(Reply("Hello"), *steps)
    host.prompt(session, "Hello")
    wait_for_events(host, session, "turn/end")
    return session


def delegating(host, *child_steps):
    word = uuid4().hex
    host.model.script_child(word, *child_steps)
    return new_session(host, call("subagent", description="Audit", prompt=f"Audit {word}", run_in_background=True))


def failed_child(host, parent):
    host.prompt(parent, "Go")
    child = wait_for(lambda: report(host, parent).children)[0].id
    wait_for_events(host, child, "turn/end")
    return child


def settles_as(host, parent, state):
    def settled():
        now = report(host, parent)
        return [child.state for child in now.subagents()] == [state] and now.status == "done"

    wait_for(settled)


async def second_opinion(host, session_id):
    """What one more guard, which waits for nothing, still does."""
    told, rules = [], Rules(delay=0, settle=0, min_idle=0, recheck=0)
    scope = GuardScope(Home(host.home), [located(host, session_id)], ms(rules.max_age))
    await Guard(scope, rules, lambda outcome, *_about: told.append(outcome)).run_once()
    return told


async def test_two_guards_continue_once_and_tell_the_parent_once(either_host, guard, cli):
    host = either_host
    parent = delegating(host, lambda request: TOO_LONG)
    guards = [guard(host, parent), guard(host, parent)]
    child = failed_child(host, parent)
    wait_for(lambda: ours(host, parent, "notice"))
    settles_as(host, parent, "failed-again")
    assert await second_opinion(host, parent) == []
    assert (len(ours(host, child)), len(ours(host, parent))) == (1, 1)
    assert [sum(len(each.lines(word)) for each in guards) for word in ("continued", "notified")] == [1, 1]
    assert "failed again · by the guard · its parent was told" in cli("status", parent, "--home", host.home).out


async def test_two_guards_nudge_each_failure_once_up_to_the_limit(either_host, guard, cli):
    host = either_host
    todos = call("todo_write", todos=[{"content": "Ship it", "status": "pending"}])
    session = new_session(host, todos, CUT, lambda request: TOO_LONG)
    guards = [guard(host, session), guard(host, session)]
    host.prompt(session, "Go")
    wait_for(lambda: all(each.lines("left alone") for each in guards))
    assert await second_opinion(host, session) == ["left"]
    nudges = ours(host, session)
    assert len(nudges) == sum(len(each.lines("nudged")) for each in guards) == 3
    assert nudges[0]["content"][0]["text"].endswith("Open todos:\n- Ship it")
    status = cli("status", session, "--json", "--home", host.home).json
    assert (status["status"], status["gate"]["governed"], status["gate"]["guard_nudges"]) == ("failed", False, 3)
    assert cli("log", session, "--home", host.home).out.count(" guard  ") == 3


@pytest.mark.parametrize("point", ["before", "during", "after"])
async def test_a_guard_killed_while_continuing(either_host, guard, point):
    host = either_host
    parent = delegating(host, TOO_LONG)
    dying = guard(host, parent, dies=("load_and_prompt_subagent", point))
    child = failed_child(host, parent)
    assert dying.process.wait() == -signal.SIGKILL
    guard(host, parent)
    settles_as(host, parent, "recovered")
    assert await second_opinion(host, parent) == []
    assert len(ours(host, child)) == 1


@pytest.mark.parametrize("point", ["before", "during", "after"])
async def test_a_guard_killed_while_nudging(either_host, guard, point):
    host = either_host
    session = new_session(host, CUT)
    dying = guard(host, session, dies=("load_and_prompt", point))
    host.prompt(session, "Go")
    assert dying.process.wait() == -signal.SIGKILL
    guard(host, session)
    wait_for_events(host, session, "turn/end", 3)
    assert await second_opinion(host, session) == []
    assert len(ours(host, session)) == 1


async def test_a_guard_outlives_its_host(start_either_host, guard):
    host, release = start_either_host(), threading.Event()
    refused = new_session(host, Reply(status=401))
    host.prompt(refused, "Go")
    wait_for_events(host, refused, "turn/end", 2)
    crashing, stopped = (new_session(host, Reply("Working", hold=release)) for _each in range(2))
    parent = delegating(host, TOO_LONG)
    child = failed_child(host, parent)
    settles_as(host, parent, "not-continued")
    guards = [guard(host, crashing, stopped, refused) for _each in range(2)]
    # On DSH 0.1 they must have seen the host hold the sessions, or its last writes would be a stranger's.
    # They look at the oldest last, so its remark shows that they have.
    wait_for(lambda: all(each.lines("left alone") for each in guards))
    for session in (crashing, stopped):
        host.prompt(session, "Go")
    wait_for(lambda: sum(request.session_id in (crashing, stopped) for request in host.model.requests) == 4)
    host.with_client(lambda client: client.cancel(stopped))
    wait_for_events(host, stopped, "turn/end", 2)
    host.kill()
    release.set()
    guards.append(guard(host, parent))
    wait_for(lambda: all(each.lines("could not act on") for each in guards))
    host.restart()
    ends = wait_for_events(host, crashing, "turn/end", 3)
    settles_as(host, parent, "recovered")
    assert [end["data"]["reason"]["kind"] for end in ends] == ["completed", "interrupted", "completed"]
    assert [await second_opinion(host, session) for session in (crashing, stopped, parent)] == [[], [], []]
    assert [len(ours(host, session)) for session in (crashing, stopped, parent, child)] == [1, 0, 0, 1]
    assert not host.with_client(lambda client: client.holds(stopped))
    assert len(guards[-1].lines("loaded")) == 1


async def test_a_host_killed_as_it_accepts_a_continuation(start_either_host, guard):
    host = start_either_host()
    parent = delegating(host, TOO_LONG)
    child = failed_child(host, parent)
    settles_as(host, parent, "not-continued")
    dying = guard(host, parent, dies=("load_and_prompt_subagent", "after"))
    assert dying.process.wait() == -signal.SIGKILL
    host.kill()
    host.restart()
    guard(host, parent)
    # It reached the log before the kill, or it is sent again.
    wait_for(lambda: ours(host, child))
    assert "continue" not in await second_opinion(host, parent)
    assert len(ours(host, child)) == 1


async def test_a_person_may_continue_again_after_each_failure(either_host):
    host = either_host
    parent = delegating(host, TOO_LONG, TOO_LONG)
    child = failed_child(host, parent)
    save_login(host.login)
    async with driving(host, parent) as driver:
        for before in ("not-continued", "failed-again", "recovered"):
            await driver.until(lambda now, state=before: [each.state for each in now.subagents()] == [state])
            if before != "recovered":
                assert (await driver.do("continue-subagent")).stage == "in-effect"
        with pytest.raises(Problem, match="No subagent"):
            await driver.do("continue-subagent")
    assert len(ours(host, child)) == 2


async def test_a_continuation_that_waited_in_a_frozen_host_is_not_repeated(start_host, monkeypatch):
    host = start_host()
    parent = delegating(host, TOO_LONG)
    child = located(host, failed_child(host, parent))
    settles_as(host, parent, "not-continued")

    real = HostClient.load_and_prompt_subagent

    async def frozen(*args):
        os.kill(host.pid, signal.SIGSTOP)
        await asyncio.wait([asyncio.create_task(real(*args))], timeout=1)
        raise OutcomeUnknown(host.address)

    save_login(host.login)
    with monkeypatch.context() as patch:
        patch.setattr(HostClient, "load_and_prompt_subagent", frozen)
        assert await second_opinion(host, parent) == ["failed"]
    os.kill(host.pid, signal.SIGCONT)
    await second_opinion(host, parent)
    settles_as(host, parent, "recovered")
    assert len(ours(host, child.name)) == 1


async def test_a_nested_child_is_continued_while_its_parent_works(start_host, guard):
    host, release = start_host(), threading.Event()
    (host.home / "cordis.patch.yml").write_text("- {id: subagent, config: {maxDepth: 2}}")
    host.restart()
    host.model.script_child("innermost", lambda request: TOO_LONG)
    root = delegating(host, call("subagent", description="Count", prompt="innermost"), Reply("Busy", hold=release))
    running = guard(host, "--all")
    host.prompt(root, "Go")
    wait_for(lambda: running.lines("notified"))
    release.set()
    middle, inner = (child.report.id for child in report(host, root).subagents())
    wait_for(lambda: ours(host, middle, "notice"))
    assert [len(ours(host, session)) for session in (root, middle, inner)] == [0, 1, 1]


async def test_a_read_only_guard_sends_nothing(stock_host, tmp_path):
    session = new_session(stock_host, CUT)
    stock_host.prompt(session, "Go")
    wait_for_events(stock_host, session, "turn/end", 2)
    save_login(stock_host.login)
    command = [sys.executable, "-m", "dsh_tui", "--read-only", "guard", "--home", stock_host.home, *QUICK, session]
    running = Running(command, tmp_path)
    try:
        assert "read-only" in wait_for(lambda: running.lines("could not act on"))[0]
    finally:
        running.process.kill()
        running.process.wait()
    assert ours(stock_host, session) == []


@pytest.mark.parametrize(("verb", "status"), [("pause", "paused"), ("cancel", "failed")])
def test_a_nudge_that_is_due_is_shown_and_can_be_called_off(stock_host, guard, cli, verb, status):
    session = new_session(stock_host, CUT)
    where = [session, "--home", stock_host.home]
    guard(stock_host, session, "--delay", "600")
    stock_host.prompt(session, "Go")
    wait_for(lambda: "The guard will nudge it at" in cli("status", *where).out)
    assert cli(verb, *where, "--yes").code == 0
    assert "will nudge" not in cli("status", *where).out
    assert cli("status", *where, "--json").json["status"] == status
    assert asyncio.run(second_opinion(stock_host, session)) == []
    assert cli("resume", *where, "--yes").code == 0
    assert ours(stock_host, session) == []


async def test_the_real_watchdog_is_left_to_it(start_host):
    host = start_host(["watchdog"])
    save_login(host.login)
    parent = delegating(host, lambda request: TOO_LONG)
    failed_child(host, parent)
    settles_as(host, parent, "failed-again")
    assert await second_opinion(host, parent) == []


@pytest.mark.parametrize("copied", ["in a turn", "after a failure"])
async def test_a_copy_of_a_log_never_wakes_the_real_session(start_either_host, copied, tmp_path):
    host = start_either_host()
    save_login(host.login)
    first, second = HeldTool(host), HeldTool(host)
    session = new_session(host, *([first.step] if copied == "in a turn" else [CUT] * 10))
    host.prompt(session, "Go")
    wait_for_events(host, session, *(["tool/call"] if copied == "in a turn" else ["turn/end", 2]))
    folder = located(host, session).folder
    shutil.copytree(folder, folder.with_name(session + ".bak"))
    shutil.copytree(folder, tmp_path / "sessions" / folder.parent.name / session)
    if copied == "after a failure":
        host.model.script(session, second.step)
        host.prompt(session, "Again")
        wait_for(second.started)
    async with HostClient(host.login) as client:
        await client.cancel(session)
    wait_for(lambda: report(host, session).status == "stopped")
    host.kill()
    host.restart()
    rules = Rules(delay=0, settle=0, min_idle=0, recheck=0)
    for home, expected in ((host.home, []), (tmp_path, ["failed"])):
        told = []
        guard = Guard(
            GuardScope(Home(home), None, ms(rules.max_age)), rules, lambda *said, told=told: told.append(said[0])
        )
        await guard.run_once()
        assert told == expected
    assert ours(host, session) == []
