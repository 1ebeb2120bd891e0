"""`report`: a night, written up for a colleague."""

import pytest
from markdown_it import MarkdownIt

from dsh_tui.units import now_ms
from tests.support.logs import Log
from tests.support.workspaces import make_repository, skip_a_test_and_commit

KEY = "sk-" + "a1b2" * 8


def tonight(**header):
    return Log(start=now_ms() - 3_600_000, **header)


def test_a_night_has_totals_on_top_and_whatever_needs_a_look_first(cli, tmp_path):
    tonight().title("Write the docs").add("request/context", model="deepseek-flash").turn("Document it", "Written.")
    skipper = skip_a_test_and_commit(make_repository(tmp_path / "shop"))
    failing = tonight().title("Upgrade Django").prompt("Upgrade it").call(command="pytest -q")
    failing.result("[exit code: 1]").end("error").flush()
    failing.child().turn()
    Log().title("Last month").turn()
    tonight().flush()

    night = cli("report", "--json").json
    assert [each["title"] for each in night["sessions"]] == ["Upgrade Django", "Fix cart rounding", "Write the docs"]
    assert (night["totals"]["statuses"], night["totals"]["with_concerns"]) == ({"failed": 1, "done": 2}, 2)
    assert (night["totals"]["files"], night["totals"]["spent"]["input"]) == (4, 300)
    upgrade, rounding, docs = night["sessions"]
    assert (upgrade["request"], upgrade["subagents"], upgrade["worked_ms"]) == ("Upgrade it", 1, 9000)
    assert [(check["command"], check["passed"]) for check in upgrade["checks"]] == [("pytest -q", False)]
    assert [concern["kind"] for concern in rounding["concerns"]] == ["tests-weakened"]
    assert (docs["answer"], docs["spent"]["cost"] > 0) == ("Written.", True)

    printed = cli("report").out
    assert printed.index("**3 sessions:** 1 failed, 2 done, 2 to look at twice") < printed.index("## Upgrade Django")
    for words in ("- D `legacy.py` +0 -1", "Fix rounding", "All tests pass.", "**failed**: `pytest -q`", "Estimated"):
        assert words in printed
    assert [each["id"] for each in cli("report", skipper.id, "--json").json["sessions"]] == [skipper.id]
    assert "Last month" in cli("report", "--since", "2026-01-01").out


def test_a_cached_report_is_the_same_and_follows_the_log(cli, tmp_path):
    log = skip_a_test_and_commit(make_repository(tmp_path / "shop"))
    cold, cached = (cli("report", log.id).out for _run in range(2))
    assert cached == cold
    log.prompt().write("NOTES.md", "Rounding\n").end().flush()
    assert "A `NOTES.md`" in cli("report", log.id).out


def test_a_subagent_named_beside_its_parent_counts_once(cli):
    parent = Log().turn()
    child = parent.child().turn()
    assert cli("report", parent.id, child.id, parent.id, "--json").json["totals"]["spent"]["input"] == 200


def test_an_empty_night_says_so(cli):
    Log().turn()
    assert "No session did anything" in cli("report").out


def test_text_from_logs_stays_text(cli):
    markup = "![x](http://a.invalid/x) <img src=x> | **b** _i_ `c` ~~s~~ \x1b]0;t\x07"
    for _twice in range(2):
        log = tonight(cwd=f"/tmp/`{markup}").title("# " + markup).prompt(f"```\n{markup}\n# Heading")
        log.call(command=f"pytest {markup}").result("[exit code: 1]").reply(f"`````\n\n{markup}?").end().flush()
    printed = cli("report").out
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(printed)
    for tag in ("<img", "<a ", "<em>", "<s>", "<strong>b", "<code>c<", "\x1b"):
        assert tag not in html
    assert (html.count("<h1>"), html.count("<h2>"), html.count("<td>")) == (1, 2, 10)


def test_credentials_are_masked_everywhere(cli):
    log = tonight().title(f"Rotate {KEY}").prompt(f"Use {KEY}").call(command=f"API_KEY={KEY} pytest")
    log.result("[exit code: 1]").reply(f"Is {KEY} right?").end().flush()
    waiting = tonight().prompt().call(command=f"curl -H 'Authorization: Bearer {KEY}'")
    waiting.add("approval/asked", id="a", toolName="bash", callId=waiting.call_id).flush()
    with waiting.held():
        for printed in (cli("report").out, cli("report", "--json").out):
            assert "a1b2" not in printed
            assert printed.count("[masked") >= 6


@pytest.mark.parametrize("wait", ["approval", "question", "pause"])
@pytest.mark.parametrize("is_over", [True, False])
def test_a_wait_for_a_person_is_not_time_worked(cli, wait, is_over):
    log = tonight().prompt().call("ask_user_question" if wait == "question" else "bash")
    pause = {"session": log.id, "stage": "paused", "mode": "safe-wait", "since": log.time}
    if wait == "approval":
        log.add("approval/asked", id="a", toolName="bash", callId=log.call_id)
    elif wait == "pause":
        log.own_record("pause", pause)
    log.time += 1_800_000
    if is_over and wait == "approval":
        log.add("approval/decided", id="a", outcome="allowed-once")
    elif is_over and wait == "pause":
        log.own_record("pause", pause | {"stage": "over"})
    if is_over:
        log.result()
        log.time += 60_000
    log.end("completed" if is_over else "aborted").flush()
    assert cli("report", "--json").json["totals"]["worked_ms"] // 60_000 == int(is_over)
