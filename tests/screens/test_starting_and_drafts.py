"""Starting a session from the fleet, and text that outlasts whatever keeps it from being sent."""

import shlex

import pytest
from textual import events

from dsh_tui.demo.replies import Reply, bash
from dsh_tui.fleet.remote import RemoteSource
from dsh_tui.fleet.ssh import Remote
from dsh_tui.store.budgets import Budgets
from dsh_tui.store.logins import load_logins, remove_logins
from dsh_tui.store.settings import Machine
from tests.support import until
from tests.support.controlling import busy_session, endings, given_to_model, log_in, prompts, started_session
from tests.support.fleets import fleet_shown, ssh_to_here
from tests.support.hosts import logged_events
from tests.support.pressing import using
from tests.support.screens import shown
from tests.support.terminal import DSH_TUI


@pytest.fixture
def host(stock_host, monkeypatch):
    return log_in(stock_host, monkeypatch)


async def read(app, *texts):
    await shown(app, *texts)
    await until(lambda: getattr(app.screen, "armed", False))


async def test_the_fleet_logs_in_and_starts_a_session(start_host, monkeypatch):
    host = log_in(start_host(), monkeypatch)
    (host.workspace / "billing").mkdir()
    started_session(host, event="turn/end")
    remove_logins(None)
    async with fleet_shown(host.home) as (app, pilot):
        await pilot.press("n")
        await shown(app, "To start a host")
        await pilot.press("C")
        await shown(app, "Connect to a host")
        app.post_message(events.Paste(host.url))
        await shown(app, "•••")
        await pilot.press("enter")
        await until(lambda: load_logins() and app.screen is app.screen_stack[0])

        await pilot.press("n")
        await shown(app, "recent")
        await pilot.press(*"/bi")
        await shown(app, "billing/")
        await pilot.press("tab", "enter")
        await shown(app, "What should the agent do?")
        await pilot.press(*"pay", "ctrl+j", *"up", "enter")
        await read(app, "(billing)", "Budget in USD")
        await pilot.press("i")
        await shown(app, "Worktree")
        await pilot.press("3", "down", "down", "space", "enter")
        await read(app, "Permission mode: read-only", "Budget: $3")
        await pilot.press("y")
        await shown(app, "New session: in effect", "2 sessions")
        session = app.controllers[0].sent[0].opens
    await until(lambda: "pay\nup" in given_to_model(host, session))
    assert logged_events(host, session, "sandbox/mode")[-1]["data"]["mode"] == "read-only"
    assert Budgets(0).of(session).session == 3


async def test_a_draft_outlasts_quitting_and_goes_once_it_has_been_sent(host):
    session = started_session(host, event="turn/end")
    async with using(host, session) as user:
        await user.press("i", *"hello")
    async with using(host, session) as user:
        await user.press("i")
        await user.answers("enter", "hello")
    async with using(host, session) as user:
        await user.press("i")
        await user.sees("Send a message")
        assert user.app.screen.text == ""
    assert prompts(host, session) == ["Go", "hello"]


async def test_over_ssh_typing_ahead_runs_no_action_and_a_refusal_keeps_the_draft(start_host, monkeypatch, tmp_path):
    ssh_to_here(tmp_path, monkeypatch)
    host = log_in(start_host(), monkeypatch)
    session, _tool = busy_session(host)
    box = RemoteSource(Remote("box", Machine(command=shlex.join(DSH_TUI))))
    async with fleet_shown(tmp_path / "here", sources=[box]) as (app, pilot):
        await pilot.press(*"ipPxq")
        await shown(app, "Send a message", "box: ", "(shop)")
        assert [controller.sent for controller in app.controllers] == [[]]
        await pilot.press("ctrl+u", *"keep me")
        host.kill()
        await pilot.press("enter")
        await shown(app, "does not answer")
        await pilot.press("escape")
        await until(lambda: app.screen is app.screen_stack[0])
        host.restart()
        host.with_client(lambda client: client.load_commands(session))
    async with fleet_shown(tmp_path / "here", sources=[RemoteSource(box.remote)]) as (app, pilot):
        await pilot.press("i")
        await read(app, "keep me")
        await pilot.press("enter")
        await until(lambda: "keep me" in given_to_model(host, session))
    assert "aborted" not in endings(host, session)


async def test_a_job_is_watched_and_killed_and_a_fork_is_opened(host):
    job = bash("echo listening on 8000 | tr a-z A-Z; sleep 600", "Serve", run_in_background=True)
    session = started_session(host, job, Reply("It runs."), event="turn/end")
    async with using(host, session) as user:
        await user.press("B")
        await user.answers("x", "LISTENING ON 8000")
        await user.press("F")
        await user.answers("y", "session/fork")
        await until(lambda: getattr(user.app.screen, "session_id", session) != session)
    assert logged_events(host, session, "job/settled")
