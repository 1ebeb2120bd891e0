"""What makes a finished session worth a second look, and what its reason says."""

import json

import pytest

from dsh_tui.state.answers import closing_question, gist_of
from dsh_tui.state.checks import check_in_call
from tests.support.logs import DIAMOND, Log

TODOS = [{"content": "Write it", "status": "in_progress"}, {"content": "Test it", "status": "pending"}]
FAILED = "1 failed\n[exit code: 1]"


def kinds(log):
    return [concern.kind for concern in log.report().concerns]


def after(*runs):
    log = Log().prompt()
    for command, output in runs:
        log.call(command=command).result(output)
    return log.reply().end()


def test_a_session_that_ends_on_a_question_does_not_look_like_a_success(cli):
    log = Log().prompt().add("todo/write", todos=TODOS).reply("I looked. Should I target **4.2** or 5.1?").end().flush()
    status = cli("status", log.id, "--json").json
    assert (status["status"], status["reason"]) == ("done", "Should I target 4.2 or 5.1?")
    assert status["plain_reason"] == "its answer ends in a question"
    assert status["concerns"] == [
        {"kind": "question", "detail": "Should I target 4.2 or 5.1?"},
        {"kind": "open-todos", "detail": "2 of 2 todos left open: Write it"},
    ]
    assert cli("status", log.id).out.startswith("◇ DONE")


def test_a_clean_finish_has_the_gist_of_its_answer_as_its_reason():
    report = Log().turn(reply="## Summary\n\nFixed `total()`.\n\n- More").report()
    assert (report.reason, report.plain_reason, report.concerns) == ("Fixed total().", "turn 1 completed", [])


def test_a_session_that_still_works_has_no_concerns():
    log = Log().prompt().add("todo/write", todos=TODOS).call(command="pytest").result(FAILED)
    with log.held():
        assert kinds(log) == []


def test_a_server_in_the_background_does_not_hide_a_question():
    log = Log().prompt().add("job/registered", jobId="j", label="npm run dev").reply("Which port?").end()
    with log.held():
        assert (log.report().reason, kinds(log)) == ("Which port? · waiting for 1 job", ["question"])


def test_todos_from_an_earlier_turn_are_marked_and_are_no_concern(cli):
    log = Log().prompt().add("todo/write", todos=TODOS).end("error").turn("Something else")
    assert kinds(log) == []
    assert cli("status", log.id, "--json").json["progress"] is None
    printed = cli("dag", log.id).out
    assert "from turn 1" in printed
    assert "in progress" not in printed


@pytest.mark.parametrize(
    ("runs", "failed"),
    [
        ([("pytest -q", FAILED)], True),
        ([("pytest -q", FAILED), ("pytest -q tests/test_cart.py", "3 passed")], True),
        ([("pytest -q", FAILED), ("pytest -k 'not dst'", "3 passed")], True),
        ([("pytest", FAILED), ("pytest test_cart.py", FAILED), ("pytest tests | python sum.py", "4 passed")], False),
        ([("pytest test_cart.py", FAILED), ("pytest test_cart.py::test_total", "1 passed")], False),
        ([("pytest -q", "[timed out after 1000ms]")], True),
        ([("cargo build", "[Command finished with exit code 101]")], True),
        ([("pytest -q", FAILED), ("ruff check .", "All checks passed!"), ("git status", "clean")], True),
        ([("pytest -q 2>&1 | tail -3", "2 failed, 9 passed in 0.3s")], True),
        ([("pytest -q | tail -3", "0 failed, 9 passed")], False),
        ([("pytest tests/a.py", FAILED), ("python -m pytest", "9 passed")], False),
        ([("ruff check && pytest", FAILED), ("pytest", "9 passed")], False),
        ([("grep -r pytest .", "[exit code: 1]")], False),
        ([("pytest", "9 passed"), ("pytest | grep FAILED", "[exit code: 1]")], False),
    ],
)
def test_the_last_run_of_a_check_counts(runs, failed):
    assert kinds(after(*runs)) == (["check-failed"] if failed else [])


def test_a_check_that_the_host_timed_out_has_failed_and_one_that_was_refused_has_not_run():
    assert kinds(Log().prompt().call(command="pytest").result(code="TOOL_TIMEOUT").end()) == ["check-failed"]
    assert kinds(Log().prompt().call(command="pytest").result("Denied", error=True).end()) == []


def test_a_check_in_the_background_is_judged_when_its_job_ends():
    log = Log().prompt().call(command="npm test")
    log.add("job/registered", jobId="j", kind="bash", label="npm test", toolCall={"callId": log.call_id})
    log.result("started background job j").add("job/settled", jobId="j", status="completed", detail="exit code: 1")
    assert kinds(log.end()) == ["check-failed"]


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("cd api && FOO=1 uv run pytest -x", "pytest"),
        (".venv/bin/python -m unittest discover", "unittest"),
        ("timeout 60 npm run test:unit", "npm test:unit"),
        ("go test ./...", "go test"),
        ("make -j4", "make"),
        ("make all 2>&1", "make"),
        *((name, name) for name in ("tox", "nox", "mypy", "pyright", "flake8", "jest", "mocha", "tsc", "eslint")),
        *((name, name) for name in ("cargo clippy", "go vet", "mvn verify", "ninja", "rspec", "phpunit")),
        ("./gradlew clean build", "gradlew clean build"),
        ("python3 tests/test_cart.py", "test_cart.py"),
        ("pip install pytest", None),
        ("pytest --version", None),
        ("cat pytest.ini tests/test_cart.py", None),
        ("make clean", None),
        ("git commit -m 'Fix; make test pass'", None),
        ("cat > run.sh <<EOF\npytest\nEOF", None),
    ],
)
def test_which_commands_are_checks(command, program):
    check = check_in_call(json.dumps({"command": command}))
    assert (check and check.programs[0]) == program


def test_a_task_that_no_review_accepted_is_a_concern():
    def started():
        return Log().task("planning").task("awaiting-approval", DIAMOND).task("active")

    closed = started().task("closed").report()
    assert (closed.reason, closed.concerns[0].kind) == (
        "the user ended the task without final acceptance",
        "unaccepted",
    )
    assert started().task("complete", runs={"cli": "user-released"}).report().reason == "released without a review: cli"
    assert kinds(started().task("complete")) == []


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("Done.\n\nWant me to push it? 🙂", "Want me to push it? 🙂"),
        ("已修复。要不要提交？", "要不要提交？"),
        ("**Which one, e.g. SQLite?**", "Which one, e.g. SQLite?"),
        ("Why did it fail? A typo.", None),
        ("The pattern is `colou?`", None),
        ("```\nwhat?\n```", None),
        ("", None),
    ],
)
def test_closing_question(answer, question):
    assert closing_question(answer) == question


@pytest.mark.parametrize(
    ("answer", "gist"),
    [
        ("**Summary**\n\n- Added [discounts](app/discount.py)", "Added discounts"),
        ("I changed:\n1. the cart", "I changed: the cart"),
        ("```py\nx = 1\n```\nThat is all.", "That is all."),
        ("# All done", "All done"),
    ],
)
def test_gist(answer, gist):
    assert gist_of(answer) == gist
