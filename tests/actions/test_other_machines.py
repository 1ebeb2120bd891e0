"""The sender and the receiver together, on the real host. `ssh` is a script that runs the command on this machine."""

import json
import shlex
import zipfile
from typing import get_args

import pytest

from dsh_tui.actions.controller import Changed, ReadOnly
from dsh_tui.actions.offer import REPLY_KEY, ActionInput, FormAnswer, Unavailable
from dsh_tui.actions.remote import RemoteController
from dsh_tui.actions.run import run_action
from dsh_tui.actions.table import ACTIONS
from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.fleet.ssh import Remote
from dsh_tui.log.home import Home
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.state.needs import NeedKind
from dsh_tui.store.budgets import Budgets, write_budget
from dsh_tui.store.folders import note_path
from dsh_tui.store.settings import Machine
from tests.host.helpers import QUESTION, asks, needs_approval
from tests.support import until, wait_for
from tests.support.controlling import (
    HeldTool,
    Scripted,
    act,
    busy_session,
    commands,
    decisions,
    endings,
    endless_reply,
    given_to_model,
    log_in,
    prompts,
    started_session,
)
from tests.support.fleets import ssh_to_here
from tests.support.hosts import logged_events
from tests.support.own_tasks import HostedTask, file_node
from tests.support.supervising import (
    FINAL_FAULT,
    planned_session,
    propose_repair,
    report,
    request_completion,
    script_reviews,
    settled_task,
    start,
    verdict,
)
from tests.support.terminal import DSH_TUI

BOX = Remote("box", Machine(command=shlex.join(DSH_TUI)))
ONE_NODE = {"only": []}


@pytest.fixture(autouse=True)
def no_real_ssh(tmp_path, monkeypatch):
    ssh_to_here(tmp_path, monkeypatch)


def told(host, session, words):
    return lambda: words in given_to_model(host, session)


def last_command(host, session, start):
    return lambda: commands(host, session)[-1].startswith(start)


# Each makes a session with one kind of need. It returns the session, the user's answers, and a test of their effect.


def approval(host):
    session = started_session(host, needs_approval("echo one"), event="approval/asked")
    return session, ["y"], lambda: decisions(host, session) == ["allowed-once"]


def question(host):
    session = started_session(host, asks(QUESTION))
    return session, ["PostgreSQL"], lambda: "PostgreSQL" in json.dumps(logged_events(host, session, "tool/result"))


def plan_review(host):
    session = host.create_session(call("exit_plan_mode", plan="# Plan\n\nDo it."))
    host.command(session, "/plan")
    host.prompt(session, "Go")
    return session, [REPLY_KEY, "Shorter"], lambda: "Shorter" in str(logged_events(host, session, "tool/result"))


def plan(host):
    session = planned_session(host)
    return session, ["y"], last_command(host, session, "/task approve")


def reviewed(host, review):
    session = planned_session(host, start("only"), report("only"), Reply("Noted."), plan=ONE_NODE)
    script_reviews(host, session, "only", review)
    host.command(session, "/task approve")
    settled_task(host, session, "paused")
    return session


def decision(host):
    session = reviewed(host, verdict("needs-user", "Tabs or spaces?"))
    return (
        session,
        ["Spaces"],
        lambda: told(host, session, "Spaces")() and last_command(host, session, "/task resume")(),
    )


def review_fault(host):
    session = reviewed(host, FINAL_FAULT)
    return session, ["y"], last_command(host, session, "/task restart-review")


def repair(host):
    session = planned_session(host, start("only"), report("only"), request_completion(), plan=ONE_NODE)
    host.command(session, "/task approve")
    settled_task(host, session, "complete")
    host.model.script(session, propose_repair("only"))
    host.prompt(session, "It broke")
    return session, ["d"], lambda: host.panel(session)["repairs"][0]["status"] == "declined"


def task_paused(host):
    task = HostedTask(host, [file_node("a", attempts=[[]] * 9)]).approve().reach("paused")
    return task.id, [REPLY_KEY, "Write the file"], lambda: "Write the file" in task.model.briefs("node")[-1].text


def task_stalled(host):
    tool = HeldTool(host)
    session = planned_session(host, tool.step, plan=ONE_NODE)
    host.command(session, "/task approve")
    wait_for(tool.started)
    host.restart()
    host.with_client(lambda client: client.load_commands(session))
    return session, ["y"], last_command(host, session, "/task resume")


def goal_stalled(host):
    session, _tool = busy_session(host, HeldTool(host).step, line="/goal Ship")
    host.restart()
    host.with_client(lambda client: client.load_commands(session))
    return session, ["s"], told(host, session, "Skip these unfinished tool calls")


def goal_blocked(host):
    session = host.create_session()
    goal = {"objective": "Ship", "maxGoalRounds": 1}
    host.with_client(lambda client: client._change("goals/create", agentId=session, request=goal))
    return session, [REPLY_KEY, "Try the other way"], told(host, session, "Round: 2/2")


def gate_blocked(host):
    session = started_session(host, call("Aurorix_blocked"), Reply("Which key?"), event="turn/end")
    return session, ["The test key"], told(host, session, "The test key")


def gate_limit(host):
    session = started_session(host, event="turn/end")
    return session, ["Carry on"], told(host, session, "Carry on")


def loop(host):
    tool = HeldTool(host)
    session = started_session(host, *(bash("false", "Again") for _again in range(8)), tool.step)
    wait_for(tool.started)
    return session, [REPLY_KEY, "Read the error"], lambda: "Read the error" in prompts(host, session)


def budget(host):
    session, _tool = busy_session(host)
    write_budget(session, 0.0000001)
    return session, ["5"], lambda: Budgets(0).of(session).session == 5


@pytest.fixture
def restartable_host(start_host):
    return start_host(["supervisor"])


@pytest.fixture
def task_host(start_host):
    return start_host(own_plugin=True)


@pytest.fixture
def impatient_host(start_host):
    return start_host(own_plugin=True, config="[gate]\nnudge_delay_sec = 0.05\nmax_undeclared_turns = 1\n")


NEEDS = {
    "approval": ("approval_host", approval),
    "question": ("stock_host", question),
    "plan-review": ("approval_host", plan_review),
    "plan": ("plugin_host", plan),
    "decision": ("plugin_host", decision),
    "review-fault": ("plugin_host", review_fault),
    "repair": ("plugin_host", repair),
    "task-paused": ("task_host", task_paused),
    "task-stalled": ("restartable_host", task_stalled),
    "goal-stalled": ("restartable_host", goal_stalled),
    "goal-blocked": ("stock_host", goal_blocked),
    "gate-blocked": ("plugin_host", gate_blocked),
    "gate-limit": ("impatient_host", gate_limit),
    "loop": ("stock_host", loop),
    "budget": ("stock_host", budget),
}


@pytest.mark.parametrize("kind", get_args(NeedKind))
async def test_every_kind_of_need_is_answered_from_another_machine(kind, request, monkeypatch):
    host_fixture, make_need = NEEDS[kind]
    host = log_in(request.getfixturevalue(host_fixture), monkeypatch)
    session, answers, has_had_effect = make_need(host)
    home = Home(host.home)
    place = await until(lambda: home.find(session))
    builder = ReportBuilder(home)
    await until(lambda: [need.kind for need in builder.report(place).needs][:1] == [kind])
    # What a script passes on from `status --json`.
    seen = builder.report(place)
    given = ActionInput.expecting(seen.needs[0].expect or f"turn:{seen.state.turns}")

    async with RemoteController(BOX, session).running() as controller:
        result = await run_action(controller, ACTIONS["approve"], given, Scripted(*answers))
    assert result.succeeded, result.detail
    assert result.about.startswith("box: ")
    await until(has_had_effect)


@pytest.fixture
def host(stock_host, monkeypatch):
    return log_in(stock_host, monkeypatch)


async def test_what_has_changed_over_there_is_not_acted_on(host):
    later = HeldTool(host)
    session, tool = busy_session(host, Reply("Done"), later.step)
    async with RemoteController(BOX, session).running() as controller:
        seen = await controller.offer(ACTIONS["cancel"], ActionInput())
        await act(controller, "say", "it's $HOME 购物车")
        tool.release()
        await until(later.started)
        await controller.refresh()
        with pytest.raises(Changed):
            await controller.send(ACTIONS["cancel"], ActionInput(), seen, "y")
        await until(lambda: controller.sent[0].stage == "in-effect")
        controller.read_only = True
        with pytest.raises(ReadOnly):
            await act(controller, "cancel", "y")
    later.release()
    assert "it's $HOME 购物车" in given_to_model(host, session)
    assert "aborted" not in endings(host, session)


async def test_a_pause_goes_on_waiting_over_there_when_the_connection_drops(host):
    session, tool = busy_session(host, endless_reply())
    async with RemoteController(BOX, session).running() as controller:
        offer = await controller.offer(ACTIONS["pause"], ActionInput())
        result = await controller.send(ACTIONS["pause"], ActionInput(), offer, "y")
        await until(lambda: result.stage == "waiting")
        controller._ssh.stdin.close()  # as sshd does when its client has gone
        tool.release()
        assert await until(lambda: endings(host, session)) == ["aborted"]


async def test_a_session_is_renamed_forked_exported_and_put_in_plan_mode_over_there(host):
    session = started_session(host, Reply("The cart is fixed"), event="turn/end")
    async with RemoteController(BOX, session).running() as controller:
        results = {
            name: await run_action(controller, ACTIONS[name], ActionInput(), Scripted(*answers))
            for name, answers in [("rename", ["购物车 'v2'"]), ("fork", ["y"]), ("export", []), ("plan-mode", ["y"])]
        }
    assert [name for name, result in results.items() if not result.succeeded] == []
    home = Home(host.home)
    builder = ReportBuilder(home)
    await until(lambda: builder.report(home.find(session)).state.plan_mode)
    assert builder.report(home.find(session)).title == "购物车 'v2'"
    copy = await until(lambda: home.find(results["fork"].opens))
    await until(lambda: builder.report(copy).state.answer == "The cart is fixed")
    with zipfile.ZipFile(note_path("saved", session, ".zip")) as archive:
        assert any(b"The cart is fixed" in archive.read(name) for name in archive.namelist())


async def test_a_session_is_started_over_there(host, tmp_path):
    async with RemoteController(BOX).running() as controller:
        typing = await controller.offer(ACTIONS["new"], ActionInput(typing=f"{tmp_path.parent}/{tmp_path.name[:-1]}"))
        assert f"{tmp_path}/" in [option.value for option in typing.form.completions]
        given = ActionInput(forms=(FormAnswer(str(tmp_path)), FormAnswer("Far away", ("plain",))))
        result = await run_action(controller, ACTIONS["new"], given, Scripted("y"))
    await until(told(host, result.opens, "Far away"))


@pytest.mark.parametrize(
    ("command", "words"),
    [("/nowhere/dshmon", "Install dsh-tui on it"), ("exit 2 #", "another version"), (BOX.machine.command, "no-such")],
)
async def test_a_machine_that_cannot_act_says_why(host, command, words):
    with pytest.raises(Unavailable, match=words):
        async with RemoteController(Remote("box", Machine(command=command)), "/no-such").running():
            pass
