import asyncio
import json
import threading

import pytest

from dsh_tui.demo.replies import Reply, call
from dsh_tui.host import errors
from dsh_tui.host.client import HostClient
from dsh_tui.host.login import login
from dsh_tui.host.models import Delta, PauseSettings, ReplyOver, StreamedEvent
from tests.host.helpers import connect, finished_session, first, logged, new_session
from tests.support import until
from tests.support.hosts import logged_events


async def test_the_wire_is_told_apart(client, wire):
    assert client.abilities.generation == wire


async def test_the_list_says_what_is_loaded_and_running(client, either_host):
    hold = threading.Event()
    idle = await finished_session(either_host)
    busy = await new_session(either_host, Reply("Thinking", hold=hold), prompt="Go")
    await logged(either_host, busy, "step/start")
    listed = {session.session_id: session for session in await client.sessions()}
    hold.set()
    assert (listed[idle].loaded, listed[idle].running) == (True, False)
    assert (listed[busy].loaded, listed[busy].running) == (True, True)
    assert listed[idle].as_of_seq >= logged_events(either_host, idle, "turn/end")[0]["seq"]
    assert await client.holds(idle)
    assert not await client.holds("session-none")
    projections = await client.projections(idle)
    assert projections.as_of_seq >= listed[idle].as_of_seq
    assert "title" in projections.values


async def test_a_command_runs_once_and_is_logged_under_its_id(client, either_host):
    session = await finished_session(either_host)
    assert {"goal", "plan"} <= {command.name for command in await client.load_commands(session)}
    reply = await client.load_and_execute(session, "/plan")
    assert [done["commandId"] for done in await logged(either_host, session, "command/done")] == [reply.command_id]


@pytest.mark.parametrize("line", ["/pause force", "plan", "/Plan"])
async def test_an_unknown_command_is_a_failure(client, either_host, line):
    with pytest.raises(errors.PluginMissing, match=f"has no {line.split()[0]}"):
        await client.load_and_execute(await new_session(either_host), line)


async def test_a_command_that_says_no_is_a_failure(client, either_host):
    with pytest.raises(errors.Refused, match="nonsense"):
        await client.load_and_execute(await new_session(either_host), "/permission nonsense")


async def test_an_unknown_session_is_named_by_every_call(client):
    calls = client.load_commands, client.cancel, client.projections, lambda id: client.load_and_prompt(id, "Hi")
    for attempt in calls:
        with pytest.raises(errors.SessionNotFound):
            await attempt("session-none")


@pytest.mark.parametrize(("delivery", "target"), [("queue", "next-turn"), ("steer", "next-step")])
async def test_a_prompt_is_queued_or_steers_under_its_request_id(client, either_host, delivery, target):
    hold = threading.Event()
    session = await new_session(either_host, Reply("Thinking", hold=hold), prompt="Go")
    await logged(either_host, session, "step/start")
    assert await client.load_and_prompt(session, "还有", delivery, "dshmon-1") == "dshmon-1"
    hold.set()
    await logged(either_host, session, "assistant/message", 2)
    [splice] = [data for data in await logged(either_host, session, "agent/inbox/spliced") if "dshmon-1" in str(data)]
    assert splice["target"] == target
    assert splice["inserted"][0]["content"] == [{"type": "text", "text": "还有"}]


async def test_a_watch_streams_the_reply_and_cancel_stops_it(client, either_host):
    hold = threading.Event()
    session = await new_session(either_host, Reply("Hello", reasoning="Hm", hold=hold))
    async with client.watch(session) as watch:
        await client.load_and_prompt(session, "Go")
        assert await first(watch, Delta) == Delta(reasoning="Hm")
        assert await first(watch, Delta) == Delta(text="Hello")
        assert watch.presence.running
        await client.cancel(session)
        await first(watch, ReplyOver)
        end = await first(watch, StreamedEvent, lambda event: event.type == "turn/end")
    hold.set()
    assert end.data["reason"]["kind"] == "aborted"
    assert await logged(either_host, session, "turn/end") == [end.data]


async def test_a_subagent_is_reached_only_through_its_parent(client, either_host):
    hold = threading.Event()
    either_host.model.script_child("Count the orders", Reply("Counting", hold=hold))
    spawn = call("subagent", description="count", prompt="Count the orders", run_in_background=True)
    parent = await new_session(either_host, spawn, prompt="Go")
    await logged(either_host, parent, "tool/result")
    [child] = [session.session_id for session in await client.sessions() if session.parent_session_id == parent]
    async with connect(child) as link:
        await until(lambda: link.state.running)
        assert (link.state.subagent, link.state.commands) == (True, ())
        if client.abilities.generation == "0.2":
            await until(lambda: link.state.text == "Counting")
        with pytest.raises(errors.SubagentSession):
            await client.load_and_prompt(child, "Hi")
        await logged(either_host, child, "step/start")
        await client.interrupt_subagent(parent, child)
        assert (await logged(either_host, child, "turn/end"))[0]["reason"]["kind"] == "aborted"
        hold.set()
        await client.load_and_prompt_subagent(parent, child, "Go on", request_id="dshmon-2")
        await logged(either_host, child, "turn/end", 2)
        await until(lambda: not link.state.running)
        assert link.state.connected
    assert "dshmon-2" in json.dumps(await logged(either_host, child, "user/message"))


async def test_routes_of_absent_plugins_say_so(client):
    with pytest.raises(errors.PluginMissing, match="dsh-task-control"):
        await client.pause_settings()
    with pytest.raises(errors.PluginMissing, match="dsh-task-control"):
        await client.set_pause_settings(PauseSettings(default_mode="force", safe_reasoning="stop"))
    with pytest.raises(errors.PluginMissing, match="dsh-task-supervisor"):
        await client.panel("session-none")
    with pytest.raises(errors.PluginMissing, match="dsh-task-supervisor"):
        await client.panel_action("session-none", "approve")


async def test_the_pause_settings_are_read_and_saved(start_either_host):
    host = await asyncio.to_thread(start_either_host, ["task-control"])
    async with HostClient(await login(host.url)) as client:
        assert await client.pause_settings() == PauseSettings(default_mode="safe", safe_reasoning="wait")
        wanted = PauseSettings(default_mode="force", safe_reasoning="stop")
        assert await client.set_pause_settings(wanted) == wanted
        assert await client.pause_settings() == wanted


async def test_the_supervisors_panel_is_read_and_refuses_a_stale_action(plugin_host):
    session = await finished_session(plugin_host)
    async with HostClient(await login(plugin_host.url)) as client:
        assert (await client.panel(session))["live"] is True
        with pytest.raises(errors.Refused):
            await client.panel_action(session, "approve", taskId="gone", revision=9)
