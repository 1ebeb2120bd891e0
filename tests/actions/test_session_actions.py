"""Each action on the real host, judged by what the model was given and what ran."""

import asyncio
import zipfile

import pytest

from dsh_tui.actions.offer import REPLY_KEY, ActionInput, FormAnswer
from dsh_tui.actions.run import run_action
from dsh_tui.actions.session_controller import controlling
from dsh_tui.actions.table import ACTIONS
from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.log.home import Home
from tests.host.helpers import needs_approval
from tests.support import until
from tests.support.controlling import Scripted, act, busy_session, decisions, given_to_model, log_in, started_session
from tests.support.hosts import logged_events


@pytest.fixture
def host(stock_host, monkeypatch):
    return log_in(stock_host, monkeypatch)


async def controlled(host, session):
    return controlling(await until(lambda: Home(host.home).find(session)))


def turns_ended(host, session):
    return len(logged_events(host, session, "turn/end"))


async def test_a_message_is_queued_until_the_model_is_given_it(host):
    session, tool = busy_session(host, Reply("One"), Reply("Two"))
    async with await controlled(host, session) as controller:
        said = await act(controller, "say", "Use SQLite")
        assert (said.stage, said.detail) == ("queued", "It will be read when this turn has ended.")
        assert "(shop)" in said.about
        assert "Use SQLite" not in given_to_model(host, session)
        tool.release()
        await until(lambda: said.stage == "in-effect")
        await until(lambda: "Use SQLite" in given_to_model(host, session))


async def test_queued_messages_are_edited_withdrawn_and_sent_sooner(host):
    session, tool = busy_session(host, Reply("One"), Reply("Two"))
    async with await controlled(host, session) as controller:
        for text in ("to PRODUCTION", "never mind", "hurry"):
            await act(controller, "say", text)
        assert (await act(controller, "queue", "1", REPLY_KEY, "to STAGING")).stage == "in-effect"
        assert (await act(controller, "queue", "never mind", "d")).stage == "in-effect"
        assert (await act(controller, "queue", "hurry", "y")).stage == "queued"
        tool.release()
        await until(lambda: turns_ended(host, session) == 2)
    given = given_to_model(host, session)
    assert given.index("hurry") < given.index("to STAGING")
    assert "PRODUCTION" not in given
    assert "never mind" not in given


async def test_a_stopped_agent_is_woken_by_sending_now_and_gets_the_message_once(host):
    session, _tool = busy_session(host, Reply("One"))
    async with await controlled(host, session) as controller:
        await act(controller, "say", "afterwards")
        await act(controller, "cancel", "y")
        assert (await act(controller, "queue", "y")).stage == "in-effect"
        await until(lambda: turns_ended(host, session) == 2)
        assert not controller.context.state.inbox.lost(host_gone=True)
    assert given_to_model(host, session).count("afterwards") == 1


async def test_a_jobs_output_is_live_and_it_can_be_killed(host):
    flag = host.workspace / "more"
    script = f"echo first; until [ -e {flag} ]; do sleep 0.05; done; echo second; sleep 600"
    session = started_session(host, bash(script, "Serve", run_in_background=True), event="turn/end")
    async with await controlled(host, session) as controller:

        async def shows(output):
            async with asyncio.timeout(60):
                while (await controller.offer(ACTIONS["job"], ActionInput())).output != output:
                    await controller.next_change(controller.changes)

        await shows("first\n")
        flag.touch()
        await shows("first\nsecond\n")
        assert (await act(controller, "job", "x")).stage == "in-effect"
    assert logged_events(host, session, "job/settled")[0]["data"]["status"] == "killed"


async def test_a_schedule_is_deleted(host):
    later = call("schedule_create", prompt="Check the build", title="Build", after_seconds=3600)
    session = started_session(host, later, event="turn/end")
    async with await controlled(host, session) as controller:
        await controller.until(lambda context: context.report.schedules)
        assert (await act(controller, "schedule", "y")).stage == "in-effect"
    assert session not in (host.home / "storages/schedule.json").read_text()


async def test_rename_fork_and_export(host):
    session = started_session(host, Reply("The answer is 41"), event="turn/end")
    async with await controlled(host, session) as controller:
        assert (await act(controller, "rename", "购物车  work")).stage == "in-effect"
        assert controller.report.title == "购物车 work"
        copy = (await act(controller, "fork", "y")).opens
        exported = await act(controller, "command", "export")
    host.prompt(copy, "And then?")
    await until(lambda: "The answer is 41" in given_to_model(host, copy))
    with zipfile.ZipFile(exported.detail.removeprefix("Saved as ")) as archive:
        assert any(b"The answer is 41" in archive.read(name) for name in archive.namelist())


async def test_the_permission_and_plan_modes_reach_the_agent(host):
    target = host.workspace / "forbidden.txt"
    session = started_session(host, Reply("Hi"), call("write", file_path=str(target), content="x"), event="turn/end")
    async with await controlled(host, session) as controller:
        assert (await act(controller, "permission", "no-such-preset", "y")).stage == "refused"
        assert (await act(controller, "permission", "read-only", "y")).stage == "in-effect"
        for expected in (True, False):
            await act(controller, "plan-mode", "y")
            assert await controller.until(lambda context: context.state.plan_mode is expected, 60)  # noqa: B023
        await act(controller, "say", "Write it")
    await until(lambda: logged_events(host, session, "tool/result"))
    assert not target.exists()


async def test_a_denial_and_its_reason_reach_the_model_together(approval_host, monkeypatch):
    host = log_in(approval_host, monkeypatch)
    session = started_session(host, needs_approval("echo one"), Reply("I see"), event="approval/asked")
    async with await controlled(host, session) as controller:
        assert (await act(controller, "approve", REPLY_KEY, "Use the staging database")).succeeded
    await until(lambda: turns_ended(host, session))
    assert decisions(host, session) == ["rejected"]
    assert len(logged_events(host, session, "assistant/message")) == 2
    assert "Use the staging database" in given_to_model(host, session)


@pytest.mark.parametrize(("action", "answers", "rounds"), [("approve", (REPLY_KEY, "2"), 3), ("resume", ("y",), 2)])
async def test_a_goal_at_its_round_limit_gets_more_rounds(host, action, answers, rounds):
    session = host.create_session()
    goal = {"objective": "Ship", "maxGoalRounds": 1}
    host.with_client(lambda client: client._change("goals/create", agentId=session, request=goal))
    async with await controlled(host, session) as controller:
        await controller.until(lambda context: context.goal_phase == "blocked")
        assert (await act(controller, action, *answers)).stage == "in-effect"
    await until(lambda: f"Round: {rounds}/{rounds}" in given_to_model(host, session))


class TimedQuestionHost(DemoHost):
    def _patch(self):
        asking = {"id": "tool-ask-user", "name": "@deepseek-ai/dsh-tool-ask-user", "config": {"mode": "timed"}}
        return [*super()._patch(), {"id": "preset-standard", "config": {"id": "standard", "plugins": [asking]}}]


@pytest.fixture
def timed_host():
    with TimedQuestionHost() as host:
        yield host


async def test_a_question_whose_time_ran_out_can_still_be_answered(timed_host, monkeypatch):
    host = log_in(timed_host, monkeypatch)
    question = {"id": "db", "question": "Which?", "options": [{"label": "SQLite"}, {"label": "PostgreSQL"}]}
    session = started_session(host, call("ask_user_question", questions=[question], timeout=1), event="turn/end")
    async with await controlled(host, session) as controller:
        given = ActionInput(forms=(FormAnswer(selected=("PostgreSQL",)),))
        assert (await run_action(controller, ACTIONS["approve"], given, Scripted())).stage == "in-effect"
        assert not controller.report.needs
    await until(lambda: '"selected":["PostgreSQL"]' in given_to_model(host, session))
