import errno
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pexpect
import pytest

from dsh_tui.demo.replies import Reply, call
from tests.host.helpers import QUESTION, asks, needs_approval
from tests.support import wait_for
from tests.support.controlling import (
    HeldTool,
    busy_session,
    commands,
    decisions,
    endings,
    endless_reply,
    given_to_model,
    log_in,
    prompts,
    slow_to_ask,
    started_session,
)
from tests.support.hosts import logged_events, wait_for_events
from tests.support.supervising import planned_session, settled_task

PROGRAM = [sys.executable, "-m", "dsh_tui"]


def pause_of(cli, session):
    return cli("status", session, "--json").json["pause"]


def pausing(cli, session):
    """A `pause` in another process, once it waits for the safe point."""
    process = subprocess.Popen([*PROGRAM, "pause", session], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert b"Pause: " in process.stdout.readline()
    wait_for(lambda: pause_of(cli, session)["state"] == "pausing")
    return process


def exit_code(process):
    process.communicate()
    return process.returncode


def test_own_pause_lets_the_tool_finish_and_starts_no_other(cli, stock):
    session, tool = busy_session(stock, endless_reply())
    process = pausing(cli, session)
    assert "already waiting" in cli("pause", session).err
    tool.release()
    assert exit_code(process) == 0
    assert (endings(stock, session), len(logged_events(stock, session, "tool/call"))) == (["aborted"], 1)
    assert pause_of(cli, session).items() >= {"state": "paused", "needs_confirm": False}.items()
    assert cli("resume", session, "--yes").code == 0
    assert prompts(stock, session) == ["Go", "Continue the task from where it stopped."]


@pytest.mark.parametrize("host", ["stock_host", "plugin_host"])
def test_resume_withdraws_a_pending_pause(cli, host, request, monkeypatch):
    host = log_in(request.getfixturevalue(host), monkeypatch)
    session, tool = busy_session(host)
    process = pausing(cli, session)
    assert cli("resume", session, "--yes").code == 0
    assert exit_code(process) == 1
    tool.release()
    assert wait_for(lambda: endings(host, session)) == ["completed"]


def test_a_pause_whose_process_died_did_not_land(cli, stock):
    session, tool = busy_session(stock)
    process = pausing(cli, session)
    process.kill()
    process.communicate()
    assert "pause did not land" in cli("status", session).out
    tool.release()


def test_own_force_pause_then_skip(cli, stock):
    session, tool = busy_session(stock)
    refused = cli("pause", session, "--force")
    assert (refused.code, "--yes" in refused.err, "Migrate 迁移" in refused.out) == (2, True, True)
    assert cli("pause", session, "--force", "--yes").code == 0
    assert pause_of(cli, session)["tools"] == [{"name": "bash", "call_id": tool.call_id}]
    assert "--rerun or --skip" in cli("resume", session, "--yes").err
    assert cli("resume", session, "--skip", "--yes", "--expect", "call_other").code == 1
    assert cli("resume", session, "--skip", "--yes", "--expect", tool.call_id).code == 0
    assert prompts(stock, session)[1:] == [
        "Continue the task from where it stopped. "
        f'Skip these unfinished tool calls: bash "Migrate 迁移" ({tool.call_id}).'
    ]


def test_of_several_resumes_at_once_one_is_sent(cli, stock):
    session, _tool = busy_session(stock)
    assert cli("pause", session, "--force", "--yes").code == 0
    racing = [subprocess.Popen([*PROGRAM, "resume", session, "--yes", how]) for how in ("--skip", "--rerun") * 2]
    assert sorted(map(exit_code, racing)) == [0, 1, 1, 1]
    assert len(prompts(stock, session)) == 2


def test_skip_reaches_the_model_no_later_than_a_queued_message(cli, stock):
    session, _tool = busy_session(stock, Reply("Fine"))
    assert cli("say", session, "Also this").code == cli("pause", session, "--force", "--yes").code == 0
    assert cli("resume", session, "--skip", "--yes").code == 0
    wait_for_events(stock, session, "assistant/message", 2)
    events = logged_events(stock, session)
    answered = [event["seq"] for event in events if event["type"] == "assistant/message"][1]
    assert "Skip these" in str([event for event in events[:answered] if event["type"] == "user/message"])


@pytest.mark.parametrize("expects", [False, True])
def test_a_late_yes_does_not_cancel_a_later_turn(cli, stock, expects):
    later = HeldTool(stock)
    session, tool = busy_session(stock, Reply("Done"), later.step)
    terminal = pexpect.spawn(PROGRAM[0], [*PROGRAM[1:], "cancel", session, *["--expect", tool.call_id] * expects])
    terminal.expect("anything else does nothing")
    tool.release()
    wait_for_events(stock, session, "turn/end")
    assert cli("say", session, "More").code == 0
    wait_for_events(stock, session, "tool/call", 2)
    terminal.sendline("y")
    terminal.expect(pexpect.EOF)
    later.release()
    assert (terminal.wait(), "aborted" in endings(stock, session)) == (1, False)


def test_a_stale_copy_of_a_log_controls_nothing(cli, stock, tmp_path):
    later = HeldTool(stock)
    session, tool = busy_session(stock, later.step)
    copy = shutil.copytree(next(stock.home.glob(f"sessions/*/{session}")), tmp_path / session)
    tool.release()
    wait_for(later.started)
    refused = cli("cancel", copy, "--yes")
    later.release()
    assert (refused.code, "must be a copy" in refused.err) == (1, True)


def test_a_pause_that_is_over_leaves_nothing_to_cancel(cli, stock):
    session, _tool = busy_session(stock, Reply("Done"))
    assert cli("pause", session, "--force", "--yes").code == cli("resume", session, "--skip", "--yes").code == 0
    wait_for_events(stock, session, "turn/end", 2)
    assert "nothing to cancel" in cli("cancel", session, "--yes").err


def test_a_supervised_resume_names_the_cut_call_and_cannot_skip_it(cli, plugins):
    session = planned_session(plugins, lambda request: slow_to_ask("sleep 60"))
    settled_task(plugins, session, "awaiting-approval")
    assert cli("approve", session, "--yes").code == 0
    wait_for(lambda: cli("status", session, "--json").json["reason"] == "running bash")
    assert cli("pause", session, "--yes").code == 0
    wait_for(lambda: "interrupted, may have had effects" in cli("status", session).out)
    assert "cannot be told to skip" in cli("resume", session, "--skip", "--yes").err
    assert "sleep 60" in cli("resume", session, "--yes").out


def test_cancel_is_a_stop_and_not_a_pause(cli, stock):
    session, _tool = busy_session(stock)
    assert cli("cancel", session, "--yes").code == 0
    assert cli("status", session, "--json").json["status"] == "stopped"
    assert "(shop): No turn is running, so there is nothing to cancel" in cli("cancel", session, "--yes").err


def test_cancel_before_the_models_first_word(cli, stock):
    asked, answer = threading.Event(), threading.Event()
    session = stock.create_session(lambda request: asked.set() or (answer.wait() and Reply("Late")))
    stock.prompt(session, "Go")
    asked.wait()
    cancelled = cli("cancel", session, "--yes")
    answer.set()
    assert cancelled.code == cli("resume", session, "--yes").code == 0
    assert len(prompts(stock, session)) == 2


def test_goal_pause_resume_and_cancel(cli, stock):
    session, tool = busy_session(stock, endless_reply(), line="/goal Ship the shop")
    process = pausing(cli, session)
    assert commands(stock, session) == ["/goal Ship the shop"]
    tool.release()
    assert exit_code(process) == 0
    assert len(logged_events(stock, session, "tool/call")) == 1
    stock.model.script(session, lambda request: slow_to_ask("sleep 60"))
    assert cli("resume", session, "--yes").code == 0
    wait_for_events(stock, session, "tool/call", 2)
    assert cli("cancel", session, "--yes").code == 0
    assert commands(stock, session)[1:] == ["/goal pause", "/goal resume", "/goal pause"]
    assert endings(stock, session) == ["aborted", "aborted"]


def test_task_control(cli, plugins):
    session, tool = busy_session(plugins, lambda request: slow_to_ask("sleep 60"))
    process = pausing(cli, session)
    tool.release()
    assert exit_code(process) == 0
    assert cli("resume", session, "--yes").code == 0
    for count, choice in enumerate(("--rerun", "--skip"), 2):
        wait_for_events(plugins, session, "tool/call", count)
        assert cli("pause", session, "--force", "--yes").code == 0
        assert cli("resume", session, choice, "--yes").code == 0
    assert cli("cancel", session, "--yes").code == 0
    assert commands(plugins, session) == [
        *("/pause", "/resume"),
        *("/pause force", "/resume confirm rerun"),
        *("/pause force", "/resume confirm skip"),
        "/cancel",
    ]


def test_task_control_with_a_goal(cli, plugins):
    session, _tool = busy_session(plugins, lambda request: slow_to_ask("sleep 60"), line="/goal Ship the shop")
    assert cli("pause", session, "--force", "--yes").code == 0
    assert cli("resume", session, "--skip", "--yes").code == 0
    assert cli("cancel", session, "--yes").code == 0
    expected = ["/pause force", "/resume confirm skip", "/goal resume", "/goal pause", "/cancel"]
    assert commands(plugins, session)[1:] == expected


def test_the_first_task_control_is_never_sent_resume(cli, start_host, monkeypatch):
    host = log_in(start_host(["task-control"]), monkeypatch)
    session, _tool = busy_session(host)
    host.command(session, "/pause force")
    package = host.home / "profiles/web/node_modules/dsh-task-control/package.json"
    package.parent.mkdir(parents=True)
    package.write_text(json.dumps({"version": "0.1.0"}))
    assert cli("resume", session, "--rerun", "--yes").code == 0
    assert commands(host, session) == ["/pause force", "/cancel"]
    assert "Rerun" in prompts(host, session)[-1]


def test_a_plan_is_approved_only_at_the_expected_revision(cli, plugins):
    session = planned_session(plugins, lambda request: slow_to_ask("sleep 60"))
    task = settled_task(plugins, session, "awaiting-approval")
    assert "loses its passed review" in cli("pause", session).out
    assert cli("approve", session, "--yes", "--expect", f"{task['id']}:{task['revision'] - 1}").code == 1
    approved = cli("approve", session, "--yes", "--expect", f"{task['id']}:{task['revision']}")
    assert (approved.code, "Write the reader" in approved.out) == (0, True)
    assert [cli(verb, session, "--yes").code for verb in ("pause", "resume", "cancel")] == [0, 0, 0]
    verbs = ("approve", "pause", "resume", "pause")
    assert commands(plugins, session)[1:] == [
        f"/task {verb} {task['id']} {task['revision'] + later}" for later, verb in enumerate(verbs)
    ]


def test_approvals(cli, asking):
    first, second = needs_approval("echo one"), needs_approval("echo two")
    session = started_session(asking, first, second, event="approval/asked")
    assert cli("approve", session, "--yes", "--expect", first.calls[0].id).code == 0
    wait_for_events(asking, session, "approval/asked", 2)
    assert cli("approve", session, "--yes", "--expect", first.calls[0].id).code == 1
    assert "echo two" in cli("approve", session, "--deny", "--yes").out
    assert decisions(asking, session) == ["allowed-once", "rejected"]
    assert "Nothing is waiting" in cli("approve", session, "--yes").err


def test_a_late_answer_on_a_terminal_does_not_go_to_the_next_request(cli, asking):
    session = started_session(asking, needs_approval("echo one"), needs_approval("echo two"), event="approval/asked")
    for meanwhile, typed, code in ((True, "y", 1), (False, "", 1), (False, "y", 0)):
        terminal = pexpect.spawn(PROGRAM[0], [*PROGRAM[1:], "approve", session], timeout=60)
        terminal.expect("anything else does nothing")
        if meanwhile:
            cli("approve", session, "--deny", "--yes")
            wait_for_events(asking, session, "approval/asked", 2)
        terminal.sendline(typed)
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == code
    assert decisions(asking, session) == ["rejected", "allowed-once"]


def test_questions(cli, stock):
    session = started_session(stock, asks(QUESTION, {"id": "name", "question": "Its name?"}))
    unanswered = cli("approve", session, "--yes")
    assert (unanswered.code, "2. PostgreSQL" in unanswered.out) == (2, True)
    assert cli("approve", session, "--deny", "--yes").code == 2
    assert cli("approve", session, "--answer", "2", "--answer", "orders 订单").code == 0
    result = json.dumps(logged_events(stock, session, "tool/result"), ensure_ascii=False)
    assert "PostgreSQL" in result
    assert "orders 订单" in result


@pytest.mark.parametrize(
    ("how", "fails"),
    [((), False), (("--deny",), True), (("--answer", "Shorter"), True), (("--deny", "--answer", "Less"), True)],
)
def test_the_hosts_own_plan_review(cli, approval_host, monkeypatch, how, fails):
    host = log_in(approval_host, monkeypatch)
    session = host.create_session(call("exit_plan_mode", plan="# Plan\n\nDo it."))
    host.command(session, "/plan")
    host.prompt(session, "Go")
    wait_for_events(host, session, "tool/call")
    assert cli("approve", session, "--yes", *how).code == 0
    assert logged_events(host, session, "tool/result")[0]["data"]["message"]["isError"] is fails


def test_say_queues_or_steers(cli, stock):
    session, tool = busy_session(stock)
    assert cli("say", session, "later").code == cli("say", session, "sooner", "--steer").code == 0
    assert cli("say", session, " ").code == 2
    splices = [event["data"] for event in logged_events(stock, session, "agent/inbox/spliced")]
    assert [splice["target"] for splice in splices[-2:]] == ["next-turn", "next-step"]
    assert prompts(stock, session) == ["Go", "later", "sooner"]
    tool.release()


def test_a_cold_session_is_loaded_only_after_saying_so(cli, start_either_host, monkeypatch):
    host = log_in(start_either_host(), monkeypatch)
    session = started_session(host, Reply("Hello"), event="turn/end")
    host.kill()
    assert "does not answer" in cli("say", session, "Hi").err
    host.restart()
    before = logged_events(host, session)
    unconfirmed = cli("say", session, "Hi")
    assert (unconfirmed.code, "will load it" in unconfirmed.out) == (2, True)
    assert {cli(verb, session, "--yes").code for verb in ("resume", "approve", "pause", "cancel")} == {1}
    assert not host.with_client(lambda client: client.holds(session))
    assert logged_events(host, session) == before
    assert cli("say", session, "Hi", "--yes").code == 0
    assert prompts(host, session) == ["Go", "Hi"]


@pytest.mark.parametrize("empty", ["", " "])
def test_an_empty_expectation_approves_nothing(cli, approval_host, monkeypatch, empty):
    host = log_in(approval_host, monkeypatch)
    session = started_session(host, needs_approval("echo one"), event="approval/asked")
    assert cli("approve", session, "--yes", "--expect", empty).code == 2
    assert cli("approve", session, "--yes", "--expect", "turn:1").code == 1
    assert cli("approve", session, "--yes", "--answer", "looks fine").code == 2
    assert decisions(host, session) == []
    denied = cli("approve", session, "--yes", "--deny", "--answer", "Not on Friday")
    assert (denied.code, "(shop)" in denied.out) == (0, True)
    wait_for(lambda: "Not on Friday" in given_to_model(host, session))


def test_a_message_that_a_blocked_turn_took_is_not_in_effect(cli, start_host, monkeypatch):
    host = log_in(start_host([Path(__file__).parents[1] / "actions/refusing.mjs"]), monkeypatch)
    session = started_session(host, event="turn/end")
    said = cli("say", session, "the forbidden word")
    assert endings(host, session) == ["completed", "blocked"]
    assert "forbidden" not in given_to_model(host, session)
    assert (said.code, "before the model was given it" in said.err) == (1, True)


def test_a_force_pause_that_was_sent_is_not_called_refused_on_a_full_disk(cli, stock_host, monkeypatch):
    def full(*_arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    host = log_in(stock_host, monkeypatch)
    session, _tool = busy_session(host)
    monkeypatch.setattr("dsh_tui.store.pauses.write_private", full)
    paused = cli("pause", session, "--force", "--yes")
    assert wait_for(lambda: endings(host, session)) == ["aborted"]
    assert (paused.code, "No space left" in paused.out) == (0, True)
