"""The Changes pane and the review screen, on a real repository."""

import pytest

from dsh_tui.app import MonitorApp
from dsh_tui.demo.replies import Reply, bash
from dsh_tui.fleet.local import LocalSource
from dsh_tui.log.home import Home
from dsh_tui.screens.fleet.screen import FleetScreen
from dsh_tui.screens.session.screen import SessionScreen
from dsh_tui.store.logins import save_login
from dsh_tui.store.settings import Settings
from dsh_tui.workspace.comments import read_comments
from tests.support import until
from tests.support.hosts import wait_for_events
from tests.support.logs import Log
from tests.support.screens import attached, gone, screen_text, shown
from tests.support.workspaces import WorkingLog, make_repository, skip_a_test_and_commit


@pytest.fixture
def night(tmp_path):
    return skip_a_test_and_commit(make_repository(tmp_path / "shop"))


def at_cursor(app):
    diff = app.screen.diff
    return diff.listing.anchor_at(diff.cursor)


@pytest.mark.parametrize("calls_read_here", [0, 100], ids=["read in a worker", "read here"])
async def test_the_header_and_the_pane_say_that_a_test_was_skipped(night, monkeypatch, calls_read_here):
    monkeypatch.setattr("dsh_tui.views.changes_pane.CALLS_READ_HERE", calls_read_here)
    async with attached(night) as (app, pilot):
        await shown(app, "◇ DONE  a test was skipped", "+3 −2 · 1 commit", "D legacy.py", "! test_dst is")
        app.screen.board.select(app.screen.board.documents["changes"])
        await pilot.press("enter")
        await shown(app, "REVIEW", "file 4 of 4")


async def test_keys_move_by_file_and_by_hunk(night):
    async with attached(night) as (app, pilot):
        await pilot.press("D")
        await shown(app, "file 1 of 4", "2 +     return round(sum(items), 2)")
        await pilot.press("]", "]", "]", "[")
        assert at_cursor(app).path == "legacy.py"
        await pilot.press("n", "n", "down")
        assert (at_cursor(app).path, at_cursor(app).number) == ("tests/test_app.py", 2)
        await pilot.press("escape")
        await shown(app, "Timeline")


async def test_a_file_leads_to_a_subagents_call_and_back(tmp_path):
    log = WorkingLog(make_repository(tmp_path / "shop")).prompt()
    log.worker().prompt().run("echo x > made.txt").run("true").end().flush()
    async with attached(log.end()) as (app, pilot):
        await pilot.press("D")
        await shown(app, "file 1 of 1")
        await pilot.press("enter")
        await shown(app, "bash (worker) echo x > made.txt")
        await pilot.press("enter")
        await until(lambda: isinstance(app.screen, SessionScreen) and app.screen.board.timeline.row == 1)
        await pilot.press("escape")
        await shown(app, "REVIEW")


async def test_it_narrows_to_a_turn_and_notices_later_work(night):
    async with attached(night.prompt().run("touch later.txt").end()) as (app, pilot):
        await pilot.press("D")
        await shown(app, "file 1 of 5")
        await pilot.press("f")
        await shown(app, "Show the changes of", "turn 2")
        await pilot.press("down", "enter")
        await shown(app, "REVIEW · turn 2", "file 1 of 1")
        night.run("touch latest.txt")
        await shown(app, "The session has gone on")
        await pilot.press("r")
        await shown(app, "latest.txt")


async def test_comments_outlast_the_screen_and_a_failed_sending(night):
    async with attached(night) as (app, pilot):
        await pilot.press("D")
        await shown(app, "file 1 of 4")
        await pilot.press("c", *"Why?", "enter")
        await shown(app, "┃ Why?")
        await pilot.press("s")
        await shown(app, "login")
    async with attached(night) as (app, pilot):
        await pilot.press("D")
        await shown(app, "┃ Why?", "1 comment.")
        await pilot.press("c", "ctrl+u", "enter")
        await gone(app, "Why?")


async def test_the_model_is_given_the_comments_as_one_message(stock_host, tmp_path):
    shop = make_repository(tmp_path / "shop")
    session_id = stock_host.with_client(lambda client: client.create_session(str(shop)))
    stock_host.model.script(session_id, bash("sed -i s/sum/max/ app/cart.py"), Reply("Done."), Reply("Fixed."))
    stock_host.prompt(session_id, "Fix it")
    wait_for_events(stock_host, session_id, "turn/end")
    save_login(stock_host.login)
    app = MonitorApp(lambda: SessionScreen(Home(stock_host.home).find(session_id)), Settings())
    async with app.run_test(size=(120, 40)) as pilot:
        await shown(app, "connected", "app/cart.py")
        await pilot.press("D")
        await shown(app, "file 1 of 1")
        await pilot.press("n", "down", "down", "c", *"Keep", "enter")
        await shown(app, "┃ Keep")
        await pilot.press("down", "down", "c", *"Wrong", "enter")
        await shown(app, "2 comments.")
        await pilot.press("s")
        await shown(app, "Send the comments")
        await until(lambda: app.screen.armed)
        await pilot.press("y")
        await until(lambda: not read_comments(session_id))
    wait_for_events(stock_host, session_id, "turn/end", 2)
    request = [each for each in stock_host.model.requests if each.session_id == session_id][-1]
    (message,) = [prompt for prompt in request.prompts if "I reviewed" in prompt]
    assert message.endswith(
        "app/cart.py:2 (a line that was removed)\n> return sum(items)\nKeep\n\n"
        "app/cart.py:2\n> return max(items)\nWrong"
    )


async def test_read_only_has_no_comments_and_no_shell(night):
    async with attached(night, read_only=True) as (app, pilot):
        await pilot.press("D")
        await shown(app, "file 1 of 4")
        await pilot.press("c", "!")
        assert "Comment" not in screen_text(app)
        assert "terminal" not in screen_text(app)


def fleet_app(log):
    return MonitorApp(lambda: FleetScreen([LocalSource(log.session.home)]), Settings())


async def test_the_fleet_opens_the_review_and_gets_the_screen_back(night):
    app = fleet_app(night)
    async with app.run_test(size=(80, 24)) as pilot:
        await shown(app, "Fix cart rounding", "DONE")
        await pilot.press("D")
        await shown(app, "REVIEW", "file 1 of 4")
        await pilot.press("escape")
        await until(lambda: isinstance(app.screen, FleetScreen))


async def test_a_search_from_the_fleet_opens_at_its_row():
    Log().title("Other").turn()
    log = Log().title("Coupons").turn("Look at apply_coupon").turn().turn()
    app = fleet_app(log)
    async with app.run_test(size=(80, 24)) as pilot:
        await shown(app, "Coupons")
        await pilot.press("f", *"APPLY_C", "enter")
        await shown(app, "Coupons · 1 match", "Look at apply_coupon")
        await pilot.press("enter")
        await until(lambda: isinstance(app.screen, SessionScreen) and app.screen.board.timeline.row == 0)
        await pilot.press("escape")
        await shown(app, "Search: APPLY_C")


async def test_since_you_left_has_the_answer_the_files_and_the_subagents_and_can_be_read_again(tmp_path):
    log = WorkingLog(make_repository(tmp_path / "shop")).prompt().run("touch early.txt").end()
    async with attached(log):
        pass
    log.prompt().run("rm legacy.py")
    log.worker().prompt().reply("Prices are fine.").end().flush()
    log.reply("All **done**.").end()
    for _visit in range(2):
        async with attached(log, now=lambda: log.time + 8 * 3_600_000) as (app, pilot):
            await pilot.press("w")
            await shown(app, "You left at", "All done.", "Files changed (1)", "Subagents (1)", "Prices are fine.")
            assert "worked 8h" not in screen_text(app)


async def test_since_you_left_counts_the_time_that_subagents_worked_meanwhile():
    def works(log, minutes):
        log.prompt()
        log.time += minutes * 60_000
        log.reply("Prices are fine.").end().flush()

    log = Log().turn()
    worker = log.child()
    works(worker, 50)
    async with attached(log, now=lambda: worker.time) as (app, _pilot):
        await shown(app, "Done.")
    works(worker, 20)
    async with attached(log, now=lambda: worker.time + 8 * 3_600_000) as (app, pilot):
        await pilot.press("w")
        await shown(app, "worked 20m")
