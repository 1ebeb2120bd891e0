"""The report and the usage, by key in the fleet."""

from dsh_tui.store.budgets import write_budget
from dsh_tui.store.folders import state_dir
from tests.support.fleets import MORNING, fleet_shown
from tests.support.logs import Log
from tests.support.screens import screen_text, shown


def finished(title, minutes_ago):
    log = Log(start=MORNING - minutes_ago * 60_000).title(title).add("request/context", model="deepseek-flash")
    return log.prompt(f"Please {title}").reply("It works.", tokens=(2_000_000, 0)).end().flush()


async def test_the_report_opens_and_is_saved_as_the_command_prints_it(cli):
    finished("Write the docs", 90)
    last = finished("Fix the cart", 10)
    async with fleet_shown(last.home) as (app, pilot):
        await pilot.press("W")
        await shown(app, "2 sessions: 2 done", "Please Write the docs")
        await pilot.press("escape", "space", "W")
        await shown(app, "1 session: 1 done", "Please Fix the cart")
        await pilot.press("Y")
        await shown(app, "Saved as")
    (saved,) = state_dir().glob("saved/report-*.md")
    assert saved.read_text() == cli("report", last.id).out


async def test_usage_opens_with_the_last_day_by_hour_and_by_session():
    finished("Write the docs", 90)
    async with fleet_shown(finished("Fix the cart", 10).home) as (app, pilot):
        await pilot.press("$")
        await shown(app, "The last 24 hours", "HOUR", "SESSION", "deepseek-flash", "an hour now")
        assert "4.0M" in screen_text(app)


async def test_the_footer_says_what_the_key_for_a_need_does():
    log = finished("Fix the cart", 10).prompt().flush()
    write_budget(log.id, 0.01)
    with log.held():
        async with fleet_shown(log.home) as (app, pilot):
            await shown(app, "a Raise budget")
            await pilot.press("enter")
            await shown(app, "Timeline")
            assert "Approve" not in screen_text(app)
