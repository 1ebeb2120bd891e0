import shutil
from contextlib import suppress

import pytest

from dsh_tui.demo.replies import Reply, bash
from dsh_tui.fleet import local
from dsh_tui.screens.session.screen import SessionScreen
from dsh_tui.store.settings import settings_path
from dsh_tui.widgets import fleet_list
from tests.support import until
from tests.support.controlling import busy_session, decisions, endings, log_in, started_session
from tests.support.fleets import MORNING, asking, fleet_shown, night
from tests.support.logs import Log
from tests.support.screens import gone, screen_text, shown
from tests.support.terminal import DSH_TUI, Terminal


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
        await until(lambda: screen_text(app).count(text) >= 7, timeout=30)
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
    busy = [busy_session(host, *[Reply("On it. " * 20, delay=0.1)] * 2) for _number in range(7)]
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

        await pilot.press("escape", "/", *"paused", "enter")
        await until(lambda: len(order(app)) == 7)
        await pilot.press("asterisk", "r")
        await confirm(app, pilot, "Resume: 7 sessions")
        await until(lambda: all(endings(host, session) == ["aborted", "completed"] for session, _tool in busy))


@pytest.mark.parametrize(
    ("command", "tmux"), [((), ""), (("attach", "cart"), "/tmp/tmux,1,0")], ids=["fleet", "attach"]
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
