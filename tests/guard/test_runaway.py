"""Budgets and loops on the real host, as the guard and as our plugin enforce them."""

import asyncio
import threading
from contextlib import asynccontextmanager, nullcontext
from itertools import count
from uuid import uuid4

import pytest

from dsh_tui.actions.offer import Unavailable
from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.guard.runner import Guard
from dsh_tui.guard.scope import GuardScope
from dsh_tui.log.home import Home
from dsh_tui.observable import in_background
from dsh_tui.rules.acts import Rules, ms
from dsh_tui.sessions.home_reports import read_home
from dsh_tui.state.messages import Sender
from dsh_tui.store.budgets import budgets_dir, write_budget
from tests.support import wait_for
from tests.support.acting import driving, requests, times_given
from tests.support.controlling import HeldTool, log_in, started_session
from tests.support.own_plugin import requests_of


@pytest.fixture
def guarded_host(stock_host, monkeypatch):
    return log_in(stock_host, monkeypatch)


@pytest.fixture
def plugged_host(own_host, monkeypatch):
    for name, folder in own_host.own_folders.items():
        monkeypatch.setenv(name, str(folder))
    yield log_in(own_host, monkeypatch)
    for stored in budgets_dir().glob("*"):
        stored.unlink()


@asynccontextmanager
async def enforced(host, session, *, by_guard):
    rules = Rules(delay=0.2)
    scope = GuardScope(Home(host.home), [Home(host.home).find(session)], ms(rules.max_age))
    guard = in_background(Guard(scope, rules, lambda *news: None).run()) if by_guard else nullcontext()
    async with guard, driving(host, session) as driver:
        yield driver


def is_paused_for(cause):
    return lambda report: report.pause.state == "paused" and report.pause.cause == cause and report.need(cause)


async def budget_story(host, of, *, by_guard):
    """The fourth reply goes over the budget. The fifth would take the model for ever."""
    tool, never = HeldTool(host), threading.Event()
    steps = [bash("echo 1"), tool.step, bash("echo 3"), bash("echo 4"), Reply("Too much", hold=never)]
    session = started_session(host, *steps)
    async with enforced(host, session, by_guard=by_guard) as driver:
        await driver.until(lambda report: tool.call_id in report.state.open_calls)
        others = 0
        if of == "day":
            others = await asyncio.to_thread(spent_by_others, host, session)
        await driver.do("budget", str(others + driver.report.spent.total.cost / 2 * 3.6), of)
        await driver.do("say", "do not touch prod", "steer")
        tool.release()
        await driver.until(is_paused_for("budget"))
        assert (driver.report.status, driver.report.state.tool_calls) == ("needs-you", 4)
        assert len(requests(host, session)) in ((4, 5) if by_guard else (4,))
        with pytest.raises(Unavailable, match="raises its budget"):
            await driver.do("resume")
        never.set()
        host.model.script(session)
        assert (await driver.do("approve", "1000")).succeeded
        await driver.until(lambda report: not report.state.turn_open and report.state.answer == "Done.")
        assert driver.report.needs == []
    assert times_given(host, session, "do not touch prod") == 1


def spent_by_others(host, session):
    reports = read_home(Home(host.home)).values()
    return sum(report.spent.own.known_cost for report in reports if report.id != session)


async def subagent_story(host, *, by_guard):
    """The parent only waits. It is its subagent that spends."""
    word, tool, never = uuid4().hex, HeldTool(host), threading.Event()
    host.model.script_child(word, tool.step, Reply("Too much", hold=never))
    session = host.create_session(call("subagent", description="Audit", prompt=word, run_in_background=True))
    # A session's first budget may let one more request through, and here that request would never end.
    write_budget(session, 1000)
    host.prompt(session, "Go")
    wait_for(tool.started)
    async with enforced(host, session, by_guard=by_guard) as driver:
        await driver.until(lambda report: not report.state.turn_open and report.children and tool.started())
        await driver.until(lambda report: report.children[0].spent.own.cost)
        child, spent = driver.report.children[0].id, driver.report.spent
        # A parent that is woken takes the model a while too.
        host.model.script(session, Reply("Woken", hold=never))
        await driver.do("budget", str((spent.own.cost + spent.total.cost) / 2), "session")
        tool.release()
        await driver.until(is_paused_for("budget"))
        assert driver.report.children[0].state.tool_calls == 1
        never.set()
        host.model.script(child, Reply("The audit found nothing"))
        assert (await driver.do("approve", "1000")).succeeded
        await asyncio.to_thread(wait_for, lambda: times_given(host, session, "The audit found nothing"))


async def loop_story(host, *, by_guard):
    """The model repeats one call, steered or not. It waits for the guard, which is outside the host."""
    never, steps = threading.Event(), count(1)
    steered = threading.Event()

    def looping(request):
        step = next(steps)
        if by_guard and step == 6:
            steered.wait()
        return Reply("Again", calls=bash("ls missing").calls, hold=never if by_guard and step == 10 else None)

    session = started_session(host, looping)
    async with enforced(host, session, by_guard=by_guard) as driver:
        await driver.until(lambda report: Sender.LOOP_STEER in [m.sender for m in report.state.inbox.messages.values()])
        steered.set()
        await driver.until(is_paused_for("loop"))
        assert "ls missing" in driver.report.reason
        assert times_given(host, session, "You seem to be in a loop") == 1
        assert 8 <= driver.report.state.tool_calls <= 12
        never.set()
        host.model.script(session)
        asked = len(requests_of(host, session))
        assert (await driver.do("approve", "Create the folder first")).succeeded
        await asyncio.to_thread(wait_for, lambda: times_given(host, session, "Create the folder first"))
        # The request that the guard cut short may reach the model late.
        given = [str(request.prompts) for request in requests_of(host, session)[asked:]]
        resumed = next(text for text in given if "Continue the task" in text or not by_guard)
        assert resumed.count("Create the folder first") == 1
        await driver.until(lambda report: not report.needs)


@pytest.mark.parametrize("of", ["session", "day"])
async def test_the_guard_pauses_at_a_budget(guarded_host, of):
    await budget_story(guarded_host, of, by_guard=True)


@pytest.mark.parametrize("of", ["session", "day"])
async def test_the_plugin_pauses_at_a_budget(plugged_host, of):
    await budget_story(plugged_host, of, by_guard=False)


@pytest.mark.parametrize("story", [subagent_story, loop_story])
async def test_the_guard_stops_a_runaway(guarded_host, story):
    await story(guarded_host, by_guard=True)


@pytest.mark.parametrize("story", [subagent_story, loop_story])
async def test_the_plugin_stops_a_runaway(plugged_host, story):
    await story(plugged_host, by_guard=False)


async def test_the_guard_stops_a_subagent_in_a_loop_and_calls_once(guarded_host):
    host, word, never = guarded_host, uuid4().hex, threading.Event()
    host.model.script_child(word, lambda request: Reply("Again " * 5, calls=bash("ls missing").calls, delay=0.05))
    start = call("subagent", description="Audit", prompt=word, run_in_background=True)
    session = started_session(host, start, Reply("Waiting"), Reply("Woken", hold=never))
    async with enforced(host, session, by_guard=True) as driver:
        await driver.until(lambda report: report.need("loop"))
        first = driver.report.need("loop")
        await driver.until(is_paused_for("loop"))
        (child,) = driver.report.children
        assert (child.state.turn.end, driver.report.need("loop").expect) == ("aborted", first.expect)
    never.set()
    assert times_given(host, child.id, "You seem to be in a loop") == 1


@pytest.mark.parametrize(("key", "status"), [("y", "working"), ("p", "paused"), ("d", "working")])
async def test_with_neither_a_person_steers_pauses_or_lets_it_be(guarded_host, key, status):
    host, tool, never = guarded_host, HeldTool(guarded_host), threading.Event()
    session = started_session(host, *(bash("ls missing") for _ in range(5)), tool.step, Reply("On", hold=never))
    async with driving(host, session) as driver:
        await driver.until(lambda report: report.need("loop") and tool.call_id in report.state.open_calls)
        answering = asyncio.create_task(driver.do("approve", key=key))
        await driver.controller.wait_until(lambda: answering.done() or driver.controller.held_back)
        tool.release()
        assert (await answering).succeeded
        await driver.until(lambda report: report.status == status)
        await asyncio.to_thread(wait_for, lambda: key == "p" or len(requests(host, session)) == 7)
    never.set()
    assert times_given(host, session, "You seem to be in a loop") == (key == "y")
