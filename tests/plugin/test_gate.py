"""The gate job on the real host."""

import json
import signal
import threading
import uuid

import pytest

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.store.settings import settings_path
from tests.support import wait_for
from tests.support.controlling import HeldTool, endless_reply, log_in
from tests.support.hosts import STAND_INS, logged_events, wait_for_events
from tests.support.own_plugin import hosts_with_plugin, kill_plugin, requests_of, tool_results, wait_for_report

COMPLETE = call("Aurorix_complete")
WAIT = call("Aurorix_wait")
BLOCKED = call("Aurorix_blocked")
QUICK = {"nudge_delay_sec": 0.1, "nudge_interval_sec": 0.1, "wait_interval_sec": 0.1, "max_wait_polls": 3}
QUICK_BOOT = {"boot_resume_grace_sec": 0, "boot_resume_min_idle_sec": 0, "boot_resume_max_sessions": 9}


def config(**settings):
    return "\n".join(["[gate]", *(f"{key} = {value}" for key, value in settings.items())])


@pytest.fixture(scope="module", params=hosts_with_plugin())
def shared_host(request):
    with DemoHost(own_plugin=True, launcher=request.param()) as host:
        yield host


@pytest.fixture
def host(shared_host):
    shared_host.config_file.write_text(config(**QUICK))
    return shared_host


def started(host, *steps):
    session = host.create_session(*steps)
    host.prompt(session, "Work")
    return session


def reminders(host, session):
    """What the gate has said, as the model was last given it."""
    return [text for text in requests_of(host, session)[-1].prompts if "[dsh-tui gate]" in text]


def in_state(host, session, state):
    return wait_for_report(
        host, session, lambda report: report.state.gate.state == state and not report.state.turn_open
    )


def test_an_undeclared_turn_is_nudged_and_completion_waits_for_the_todos(host):
    def todo(status):
        return call("todo_write", todos=[{"content": "Write the tests", "status": status}])

    session = started(
        host, todo("pending"), call("Aurorix_cancel_wait"), COMPLETE, Reply("Done?"), todo("completed"), COMPLETE
    )
    assert in_state(host, session, "complete").status == "done"
    _todo, not_waiting, refused, *_rest = tool_results(host, session)
    assert "have not declared a wait" in not_waiting
    assert "- [pending] Write the tests" in refused
    (nudge,) = reminders(host, session)
    assert "Write the tests" in nudge


def test_a_model_that_never_declares_costs_five_turns_and_then_calls_the_person(host):
    session = started(host)
    report = wait_for_report(host, session, lambda report: report.status == "needs-you")
    assert (report.needs[0].kind, report.gate.due_at, len(requests_of(host, session))) == ("gate-limit", None, 5)


def test_a_model_that_waits_for_ever_is_checked_on_a_few_times(host):
    session = started(host, WAIT)
    assert wait_for_report(host, session, lambda report: report.status == "needs-you").needs[0].kind == "gate-limit"
    assert len(reminders(host, session)) == 3


def test_a_blocked_agent_is_reminded_only_if_the_config_says_so(host):
    session = started(host, BLOCKED, Reply("Which database?"))
    report = in_state(host, session, "blocked")
    assert (report.needs[0].detail, report.gate.no_countdown) == ("Which database?", "no-interval")
    host.config_file.write_text(config(blocked_remind_sec=0.1, max_blocked_reminds=2))
    session = started(host, BLOCKED)
    wait_for_report(host, session, lambda report: report.gate.no_countdown == "limit" and not report.state.turn_open)
    assert len(reminders(host, session)) == 2


def test_the_end_of_the_last_job_ends_the_wait_at_once(host):
    host.config_file.write_text(config(wait_interval_sec=3600))
    tool = HeldTool(host)
    job = bash(tool.step.calls[0].arguments["command"], run_in_background=True)

    def answer(request):
        if "<task_gate_wait_settled>" in str(request.body["messages"][-1]):
            return COMPLETE
        return Reply("Nothing to say.")

    session = started(host, job, WAIT, answer)
    assert in_state(host, session, "waiting").state.jobs
    tool.release()
    in_state(host, session, "complete")
    assert len(reminders(host, session)) == 1


def test_the_nudge_comes_when_the_pane_says(host):
    host.config_file.write_text(config(nudge_delay_sec=2))
    session = started(host, Reply("Hm."), COMPLETE)
    in_state(host, session, "complete")
    events = logged_events(host, session)
    ended = next(event for event in events if event["type"] == "turn/end")
    nudged = next(event for event in events if "[dsh-tui gate]" in str(event))
    assert nudged["time"] >= ended["time"] + 2000


def test_a_stop_a_pause_and_stop_nudging_are_respected_and_nudge_now_nudges(host, cli, monkeypatch):
    log_in(host, monkeypatch)
    tool = HeldTool(host)
    stopped = started(host, tool.step)
    paused = started(host, tool.step)
    silenced = started(host, tool.step)
    for session in (stopped, paused, silenced):
        wait_for_events(host, session, "tool/call")
    host.with_client(lambda client: client.cancel(stopped))
    host.command(paused, "/pause")
    host.command(silenced, "/gate stop")
    tool.release()
    assert in_state(host, silenced, "nudging").gate.no_countdown == "silenced"
    # By now each would have been nudged many times.
    wait_for_report(host, started(host), lambda report: report.status == "needs-you")
    assert [reminders(host, session) for session in (stopped, paused, silenced)] == [[], [], []]

    assert host.command(paused, "/gate nudge")["kind"] == "error"
    host.model.script(silenced, COMPLETE)
    assert host.command(silenced, "/gate nudge")["kind"] == "success"
    in_state(host, silenced, "complete")
    assert len(reminders(host, silenced)) == 1


def test_the_gate_stands_aside_for_a_goal(host):
    tool = HeldTool(host)
    session = host.create_session(*[Reply("A round.")] * 7, tool.step)
    host.command(session, "/goal Keep going")
    wait_for(tool.started)
    assert reminders(host, session) == []
    host.command(session, "/cancel")


def test_subagents_are_covered_only_if_the_scope_is_all(host):
    def child_requests(settings, count):
        host.config_file.write_text(config(**settings))
        word = uuid.uuid4().hex
        host.model.script_child(word, Reply("Hm."), COMPLETE)
        session = started(host, call("subagent", description="Help", prompt=word), BLOCKED)
        (child,) = wait_for_report(host, session, lambda report: report.children).children
        wait_for(lambda: len(requests_of(host, child.id)) >= count)
        return requests_of(host, child.id)

    assert "Aurorix_complete" not in child_requests(QUICK, 1)[0].tools
    assert "[dsh-tui gate]" in str(child_requests(QUICK | {"scope": "'all'"}, 3)[1].prompts)


def test_a_headless_run_stays_until_the_agent_declares(host):
    host.model.script_child("Headless chore", Reply("Half."), COMPLETE, Reply("Whole."))
    ran = host.run_headless("Headless chore")
    assert (ran.returncode, ran.stdout.strip()) == (0, "Whole."), ran.stderr


@pytest.mark.parametrize("launcher", hosts_with_plugin())
def test_after_a_restart_only_unfinished_sessions_are_revived(launcher):
    with DemoHost(own_plugin=True, config=config(), launcher=launcher()) as host:
        tool = HeldTool(host)
        cut = started(host, tool.step, COMPLETE)
        undeclared = started(host, Reply("Hm."), COMPLETE)
        waiting = started(host, WAIT, Reply("Waiting."), COMPLETE)
        finished = {started(host, COMPLETE): "complete", started(host, BLOCKED): "blocked"}
        for session, state in {**finished, undeclared: "nudging", waiting: "waiting"}.items():
            in_state(host, session, state)
        wait_for(tool.started)
        host.with_client(lambda client: client.load_and_prompt(cut, "Mind the index", "steer"))
        wait_for_report(host, cut, lambda report: report.state.queued)
        closing = started(host, COMPLETE, Reply("All done", hold=threading.Event()), COMPLETE)
        wait_for(lambda: len(requests_of(host, closing)) == 2)
        host.prompt(closing, "One more thing")
        wait_for_report(host, closing, lambda report: report.state.queued)
        kill_plugin(host)
        host.kill(signal.SIGTERM)
        logged = [logged_events(host, session) for session in finished]

        host.config_file.write_text(config(**QUICK_BOOT, nudge_delay_sec=0.1))
        host.restart()
        for session in (cut, undeclared, waiting):
            in_state(host, session, "complete")
        assert requests_of(host, cut)[-1].prompts.count("Mind the index") == 1
        wait_for(lambda: "One more thing" in requests_of(host, closing)[-1].prompts)
        assert len(reminders(host, undeclared)) == 1
        assert "host has been restarted" in reminders(host, waiting)[0]
        assert [logged_events(host, session) for session in finished] == logged


@pytest.mark.parametrize("launcher", hosts_with_plugin())
def test_a_restart_gives_a_session_at_its_limit_one_last_nudge_and_can_revive_subagents(launcher):
    settings = QUICK | QUICK_BOOT | {"max_undeclared_turns": 2, "boot_resume_include_subagents": "true"}
    with DemoHost(own_plugin=True, config=config(**settings), launcher=launcher()) as host:
        stubborn = started(host)
        wait_for_report(host, stubborn, lambda report: report.status == "needs-you")
        for crash in (signal.SIGKILL, signal.SIGTERM):
            word = uuid.uuid4().hex
            host.model.script_child(word, endless_reply(), Reply("The audit is clean."))
            parent = started(host, call("subagent", description="Audit", prompt=word), BLOCKED)
            in_state(host, parent, "blocked")
            (child,) = wait_for_report(host, parent, lambda report: report.children).children
            wait_for_report(host, child.id, lambda report: report.state.request)
            wait_for(lambda child=child: requests_of(host, child.id))
            host.kill(crash)
            host.restart()
            wait_for(lambda parent=parent: "The audit is clean." in str(requests_of(host, parent)[-1].prompts))
            (reminder,) = reminders(host, child.id)
            assert "Aurorix" not in reminder
            wait_for_report(host, stubborn, lambda report: report.state.turns == 3 and report.status == "needs-you")
        assert len(requests_of(host, stubborn)) == 3


@pytest.mark.parametrize("first", ["ours", "theirs"])
def test_ours_stands_aside_for_third_parties_whichever_loaded_first(cli, monkeypatch, first):
    """The second goes into a running host, so the order is certain, and a session is loaded already."""
    rows = [
        {"id": f"stand-in-{name}", "name": str(STAND_INS[name]), "config": {"nudgeDelaySec": 0}}
        for name in ("task-control", "gate", "watchdog")
    ]
    with DemoHost() as host:
        log_in(host, monkeypatch)
        settings_path().parent.mkdir()
        settings_path().write_text(config(**QUICK))
        host.model.script_child("Long story", Reply("Once", max_tokens=True), Reply("The end."))
        session = host.create_session(call("subagent", description="Tell", prompt="Long story"))

        def add_ours():
            assert cli("plugin", "install", "--yes").code == 0

        def add_theirs():
            (host.home / "cordis.patch.yml").write_text(json.dumps([{"insert": rows}]))
            wait_for(lambda: (host.command(session, "/cancel") or {}).get("text") == "task cancelled")

        steps = {"ours": (add_ours, add_theirs), "theirs": (add_theirs, add_ours)}
        for step in steps[first]:
            step()
        wait_for(lambda: cli("plugin", "status").out.count("ours stands aside") == 3)
        earlier = len(logged_events(host, session))
        host.prompt(session, "Work")
        wait_for(lambda: requests_of(host, session) and "The end." in str(requests_of(host, session)[-1].prompts))
        (child,) = wait_for_report(host, session, lambda report: report.children).children
        assert len(requests_of(host, child.id)) == 2
        assert host.command(session, "/pause")["text"].startswith("task")
        assert "Declare the task finished." in str(requests_of(host, session)[0].body["tools"])
        assert "plugin:dsh-tui" not in str([logged_events(host, session)[earlier:], logged_events(host, child.id)])
        assert "failed" not in cli("plugin", "status").out


def test_ours_pauses_in_place_of_a_task_control_that_cannot():
    with DemoHost([STAND_INS["task-control"]], own_plugin=True) as host:
        package = host.home / "profiles/web/node_modules/dsh-task-control/package.json"
        package.parent.mkdir(parents=True)
        package.write_text('{"version": "0.1.0"}')
        assert host.command(host.create_session(), "/pause")["text"] == "Paused."
