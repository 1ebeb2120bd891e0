"""The supervisor's fold, beyond the reference checkpoints."""

import json

from dsh_tui.text import plain
from dsh_tui.views.document import Link, ToSession, ViewContext, lines_of
from dsh_tui.views.inspector import inspect
from dsh_tui.views.plan import plan_graphs
from dsh_tui.views.task_history import history_document, time_document
from dsh_tui.views.task_notes import task_notes
from tests.support.logs import DIAMOND, Log, text


def approved():
    return Log().task("planning").task("awaiting-approval", DIAMOND).task("active")


def scene_of(log):
    with log.held():
        return ViewContext(log.report(), log.time)


def words(document):
    return "\n".join(plain(line) for line in lines_of(document))


def inspected(log, node):
    context = scene_of(log)
    return inspect(context, plan_graphs(context.report)[0], node, None)


def envelope(payload, namespace="dsh-task-supervisor"):
    return {"namespace": namespace, "schemaVersion": 2, "kind": "state", "recordId": "r", "payload": payload}


def test_early_records_have_a_chain_and_no_runs():
    task = {"id": "t", "revision": 1, "phase": "active", "stageIndex": 1, "stages": [{"id": name} for name in "abc"]}
    nodes = Log().add("extension/record", **envelope(task)).report().task.nodes
    assert [(node.depends_on, node.run.status) for node in nodes] == [
        ((), "passed"),
        (("a",), "pending"),
        (("b",), "pending"),
    ]


def test_only_the_structure_makes_a_record():
    record = envelope({"id": "t", "revision": 1, "phase": "complete"})
    log = Log().prompt(json.dumps(record)).queue("x", "user", record=record)
    log.add("extension/record", **envelope(record["payload"], "dsh-task-supervisor-execution-budget"))
    source = {"kind": "task-supervisor-record", "record": record}
    log.add("user/message", content=text("x"), source=source | {"queued": True})
    assert log.report().task is None
    assert log.add("user/message", content=text("x"), source=source).report().task.task.phase == "complete"


def test_newer_values_pass_and_a_broken_chain_warns():
    log = approved().task(runs={"schema": "user-released"}, reviewOverrides=[{"action": "skip"}])
    task = scene_of(log).report.task
    assert ([node.label for node in task.nodes], task.passed) == (["released", "ready", "ready", "blocked"], 0)
    assert log.report().warnings == []
    assert "revision" in log.task(revision=9).report().warnings[0]
    assert "record could not be read" in log.record({"id": 7}).report().warnings[0]


def test_records_are_not_queued_prompts():
    log = Log().prompt().queue("steer", target="next-step").task("planning")
    assert [message.text for _target, message in log.report().state.queued] == ["steer"]


def test_a_fork_shows_the_task_unarmed_and_not_its_parents_draft():
    log = approved().record({"id": "d", "title": "Next", "mainSessionId": "session-parent"}, "draft", "-draft")
    context = scene_of(log.reload(inherited=True))
    assert (context.report.task.armed, context.report.task.actions) == (False, ["resume", "off"])
    assert words(task_notes(context)) == "‖ waiting for resume · judging by the log"


def test_the_inspector_says_why_a_node_is_not_running():
    assert "The plan is not approved." in words(inspected(Log().task("awaiting-approval", DIAMOND), "schema"))
    log = approved().task(runs={"schema": "passed", "reader": "passed"})
    assert "It waits for writer." in words(inspected(log, "cli"))
    assert "Nothing blocks it" in words(inspected(log, "writer"))
    assert "The task is paused: paused by you." in words(inspected(log.task("paused", pauseReason="user"), "writer"))


def test_the_inspector_has_every_attempt_verdict_and_rework():
    log = approved().task(runs={"schema": {"status": "running", "sessionId": "task-node-1"}})
    log.time += 60_000
    log.task(runs={"schema": "reviewing"})
    decision = {
        "verdict": "pass",
        "finding": "Covers it.",
        "requirements": [{"requirement": "Has a key", "status": "satisfied"}],
    }
    log.job("j", "applied", stage="schema", nodeAttempt=1, decision=decision, reviewerSessionId="task-review-1")
    log.task(runs={"schema": "passed"}).prompt().call("task_rework_node", stage_id="schema", reason="Wrong key")
    again = {"attempt": 2, "status": "pending", "sessionId": None}
    log.task(runs=dict.fromkeys(DIAMOND, again)).result(json.dumps({"task": log.snapshot})).task(
        runs={"schema": "running"}
    )

    document = inspected(log, "schema")
    for expected in (
        "reworking",
        "attempt 1 · passed · a worker · worked 1m 2s",
        "attempt 2 · running · the main agent",
    ):
        assert expected in words(document)
    assert all(part in words(document) for part in ("Wrong key", "Covers it.", "satisfied · Has a key"))
    targets = [item.target for item in document if isinstance(item, Link)]
    assert {ToSession("task-node-1"), ToSession("task-review-1")} < set(targets)
    assert "Because schema was reworked: Wrong key" in words(inspected(log, "cli"))


def test_a_running_review_shows_its_activity():
    log = approved().task("reviewing", runs={"schema": "reviewing"})
    log.child(session_id="task-review-1").prompt().call("read_task_log").result().call("read_task").result(
        error=True
    ).flush()
    log.job(
        "j",
        "started",
        stage="schema",
        reviewerSessionId="task-review-1",
        startedAt="2026-09-21T14:12:20Z",
        deadlineAt="2099-01-01T00:00:00Z",
    )
    notes = words(task_notes(scene_of(log)))
    assert notes.startswith("◐ stage review · schema · 1m · ")
    assert notes.endswith("left · 1 read\n  reads the log only · if it passes: the next node")


def test_parallel_work_counts_once_in_the_time_view():
    log = approved().task(runs={"reader": "running", "writer": "running"})
    log.time += 598_000
    context = scene_of(log.task(runs={"reader": "passed", "writer": "passed"}).task("complete"))
    assert words(time_document(context, context.report.task, 80)).startswith("10m 8s in all · █ work 10m 0s")


def test_the_history_keeps_earlier_tasks():
    log = approved().task("complete").task("planning", id="task-2", revision=1, objective="Add a licence\nMIT")
    assert words(history_document(scene_of(log))).splitlines()[::2] == ["Add a licence", "Build a CSV converter"]
