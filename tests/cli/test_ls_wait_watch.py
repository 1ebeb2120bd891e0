import json
import shlex
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import msgspec.inspect
import pytest

from dsh_tui.fleet.receiver import FleetReceiver
from dsh_tui.state.status_object import StatusObject
from tests.support import wait_for
from tests.support.controlling import busy_session, endings, log_in
from tests.support.fleets import MORNING, Running, archive, asking, night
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
    assert heading.split() == ["ID", "STATUS", "AGE", "TITLE", "REASON", "PROJECT", "PLAN", "TOKENS", "COST"]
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
    take = wait._next_report

    async def and_move_on(live, last, until):
        if step := steps.pop((last.status, last.state.turns), None):
            step().flush()
        return await take(live, last, until)

    monkeypatch.setattr(wait, "_next_report", and_move_on)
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


def test_what_watch_passes_on_quotes_no_reply_or_argument_and_masks_credentials(tmp_path):
    key = "sk-" + "a1B2" * 8
    approval, question, check, plan = logs = [Log().title(f"Use {key}").prompt().flush() for _each in range(4)]
    calls = tmp_path / "calls"
    calls.touch()
    with (
        approval.held(),
        question.held(),
        check.held(),
        plan.held(),
        Running("watch", "--run", f"cat >> {calls}") as watch,
    ):
        watch.complains("Watching 4 sessions")
        asking(approval.reply("PRIVATE words"), "deploy PRIVATE")
        question.add("todo/write", todos=[{"content": "PRIVATE"}]).reply("Is PRIVATE right?").end()
        check.call(command="pytest PRIVATE").result("1 failed\n[exit code: 1]").reply("PRIVATE is done.").end()
        plan.task("awaiting-approval", {"n1": []}, stages=[{"id": "n1", "title": "PRIVATE"}]).end()
        for log in logs:
            log.flush()
        wait_for(lambda: calls.read_text().count("\n") == len(watch.out) == 4)
    assert not any(secret in calls.read_text() + "".join(watch.out) for secret in ("PRIVATE", key))
    passed = {each["id"]: each for each in map(json.loads, calls.read_text().splitlines())}
    assert passed[approval.id]["needs"] == [{"kind": "approval", "expect": approval.call_id}]
    assert (passed[approval.id]["title"], passed[approval.id]["reason"]) == ("Use [masked]", "bash awaits approval")
    assert passed[check.id]["concerns"] == [{"kind": "check-failed"}]
    assert passed[plan.id]["task"]["nodes"][0]["id"] == "n1"


def test_every_field_of_the_status_object_is_documented():
    def names(shape):
        for field in getattr(shape, "fields", ()):
            yield field.name
            yield from names(field.type)
        for inner in getattr(shape, "types", ()) or filter(None, [getattr(shape, "item_type", None)]):
            yield from names(inner)

    manual = (Path(__file__).parents[2] / "docs" / "status.md").read_text()
    documented = {name for code in manual.split("`")[1::2] for name in code.replace("[]", "").split(".")}
    assert set(names(msgspec.inspect.type_info(StatusObject))) - documented == set()


def test_ls_chooses_by_status_and_by_time(cli):
    def ids(*options):
        return [each["id"] for each in cli("ls", "--json", *options).json_lines]

    an_hour_ago = datetime.fromtimestamp(MORNING / 1000 - 3600).isoformat()
    with night() as logs:
        assert ids("--status", "failed,done") == [logs.failed.id, logs.done.id]
        assert ids("--status", "needs-you") == [logs.plan.id, logs.child.id]
        assert ids("--since", an_hour_ago) == [logs.plan.id, logs.parent.id, logs.working.id]
        assert ids("--since", an_hour_ago, "--status", "done", "--all") == [logs.finished_child.id]
        assert cli("ls", "--status", "paused") == (0, "", "No session matches.\n")


def test_ls_leaves_out_archived_and_blank_sessions_unless_they_need_you_or_all_are_asked_for(cli):
    plain, archived, waiting, _blank = Log().turn(), Log().turn(end="error"), asking(Log().prompt()).flush(), Log()
    archive(archived, waiting)
    with waiting.held():
        assert [each["id"] for each in cli("ls", "--json").json_lines] == [waiting.id, plain.id]
    assert len(cli("ls", "--json", "--all").json_lines) == 4


def test_wait_for_all_or_any_of_several_sessions(cli):
    busy, done = Log().prompt().flush(), Log().turn()
    with busy.held():
        assert cli("wait", busy.id, done.id, "--any", "--until", "done", "--json").json["id"] == done.id
        assert cli("wait", busy.id, done.id, "--until", "done", "--timeout", 0).code == 1
        assert len(cli("wait", busy.id, done.id, "--until", "done,working", "--json").json_lines) == 2


def test_wait_for_any_session_passes_over_those_that_ended_earlier(cli, monkeypatch):
    old, log = Log().turn(), Log().prompt().flush()
    receive = FleetReceiver.receive

    def end_once_listed(receiver, timeout):
        if receiver.fleet.listed and log.turn_number == 1:
            log.end().turn()
        return receive(receiver, timeout)

    with log.held():
        assert cli("wait", "--any", "--until", "done", "--timeout", 0).code == 1
        assert cli("wait", "--any", "--until", "working", "--timeout", 0, "--json").json["id"] == log.id
        assert cli("wait", "--any", "--until", "done", "--since", "2020-01-01", "--json").json["id"] == old.id
        monkeypatch.setattr(FleetReceiver, "receive", end_once_listed)
        assert cli("wait", "--any", "--until", "done", "--json").json["id"] == log.id


@pytest.mark.parametrize(
    ("typed", "usage", "advice"),
    [
        (["stauts", "latest"], "usage: dsh-tui [-h]", "Did you mean “status”?"),
        (["list"], "usage: dsh-tui [-h]", "Did you mean “ls”?"),
        (["xyzzy"], "usage: dsh-tui [-h]", "See dsh-tui --help."),
        (["ls", "--jsno"], "usage: dsh-tui ls ", "Did you mean “--json”?"),
        (["ls", "--since", "soon"], "usage: dsh-tui ls ", "“soon” is not a time"),
    ],
)
def test_a_mistake_gets_that_commands_usage_and_a_guess(cli, capsys, typed, usage, advice):
    with pytest.raises(SystemExit, match="2"):
        cli(*typed)
    err = capsys.readouterr().err
    assert err.startswith(usage)
    assert advice in err
