"""The status table, row by row: what the log holds, and the status with and without a host."""

import json

import pytest

from dsh_tui.views.status import is_unusually_quiet
from tests.support.logs import DIAMOND, GATE_TOOLS, Log


def planned(log):
    return log.task("planning").task("awaiting-approval", DIAMOND)


def goal(log, phase, operation="create"):
    return log.add("goal/change", operation=operation, goal={"objective": "Ship", "phase": phase})


def declared(log, tool):
    return log.offer(*GATE_TOOLS).prompt().call(tool).result().end()


def timed_out_question(log):
    return log.prompt().call("ask_user_question").result('{"pending":true}').reply().end()


def external_subagent(log):
    return log.prompt().add("subagent/catalog", childId="c", mode="external").end()


def store(log, name, content):
    (log.home / "storages").mkdir(exist_ok=True)
    (log.home / "storages" / name).write_text(json.dumps(content))


def schedule(log, status="active"):
    record = {"id": "s1", "kind": "at", "title": "Check CI", "scheduledAt": "2026-09-22T09:00:00.000Z"}
    store(
        log, "schedule.json", {"tables": {"tasks": {"s1": {"sessionId": log.id, "status": status, "record": record}}}}
    )


CASES = {
    "no turn": (lambda log: log, "done", "done"),
    "completed": (lambda log: log.turn(), "done", "done"),
    "open turn": (lambda log: log.prompt(), "working", "crashed"),
    "approval": (lambda log: log.prompt().add("approval/asked", id="a"), "needs-you", "crashed"),
    "approval cut off": (lambda log: log.prompt().add("approval/asked", id="a").end("interrupted"), "failed", "failed"),
    "question": (lambda log: log.prompt().call("ask_user_question"), "needs-you", "crashed"),
    "plan review": (lambda log: log.prompt().call("exit_plan_mode", plan="# Plan"), "needs-you", "crashed"),
    "aborted": (lambda log: log.turn(end="aborted"), "stopped", "stopped"),
    "error": (lambda log: log.turn(end="error"), "failed", "failed"),
    "max tokens": (lambda log: log.turn(end="max-tokens"), "failed", "failed"),
    "job out": (lambda log: log.prompt().add("job/registered", jobId="j").end(), "waiting", "crashed"),
    "job of a dead host": (lambda log: log.prompt().add("job/registered", jobId="j").end().reload(), "done", "done"),
    "job after a failure": (
        lambda log: log.prompt().add("job/registered", jobId="j").end("error"),
        "failed",
        "failed",
    ),
    "job of a headless run": (
        lambda log: log.prompt(rpcId="").add("job/registered", jobId="j").end(),
        "waiting",
        "done",
    ),
    "headless run killed": (lambda log: log.prompt(rpcId="").call(), "working", "crashed"),
    "goal of a headless run": (
        lambda log: goal(log.prompt(rpcId=""), "active").end().start(),
        "working",
        "needs-you",
    ),
    "blocked": (lambda log: log.prompt().end("blocked"), "failed", "failed"),
    "compacting": (lambda log: log.turn().add("compaction/start"), "working", "crashed"),
    "compacted": (lambda log: log.turn().add("compaction/start").add("compaction/end"), "done", "done"),
    "compaction of a dead host": (lambda log: log.turn().add("compaction/start").reload(), "done", "done"),
    "timed question": (timed_out_question, "needs-you", "needs-you"),
    "timed question answered": (
        lambda log: timed_out_question(log).prompt("SQLite", "user-question-reply", callId=log.call_id).end(),
        "done",
        "done",
    ),
    "timed question passed over": (lambda log: timed_out_question(log).turn("Forget it"), "done", "done"),
    "external subagent": (external_subagent, "waiting", "crashed"),
    "external subagent back": (
        lambda log: external_subagent(log).prompt("It is done", "subagent-settled", senderSessionId="c").end(),
        "done",
        "done",
    ),
    "plan to approve": (planned, "needs-you", "needs-you"),
    "armed task": (lambda log: planned(log).task("active"), "waiting", "crashed"),
    "task after a restart": (lambda log: planned(log).task("active").reload(), "needs-you", "needs-you"),
    "task after an error": (lambda log: planned(log).task("active").turn(end="error"), "needs-you", "needs-you"),
    "task resumed": (
        lambda log: planned(log).task().reload().command("task", "resume", "Task resumed"),
        "waiting",
        "crashed",
    ),
    "review": (lambda log: planned(log).task().task("reviewing").job("j", "started"), "working", "crashed"),
    "review past its deadline": (
        lambda log: planned(log).task().task("reviewing").job("j", "started", deadlineAt="2020-01-01T00:00:00Z"),
        "needs-you",
        "needs-you",
    ),
    "task paused": (lambda log: planned(log).task("paused", pauseReason="user"), "paused", "paused"),
    "worker failed": (lambda log: planned(log).task("paused"), "needs-you", "needs-you"),
    "newer pause reason": (
        lambda log: planned(log).task("paused", pauseReason="task-deadline"),
        "needs-you",
        "needs-you",
    ),
    "task closed": (lambda log: planned(log).task().task("closed"), "done", "done"),
    "active goal": (lambda log: goal(log, "active").turn(), "waiting", "needs-you"),
    "goal after a restart": (lambda log: goal(log, "active").turn().reload(), "needs-you", "needs-you"),
    "paused goal": (lambda log: goal(log.turn(), "paused", "pause"), "paused", "paused"),
    "blocked goal": (lambda log: goal(log.turn(), "blocked", "block"), "needs-you", "needs-you"),
    "gate wait": (lambda log: declared(log, "Aurorix_wait"), "waiting", "crashed"),
    "gate blocked": (lambda log: declared(log, "Aurorix_blocked"), "needs-you", "needs-you"),
    "nudge due": (lambda log: log.offer(*GATE_TOOLS).turn(end="error"), "waiting", "failed"),
}


@pytest.mark.parametrize("case", CASES)
def test_status(case):
    write, with_host, without_host = CASES[case]
    log = write(Log())
    with log.held():
        assert log.report().status == with_host
    assert log.report().status == without_host


def test_a_subagent_that_is_out_keeps_its_parent_waiting_until_a_restart():
    parent = Log().turn()
    child = parent.child().prompt().flush()
    with parent.held(), child.held():
        assert (parent.report().status, parent.report().reason) == ("waiting", "waiting for 1 subagent")
    assert parent.report().status == "crashed"
    parent.time = child.time
    assert parent.reload().report().status == "done"


def test_status_at_an_event_shows_the_children_as_they_were(cli):
    parent = Log().turn()
    child = parent.child().prompt().flush()
    parent.time = child.time
    parent.title("Later")
    child.time = parent.time
    child.end().flush()
    parent.time = child.time
    parent.turn()
    assert cli("status", parent.id, "--json", "--at", 6).json["status"] == "waiting"
    assert cli("status", parent.id, "--json", "--at", 2).json["watchdog"] == []
    assert cli("status", parent.id, "--json").json["status"] == "done"
    assert "no event 99; its last is 12" in cli("status", parent.id, "--at", 99).err


def test_a_schedule_keeps_a_session_waiting_until_it_has_fired(cli):
    log = Log().turn()
    schedule(log)
    status = cli("status", log.id, "--json").json
    assert (status["status"], status["reason"]) == ("waiting", "scheduled for 2026-09-22 09:00: Check CI")
    assert status["schedules"] == [{"id": "s1", "due": 1_790_067_600_000}]
    assert log.turn(end="error").report().status == "failed"
    schedule(log.turn(), "inactive")
    assert log.report().status == "done"


def test_a_schedule_in_the_log_counts_only_on_the_hosts_that_wrote_it():
    change = {"operation": "create", "schedule": {"id": "s1", "kind": "at"}}
    assert Log(version=0).turn().add("schedule/change", **change).report().status == "waiting"
    assert Log().turn().add("schedule/change", **change).report().status == "done"


def test_a_list_of_schedules_that_cannot_be_read_gives_a_warning():
    log = Log().turn()
    store(log, "schedule.json", {"tables": []})
    assert "schedules cannot be read" in log.report().warnings[0]


def test_an_archived_session_says_why_its_prompt_went_unanswered():
    log = Log().prompt().end("blocked")
    store(log, "workspace.json", {"global": {"archivedSessionIds": [log.id]}})
    report = log.report()
    assert (report.archived, report.status) == (True, "failed")
    assert "archived" in report.reason


def test_a_session_is_blank_until_something_is_asked_of_it():
    assert Log().add("permission/preset", preset="read-only").report().blank
    assert not Log().queue("Fix the cart").report().blank
    assert not Log().turn().report().blank


def test_a_subagent_goes_by_its_label_and_a_goal_by_its_objective():
    assert Log().child("Check prices").title("You are the background").report().title == "Check prices"
    assert goal(Log(), "active").add("goal/change", operation="clear").report().title == "Ship"


def test_a_long_retry_says_how_long_and_is_not_unusually_quiet():
    log = Log().prompt().add("llm/retry", retry=1, delayMs=10_800_000.5, failure={"code": "RATE_LIMIT"})
    with log.held():
        report = log.report()
    assert report.reason == "retry 1 after RATE_LIMIT: a wait of 3h 0m, until 17:13"
    assert not is_unusually_quiet(report, log.time + 7_200_000)
    assert is_unusually_quiet(report, log.time + 14_400_000)


def test_status_shows_the_command_that_awaits_approval_and_its_value_for_expect(cli):
    log = Log().prompt().call(command="rm -rf build\nmake deploy")
    log.add("approval/asked", id="a", toolName="bash", callId=log.call_id).flush()
    with log.held():
        printed = cli("status", log.id).out
    assert f"  rm -rf build\n  make deploy\n  --expect {log.call_id}\n" in printed


def job_notice(log):
    return log.queue("background job bash-1 (bash: make) finished", "plugin", "next-step", plugin="tool-jobs")


@pytest.mark.parametrize(
    ("then", "is_running"),
    [
        (lambda log: log, True),
        (lambda log: log.call("job_output", job_id="bash-1").result("[status: completed]\n[status: running]"), True),
        (lambda log: log.queue("background job bash-1 has ended, I think"), True),
        (lambda log: log.call("job_output", job_id="bash-1").result("ok\n[status: completed, exit code: 0]"), False),
        (lambda log: log.call("job_kill", job_id="bash-1").result("requested cancellation of job bash-1"), False),
        (job_notice, False),
    ],
)
def test_before_0_2_a_job_is_known_from_what_the_model_was_told(then, is_running):
    log = Log(version=3).prompt().call(command="make").result("started background job bash-1")
    assert log.report().state.jobs == {}  # with no sign of a host, it would seem to run for ever
    with then(log).held():
        assert [job.label for job in log.report().state.background_jobs] == ["make"] * is_running


def test_before_0_2_a_job_may_end_before_its_call_does():
    log = job_notice(Log(version=3).prompt().call(command="make")).result("started background job bash-1")
    with log.held():
        assert log.report().state.jobs == {}
