from dsh_tui.demo.replies import Reply, bash, call
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events


def messages(host, session, kind):
    return [e["data"] for e in logged_events(host, session, "user/message") if e["data"]["source"]["kind"] == kind]


def test_the_gate_refuses_and_nudges(start_host):
    host = start_host(["gate"], settings={"gate": {"nudgeDelaySec": 0.05}})
    todos = [call("todo_write", todos=[{"content": "Ship", "status": status}]) for status in ("pending", "completed")]
    complete = call("Aurorix_complete")
    session = host.create_session(todos[0], complete, call("Aurorix_cancel_wait"), Reply("Bye"), todos[1], complete)
    host.prompt(session, "Go")
    wait_for_events(host, session, "turn/end", 2)
    results = [event["data"]["message"] for event in logged_events(host, session, "tool/result")]
    assert [result["isError"] for result in results] == [False, True, True, False, False]
    assert results[1]["content"][0]["text"].endswith("\n  - [pending] Ship")
    assert len(messages(host, session, "plugin:task-gate")) == 1


def test_only_a_background_job_settles_a_wait(plugin_host):
    job = bash("until [ -e $DSH_SESSION_ID ]; do sleep 0.05; done", run_in_background=True)
    session = plugin_host.create_session(job, call("Aurorix_wait"), bash("true"), Reply("Waiting"))
    plugin_host.prompt(session, "Go")
    wait_for_events(plugin_host, session, "turn/end")
    assert not messages(plugin_host, session, "plugin:task-gate")
    (plugin_host.workspace / session).touch()
    settled = wait_for(lambda: messages(plugin_host, session, "plugin:task-gate"))
    assert settled[0]["content"][0]["text"].startswith("<task_gate_wait_settled>")


def test_the_watchdog_continues_once_and_then_reports(plugin_host):
    plugin_host.model.script_child("endless audit", lambda request: Reply("On and on", max_tokens=True))
    parent = plugin_host.create_session(call("subagent", description="Audit", prompt="Do the endless audit"))
    plugin_host.prompt(parent, "Go")
    [notice] = wait_for(lambda: messages(plugin_host, parent, "subagent-watchdog"))
    child = notice["source"]["senderSessionId"]
    [relay] = messages(plugin_host, child, "subagent-watchdog")
    assert (relay["source"]["form"], relay["source"]["senderSessionId"]) == ("relay", parent)
    assert notice["source"]["form"] == "notice"
    assert "was automatically continued once" in notice["content"][0]["text"]
