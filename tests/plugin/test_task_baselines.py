"""Which changes a reviewer is shown, and what it is told when a task's snapshots are missing."""

import os

import pytest

from dsh_tui.plugin.task.baselines import WHOLE_TASK, Baselines
from dsh_tui.rules.task import tools
from tests.support.simulated_task import SimulatedTask, planned

TEST = "def test_a():\n    assert 1\n    assert 2\n"


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "shop" / "tests").mkdir(parents=True)
    (tmp_path / "shop" / "tests" / "test_a.py").write_text(TEST)
    return tmp_path / "shop"


async def test_a_workers_changes_are_found_without_a_look_at_the_rest_of_the_workspace(workspace, monkeypatch):
    baselines = Baselines("session", "task", str(workspace), work_has_begun=False)
    await baselines.keep(WHOLE_TASK)
    monkeypatch.delattr("pygit2.Index.diff_to_workdir")
    (workspace.parent / "outside").mkdir()
    (workspace / "link").symlink_to("../outside")
    files = ["tests", "new/a.txt", "link/b.txt", "never.txt"]
    await baselines.keep("a", files)

    (workspace / "tests" / "test_a.py").unlink()
    (workspace / "tests" / "huge").write_bytes(bytes(3 << 20))
    (workspace / "tests" / "up").symlink_to("..")
    os.mkfifo(workspace / "tests" / "pipe")
    for path in (
        "new/a.txt",
        "link/b.txt",
        "other.txt",
        "tests/__pycache__/a.pyc",
        "tests/.git/HEAD",
        "tests/价格.txt",
    ):
        (workspace / path).parent.mkdir(exist_ok=True)
        (workspace / path).write_text(path)
    changes = await baselines.changes("a", files)
    shown = [line.split()[1] for line in changes.text.splitlines() if line.startswith("===")]
    assert shown == ["tests/test_a.py:", "new/a.txt:", "tests/huge:", "tests/up:", "tests/价格.txt:"]
    assert [doubt.split()[0] for doubt in changes.doubts] == ["tests/test_a.py:"]


@pytest.mark.parametrize("files", [["tests"], ["tests/test_a.py"], []], ids=["the same", "other files", "no worker"])
async def test_what_a_worker_weakened_shows_in_whichever_attempt_follows(workspace, files):
    await Baselines("session", "task", str(workspace), work_has_begun=False).keep("a", ["tests"])
    (workspace / "tests" / "test_a.py").write_text(TEST.replace("    assert 2\n", ""))
    restarted = Baselines("session", "task", str(workspace), work_has_begun=True)
    await restarted.keep("a", files)
    (doubt,) = (await restarted.changes("a", files)).doubts
    assert doubt.startswith("tests/test_a.py")


async def test_a_reviewer_is_told_that_a_forks_changes_begin_late(tmp_path):
    async def doubts(session_id, *, work_has_begun):
        baselines = Baselines(session_id, "task", str(tmp_path), work_has_begun=work_has_begun)
        await baselines.keep("a")
        return (await baselines.changes("a")).doubts

    assert await doubts("original", work_has_begun=False) == []
    # After a restart the snapshots are still there.
    assert await doubts("original", work_has_begun=True) == []
    for _restart in range(2):
        assert "are missing" in (await doubts("fork", work_has_begun=True))[0]


def test_work_counts_as_begun_after_a_failed_attempt_and_under_a_new_plan():
    task = SimulatedTask()
    nodes = [planned("a")]
    task.run_well(nodes)
    task.command("approve")
    task.advance(idle=True)
    task.do(tools.report_node, tools.ReportArguments("a", "Done."))
    task.finish(task.work[0], well=False)
    assert task.history.has_unaccepted_work
    task.command("edit Build another converter")
    task.run_well(nodes)
    assert (task.task.phase, task.history.nodes.settled) == ("awaiting-approval", 0)
    assert task.history.has_unaccepted_work
    task.command("approve")
    task.run_well(nodes)
    assert (task.task.phase, task.history.has_unaccepted_work) == ("complete", False)
