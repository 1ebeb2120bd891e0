"""The pause job on the real host. Each test asserts on what ran, and on what the model was given."""

import json
import signal
import threading
import uuid

import pytest

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, bash, call
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events
from tests.support.own_plugin import (
    NO_NUDGES,
    hosts_with_plugin,
    kill_plugin,
    requests_of,
    tool_results,
    wait_for_report,
)


class Work:
    """A shell command that counts its starts, and ends only once it is let go."""

    def __init__(self, host, *, slow=False):
        self.file = host.workspace / uuid.uuid4().hex
        self.step = bash(f"echo >> {self.file}; until [ -e {self.file}.go ]; do sleep 0.05; done; echo finished")
        if not slow:
            self.let_go()

    @property
    def starts(self):
        return len(self.file.read_text()) if self.file.exists() else 0

    def let_go(self):
        self.file.with_suffix(".go").touch()


def do(host, session, line):
    # DSH 0.1.5 does not wait for a plugin as it loads a session, so for a moment it knows no such command.
    reply = wait_for(lambda: host.command(session, line))
    assert reply["kind"] == "success", reply
    return reply["text"]


def paused(host, session):
    return wait_for_report(host, session, lambda report: report.status == "paused")


def ended(host, session):
    """Wait until the last turn has completed, with nothing left in the inbox."""

    def is_over(report):
        return report.state.turn and report.state.turn.end == "completed" and not report.state.queued

    return wait_for_report(host, session, is_over)


def times_given(host, session, text):
    return sum(text in prompt for prompt in requests_of(host, session)[-1].prompts)


def stop(host, session):
    host.with_client(lambda client: client.cancel(session))
    wait_for_report(host, session, lambda report: not report.state.turn_open)


def with_deferred_call(host):
    """A session that was paused while the model chose a call."""
    work = Work(host)
    chosen = threading.Event()
    session = host.create_session(Reply("Migrating.", calls=work.step.calls, hold=chosen))
    host.prompt(session, "Migrate")
    wait_for(lambda: requests_of(host, session))
    assert do(host, session, "/pause").startswith("Pausing")
    chosen.set()
    assert [cut.started for cut in paused(host, session).pause.tools] == [False]
    return session, work


def with_interrupted_call(host):
    work = Work(host, slow=True)
    session = host.create_session(work.step)
    host.prompt(session, "Migrate")
    wait_for(lambda: work.starts)
    do(host, session, "/pause force")
    assert [cut.started for cut in paused(host, session).pause.tools] == [True]
    work.let_go()
    return session, work


def with_held_subagent(host):
    work = Work(host, slow=True)
    word = uuid.uuid4().hex
    host.model.script_child(word, work.step, Reply("The child is done."))
    session = host.create_session(call("subagent", description="Help", prompt=word), Reply("Waiting."))
    host.prompt(session, "Delegate")
    wait_for(lambda: work.starts)
    ended(host, session)
    assert do(host, session, "/pause").startswith("Pausing")
    work.let_go()
    (child,) = paused(host, session).children
    paused(host, child.id)
    return session, child.id


def test_a_safe_pause_lets_the_tool_finish_and_holds_every_prompt(own_host):
    work = Work(own_host, slow=True)
    session = own_host.create_session(work.step)
    own_host.prompt(session, "Build")
    wait_for(lambda: work.starts)
    do(own_host, session, "/pause safe wait")
    own_host.prompt(session, "And then this")
    assert wait_for_report(own_host, session, lambda report: report.state.queued).pause.state == "pausing"
    work.let_go()
    report = paused(own_host, session)
    assert (report.pause.by, report.pause.mode, report.pause.tools) == ("plugin", "safe-wait", [])
    assert "finished" in tool_results(own_host, session)[0]
    assert do(own_host, session, "/pause") == "It is paused already."
    assert len(requests_of(own_host, session)) == 1

    do(own_host, session, "/resume")
    assert ended(own_host, session).pause.state == "none"
    assert (work.starts, times_given(own_host, session, "And then this")) == (1, 1)
    assert times_given(own_host, session, "[dsh-tui]") == 0


@pytest.mark.parametrize(
    ("situation", "choice", "starts"),
    [
        (with_deferred_call, "rerun", 1),
        (with_deferred_call, "skip", 0),
        (with_interrupted_call, "rerun", 2),
        (with_interrupted_call, "skip", 1),
    ],
)
@pytest.mark.parametrize("stopped", [False, True])
def test_a_held_call_is_really_rerun_or_skipped(own_host, situation, choice, starts, stopped):
    session, work = situation(own_host)
    if stopped:
        stop(own_host, session)
    for unclear in ("/resume", "/resume confirm skpi"):
        assert own_host.command(session, unclear)["kind"] == "error"
    assert len(requests_of(own_host, session)) == 1

    do(own_host, session, f"/resume confirm {choice}")
    ended(own_host, session)
    assert work.starts == starts
    _first, second = requests_of(own_host, session)
    assert ("finished\\n" in str(second.body["messages"])) == (choice == "rerun")
    assert times_given(own_host, session, "chose to skip") == (choice == "skip")


def test_a_safe_stop_cuts_the_reply_short(own_host):
    never = threading.Event()
    session = own_host.create_session(Reply("Thinking", hold=never))
    own_host.prompt(session, "Think")
    wait_for(lambda: requests_of(own_host, session))
    do(own_host, session, "/pause safe stop")
    assert paused(own_host, session).state.turn.end == "aborted"
    do(own_host, session, "/resume")
    ended(own_host, session)
    assert times_given(own_host, session, "has now resumed it") == 1
    never.set()


def test_resume_withdraws_a_pause_that_has_not_landed(own_host):
    work = Work(own_host, slow=True)
    session = own_host.create_session(work.step)
    own_host.prompt(session, "Build")
    wait_for(lambda: work.starts)
    assert own_host.command(session, "/pause gently")["kind"] == "error"
    assert own_host.command(session, "/resume")["kind"] == "error"
    do(own_host, session, "/pause")
    do(own_host, session, "/resume")
    work.let_go()
    assert ended(own_host, session).state.turns == 1


def test_a_pause_holds_subagents(own_host):
    session, child = with_held_subagent(own_host)
    assert (len(requests_of(own_host, session)), len(requests_of(own_host, child))) == (2, 1)
    do(own_host, session, "/resume")
    wait_for(lambda: times_given(own_host, session, "The child is done."))


def test_cancel_stops_the_subagents_too_and_nothing_wakes(own_host):
    session, child = with_held_subagent(own_host)
    do(own_host, session, "/cancel")
    assert wait_for_events(own_host, child, "turn/end")[0]["data"]["reason"]["kind"] == "aborted"
    report = wait_for_report(own_host, session, lambda report: report.pause.state == "none")
    assert not report.state.turn_open
    assert (len(requests_of(own_host, session)), len(requests_of(own_host, child))) == (2, 1)


@pytest.mark.parametrize("stopped", [False, True])
def test_a_pause_holds_a_goal_and_resume_starts_it_again(own_host, stopped):
    work = Work(own_host, slow=True)
    never = threading.Event()
    session = own_host.create_session(work.step, Reply("Round one."), Reply("Round two.", hold=never))
    do(own_host, session, "/goal Keep going")
    wait_for(lambda: work.starts)
    do(own_host, session, "/pause")
    work.let_go()
    paused(own_host, session)
    if stopped:
        stop(own_host, session)
    assert paused(own_host, session).state.goal_round == 1
    do(own_host, session, "/resume")
    wait_for_report(own_host, session, lambda report: report.state.goal_round == 2)
    do(own_host, session, "/cancel")
    never.set()


def test_a_pause_holds_a_schedule(own_host):
    chosen = threading.Event()
    schedule = call("schedule_create", title="Check", prompt="Check the build", after_seconds=1)
    session = own_host.create_session(schedule, Reply("Scheduled.", hold=chosen))
    own_host.prompt(session, "Build")
    wait_for(lambda: len(requests_of(own_host, session)) == 2)
    if "schedule_create" not in requests_of(own_host, session)[0].tools:
        chosen.set()
        pytest.skip("this host has no schedules")
    do(own_host, session, "/pause")
    chosen.set()
    wait_for_report(own_host, session, lambda report: report.status == "paused" and not report.schedules)
    assert len(requests_of(own_host, session)) == 2
    do(own_host, session, "/resume")
    wait_for(lambda: times_given(own_host, session, "Check the build"))


def program(*calls):
    """A step that runs a program, which makes these calls in turn."""
    code = "\n".join(f"await tools.{each.name}({json.dumps(each.arguments)})" for each in calls)
    return call("run_code", code=f"{code}\nreturn 'ran to ' + 'its end'", description="Migrate")


def in_code_mode(host, *calls):
    request = {"cwd": str(host.workspace), "agentPreset": "ptc"}
    session = host.with_client(lambda client: client._wire.session_call("create", request))["sessionId"]
    host.model.script(session, program(*calls))
    host.prompt(session, "Migrate")
    return session


@pytest.mark.parametrize("waits_for", ["command", "subagent"])
def test_a_safe_pause_lets_a_program_finish(own_host, request, waits_for):
    first, last = Work(own_host, slow=True), Work(own_host)
    opening = first.step
    if waits_for == "subagent":
        if "0.1.5" not in request.node.name:
            pytest.skip("only on DSH 0.1.5 can a program wait for a subagent")
        word = uuid.uuid4().hex
        own_host.model.script_child(word, program(*first.step.calls), Reply("The child is done."))
        opening = call("subagent", description="Help", prompt=word, run_in_background=False)
    session = in_code_mode(own_host, *opening.calls, *last.step.calls)
    wait_for(lambda: first.starts)
    assert do(own_host, session, "/pause").startswith("Pausing")
    first.let_go()
    assert paused(own_host, session).pause.tools == []
    assert (last.starts, len(requests_of(own_host, session))) == (1, 1)
    do(own_host, session, "/resume")
    ended(own_host, session)
    assert "ran to its end" in str(requests_of(own_host, session)[1].body["messages"])


@pytest.mark.parametrize("stopped", [False, True])
def test_a_program_that_a_forced_pause_interrupted_is_rerun_as_one_call(own_host, stopped):
    first, last = Work(own_host, slow=True), Work(own_host)
    session = in_code_mode(own_host, *first.step.calls, *last.step.calls)
    wait_for(lambda: first.starts)
    do(own_host, session, "/pause force")
    paused(own_host, session)
    first.let_go()
    if stopped:
        stop(own_host, session)
    assert last.starts == 0
    do(own_host, session, "/resume confirm rerun")
    assert not ended(own_host, session).warnings
    assert (first.starts, last.starts) == (2, 1)
    assert "ran to its end" in str(requests_of(own_host, session)[1].body["messages"])


def test_a_fork_of_a_paused_session_is_not_paused(own_host):
    session = own_host.create_session()
    do(own_host, session, "/pause")
    do(own_host, session, "/resume")
    chosen = threading.Event()
    own_host.model.script(session, Reply("Done.", hold=chosen))
    own_host.prompt(session, "Work")
    wait_for(lambda: requests_of(own_host, session))
    do(own_host, session, "/pause")
    chosen.set()
    paused(own_host, session)
    fork = own_host.with_client(lambda client: client.fork(session))
    own_host.prompt(fork, "Go on here")
    wait_for(lambda: requests_of(own_host, fork))
    assert '"pausing"' in str(logged_events(own_host, fork)).replace("'", '"')
    assert ended(own_host, fork).pause.state == "none"


@pytest.mark.parametrize("launcher", hosts_with_plugin())
def test_a_pause_and_its_messages_outlast_the_process_and_the_host(launcher):
    with DemoHost(own_plugin=True, config=NO_NUDGES, launcher=launcher()) as host:
        deferred, deferred_work = with_deferred_call(host)
        interrupted, interrupted_work = with_interrupted_call(host)
        parent, child = with_held_subagent(host)
        idle = host.create_session()
        do(host, idle, "/pause")
        sessions = [deferred, interrupted, parent, idle]
        asked = len(host.model.requests)
        host.with_client(lambda client: client.load_and_prompt_subagent(parent, child, "Mind the index.", "steer"))
        regretted = host.create_session()
        do(host, regretted, "/pause")
        host.prompt(regretted, "Drop the table.")
        (message,) = wait_for_report(host, regretted, lambda report: report.state.queued).state.inbox.waiting

        for number, crash in enumerate([signal.SIGTERM, None, signal.SIGKILL, signal.SIGTERM]):
            for session in sessions:
                host.prompt(session, f"Message {number}.")
                wait_for(
                    lambda session=session, number=number: f"Message {number}." in str(logged_events(host, session))
                )
            if number == 0:
                host.with_client(lambda client: client.move_queued(regretted, message.id, "remove"))
            if crash:
                host.kill(crash)
                assert {paused(host, session).live for session in sessions} == {False}
                host.restart()
            else:
                kill_plugin(host)
        assert (len(host.model.requests), deferred_work.starts, interrupted_work.starts) == (asked, 0, 1)

        for session in sessions:
            do(host, session, "/resume confirm rerun")
        wait_for(lambda: times_given(host, parent, "The child is done."))
        for session in sessions:
            ended(host, session)
            given = [text for text in requests_of(host, session)[-1].prompts if text.startswith("Message")]
            assert given == [f"Message {number}." for number in range(4)]
        assert (deferred_work.starts, interrupted_work.starts, len(requests_of(host, child))) == (1, 2, 2)
        assert times_given(host, child, "Mind the index.") == 1
        do(host, regretted, "/resume")
        host.prompt(regretted, "Keep it.")
        wait_for(lambda: requests_of(host, regretted) and times_given(host, regretted, "Keep it."))
        assert times_given(host, regretted, "Drop the table.") == 0
