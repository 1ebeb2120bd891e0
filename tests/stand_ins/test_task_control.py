import json
import threading
import urllib.request
from dataclasses import replace

import pytest

from dsh_tui.demo.replies import Reply, bash
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events


def route(host, path, body=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{host.address}/task-control/{path}", body and json.dumps(body).encode()) as response:
        return json.load(response)


def stored_pause(host, session):
    file = host.task_control_dir / f"{session}.json"
    return json.loads(file.read_text()) if file.exists() else None


def in_a_tool(host):
    """A session whose tool runs until a file named after the session exists."""
    session = host.create_session(bash("until [ -e $DSH_SESSION_ID ]; do sleep 0.05; done", "Migrate"), bash("true"))
    host.prompt(session, "Go")
    wait_for_events(host, session, "job/registered")
    return session


def test_a_safe_pause_lets_the_tool_finish(plugin_host):
    session = in_a_tool(plugin_host)
    assert plugin_host.command(session, "/pause")["text"].startswith("task pausing — waiting for the running tool")
    assert stored_pause(plugin_host, session) is None
    (plugin_host.workspace / session).touch()
    assert wait_for_events(plugin_host, session, "turn/end")[0]["data"]["reason"]["kind"] == "aborted"
    assert [e["data"]["message"]["isError"] for e in logged_events(plugin_host, session, "tool/result")] == [False]
    assert stored_pause(plugin_host, session)["resumeContent"] == [{"type": "text", "text": "Go"}]
    assert plugin_host.command(session, "/pause")["text"] == "task is already paused"
    assert plugin_host.command(session, "/resume")["text"] == "task resumed — continuing from the pause point"
    assert wait_for_events(plugin_host, session, "turn/end", 2)[1]["data"]["reason"]["kind"] == "completed"
    assert stored_pause(plugin_host, session) is None


def test_resume_withdraws_a_pause_that_has_not_landed(plugin_host):
    session = in_a_tool(plugin_host)
    plugin_host.command(session, "/pause")
    assert plugin_host.command(session, "/resume")["text"] == "no paused task to resume"
    (plugin_host.workspace / session).touch()
    assert wait_for_events(plugin_host, session, "turn/end")[0]["data"]["reason"]["kind"] == "completed"


@pytest.mark.parametrize(("word", "outcome"), [("skip", "skipped tool"), ("skpi", "re-executing interrupted tool")])
def test_a_forced_pause_needs_confirming(plugin_host, word, outcome):
    session = in_a_tool(plugin_host)
    assert "interrupted tool bash（预期目的：Migrate）" in plugin_host.command(session, "/pause force")["text"]
    state = route(plugin_host, f"state?session={session}")["state"]
    assert (state["paused"], state["forced"], state["interruptedTool"]["name"]) == (True, True, "bash")
    assert plugin_host.command(session, "/resume rerun")["kind"] == "error"
    assert plugin_host.command(session, f"/resume confirm {word}")["text"] == f"task resumed — {outcome} bash"
    wait_for_events(plugin_host, session, "turn/end", 2)


def test_a_pause_while_the_model_streams_defers_its_tools(plugin_host):
    release = threading.Event()
    session = plugin_host.create_session(replace(bash("true"), hold=release), Reply("Done"))
    plugin_host.prompt(session, "Go")
    wait_for(lambda: any(request.session_id == session for request in plugin_host.model.requests))
    assert "current reasoning" in plugin_host.command(session, "/pause safe wait")["text"]
    release.set()
    assert wait_for_events(plugin_host, session, "tool/result")[0]["data"]["error"]["code"] == "ABORTED_BEFORE_DISPATCH"
    assert [tool["name"] for tool in stored_pause(plugin_host, session)["deferredTools"]] == ["bash"]
    assert plugin_host.command(session, "/resume confirm rerun")["text"].endswith("re-executing deferred tools")


def test_cancel_names_the_tool_and_leaves_no_pause(plugin_host):
    session = in_a_tool(plugin_host)
    assert "工具 bash。其预期目的：Migrate" in plugin_host.command(session, "/cancel")["text"]
    assert wait_for_events(plugin_host, session, "tool/result")[0]["data"]["error"]["code"] == "ABORTED"
    assert stored_pause(plugin_host, session) is None


def test_pausing_pauses_a_goal(plugin_host):
    session = plugin_host.create_session(bash("sleep 600"))
    plugin_host.command(session, "/goal Ship it")
    wait_for_events(plugin_host, session, "job/registered")
    plugin_host.command(session, "/pause force")
    assert wait_for_events(plugin_host, session, "goal/change", 2)[-1]["data"]["goal"]["phase"] == "paused"


def test_settings_and_pauses_survive_a_restart(start_host):
    host = start_host(["task-control"])
    settings = route(host, "settings", {"defaultMode": "force", "safeReasoning": "never"})["settings"]
    assert settings == {"defaultMode": "force", "safeReasoning": "wait"}
    session = in_a_tool(host)
    assert host.command(session, "/pause")["text"].startswith("task force-paused")
    host.restart()
    state = route(host, f"state?session={session}")["state"]
    assert (state["status"], state["paused"]) == ("offline", True)
