import threading

import pytest

from dsh_tui.demo.replies import Reply, bash, call
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events
from tests.support.old_host import launcher_for


def run_turn(host, *steps, **options):
    session = host.create_session(*steps, **options)
    host.prompt(session, "Go")
    return session, wait_for_events(host, session, "turn/end")[0]["data"]["reason"]


def replies(host, session):
    return [event["data"]["message"]["content"] for event in logged_events(host, session, "assistant/message")]


def test_the_host_runs_a_script(stock_host):
    steps = bash("echo 你好"), Reply("All is well, 一切都好.", reasoning="It printed.")
    session, reason = run_turn(stock_host, *steps, title="Greeting")
    assert reason == {"kind": "completed"}
    assert "你好" in logged_events(stock_host, session, "tool/result")[0]["data"]["message"]["content"][0]["text"]
    assert [block["text"] for block in replies(stock_host, session)[1]] == ["It printed.", "All is well, 一切都好."]
    wait_for(lambda: logged_events(stock_host, session, "session/title")[-1]["data"]["title"] == "Greeting")


@pytest.mark.parametrize(
    ("reply", "kind", "code"),
    [
        (Reply("Too long", max_tokens=True), "max-tokens", None),
        (Reply(status=401), "error", "AUTH"),
        (Reply("Half", cut=True), "error", "STREAM_CLOSED"),
    ],
)
def test_a_reply_can_fail(stock_host, reply, kind, code):
    reason = run_turn(stock_host, reply)[1]
    assert (reason["kind"], reason.get("error", {}).get("code")) == (kind, code)


def test_a_held_reply_keeps_the_turn_open(stock_host):
    release = threading.Event()
    session = stock_host.create_session(Reply("Wait", hold=release))
    stock_host.prompt(session, "Go")
    wait_for(lambda: any(request.session_id == session for request in stock_host.model.requests))
    stock_host.command(session, "/permission")
    wait_for_events(stock_host, session, "command/done")
    assert not logged_events(stock_host, session, "turn/end")
    release.set()
    assert wait_for_events(stock_host, session, "turn/end")[0]["data"]["reason"] == {"kind": "completed"}


def test_a_child_is_routed_by_a_word_in_its_prompt(stock_host):
    stock_host.model.script_child("aubergines", lambda request: Reply(f"I am {request.session_id}"))
    session = run_turn(stock_host, call("subagent", description="Count", prompt="Count the aubergines"))[0]
    child = logged_events(stock_host, session, "subagent/catalog")[0]["data"]["childId"]
    wait_for_events(stock_host, child, "turn/end")
    assert replies(stock_host, child)[0][0]["text"] == f"I am {child}"


def test_compaction_takes_no_step(stock_host):
    session = run_turn(stock_host, Reply("first " * 500), Reply("second"))[0]
    stock_host.command(session, "/compact")
    wait_for_events(stock_host, session, "compaction/end")
    stock_host.prompt(session, "Again")
    wait_for_events(stock_host, session, "turn/end", 2)
    assert replies(stock_host, session)[-1][0]["text"] == "second"


@pytest.mark.old_host
def test_the_old_host_runs_a_script(start_host):
    host = start_host(launcher=launcher_for("0.1.0"))
    session, reason = run_turn(host, bash("echo hi"), Reply("Too long", reasoning="It printed.", max_tokens=True))
    assert reason == {"kind": "max-tokens"}
    assert replies(host, session)[0][0]["name"] == "bash"
    assert [block["text"] for block in replies(host, session)[1]] == ["It printed.", "Too long"]
