"""Our answers against the reference data: real hosts' recordings, published logs, damaged logs, supervised tasks."""

import fcntl
import json
import shutil
from contextlib import ExitStack

import pytest

from dsh_tui.log.home import Session
from dsh_tui.state.task.status import status_of_task
from dsh_tui.timeline.past import state_after
from tests.support import SHARED, needs_shared

pytestmark = needs_shared
DATA = SHARED / "data"


def expected(folder):
    path = DATA / folder / "expected.json"
    return json.loads(path.read_text()) if path.exists() else {}


def picked(actual, like):
    return {key: picked(actual[key], value) for key, value in like.items()} if isinstance(like, dict) else actual


@pytest.mark.parametrize(("name", "case"), expected("recordings").items(), ids=list(expected("recordings")))
def test_recording(name, case, cli, tmp_path, monkeypatch):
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


@pytest.mark.parametrize(
    "path", sorted(DATA.glob("public-logs/**/*.jsonl*")), ids=lambda path: "/".join(path.parts[-2:])
)
def test_published_log(path, cli):
    status = cli("status", path, "--json").json
    assert status["status"] != "unreadable"
    assert status["events"] > 0
    # Other readers' fixtures break the host's rules on purpose.
    unwanted = ("skipped", "shape") if "deepseek-harness" in str(path) else ("skipped",)
    assert not [warning for warning in status["warnings"] if any(word in warning for word in unwanted)]
    assert cli("log", path, "--json").json_lines


@pytest.mark.parametrize(("name", "case"), expected("awkward").items(), ids=list(expected("awkward")))
def test_awkward_log(name, case, cli):
    status = cli("status", "0a1b", "--json", "--home", DATA / "awkward" / name).json
    status["warns"] = bool(status["warnings"])
    assert picked(status, {"warns": False} | case) == {"warns": False} | case


@pytest.mark.parametrize(
    ("name", "point"),
    [
        pytest.param(name, point, id=point["checkpoint"])
        for name, points in expected("supervisor").items()
        for point in points
    ],
)
def test_supervisor_checkpoint(name, point, cli, tmp_path):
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
