"""Finding a session, and finding a row in it."""

import os

import pytest

from dsh_tui.errors import Problem
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.timeline.places import find_place
from dsh_tui.timeline.row_text import full_text
from dsh_tui.timeline.search import search
from dsh_tui.units import clock
from tests.support.logs import Log


@pytest.fixture
def sessions():
    cart = Log(session_id="session-ab12").title("First name").turn().title("Fix the 购物车 cart").flush()
    shop = Log(session_id="session-ab34").title("Deploy the shop").flush()
    child = shop.child(session_id="cd56").title("Deploy the shop, part one").flush()
    for age, log in enumerate([child, shop, cart]):
        os.utime(log.path, (0, 1000 - age))
    return cart, shop


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("session-ab12", "session-ab12"),
        ("ab1", "session-ab12"),
        ("session-ab3", "session-ab34"),
        ("cd", "cd56"),
        ("CART 购物", "session-ab12"),
        ("deploy", "session-ab34"),
        ("latest", "session-ab34"),
    ],
)
def test_a_session_is_named_in_many_ways(wanted, found, sessions, cli):
    assert cli("status", wanted, "--json").json["id"] == found


def test_a_path_needs_no_home(sessions, cli, monkeypatch):
    monkeypatch.setenv("DSH_HOME", "/nonexistent")
    for path in (sessions[0].path, sessions[0].folder):
        assert cli("status", path, "--json").json["id"] == "session-ab12"


@pytest.mark.parametrize(("wanted", "message"), [("ab", "2 sessions match"), ("first name", "No session matches")])
def test_a_miss_lists_the_candidates(wanted, message, sessions, cli):
    code, out, err = cli("attach", wanted)
    assert (code, out) == (1, "")
    assert message in err
    assert "session-ab12  Fix the 购物车 cart" in err
    assert "session-ab34  Deploy the shop" in err


def test_a_missing_or_empty_home_says_so(cli, tmp_path):
    assert "no DSH home at" in cli("status", "latest").err
    assert "no sessions in" in cli("status", "latest", "--home", tmp_path).err
    assert "no file or folder" in cli("status", tmp_path / "session.jsonl").err


def timeline_of(log):
    follower = LogFollower(log.flush().session, with_timeline=True)
    follower.catch_up()
    return follower.timeline


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("NEEDLE", [0, 1, 2, 4]),
        ('"quoted"', [1]),
        ("c:\\tmp/x", [2]),
        ("购物", [3]),
        ("ÉCOLE", [4]),
        ("callId", []),
        ("no such", []),
    ],
)
def test_search_finds_what_a_person_would_read(query, rows):
    log = Log().prompt("a needle").call(command='grep "quoted" Needle').result()
    log.call(command="ls").result("C:\\tmp/x needle").reply("needle école", reasoning="购物车").end()
    timeline = timeline_of(log)
    assert sorted(set().union(*search(timeline, query, len(timeline.rows)))) == rows


@pytest.mark.parametrize(("query", "rows"), [("failed tests", [1]), ("3 passed", [1]), ("bold words.", [2])])
def test_search_looks_through_colour_and_emphasis(query, rows):
    log = (
        Log().prompt().call().result("\x1b[31mFAILED\x1b[0m tests\n3 pas\x1b[1msed").reply("**bold** **words**.").end()
    )
    timeline = timeline_of(log)
    assert sorted(set().union(*search(timeline, query, len(timeline.rows)))) == rows


def test_go_to_a_turn_or_a_time():
    log = Log()
    for number in range(1, 6):
        log.turn(f"prompt {number}")
        log.time += 3_600_000
    timeline = timeline_of(log)

    def text_at(wanted):
        (row,) = timeline.read([find_place(timeline, len(timeline.rows), 5, wanted)])
        return full_text(row.kind, row.event)

    assert [text_at(turn) for turn in ("1", "3", "5")] == ["prompt 1", "prompt 3", "prompt 5"]
    assert text_at(clock(timeline.rows.seconds[9] * 1000, "%H:%M")) == "prompt 4"
    for wrong in ("6", "25:00", "noon"):
        with pytest.raises(Problem):
            text_at(wrong)
