"""`search` across every session."""

import pytest

from dsh_tui.sessions import home_reports
from tests.support.logs import Log
from tests.support.timelines import assert_skimming_finds_the_same_rows


@pytest.fixture(params=["alone", "in a pool"])
def either_way(request, monkeypatch):
    if request.param == "in a pool":
        monkeypatch.setattr(home_reports, "POOL_WORTH", 0)


@pytest.mark.usefixtures("either_way")
def test_rows_of_every_session_are_found_with_their_ids(cli):
    first = Log().title("Cart").prompt("Fix the cart").call(command="make").result("ok\nno such Coupon here\n").flush()
    second = first.child().prompt("看看 coupon").flush()
    Log().turn("Nothing of the kind")
    found = {row["id"]: (row["row"], row["excerpt"]) for row in cli("search", "COUPON", "--json").json_lines}
    assert found == {first.id: (1, "no such Coupon here"), second.id: (0, "看看 coupon")}
    assert [row["id"] for row in cli("search", "看看", "--json").json_lines] == [second.id]


def test_a_match_that_the_row_does_not_show_is_quoted(cli):
    log = Log().title("Cart").call(command="make").result("ok\nno such coupon\n").flush()
    heading, _date, row, excerpt = cli("search", "coupon").out.splitlines()
    assert (heading, "make" in row, excerpt.strip()) == (f"{log.id}  Cart", True, "no such coupon")


def test_only_rows_count(cli):
    Log().prompt("A coupon skill", "skill-catalog", form="catalog").offer("coupon").flush()
    ran = cli("search", "coupon")
    assert (ran.code, ran.out, ran.err) == (0, "", "No row has that text.\n")


def test_passing_over_lines_changes_no_row_that_is_found():
    log = Log().turn("Nothing yet").prompt("Find the coupon").reply("Looking")
    log.call(command="ls").result("a.py").call(command="grep coupon").result("[exit code: 1]").reply("No coupon")
    log.call(command="make").result("started background job bash-1").call("read", file_path="a.py").result("coupon")
    log.call(command="./coupon-server").result("started background job bash-2").add("job/settled", jobId="bash-2")
    log.end().task(plan={"coupon": []}).prompt("Another coupon").call(command="cat coupon").flush()
    assert_skimming_finds_the_same_rows(log.path, "coupon", "make", "background", "o")


def test_since_and_limit(cli):
    log = Log().turn("coupon one")
    log.time += 2 * 86_400_000
    log.turn("coupon two").turn("coupon three")

    def texts(*options):
        return [row["text"] for row in cli("search", "coupon", "--json", *options).json_lines]

    assert texts("--since", "2026-09-22") == ["coupon two", "coupon three"]
    assert texts("--limit", "1") == ["coupon three"]


@pytest.mark.usefixtures("either_way")
def test_a_log_that_cannot_be_read_is_named_and_hides_no_other(cli):
    good = Log().turn("coupon")
    bad = Log().turn("coupon")
    bad.path.unlink()
    bad.path.mkdir()
    ran = cli("search", "coupon", "--json")
    assert ([row["id"] for row in ran.json_lines], bad.id in ran.err) == ([good.id], True)


def test_empty_text_is_refused(cli):
    assert cli("search", " ").code == 2
