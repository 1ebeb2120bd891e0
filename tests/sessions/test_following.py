"""Whatever happens to a log, following it gives the same as reading it whole; so does the cache."""

import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.log.home import Session
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.state.session import pack_state
from dsh_tui.store import cache
from dsh_tui.store.folders import cache_dir
from dsh_tui.timeline import index as timeline
from tests.support.logs import Log, frame
from tests.support.stories import assert_same_spending_at_each_depth, busy_log


def answers(follower):
    rows = follower.timeline.read(range(len(follower.timeline.rows)))
    return pack_state(follower.state), rows, follower.cut_short


def cold(session, tmp_path_factory):
    """A copy has no cache entry."""
    follower = LogFollower(Session(shutil.copytree(session.folder, tmp_path_factory.mktemp("cold") / "s")), "timeline")
    follower.catch_up()
    return answers(follower)


def stored(tmp_path_factory, form):
    log = busy_log(tmp_path_factory.mktemp("home"), session_id="session-1", compressed=form == "frames")
    content = log.path.read_bytes()
    if form == "spread":
        content = json.dumps(list(map(json.loads, content.splitlines())), indent=2).encode()
    return log, frame(content) if form == "one frame" else content


FORMS = st.sampled_from(["frames", "plain", "one frame", "spread"])


@given(form=FORMS, damaged=st.booleans(), data=st.data())
def test_however_the_bytes_arrive(form, damaged, data, tmp_path_factory):
    log, content = stored(tmp_path_factory, form)
    places = st.integers(0, len(content) - 1)
    if damaged:
        at = data.draw(places)
        content = content[:at] + data.draw(st.binary(max_size=8)) + content[at + data.draw(st.integers(0, 300)) :]
    log.path.write_bytes(b"")
    follower, written = LogFollower(log.session, "timeline"), 0
    for cut in [*sorted(data.draw(st.lists(places, max_size=12))), len(content)]:
        with log.path.open("ab") as file:
            written += file.write(content[written:cut])
        follower.catch_up()
    assert answers(follower) == cold(log.session, tmp_path_factory)


@given(seed_length=st.integers(0, 40))
def test_reading_only_for_spending_gives_the_same_ledger_wherever_a_fork_begins(seed_length, tmp_path_factory):
    log = Log(tmp_path_factory.mktemp("home"), version=0, seedLength=seed_length)
    for _turn in range(4):
        log.prompt().reply().call().result().reply().end()
    assert_same_spending_at_each_depth(log.flush().session)


def test_what_was_read_only_for_spending_never_stands_in_for_a_status(cli):
    log = Log().prompt().reply().call(command="pytest").result("1 failed\n[exit code: 1]").reply().end().flush()
    assert cli("usage", "--json").json_lines
    status = cli("status", log.id, "--json").json
    assert (status["tool_calls"], status["warnings"]) == (1, [])
    assert [concern["kind"] for concern in status["concerns"]] == ["check-failed"]


def test_a_first_byte_does_not_decide_what_kind_of_file_it_is(tmp_path_factory):
    log, content = stored(tmp_path_factory, "one frame")
    follower = LogFollower(log.session)
    for size in (1, len(content)):
        log.path.write_bytes(content[:size])
        follower.catch_up()
    assert (follower.state.turns, follower.state.flaws) == (3, {})


@given(form=FORMS, through_cache=st.booleans(), data=st.data())
def test_wherever_it_is_cut_and_repaired(form, through_cache, data, tmp_path_factory):
    log, content = stored(tmp_path_factory, form)
    follower = LogFollower(log.session, "timeline")
    log.path.write_bytes(content)
    for _repair in range(3):
        follower.catch_up()
        if through_cache:
            follower.save()
            follower = LogFollower(log.session, "timeline")
        os.truncate(log.path, data.draw(st.integers(0, log.path.stat().st_size)))
        for _turn in range(data.draw(st.integers(0, 8))):
            log.turn()
    follower.catch_up()
    assert answers(follower) == cold(log.session, tmp_path_factory)


@pytest.mark.parametrize("grows", [False, True])
def test_the_cache_is_not_trusted_after_an_edit_in_the_middle(grows, cli):
    log = Log(compressed=False).title("before").turn().turn()
    assert cli("status", log.id, "--json").json["title"] == "before"
    with log.path.open("r+b") as file:
        file.write(log.path.read_bytes().replace(b"before", b"behind"))
    if grows:
        log.turn()
    assert cli("status", log.id, "--json").json["title"] == "behind"


def test_the_cache_spares_the_fold_until_the_fold_changes(monkeypatch):
    def folds():
        progress, follower = [], LogFollower(log.session)
        follower.catch_up(progress.append)
        follower.save()
        assert follower.state.turns == 1
        return bool(progress)

    log = Log().turn()
    assert (folds(), folds()) == (True, False)
    monkeypatch.setattr(cache, "_fold_version", lambda: b"next")
    assert folds()


def test_the_cache_is_private_bounded_and_disposable(monkeypatch, cli):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 3000)
    logs = [Log().turn() for _number in range(12)]
    for log in logs:
        cli("status", log.id)
    files = list(cache_dir().iterdir())
    assert 0 < sum(file.stat().st_size for file in files) <= 3000
    assert {path.stat().st_mode & 0o077 for path in [cache_dir(), *files]} == {0}
    for file in files:
        file.write_bytes(file.read_bytes()[:-9])
    assert cli("status", logs[-1].id, "--json").json["turns"] == 1


def test_watching_needs_no_folder_of_our_own(own_folders, cli):
    for name in ("cache", "state", "config"):
        (own_folders / name).write_text("a file where a folder should be")
    log = Log().turn()
    assert cli("status", log.id, "--json").json["status"] == "done"
    assert cli("log", log.id).code == 0


def test_a_log_that_goes_away_and_comes_back(tmp_path):
    log = Log(version=0).turn()
    follower = LogFollower(log.session)
    follower.catch_up()
    log.folder.rename(tmp_path / "away")
    follower.catch_up()
    assert "No such file" in follower.trouble
    (tmp_path / "away").rename(log.folder)
    Log(session_id=log.id).turn().turn()
    follower.catch_up()
    assert (follower.trouble, follower.state.header.version, follower.state.turns) == (None, 4, 2)


def test_a_state_that_was_handed_out_never_changes():
    log = Log().turn()
    follower = LogFollower(log.session)
    follower.catch_up()
    first = follower.state
    log.turn()
    assert follower.catch_up()
    assert (first.turns, follower.state.turns) == (1, 2)


def test_the_state_at_any_row_is_the_state_of_the_log_cut_there(monkeypatch):
    monkeypatch.setattr(timeline, "_CHECKPOINT_SPACING", 500)
    monkeypatch.setattr(timeline, "_CHECKPOINT_BUDGET", 8000)
    log = busy_log(compressed=False)
    whole, content = LogFollower(log.session, "timeline"), log.path.read_bytes()
    whole.catch_up()
    short = Log(compressed=False)
    for position in whole.timeline.rows.positions:
        short.path.write_bytes(content[: content.index(b"\n", position) + 1])
        assert whole.timeline.state_at(position) == short.report().state
