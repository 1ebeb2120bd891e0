import re
import shlex
import shutil
import sys
import threading
from contextlib import suppress

import pytest

from dsh_tui.demo.replies import Reply, bash
from dsh_tui.fleet import local
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.remote import RemoteSource
from dsh_tui.fleet.ssh import Remote
from dsh_tui.log.home import Home
from dsh_tui.screens.fleet.screen import FleetScreen
from dsh_tui.screens.session.screen import SessionScreen
from dsh_tui.store.settings import Machine, settings_path
from dsh_tui.widgets import fleet_list
from tests.support import until
from tests.support.controlling import busy_session, decisions, endings, log_in, started_session
from tests.support.fleets import MORNING, archive, asking, fleet_shown, night, ssh_to_here
from tests.support.logs import Log, text
from tests.support.screens import gone, screen_text, shown
from tests.support.terminal import DSH_TUI, Terminal
from tests.support.workspaces import make_repository, skip_a_test_and_commit


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(local, "LOOK_SECONDS", 0.05)


@pytest.fixture
def logs():
    with night() as logs:
        yield logs


def order(app):
    return [row.key.session for row in app.screen_stack[0].list.rows]


def selected(app):
    return app.screen_stack[0].list.row.key.session


async def confirm(app, pilot, *texts):
    await shown(app, *texts)
    await until(lambda: getattr(app.screen, "armed", False))
    await pilot.press("y")


async def shown_for_all(app, text):
    with suppress(TimeoutError):
        await until(lambda: screen_text(app).count(text) >= 7)
    assert screen_text(app).count(text) >= 7, screen_text(app)


async def test_enter_attaches_and_escape_returns_to_the_same_row(logs):
    async with fleet_shown(logs.plan.home) as (app, pilot):
        await pilot.press("j", "l", "j", "enter")
        await until(lambda: isinstance(app.screen, SessionScreen) and app.screen.context)
        assert app.screen.session_id == logs.child.id
        await pilot.press("escape")
        await shown(app, "7 sessions")
        assert selected(app) == logs.child.id
        await pilot.press("h")
        await until(lambda: logs.child.id not in order(app))
        assert selected(app) == logs.parent.id


async def test_the_filter_narrows_as_you_type_and_its_letters_are_no_actions(logs):
    async with fleet_shown(logs.plan.home) as (app, pilot):
        await pilot.press("/", *"discounts approval")
        await until(lambda: order(app) == [logs.parent.id, logs.child.id])
        await pilot.press(*"pxq")
        await shown(app, "No session matches “discounts approvalpxq”")
        assert not app.controllers
        await pilot.press("escape")
        await until(lambda: len(order(app)) == 7)


async def test_rows_hold_still_under_the_keys_and_the_cursor_keeps_its_session(logs, monkeypatch):
    monkeypatch.setattr(fleet_list, "HOLD_SECONDS", 600)
    async with fleet_shown(logs.plan.home) as (app, pilot):
        before = order(app)
        await pilot.press("j", "j")
        asking(logs.working).flush()
        await shown(app, "3 need you")
        assert order(app) == before
        monkeypatch.setattr(fleet_list, "HOLD_SECONDS", 0)
        await until(lambda: order(app)[0] == logs.working.id)
        assert selected(app) == logs.crashed.id


async def test_left_alone_the_list_keeps_its_top_in_view():
    for _number in range(30):
        Log().turn(end="error")
    log = asking(Log().prompt()).flush()
    with log.held():
        async with fleet_shown(log.home, size=(40, 20)) as (app, _pilot):
            assert selected(app) == log.id
            log.end().flush()
            await until(lambda: order(app)[-1] == log.id)
            assert (app.screen.list.scroll_y, app.screen.list.cursor) == (0, 0)


async def test_a_key_does_nothing_to_a_session_that_has_just_come_under_the_cursor(logs, monkeypatch):
    async with fleet_shown(logs.plan.home) as (app, pilot):
        monkeypatch.setattr(fleet_list, "REACTION_SECONDS", 600)
        shutil.rmtree(logs.plan.folder)
        await shown(app, "6 sessions")
        await pilot.press("p")
        await shown(app, "Another session has just come")
        assert not app.controllers


async def test_a_dismissed_session_stays_down_across_runs_until_it_changes(logs):
    async with fleet_shown(logs.plan.home) as (app, pilot):
        await pilot.press("j", "j", "j", "d")
        await shown(app, "1 in trouble", "(dismissed)")
    async with fleet_shown(logs.plan.home) as (app, pilot):
        assert order(app).index(logs.failed.id) > order(app).index(logs.working.id)
        logs.failed.turn(end="error")
        await gone(app, "(dismissed)")
        await shown(app, "2 in trouble")


async def test_an_empty_home_explains_itself_until_a_session_appears(tmp_path):
    async with fleet_shown(tmp_path) as (app, pilot):
        await shown(app, "There are no sessions", "dsh-tui demo")
        await pilot.press("j", "enter", "space", "p", "d", "l", "h", "asterisk", "escape")
        Log(tmp_path).title("[bold]First[/] \x1b[2J").turn()
        await shown(app, "[bold]First[/] �[2J")
        await pilot.press("enter")
        await shown(app, "Timeline")


async def test_read_only_has_no_action_keys(logs):
    async with fleet_shown(logs.plan.home, read_only=True) as (app, pilot):
        await pilot.press("a", "p", "question_mark")
        await shown(app, "Dismiss", "Anywhere")
        assert "Approve" not in screen_text(app)
        assert not app.controllers


async def test_approving_from_the_fleet(start_host, monkeypatch):
    host = log_in(start_host(approvals=True), monkeypatch)
    step = bash("echo yes", "Echo", sandbox_permissions="danger-full-access", justification="Needs it")
    session = started_session(host, step, Reply("Done."), event="approval/asked")
    async with fleet_shown(host.home) as (app, pilot):
        await pilot.press("a")
        await confirm(app, pilot, "Needs it")
        await shown(app, "in effect", "DONE")
    assert decisions(host, session) == ["allowed-once"]


async def test_marked_sessions_pause_and_resume_together_with_a_result_each(start_host, monkeypatch):
    host = log_in(start_host(), monkeypatch)
    # No reply ends before every pause has landed, however slow the machine is.
    paused = threading.Event()
    busy = [busy_session(host, Reply("On it.", hold=paused)) for _number in range(7)]
    started_session(host, Reply("Done."), event="turn/end")
    async with fleet_shown(host.home) as (app, pilot):
        await pilot.press("asterisk", "p")
        await confirm(app, pilot, "Pause: 7 sessions", "is left out")
        await shown_for_all(app, "waiting")
        for _session, tool in busy:
            tool.release()
        await shown_for_all(app, "in effect")
        assert "left out" in screen_text(app)
        assert [endings(host, session) for session, _tool in busy] == [["aborted"]] * 7
        paused.set()

        await pilot.press("escape", "/", *"paused", "enter")
        await until(lambda: len(order(app)) == 7)
        await pilot.press("asterisk", "r")
        await confirm(app, pilot, "Resume: 7 sessions")
        await until(lambda: all(endings(host, session) == ["aborted", "completed"] for session, _tool in busy))


@pytest.mark.parametrize(
    ("command", "tmux"), [((), ""), (("attach", "owned"), "/tmp/tmux,1,0")], ids=["fleet", "attach"]
)
def test_a_change_calls_once_and_the_title_is_restored(command, tmux):
    Log().turn(end="error")
    log = Log(start=MORNING).title("Cart \x1b]2;owned\x07").prompt().flush()
    with log.held(), Terminal(*DSH_TUI, *command, env={"TMUX": tmux}) as terminal:
        terminal.shows("WORKING")
        asking(log).flush()
        terminal.until(lambda: b"]9;" in terminal.output and "\x1b]2;◆ NEEDS YOU Cart".encode() in terminal.output)
        terminal.send("q")
        assert terminal.exit_code() == 0
    output = terminal.output.decode()
    assert output.count("\x1b]9;") == output.count("\x1b]9;dsh-tui: ◆ NEEDS YOU Cart") == 1
    assert output.count("\x07") - output.count("\x1b]") == 1  # the bell
    assert ("\x1bPtmux;\x1b\x1b]9;" in output) == bool(tmux)
    assert "\x1b]2;owned" not in output
    assert output.index("\x1b[22;2t") < output.index("\x1b]2;") <= output.rindex("\x1b]2;") < output.index("\x1b[23;2t")


@pytest.mark.parametrize("command", [(), ("attach", "latest")], ids=["fleet", "attach"])
def test_notifications_and_titles_quote_no_reply_or_argument_and_mask_credentials(command):
    key = "sk-" + "a1B2" * 8
    log = Log(start=MORNING).title(f"Use {key}").prompt().flush()
    with log.held(), Terminal(*DSH_TUI, *command, env={"TMUX": ""}) as terminal:
        terminal.shows("WORKING")

        def called(times):
            log.flush()
            terminal.until(lambda: terminal.output.count(b"\x1b]9;") == times)

        log.reply("Is PRIVATE right?").end()
        called(1)
        log.prompt().call(command="pytest PRIVATE").result("1 failed\n[exit code: 1]").reply("PRIVATE is done.").end()
        called(2)
        asking(log.prompt().reply("PRIVATE words"), f"deploy PRIVATE {key}")
        called(3)
        terminal.send("q")
        assert terminal.exit_code() == 0
    leaving = "\n".join(re.findall(r"\x1b\][29];([^\x07]*)", terminal.output.decode()))
    assert "Use [masked]" in leaving
    assert "bash awaits approval" in leaving
    assert not any(secret in leaving for secret in ("PRIVATE", "a1B2"))


def test_each_kind_of_alert_can_be_turned_off():
    settings_path().parent.mkdir()
    settings_path().write_text("[notifications]\ntitle = false\nterminal = false\n")
    log = Log().turn()
    with Terminal(*DSH_TUI) as terminal:
        terminal.shows("DONE")
        log.turn(end="error")
        terminal.until(lambda: terminal.output.count(b"\x07") > terminal.output.count(b"\x1b]"))
        terminal.send("q")
        assert terminal.exit_code() == 0
    assert b"\x1b]2;" not in terminal.output
    assert b"\x1b]9;" not in terminal.output


def line_with(app, words):
    return next(line for line in screen_text(app).splitlines() if words in line)


async def test_a_finished_session_is_unread_until_it_is_opened_and_again_when_it_next_ends():
    log = Log().title("Changelog").turn(reply="## Summary\n\nIt covers **all 14** commits.")
    async with fleet_shown(log.home, now=lambda: log.time + 1) as (app, pilot):
        await shown(app, "1 unread", "It covers all 14 commits.")
        await pilot.press("enter")
        await shown(app, "Timeline")
        await pilot.press("escape")
        await until(lambda: "1 session" in screen_text(app) and "unread" not in screen_text(app))
        log.turn()
        await shown(app, "1 unread")
        await pilot.press("U")
        assert "unread" not in screen_text(app)
    async with fleet_shown(log.home) as (app, pilot):
        assert "unread" not in screen_text(app)


@pytest.mark.parametrize("machine", ["local", "box"])
async def test_changes_concerns_cost_and_todays_total_show_for_any_machine(tmp_path, monkeypatch, machine):
    ssh_to_here(tmp_path, monkeypatch)
    settings_path().parent.mkdir(exist_ok=True)
    settings_path().write_text("[prices.m]\ninput = 1000000\noutput = 0\n")
    log = skip_a_test_and_commit(make_repository(tmp_path / "shop"))
    message = {"content": text("All tests pass.\n\nSecond paragraph."), "source": {"model": "m"}}
    for each in (log, log.worker()):
        each.prompt().add("assistant/message", message=message, usage={"inputTokens": 2}).end().flush()
    there = Machine(command=f"{shlex.quote(sys.executable)} -m dsh_tui", home=str(log.home))
    source = LocalSource(Home(log.home)) if machine == "local" else RemoteSource(Remote(machine, there))
    async with fleet_shown(log.home, (200, 50), sources=[source], now=lambda: log.time) as (app, _pilot):
        await shown(app, "+3 −2", "D legacy.py", "Second paragraph.", "1 unread", "today 1 session · ~$4.00")
        row = line_with(app, "+3 −2")
        assert all(words in row for words in ("◇ DONE", "test_dst is skipped · All tests pass.", "~$4.00"))


async def test_grouped_by_project_the_cursor_steps_over_the_headings():
    with night() as logs:
        async with fleet_shown(logs.plan.home) as (app, pilot):
            await pilot.press("g")
            await shown(app, "converter  1 session", "shop  4 sessions · /srv/shop")
            grouped = [logs.plan, logs.parent, logs.failed, logs.working, logs.stopped, logs.crashed, logs.done]
            visited = []
            for key in "kjjjjjjjkkkkkk":
                await pilot.press(key)
                visited.append(app.screen.list.row.key.session)
            assert visited == [log.id for log in [*grouped, *reversed(grouped)]]


async def test_archived_and_blank_sessions_take_a_filter_and_an_orphan_comes_last():
    kept, old, _blank = Log().turn(), Log().title("Old work").turn(end="error"), Log()
    orphan = kept.child("Check prices", parentSession="session-gone").turn(end="error")
    async with fleet_shown(kept.home) as (app, pilot):
        await shown(app, "Old work", "(subagent) Check prices", "its parent is missing")
        archive(old)
        await shown(app, "2 sessions · 2 archived or blank")
        assert order(app) == [kept.id, orphan.id]
        await pilot.press("/", *"archived")
        await shown(app, "(archived) Old work")


async def test_on_a_phone_the_title_has_most_of_the_width_and_approve_is_in_the_footer():
    log = asking(Log().title("Move the orders table to the new cluster").prompt()).flush()
    with log.held():
        async with fleet_shown(log.home, (40, 20)) as (app, _pilot):
            assert "Move the orders table to" in line_with(app, "▸")
            assert screen_text(app).splitlines()[-1].startswith(" a ")


async def test_news_that_comes_while_a_screen_is_taken_down_does_no_harm(monkeypatch):
    """Textual removes a screen's widgets first, and the screen's workers run until it is gone too."""
    log = Log().turn()
    late = []

    def after_news(on_unmount, show_news):
        return lambda screen: late.append((show_news(screen), on_unmount(screen)))

    monkeypatch.setattr(FleetScreen, "on_unmount", after_news(FleetScreen.on_unmount, FleetScreen.redraw))
    monkeypatch.setattr(SessionScreen, "on_unmount", after_news(SessionScreen.on_unmount, SessionScreen.update))
    async with fleet_shown(log.home) as (app, pilot):
        await pilot.press("enter")
        await shown(app, "Timeline")
        await pilot.press("escape")
        await until(lambda: late)
    assert (len(late), app.failure) == (2, None)
