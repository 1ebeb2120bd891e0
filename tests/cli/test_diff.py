import pytest

from tests.support.logs import Log
from tests.support.workspaces import WorkingLog, make_repository, skip_a_test_and_commit


@pytest.fixture
def night(tmp_path):
    return skip_a_test_and_commit(make_repository(tmp_path / "shop"))


def test_stat_lists_files_commits_and_concerns(cli, night):
    _baseline, *files, commit, totals = cli("diff", night.id, "--stat").out.splitlines()
    assert files == [
        "M app/cart.py       +1 −1",
        "A app/discount.py   +1",
        "D legacy.py            −1",
        "M tests/test_app.py +1     ! test_dst is skipped",
    ]
    assert (commit.endswith(" Fix rounding"), totals) == (True, "+3 −2 · 1 commit")


def test_the_lines_follow_with_their_numbers(cli, night):
    assert "@@ -1,2 +1,2 @@\n def total(items):\n-    return sum(items)\n" in cli("diff", night.id).out


def test_json(cli, night):
    changes = cli("diff", night.id, "--json").json
    wanted = {"path": "legacy.py", "change": "deleted", "added": 0, "removed": 1, "by_session": True}
    assert wanted.items() <= changes["files"][2].items()
    assert (len(changes["base"]), changes["commits"][0]["subject"]) == (40, "Fix rounding")
    assert [concern["kind"] for concern in changes["concerns"]] == ["tests-weakened"]


def test_names_and_lines_cannot_drive_the_terminal(cli, tmp_path):
    log = WorkingLog(make_repository(tmp_path / "shop")).prompt().write("a\x1b[2J\n.txt", "\x1b]0;title\x07\u202e\n")
    out = cli("diff", log.id).out
    assert ("title" in out, set(out) & set("\x1b\x07\u202e")) == (True, set())


def test_a_missing_turn_and_a_missing_workspace_are_named(cli, night):
    assert "no turn 7" in cli("diff", night.id, "--turn", 7).err
    assert "/home/dev/shop is gone" in cli("diff", Log().turn().id).out
