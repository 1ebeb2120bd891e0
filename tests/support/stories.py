"""A log with one of everything, for tests of invariants."""

import json

from dsh_tui.sessions.follower import LogFollower
from tests.support.logs import DIAMOND, GATE_TOOLS, Log


def busy_log(home=None, **options):
    log = Log(home, **options).title("Build a CSV converter 转换器").offer(*GATE_TOOLS)
    log.add("request/context", model="deepseek-flash", contextWindow=1000).flush()
    log.prompt().task("planning").job("j1", "started", "plan").task("awaiting-approval", DIAMOND).end().flush()
    log.command("task", "approve task-1 2", "Plan approved").task("active").flush()
    log.prompt("Go on", "task-supervisor").task(runs={"schema": "running"}).flush()
    log.add("todo/write", todos=[{"content": "read", "status": "in_progress"}]).reply("On it.", reasoning="Hm 🛒")
    log.call(command="pytest").add("approval/asked", id="a", toolName="bash", callId=log.call_id).flush()
    log.add("approval/decided", id="a", outcome="allowed-once").add("job/registered", jobId="b", label="pytest")
    log.add("job/settled", jobId="b").result("1 failed\n[exit code: 1]").flush()
    log.call("edit", file_path="a.py", old_string="a", new_string="b").result(meta={"diffs": [{"path": "a.py"}]})
    log.add("llm/retry", retry=1, maxRetries=5, failure={"code": "SERVER", "message": "busy"})
    log.call("Aurorix_wait").result().reply("Waiting for the review.").task("reviewing", runs={"schema": "reviewing"})
    decision = {
        "verdict": "pass",
        "finding": "Fine.",
        "requirements": [{"requirement": "works", "status": "satisfied"}],
    }
    times = {
        "startedAt": "2026-09-21T14:14:00Z",
        "finishedAt": "2026-09-21T14:14:10Z",
        "deadlineAt": "2026-09-21T14:24:00Z",
    }
    log.end().job("j2", "applied", stage="schema", decision=decision, **times).task(runs={"schema": "passed"}).flush()
    log.prompt("<task_gate>", "plugin:task-gate").call("task_rework_node", stage_id="schema", reason="Wrong key")
    log.task(runs={"schema": {"attempt": 2, "status": "pending"}}).result(json.dumps({"task": log.snapshot})).flush()
    log.add("team/task", task={"id": "t", "subject": "Team", "blockedBy": ["gone"]})
    log.add("tool-workflow/run-start", runId="w", name="count").add("tool-workflow/agent-start", runId="w", seq=1)
    log.add("tool-workflow/agent-end", runId="w", seq=1, outcome="completed").add("tool-workflow/run-end", runId="w")
    log.add("subagent/catalog", childId="c").add("schedule/change", operation="create", schedule={"id": "s"})
    log.add("goal/change", operation="create", goal={"objective": "Ship", "phase": "active"}).add("compaction/end")
    log.record({"id": "r", "taskId": "task-1", "title": "Fix", "rootNodeIds": ["cli"]}, "proposal", "-repair")
    log.record({"proposalId": "r"}, "decline", "-repair").record(
        {"id": "d", "mainSessionId": log.id}, "draft", "-draft"
    )
    log.call(command="sleep 9").command("pause", "force", "task force-paused").result(code="ABORTED").end("aborted")
    return log.flush().reload().queue("Later").flush()


def assert_same_spending_at_each_depth(session):
    whole = LogFollower(session)
    quick = LogFollower(session, "spending")
    whole.catch_up()
    quick.catch_up()
    assert quick.state.ledger.buckets == whole.state.ledger.buckets
    assert (quick.state.name, quick.state.cwd) == (whole.state.name, whole.state.cwd)
