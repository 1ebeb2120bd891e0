"""Sessions made on the real host, with our status set beside the host's own projections."""

import threading
from pathlib import Path

import pytest

from dsh_tui.demo import model
from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.log.home import Home
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.state.spending import Tokens
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events


class CustomisedHost(DemoHost):
    """Its agents ask timed questions, and their subagents run outside the host."""

    def _patch(self):
        outside = {"provider": "outside", "maxDepth": "provider-managed"}
        tools = [
            {"id": "ask", "name": "@deepseek-ai/dsh-tool-ask-user", "config": {"mode": "timed"}},
            {"id": "delegate", "name": "@deepseek-ai/dsh-tool-subagent", "config": outside},
        ]
        return [*super()._patch(), {"id": "preset-standard", "config": {"id": "standard", "plugins": tools}}]


@pytest.fixture(scope="module")
def customised_host():
    with CustomisedHost([Path(__file__).with_name("outside_agent.mjs")]) as host:
        yield host


def report_of(host, session_id):
    home = Home(host.home)
    return ReportBuilder(home).report(wait_for(lambda: home.find(session_id)))


def settled(host, session_id, turns=1):
    """Our report and the host's projections, once both have seen the same events."""
    wait_for_events(host, session_id, "turn/end", turns)

    def level():
        projections = host.with_client(lambda client: client.projections(session_id))
        report = report_of(host, session_id)
        return report.state.last_seq == projections.as_of_seq and (report, projections.values)

    return wait_for(level)


def run(host, *steps):
    session_id = host.create_session(*steps)
    host.prompt(session_id, "Fix the cart")
    return session_id


def counted_by_host(values):
    usage = values["tokenUsage"]
    keys = ("uncachedInputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return Tokens(*(usage[key] for key in keys))


def test_a_finished_session_has_the_hosts_tokens_and_its_own_concerns(stock_host):
    todos = [{"content": "Fix rounding", "status": "in_progress"}, {"content": "Test it", "status": "pending"}]
    steps = [Reply(status=503), call("todo_write", todos=todos), bash("python -m unittest no_such_module")]
    session_id = run(stock_host, *steps, Reply("I looked. Should I target 4.2 or 5.1?"))
    report, values = settled(stock_host, session_id)
    assert report.state.tokens == counted_by_host(values)
    assert report.state.context_used == values["contextPressure"]["pressureTokens"]
    assert (report.status, report.reason) == ("done", "Should I target 4.2 or 5.1?")
    assert [concern.kind for concern in report.concerns] == ["question", "check-failed", "open-todos"]
    assert report.spent.total.cost > 0

    stock_host.prompt(session_id, "Never mind")
    report, values = settled(stock_host, session_id, 2)
    assert report.state.todos_are_old
    assert not values["todos"]


def test_a_stopped_reply_is_counted_as_the_host_counts_it(stock_host):
    hold = threading.Event()
    session_id = run(stock_host, Reply("Let me", hold=hold))
    wait_for(lambda: any(request.session_id == session_id for request in stock_host.model.requests))
    stock_host.with_client(lambda client: client.cancel(session_id))
    report, values = settled(stock_host, session_id)
    hold.set()
    assert (report.status, report.state.tokens) == ("stopped", counted_by_host(values))


def test_a_compaction_is_work_is_paid_for_and_shrinks_the_context(stock_host, monkeypatch):
    session_id = run(stock_host, bash("seq 6000"), bash("seq 7000"), Reply("Counted."))
    before, _values = settled(stock_host, session_id)
    hold = threading.Event()
    monkeypatch.setattr(model, "SUMMARY", Reply("In short.", hold=hold))
    command = threading.Thread(target=stock_host.command, args=(session_id, "/compact"))
    command.start()
    try:
        wait_for_events(stock_host, session_id, "compaction/start")
        assert report_of(stock_host, session_id).status == "working"
    finally:
        hold.set()
        command.join()
    after, values = settled(stock_host, session_id)
    assert (after.status, after.state.tokens) == ("done", counted_by_host(values))
    (summary,) = logged_events(stock_host, session_id, "compaction/summary")
    assert after.spent.own.input == before.spent.own.input + summary["data"]["usage"]["inputTokens"]
    assert after.state.context_used == pytest.approx(values["contextPressure"]["projectedTokens"], abs=200)
    assert after.state.context_used < before.state.context_used / 2


def test_a_schedule_keeps_a_session_waiting(stock_host):
    session_id = run(stock_host, call("schedule_create", title="Check CI", prompt="Look at CI", after_seconds=7200))
    report, _values = settled(stock_host, session_id)
    assert report.status == "waiting"
    assert report.reason.startswith("scheduled for 20")
    assert [schedule.title for schedule in report.schedules] == ["Check CI"]


def test_a_server_in_the_background_does_not_hide_a_failure(stock_host):
    session_id = run(stock_host, bash("sleep 600", run_in_background=True), Reply(status=401))
    report, _values = settled(stock_host, session_id)
    assert report.status == "failed"
    assert [job.label for job in report.state.background_jobs] == ["sleep 600"]


def test_a_goal_names_its_session_and_counts_its_rounds(stock_host):
    hold = threading.Event()
    session_id = stock_host.create_session(Reply("One."), Reply("Two.", hold=hold))
    assert report_of(stock_host, session_id).state.turn is None
    stock_host.command(session_id, "/goal Make the tests pass")
    wait_for(lambda: report_of(stock_host, session_id).state.goal_round == 2)
    stock_host.command(session_id, "/goal pause")
    hold.set()
    report, values = settled(stock_host, session_id, 2)
    assert (report.title, report.status) == ("Make the tests pass", "paused")
    assert report.state.goal_round == values["goal"]["roundsStarted"]
    assert report.state.goal.max_goal_rounds == values["goal"]["goal"]["maxGoalRounds"]


def test_permission_and_plan_mode_follow_their_commands(stock_host):
    session_id = run(stock_host, Reply("Done."))
    settled(stock_host, session_id)
    stock_host.command(session_id, "/permission read-only")
    stock_host.command(session_id, "/plan")
    report, values = settled(stock_host, session_id)
    assert (report.state.permission, report.state.plan_mode) == ("read-only", True)
    assert (values["permissions"]["currentValue"], values["plan"]["active"]) == ("read-only", True)


def test_a_forked_subagent_is_not_charged_for_its_parents_history(stock_host):
    stock_host.model.script_child("audit the prices", Reply("They are right."))
    session_id = run(stock_host, Reply("Ready."), call("subagent_fork", description="Audit", prompt="audit the prices"))
    settled(stock_host, session_id)
    stock_host.prompt(session_id, "Go on")
    wait_for(lambda: [child for child in report_of(stock_host, session_id).children if child.state.turns > 1])
    child = wait_for(lambda: (found := report_of(stock_host, session_id).children[0]).status == "done" and found)
    own_reply = logged_events(stock_host, child.id, "assistant/message")[-1]
    assert child.spent.own.input == own_reply["data"]["usage"]["inputTokens"] < child.state.tokens.input
    assert child.title == "Audit"


@pytest.mark.parametrize(
    ("step", "status"),
    [(bash("sleep 600", run_in_background=True), "done"), (call("create_goal", objective="Ship it"), "needs-you")],
    ids=["job", "goal"],
)
def test_a_headless_run_that_exits_cleanly_has_not_crashed(stock_host, step, status):
    known = set(Home(stock_host.home).sessions())
    stock_host.model.script_child(f"leave it {status}", step, Reply("Started."))
    assert stock_host.run_headless(f"leave it {status}").returncode == 0
    (session,) = set(Home(stock_host.home).sessions()) - known
    report = report_of(stock_host, session.name)
    assert (report.status, report.state.answer) == (status, "Started.")


def test_a_question_that_timed_out_still_needs_you(customised_host):
    question = call("ask_user_question", questions=[{"id": "db", "question": "Which database?"}], timeout=1)
    report, values = settled(customised_host, run(customised_host, question, Reply("I went on.")))
    (still_open,) = values["userQuestions"]["active"]
    assert report.status == "needs-you"
    assert [(need.kind, need.expect) for need in report.needs] == [("question", still_open["callId"])]


def test_an_external_subagent_keeps_its_parent_waiting(customised_host):
    session_id = run(customised_host, call("subagent", description="Audit", prompt="Audit the prices"))
    report, _values = settled(customised_host, session_id)
    assert (report.status, report.reason) == ("waiting", "waiting for 1 subagent")
    (customised_host.workspace / "finished").touch()
    assert settled(customised_host, session_id, 2)[0].status == "done"
