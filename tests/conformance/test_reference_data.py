"""Our answers against the reference data: real hosts' recordings, published logs, damaged logs, supervised tasks."""

import fcntl
import json
import shutil
from contextlib import ExitStack

import pytest

from dsh_tui.log.home import Session
from dsh_tui.log.tail import Cursor, open_log, read_on
from dsh_tui.state.fold import apply
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.status import status_of_task
from dsh_tui.timeline.past import state_after
from tests.support import SHARED, reference_cases
from tests.support.stories import assert_same_spending_at_each_depth
from tests.support.timelines import assert_skimming_finds_the_same_rows

DATA = SHARED / "data"


def expected(folder):
    path = DATA / folder / "expected.json"
    return json.loads(path.read_text()) if path.exists() else {}


def picked(actual, like):
    return {key: picked(actual[key], value) for key, value in like.items()} if isinstance(like, dict) else actual


def names_in(folder, count):
    return reference_cases({name: name for name in expected(folder) if not name.startswith("_")}, count)


@pytest.mark.parametrize("name", names_in("recordings", 75))
def test_recording(name, cli, tmp_path, monkeypatch):
    case = expected("recordings")[name]
    home = shutil.copytree(DATA / "recordings" / name, tmp_path / "home")
    monkeypatch.setenv("DSH_TASK_CONTROL_STATE_DIR", str(home / "task-control"))
    with ExitStack() as held:
        for session in case["locked"]:
            (lock,) = home.glob(f"sessions/*/{session}/session.lock")
            fcntl.flock(held.enter_context(lock.open()), fcntl.LOCK_EX)
        cold, cached = (cli("status", case["session"], "--json", "--home", home).json for _run in range(2))
        assert cli("status", case["session"], "--home", home).code == 0
    assert picked(cold, case["expect"]) == case["expect"]
    assert cached == cold
    assert bool(cold["warnings"]) == name.endswith("two-writers")
    assert cli("log", case["session"], "--home", home).out


PUBLISHED = {str(path.relative_to(DATA)): path for path in sorted(DATA.glob("public-logs/**/*.jsonl*"))}


@pytest.mark.parametrize("path", reference_cases(PUBLISHED, 51))
def test_no_published_log_is_ever_in_a_loop(path):
    state = SessionState()
    with open_log(path) as file:
        for event in read_on(file, Cursor()):
            apply(state, event)
            assert state.loops.loop is None
    assert state.events


@pytest.mark.parametrize("path", reference_cases(PUBLISHED, 51))
def test_reading_only_for_spending_gives_the_same_ledger(path):
    assert_same_spending_at_each_depth(Session(path.parent, path))


@pytest.mark.parametrize("path", reference_cases(PUBLISHED, 51))
def test_published_log(path, cli):
    status = cli("status", path, "--json").json
    assert status["status"] != "unreadable"
    assert status["events"] > 0
    # Other readers' fixtures break the host's rules on purpose.
    unwanted = ("skipped", "shape") if "deepseek-harness" in str(path) else ("skipped",)
    assert not [warning for warning in status["warnings"] if any(word in warning for word in unwanted)]
    assert cli("log", path, "--json").json_lines
    assert_skimming_finds_the_same_rows(path, "the", "error")


@pytest.mark.parametrize("name", names_in("awkward", 10))
def test_awkward_log(name, cli):
    case = expected("awkward")[name]
    status = cli("status", "0a1b", "--json", "--home", DATA / "awkward" / name).json
    status["warns"] = bool(status["warnings"])
    assert picked(status, {"warns": False} | case) == {"warns": False} | case


# For the answers that are given in words: a command, and what it must print.
IN_WORDS = {
    "subagent-spend": ("status", "tokens", "900k"),
    "goal-spinning": ("status", "155", "256"),
    "same-call-40-times": ("status", "40"),
    "stale-todo": ("dag", "from turn 1", "left open"),
    "long-retry": ("status", "3h 0m"),
    "three-days": ("log", "21", "23 Sep"),
    "turn-blocked": ("status", "refused"),
    "search-rows": ("log", "apply_coupon", "**/*.sql"),
    "orphan-child": ("ls", "Check prices", "parent"),
    "sup-closed": ("status", "◇", "without final acceptance"),
    "sup-released": ("log", "skipped"),
    "sup-plan-skipped": ("log", "without a review"),
    "sup-task-deadline": ("status", "deadline"),
    "sup-execution-budget": ("status", "review retries are used up", "Review ran out of time"),
    "sup-repair-stalled": ("status", "node a", "Rounding is still wrong"),
    "sup-replan": ("log", "planning"),
}


@pytest.mark.parametrize("name", names_in("reported", 29))
def test_reported_log(name, cli, tmp_path):
    case = expected("reported")[name]
    folder = shutil.copytree(DATA / "reported" / name, tmp_path / name)
    if name == "custom-root":
        listing = cli("ls", "--home", folder / "logs")
        assert "shop" in listing.out or "sessions" in listing.err
        return
    main_logs = sorted(folder.glob("sessions/*/session-*/session*.jsonl"))
    if name == "blank-session":
        main_logs[0].touch()
    targets = [folder / path for path in case.get("paths", [])] or [case.get("session") or "latest"]
    with ExitStack() as held:
        for log in main_logs if case.get("hold_lock") else []:
            fcntl.flock(held.enter_context(log.with_name("session.lock").open("w")), fcntl.LOCK_EX)
        for target in targets:
            if wanted := case.get("status_json"):
                status = cli("status", target, "--json", "--home", folder).json
                assert picked(status, wanted) == wanted
                children = [child["child"] for child in status["watchdog"]]
                assert children == case.get("watchdog_children", children)
        if "log_json_tool_rows_failed" in case or "log_json_rows_of_kind_tool" in case:
            rows = cli("log", "latest", "--json", "--home", folder).json_lines
            failed = [row["failed"] for row in rows if row["kind"] == "tool"]
            assert failed == case.get("log_json_tool_rows_failed", [False] * case.get("log_json_rows_of_kind_tool", 0))
        if name in IN_WORDS:
            command, *phrases = IN_WORDS[name]
            printed = cli(command, *([] if command == "ls" else targets), "--home", folder).out
            assert [phrase for phrase in phrases if phrase not in printed] == [], printed


CHECKPOINTS = {
    point["checkpoint"]: (name, point) for name, points in expected("supervisor").items() for point in points
}


@pytest.mark.parametrize("checkpoint", reference_cases(CHECKPOINTS, 13))
def test_supervisor_checkpoint(checkpoint, cli, tmp_path):
    name, point = checkpoint
    parts = ["04-complete-repair-history.jsonl", name] if "tail" in name else [name]
    log = tmp_path / "log.jsonl"
    log.write_bytes(b"".join((DATA / "supervisor" / part).read_bytes() for part in parts))

    task = cli("status", log, "--json", "--at", point["throughSeq"]).json["task"]
    assert (task["id"], task["revision"], task["phase"]) == (point["taskId"], point["revision"], point["phase"])
    assert (task["preview"], task["pause_reason"]) == (point["planIsPreview"], point["pauseReason"])
    assert (task["actions"], task["passed"]) == (point["actions"], point["passed"])
    for node, wanted in zip(task["nodes"], point["nodes"], strict=True):
        assert node["depends_on"] == wanted["dependsOn"]
        assert all(node[key] == wanted[key] for key in ("id", "status", "attempt", "label", "executor")), node

    supervisor = state_after(Session(tmp_path, log), point["throughSeq"]).supervisor
    now = status_of_task(supervisor, supervisor.current, point["assumed"]["now"])
    job = list(supervisor.jobs.values())[-1]
    assert not supervisor.broken_chain
    assert (now.armed, now.review is not None) == (point["assumed"]["armed"], point["assumed"]["reviewing"])
    assert [node.redo and node.redo.root for node in now.nodes] == [node["reworkRoot"] for node in point["nodes"]]
    folded = {
        "acceptanceCycle": now.task.acceptance_cycle,
        "planVersion": now.task.plan_version,
        "approvedPlanVersion": now.task.approved_plan_version,
        "ready": [node.stage.id for node in now.nodes if node.ready],
        "reviews": [[verdict.stage_id, verdict.verdict] for verdict in now.history.verdicts.values()],
        "jobsInSession": len(supervisor.jobs),
        "lastJob": {
            "kind": job.kind,
            "stageId": job.stage_id,
            "status": job.status,
            "attempt": job.attempt,
            "revision": job.revision,
        },
        "reworks": len(now.history.reworks),
        "repairs": [
            {"status": repair.status, "roots": repair.root_node_ids, "affected": repair.affected_node_ids}
            for repair in supervisor.repairs.values()
        ],
        "archivedTasks": [history.task.title for history in supervisor.tasks.values() if history is not now.history],
    }
    assert folded == {key: point[key] for key in folded}
