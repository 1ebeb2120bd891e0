"""What a reviewer is told when a task's snapshots are missing."""

from dsh_tui.plugin.task.baselines import Baselines
from dsh_tui.rules.task import tools
from tests.support.simulated_task import SimulatedTask, planned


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
