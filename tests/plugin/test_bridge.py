"""What the bridge lets a job do, on the real host."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, bash, call
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events
from tests.support.own_plugin import hosts_with_plugin, requests_of, tool_results

PROBE = [sys.executable, str(Path(__file__).with_name("probe.py"))]


@pytest.fixture(scope="module", params=hosts_with_plugin())
def host(request):
    with DemoHost(own_plugin=PROBE, approvals=True, launcher=request.param()) as host:
        yield host


def probe(host, session, method, **arguments):
    reply = host.command(session, f"/probe {method} {json.dumps(arguments)}")
    assert reply["kind"] == "success", reply
    return reply["text"] if reply["text"] == "cancelled" else json.loads(reply["text"])


def test_a_tool_is_offered_from_the_first_request_and_checks_its_arguments(host):
    session = host.create_session(
        call("weigh", items=[{"size": "big"}]),
        call("weigh", items=[]),
        bash("echo forbidden > made"),
        call("weigh", items=[{"size": 2}, {"size": 3}], last=True),
    )
    host.prompt(session, "Weigh it")
    wait_for_events(host, session, "turn/end")
    requests = requests_of(host, session)
    assert '"size"' in json.dumps(requests[0].body["tools"])
    assert "Probing" in json.dumps(requests[0].body)
    wrong, empty, denied, weighed = tool_results(host, session)
    assert "$.items[0].size" in wrong
    assert "Nothing to weigh." in empty
    assert "That is forbidden." in denied
    assert not (host.workspace / "made").exists()
    assert "weighs 5" in weighed
    assert len(requests) == 4


def test_a_steps_messages_can_be_dropped_or_edited(host):
    session = host.create_session()
    host.prompt(session, "Drop me")
    wait_for_events(host, session, "turn/end")
    assert requests_of(host, session) == []
    host.prompt(session, "Edit me")
    wait_for_events(host, session, "turn/end", 2)
    assert {"Drop me", "Edit me", "Edited"} & set(requests_of(host, session)[0].prompts) == {"Edited"}


def test_a_message_is_sent_once_and_a_record_never_reaches_the_model(host):
    session = host.create_session()
    probe(host, session, "record", namespace="probe", kind="note", payload={"word": "xyzzy"})
    assert "xyzzy" in json.dumps(logged_events(host, session))
    sent = [probe(host, session, "send", job="probe", text="Wake up", message_id="one") for _ in range(2)]
    wait_for_events(host, session, "turn/end")
    assert sent == [True, False]
    (request,) = requests_of(host, session)
    assert request.prompts.count("Wake up") == 1
    assert "xyzzy" not in json.dumps(request.body)


def test_a_check_runs_in_the_sessions_sandbox(host):
    session = host.create_session()
    ran = probe(host, session, "run_check", command="touch checked; pwd; exit 3", timeout_sec=60)
    assert (ran["exitCode"], ran["stdout"].strip()) == (3, str(host.workspace))
    assert (host.workspace / "checked").exists()
    assert probe(host, session, "run_check", command="touch other", timeout_sec=60, read_only=True)["exitCode"]
    assert not (host.workspace / "other").exists()
    probe(host, session, "run_check", command=f"touch {host.root}/outside", timeout_sec=60)
    assert not (host.root / "outside").exists()
    assert probe(host, session, "run_check", command="sleep 60", timeout_sec=0.2)["timedOut"]


def test_a_child_has_only_its_tools_and_does_not_wake_its_parent(host):
    host.model.script_child("Review it", bash("touch by-child"), Reply("Looks fine."))
    session = host.create_session()
    end = probe(host, session, "run_child", child_id="child-1", label="Review", prompt="Review it", tools=["read", "x"])
    assert (end["stopReason"], end["text"]) == ("completed", "Looks fine.")
    first = requests_of(host, end["id"])[0]
    assert first.tools == {"read", "weigh"}
    assert "child-1" in json.dumps(first.body)
    assert not (host.workspace / "by-child").exists()
    assert requests_of(host, session) == []


def test_a_child_ends_when_its_caller_is_cancelled(host):
    never = threading.Event()
    host.model.script_child("Think on", Reply("Hm", hold=never))
    session = host.create_session()
    with ThreadPoolExecutor() as threads:
        ended = threads.submit(probe, host, session, "run_child", child_id="child-2", label="Slow", prompt="Think on")
        request = wait_for(lambda: next((one for one in host.model.requests if "Think on" in one.prompts), None))
        host.command(session, "/probe abandon")
        assert ended.result() == "cancelled"
    assert wait_for_events(host, request.session_id, "turn/end")[0]["data"]["reason"]["kind"] == "aborted"
    never.set()


def test_the_process_never_sees_the_api_key(host):
    environment = probe(host, host.create_session(), "environment")
    assert "DSHMON_CONFIG_DIR" in environment
    assert not [name for name in environment if name.startswith(("DEEPSEEK", "DSH_"))]


def test_headless_stays_for_a_busy_job_and_takes_its_exit_code(host):
    host.model.script_child("Headless work", Reply("First."), Reply("Second."))
    ran = host.run_headless("Headless work")
    assert (ran.returncode, ran.stdout.strip()) == (7, "Second."), ran.stderr
