"""The status table, row by row: what the log holds, and the status with and without a host."""

import pytest

from tests.support.logs import DIAMOND, GATE_TOOLS, Log


def planned(log):
    return log.task("planning").task("awaiting-approval", DIAMOND)


def goal(log, phase, operation="create"):
    return log.add("goal/change", operation=operation, goal={"objective": "Ship", "phase": phase})


def declared(log, tool):
    return log.offer(*GATE_TOOLS).prompt().call(tool).result().end()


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
