import json
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import wait_for
from tests.support.controlling import busy_session, endings, log_in
from tests.support.fleets import Running, asking, night
from tests.support.logs import Log


def test_ls_prints_status_objects_most_pressing_first(cli):
    with night() as logs:
        listed = cli("ls", "--json").json_lines
        order = [logs.plan, logs.parent, logs.crashed, logs.failed, logs.working, logs.done, logs.stopped]
        assert listed == [cli("status", log.id, "--json").json for log in order]
        assert [each["id"] for each in cli("ls", "--json", "--all").json_lines[2:4]] == ["c0ffee01", "c0ffee02"]


def test_ls_as_text_cuts_nothing_in_a_pipe_and_obeys_nothing(cli):
    with night() as logs:
        logs.done.title("\x1b]2;owned\x07 " + "long " * 30 + "end").flush()
        heading, plan, parent, *rest = cli("ls").out.splitlines()
    assert heading.split() == ["ID", "STATUS", "AGE", "TITLE", "REASON", "PROJECT", "PLAN", "TOKENS"]
    assert all(words in plan for words in ("1f3d5b79", "NEEDS YOU", "plan awaits approval", "converter", "0/4"))
    assert "check discounts: bash awaits approval" in parent
    assert "long end" in "".join(rest)
    assert "\x1b" not in "".join(rest)


def test_ls_of_an_empty_or_missing_home(cli, tmp_path):
    assert cli("ls", "--home", tmp_path) == (0, "", f"There are no sessions in {tmp_path}.\n")
    assert cli("--home", tmp_path / "nowhere", "ls").code == 1


def test_options_of_the_fleet_are_not_ignored_by_an_action(cli):
    log = Log().prompt().flush()
    elsewhere, read_only = cli("--on", "box", "cancel", log.id, "--yes"), cli("--read-only", "cancel", log.id, "--yes")
    assert (elsewhere.code, read_only.code) == (2, 1)
    assert "--on works with" in elsewhere.err
    assert "read-only" in read_only.err


def test_a_command_that_expects_a_turn_acts_only_in_that_turn(stock_host, monkeypatch, cli):
    session, _tool = busy_session(log_in(stock_host, monkeypatch))
    codes = [cli("cancel", session, "--yes", f"--expect=turn:{turns}").code for turns in (0, 1)]
    assert (codes, endings(stock_host, session)) == ([1, 0], ["aborted"])


def test_ls_follow_prints_changes_and_a_last_status_object_for_what_is_removed():
    log = Log().turn()
    with Running("ls", "--json", "--follow") as ls:
        wait_for(lambda: ls.out)
        log.turn(end="error")
        wait_for(lambda: ls.json[-1]["status"] == "failed")
        shutil.rmtree(log.folder)
        wait_for(lambda: ls.json[-1].get("gone"))
    assert all(each["id"] == log.id and each["status"] for each in ls.json)


def test_ls_follow_as_text_prints_a_line_for_each_change():
    log = Log().title("Cart").turn()
    with Running("ls", "--follow") as ls:
        wait_for(lambda: len(ls.out) == 2)
        log.turn(end="error")
        wait_for(lambda: "FAILED  Cart" in ls.out[-1])


def test_a_feed_marks_its_listing_even_if_empty_and_ends_with_its_input(tmp_path):
    with Running("ls", "--json", "--follow", "--feed", "--home", tmp_path) as ls:
        wait_for(lambda: ls.json == [{"listed": True}])
        ls.process.stdin.close()
        assert ls.exit_code() == 0


def test_ls_follow_ends_quietly_when_its_reader_does():
    Log().turn()
    line = f"{shlex.quote(sys.executable)} -m dsh_tui ls --json --follow | head -1"
    ran = subprocess.run(line, shell=True, capture_output=True, timeout=60)
    assert (json.loads(ran.stdout)["status"], ran.stderr) == ("done", b"")


def test_wait_returns_what_is_already_so_even_with_no_time(cli):
    log = Log().turn(end="error")
    ran = cli("wait", log.id, "--until", "done,failed", "--timeout", 0, "--json")
    assert (ran.code, ran.json["status"]) == (0, "failed")


def test_wait_times_out_and_checks_its_statuses(cli):
    log = Log().turn()
    late, wrong = cli("wait", log.id, "--until", "failed", "--timeout", 0.1), cli("wait", log.id, "--until", "finished")
    assert (late.code, wrong.code) == (1, 2)
    assert "The status is done" in late.err
    assert "needs-you" in wrong.err


def test_wait_is_not_fooled_by_the_instant_between_two_turns(cli, monkeypatch):
    from dsh_tui.cli import wait

    log = Log().prompt().flush()
    steps = {("working", 1): log.end, ("done", 1): log.prompt, ("working", 2): log.end}
    take = wait._next

    def and_move_on(reports, until):
        report = take(reports, until)
        if report and (step := steps.pop((report.status, report.state.turns), None)):
            step().flush()
        return report

    monkeypatch.setattr(wait, "_next", and_move_on)
    with log.held():
        assert cli("wait", log.id, "--until", "done", "--json").json["turns"] == 2


def test_watch_runs_the_command_once_per_change_with_the_status_on_its_input(tmp_path):
    calls, old, log = tmp_path / "calls", Log().turn(end="error"), Log().title("$(touch x); `y`").prompt().flush()
    calls.touch()

    def called():
        return [(each["id"], each["status"]) for each in map(json.loads, calls.read_text().splitlines())]

    with log.held(), Running("watch", "--run", f"cat >> {calls}") as watch:
        watch.complains("Watching 2 sessions")
        asking(log).flush()
        wait_for(lambda: called() == [(log.id, "needs-you")])
        log.end().flush()
        old.title("Renamed").flush()
        wait_for(lambda: len(called()) > 1)
        watch.process.terminate()
        assert watch.exit_code() == 0
    assert called() == [(log.id, "needs-you"), (log.id, "done")]


@pytest.mark.parametrize(("command", "fault"), [("exit 7", "exit code 7"), ("sleep 600", "took more than 0.2 s")])
def test_a_failing_or_slow_command_does_not_stop_the_watch(command, fault):
    log = Log().turn()
    with Running("watch", "--run", command, "--timeout", 0.2) as watch:
        watch.complains("Watching")
        for count in (1, 2):
            log.turn()
            wait_for(lambda count=count: "".join(watch.err).count(fault) == count)
