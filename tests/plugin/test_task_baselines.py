"""What a reviewer is told when a task's snapshots are missing."""

from dsh_tui.plugin.task.baselines import Baselines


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
