"""What each kind of row says, through `log`."""

import pytest

from dsh_tui.text import plain
from dsh_tui.timeline.listing import FILTERS, Listing
from dsh_tui.timeline.search import search
from dsh_tui.timeline.summary import summarise
from dsh_tui.views.rows import row_line
from tests.support.logs import Log, line, text
from tests.support.timelines import timeline_of

DAY_MS = 86_400_000


@pytest.fixture
def rows(cli):
    return lambda log, *options: cli("log", log.flush().id, "--json", *options).json_lines


def said(row):
    return row["label"], row["summary"], row["outcome"]


def edit_queued(log, words):
    log.queued = log.queued | {"content": text(words)}
    change = {"target": "next-turn", "start": 0, "removedCount": 1, "outcome": "canceled"}
    return log.add("agent/inbox/spliced", **change, inserted=[log.queued])


def withdraw(log):
    return log.add("agent/inbox/spliced", target="next-turn", start=0, removedCount=1, inserted=[], outcome="canceled")


@pytest.mark.parametrize(
    ("output", "error", "outcome"),
    [
        ("(no output)\n[killed by signal: SIGKILL]", "", "✗ SIGKILL"),
        ("(no output)\n[timed out after 5ms]\n[killed by signal: SIGTERM]", "", "✗ timed out"),
        ("gone wrong\n[Command finished with exit code 2]", " · gone wrong", "✗ exit 2"),
        (
            "[stderr]\nAssertionError: 1 != 2\n\nFAILED (failures=1)\n[exit code: 1]",
            " · AssertionError: 1 != 2",
            "✗ exit 1",
        ),
        ("a.c:3: error: no `;`\nmake: *** [all] Error 1\n[exit code: 2]", " · a.c:3: error: no `;`", "✗ exit 2"),
    ],
)
def test_a_failed_command_says_how_and_why(rows, output, error, outcome):
    (row,) = rows(Log().call(command="make").result(output))
    assert (said(row), row["failed"]) == (("bash", "make" + error, outcome), True)


def test_a_long_command_leaves_room_for_its_error():
    timeline = timeline_of(Log().call(command="pytest " + "-x " * 90).result("KeyError: 'a'\n[exit code: 1]"))
    assert "… · KeyError: 'a'" in plain(row_line(summarise(timeline.read([0])[0]), 80, None))


def start_job(log):
    log.start().call(command="npm start").add("job/registered", jobId="bash-1", toolCall={"callId": log.call_id})
    return log.result("started background job bash-1").end()


def test_a_background_command_is_open_until_its_job_settles(rows):
    log = start_job(Log())
    assert (rows(log)[0]["outcome"], rows(log)[0]["open"]) == ("in the background", True)
    row = rows(log.add("job/settled", jobId="bash-1", status="completed", detail="exit code: 3"))[0]
    assert (row["outcome"], row["open"], row["failed"], row["duration_ms"]) == ("✗ exit 3", False, True, 4000)


def test_a_job_that_settles_before_its_call_returns(rows):
    log = Log().call(command="false").add("job/registered", jobId="bash-1")
    log.add("job/settled", jobId="bash-1", status="completed", detail="exit code: 1")
    assert rows(log.result("started background job bash-1"))[0]["outcome"] == "✗ exit 1"


def test_a_job_whose_host_went_away_has_no_known_outcome(rows):
    assert rows(start_job(Log()).reload())[0]["outcome"] == "■ outcome unknown"


@pytest.mark.parametrize(("decision", "outcome", "took"), [("allowed-once", "✓", 1000), ("rejected", "✗ denied", None)])
def test_waiting_for_approval_is_not_running(rows, decision, outcome, took):
    log = Log().start().call(command="make")
    log.add("approval/asked", id="a", callId=log.call_id)
    assert rows(log)[0]["outcome"] == "awaits approval"
    log.time += 3_600_000
    row = rows(log.add("approval/decided", id="a", outcome=decision).result(error=decision == "rejected"))[0]
    assert (row["outcome"], row["duration_ms"]) == (outcome, took)


def test_an_edited_prompt_is_shown_and_found_as_it_was_delivered(rows):
    log = edit_queued(Log().queue("deploy to PRODUCTION"), "deploy to STAGING")
    assert [(row["text"], row["delivery"]) for row in rows(log)] == [("deploy to STAGING", "queued")]
    (row,) = rows(log.start().deliver())
    assert (row["text"], row["delivery"], row["delivered_at"]) == ("deploy to STAGING", "delivered", log.time)
    assert row["outcome"] == "delivered 14:13:25, edited"
    found = {word: set().union(*search(timeline_of(log), word, 1)) for word in ("production", "staging")}
    assert found == {"production": set(), "staging": {0}}


def test_a_withdrawn_prompt_and_a_lost_one_say_so(rows):
    log = withdraw(Log().queue("never mind")).queue("hello").start()
    log.add("agent/inbox/spliced", target="next-turn", start=0, removedCount=1, inserted=[]).end("aborted")
    found = [(row["delivery"], row["outcome"], row["failed"]) for row in rows(log)[:2]]
    assert found == [("withdrawn", "withdrawn", False), ("lost", "✗ never delivered", True)]


def test_a_pruned_result_adds_no_row_and_keeps_the_original(rows):
    log = Log().start().call(command="cat big").result("all of it").end()
    message = {"toolCallId": log.call_id, "content": text("[pruned]")}
    pruned = {"type": "tool/result", "seq": log.seq, "data": {"message": message}, "surfaceOp": {"op": "replace"}}
    log.pending.append(line(pruned))
    assert [row["result"] for row in rows(log) if row["kind"] == "tool"] == ["all of it"]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("grep", {"path": "/home/dev/shop/app", "pattern": "apply_coupon"}, ("grep", "apply_coupon in app")),
        ("glob", {"path": "/home/dev/shop", "pattern": "**/*.sql"}, ("glob", "**/*.sql")),
        ("read", {"file_path": "/etc/hosts", "offset": 10, "limit": 5}, ("read", "/etc/hosts:10-14")),
        ("edit", {"file_path": "a.py", "old_string": "a\nb", "new_string": "a\nc\nd"}, ("edit", "a.py +2 −1")),
        ("write", {"file_path": "a.py", "content": "a\nb\n"}, ("write", "a.py +2")),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, ("read", "a.py")),
        ("str_replace_editor", {"command": "insert", "path": "a.py", "new_str": "x"}, ("edit", "a.py +1")),
        ("web_search", {"queries": ["zstd frames", "libgit2"]}, ("web_search", "zstd frames · libgit2")),
        ("exit_plan_mode", {"plan": "# Add a flag\n\n- step"}, ("plan", "Add a flag")),
        ("terminal_send", {"sessionId": "pty-1", "text": "ls"}, ("terminal", "send ls")),
        ("mcp__db__query", {"sql": "select 1", "limit": 5}, ("mcp", "db query select 1 · limit 5")),
    ],
)
def test_a_call_says_what_matters(rows, tool, arguments, expected):
    (row,) = rows(Log().call(tool, **arguments).result())
    assert (said(row)[:2], row["tool"]) == (expected, tool)


def test_a_todo_row_names_what_changed(rows):
    log = Log()
    for statuses in (
        ("in_progress", "pending", "pending"),
        ("completed", "in_progress", "pending"),
        ("completed",) * 2,
    ):
        todos = [{"content": name, "status": status} for name, status in zip("ABC", statuses, strict=False)]
        log.call("todo_write", todos=todos).add("todo/write", todos=todos).result()
    assert [row["summary"] for row in rows(log)] == ["3 todos → A", "✓ A → B", "✓ B − C"]


def test_injected_text_has_no_row_and_other_notices_have_no_tags(rows):
    log = Log().prompt("<system-reminder>skills</system-reminder>", "plugin:someone")
    log.prompt("# AGENTS.md", "agent-instructions", form="instructions")
    log.prompt('<goal_round>\nObjective: "x"\nRound: 2/256\n</goal_round>', "goal", round=2)
    log.prompt('<task_gate reason="x">\nGo on with List<String>\n</task_gate>', "plugin:task-gate")
    log.prompt("<system-reminder>typed</system-reminder>")
    assert [row["summary"] for row in rows(log)] == [
        "round 2 of 256",
        "Go on with List<String>",
        "<system-reminder>typed</system-reminder>",
    ]


def test_events_of_other_kinds_are_in_words(rows):
    log = Log().add("permission/preset", preset="workspace-write").start()
    log.add("permission/preset", preset="workspace-write").add("model/selection", model="deepseek-v4-pro")
    log.add("hook/result", point="PreToolUse", exitCode=0).add(
        "hook/result", point="Stop", exitCode=2, stderrSummary="no"
    )
    log.add("llm/retry", retry=1, maxRetries=5, delayMs=3 * 3_600_000, failure={"code": "RATE_LIMIT"})
    log.add("feedback/record", text="Well done").end("blocked")
    assert [(row["summary"], row["failed"]) for row in rows(log)] == [
        ("the model is now deepseek-v4-pro", False),
        ("a Stop hook objected: no", False),
        ("1/5 · waits 3h 0m · RATE_LIMIT", True),
        ("feedback/record Well done", False),
        ("1 refused before the model was asked", True),
    ]


def three_days():
    log = Log().turn("first")
    log.time += 2 * DAY_MS
    return log.turn("second")


def test_log_marks_each_day(cli):
    lines = cli("log", three_days().id).out.splitlines()
    assert (lines[0], lines[4], len(lines)) == ("── Mon 21 Sep 2026 ──", "── Wed 23 Sep 2026 ──", 8)


@pytest.mark.parametrize("row_filter", FILTERS)
def test_a_listing_has_each_row_once_under_its_date(row_filter):
    rows = timeline_of(three_days()).rows
    listing = Listing(rows, len(rows), row_filter)
    row_lines = [number for number in range(len(listing)) if not listing.date_at(number)]
    assert [listing.row_at(number) for number in row_lines] == list(listing.rows)
    assert [listing.line_of(row) for row in listing.rows] == row_lines
    assert len(listing) - len(row_lines) == (2 if listing.rows else 0)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--tail 2", [4, 5]),
        ("--tail 0", []),
        ("--since 2026-09-22", [3, 4, 5]),
        ("--since 2026-09-22 --tail 9", [3, 4, 5]),
    ],
)
def test_tail_and_since(rows, options, expected):
    assert [row["row"] for row in rows(three_days(), *options.split())] == expected


def test_what_our_plugin_does_by_itself_has_a_row_that_says_why(rows):
    log = Log().prompt()
    source = {"kind": "plugin:dsh-tui", "job": "gate", "summary": "dsh-tui gate"}
    log.add("user/message", id="m", content=text("[dsh-tui gate] Todos are still open."), source=source)
    for stage in ("pausing", "paused", "over"):
        pause = {"session": log.id, "stage": stage, "mode": "safe-stop", "since": 5, "cause": "budget"}
        log.own_record("pause", pause)
    assert [row["summary"] for row in rows(log)[1:]] == ["Todos are still open.", "paused · at its budget"]
