import itertools
from pathlib import Path

import pytest

from dsh_tui.demo.scenario import running_demo
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events
from tests.support.supervising import settled_task


def results(host, session):
    return [event["data"]["message"] for event in logged_events(host, session, "tool/result")]


def test_the_plan_runs_to_completion_and_leaves_nothing():
    with running_demo(pace=0) as demo:
        host, session = demo.host, demo.session_id
        assert all(Path(folder).is_relative_to(host.root) for folder in demo.environment.values())
        assert len(host.panel(session)["task"]["stages"]) == 8
        assert host.command(session, "/task approve")["kind"] == "success"
        settled_task(host, session, "complete")
        panel = host.panel(session)
        assert [rework["stageId"] for rework in panel["reworks"]] == ["money"]
        assert [review["stageId"] for review in panel["reviews"] if review["verdict"] == "revise"] == ["cli"]
        assert len(list(host.home.glob("sessions/*/task-node-*"))) == 2
        assert not [result for result in results(host, session) if result["isError"]]
        test_runs = [text for result in results(host, session) if "Ran 2 tests" in (text := str(result["content"]))]
        assert ["FAILED" in text for text in test_runs] == [True, False, False]
        child = logged_events(host, session, "subagent/catalog")[0]["data"]["childId"]
        endings = [event["data"]["reason"]["kind"] for event in wait_for_events(host, child, "turn/end", 2)]
        assert endings == ["max-tokens", "completed"]
        assert "ask_user_question" in str(wait_for_events(host, demo.plain_session_id, "tool/call", 16)[-1])
        for each in (session, demo.plain_session_id):
            assert logged_events(host, each, "session/title")[-1]["data"]["title"].startswith("Demo")
    assert not host.root.exists()


def test_the_plan_survives_interruptions():
    with running_demo(pace=0) as demo:
        host, session = demo.host, demo.session_id
        interruptions = itertools.cycle(["/task pause", "/cancel", "Hello?", "/pause force"])
        interrupted_at = []

        def interfere():
            panel = host.panel(session)
            steps = len(host.model.requests)
            if wanted := {"approve", "resume"} & set(panel["actions"]):
                host.command(session, "/cancel")
                host.command(session, f"/task {wanted.pop()}")
            elif steps > max(interrupted_at, default=0) + 7 and "pause" in panel["actions"]:
                interrupted_at.append(steps)
                line = next(interruptions)
                (host.command if line.startswith("/") else host.prompt)(session, line)
            return panel["task"]["phase"] == "complete"

        wait_for(interfere, timeout=150)
        assert len(interrupted_at) >= 4
        assert "ROUND_HALF_UP" in (host.workspace / "money.py").read_text()


@pytest.mark.parametrize(("choice", "then"), [("rerun", "bash"), ("skip", "todo_write")])
def test_the_plain_job_reruns_or_skips_an_interrupted_tool(choice, then):
    with running_demo(pace=5) as demo:
        host, session = demo.host, demo.plain_session_id
        wait_for_events(host, session, "job/registered")
        assert "Back up the database" in host.command(session, "/pause force")["text"]
        host.command(session, f"/resume confirm {choice}")
        assert wait_for_events(host, session, "tool/call", 3)[2]["data"]["name"] == then
