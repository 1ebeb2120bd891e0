"""The session screen, by its keys."""

import re
import threading

from dsh_tui.sessions.follower import LogFollower
from dsh_tui.store.folders import state_dir
from dsh_tui.store.settings import Settings
from tests.support import until
from tests.support.logs import DIAMOND, Log
from tests.support.screens import attached, gone, screen_text, session_app, shown


def long_log(turns=300):
    log = Log().title("Night run")
    for number in range(1, turns + 1):
        log.prompt(f"prompt {number}.").call(command=f"step {number}.")
        log.result("boom\n[exit code: 2]" if number in (20, 200) else f"output {number}.").reply().end().flush()
    return log


async def at_cursor(app, text):
    await until(lambda: any("│▸" in line and text in line for line in screen_text(app).splitlines()))


async def test_the_first_frame_has_the_title_and_no_status(monkeypatch):
    release, catch_up = threading.Event(), LogFollower.catch_up
    monkeypatch.setattr(LogFollower, "catch_up", lambda *arguments: release.wait() and catch_up(*arguments))
    app = session_app(Log().title("Night run").turn())
    async with app.run_test():
        try:
            await shown(app, "LOADING", "Night run")
            assert "DONE" not in screen_text(app)
        finally:
            release.set()
        await shown(app, "DONE", "Pause none", "Gate off", "Watchdog no subagents", "dsh-tui login")


async def test_it_follows_the_end_until_the_reader_moves_away():
    log = long_log(30)
    with log.held():
        async with attached(log) as (app, pilot):
            log.prompt().call(command="make all").flush()
            await shown(app, "WORKING", "running bash", "make all")
            log.result("[exit code: 7]").flush()
            await shown(app, "✗ exit 7")
            await pilot.press("home")
            log.end().turn("unseen")
            await shown(app, "DONE", "prompt 1.", "not following")
            assert "unseen" not in screen_text(app)
            await pilot.press("G")
            await shown(app, "unseen")


async def test_a_rewritten_or_deleted_log_is_shown_as_it_is():
    log = long_log(30)
    async with attached(log) as (app, _pilot):
        log.path.unlink()
        await shown(app, "UNREADABLE", "has no log")
        Log(session_id=log.id).turn("afresh")
        await shown(app, "DONE", "afresh")
        assert "prompt 30" not in screen_text(app)


async def test_search_error_go_to_and_filter():
    async with attached(long_log()) as (app, pilot):
        await pilot.press("slash", *"OUTPUT 15", "enter")
        await at_cursor(app, "step 159.")
        await shown(app, "11 found")
        await pilot.press("n")
        await at_cursor(app, "step 15.")
        await pilot.press("e")
        await at_cursor(app, "step 20.")
        await pilot.press("g", *"77", "enter")
        await at_cursor(app, "prompt 77.")
        await pilot.press("f")
        await shown(app, "errors")
        await pilot.press(*["down"] * 5, "enter")
        await shown(app, "Timeline · errors", "step 20.", "step 200.")
        assert "prompt" not in screen_text(app)


async def test_a_row_in_full_with_markdown_and_a_diff():
    log = Log().start().reply("# Heading\n\n**bold** and `List<String>` as Map<Key>")
    log.call("edit", file_path="cart.py", old_string="a = 1", new_string="a = 2").result("updated")
    async with attached(log) as (app, pilot):
        await pilot.press("enter")
        await shown(app, "-a = 1", "+a = 2", "updated")
        await pilot.press("y", "Y")
        assert app.clipboard == "edit\nfile_path: cart.py\nold_string: a = 1\nnew_string: a = 2\n\nupdated"
        (saved,) = (state_dir() / "saved").iterdir()
        assert (saved.read_text(), saved.stat().st_mode & 0o777) == (app.clipboard + "\n", 0o600)
        await pilot.press("escape", "up", "enter")
        await shown(app, "bold and List<String> as Map<Key>")


async def test_time_travel_shows_the_plan_as_it_was():
    log = Log().task("planning").task("awaiting-approval", DIAMOND).task("active")
    log.task(runs=dict.fromkeys(DIAMOND, "passed")).task("complete")
    async with attached(log) as (app, pilot):
        await shown(app, "Plan 4/4")
        await pilot.press("home", "right_square_bracket")
        await shown(app, "THE PAST", "NEEDS YOU", "Plan 0/4 · not approved")
        await pilot.press("right_square_bracket")
        await shown(app, "WAITING")
        await pilot.press("escape")
        await shown(app, "DONE", "Plan 4/4")
        assert "THE PAST" not in screen_text(app)


async def test_time_travel_ends_when_the_log_is_rewritten():
    log = Log().turn("first")
    short = log.path.read_bytes()
    async with attached(log.turn().turn()) as (app, pilot):
        await pilot.press("T")
        await shown(app, "THE PAST, 20", "turn 3")
        log.path.write_bytes(short)
        await shown(app, "turn 1 ·")
        assert "THE PAST" not in screen_text(app)


async def test_a_plan_of_six_lanes_fits_a_small_screen():
    chains = {f"node-{at:02}": [f"node-{at - 6:02}"] if at >= 6 else [] for at in range(23)}
    plan = {"root": []} | {name: needs or ["root"] for name, needs in chains.items()}
    plan |= {f"last-{at}": [f"node-{at:02}" for at in range(17 + at, 23)] for at in range(2)}
    async with attached(Log().task("awaiting-approval", plan), size=(40, 20)) as (app, pilot):
        await pilot.press("tab")
        await shown(app, "│▸○")
        assert app.screen.board.plan.drawing.max_scroll_x == 0


async def test_since_you_left_counts_from_the_last_visit_and_leads_to_the_event():
    log = Log().task("awaiting-approval", DIAMOND).task(runs={"schema": "passed"})
    async with attached(log) as (app, _pilot):
        assert "Things have happened" not in screen_text(app)
    log.task(runs={"reader": "passed"}).prompt().call("edit", file_path="cart.py").result().reply(
        tokens=(900, 100)
    ).end()
    for _turn in range(30):
        log.prompt().end()
    async with attached(log) as (app, pilot):
        await shown(app, "Things have happened")
        await pilot.press("w")
        await shown(app, "Nodes passed (1)", "reader: passed", "Files changed (1)", "turns: 31", "1.0k tokens")
        await pilot.press("down", "enter")
        await at_cursor(app, "reader: passed")
        await gone(app, "Things have happened")


async def test_a_screen_left_open_counts_from_the_last_key():
    log = Log().turn()
    async with attached(log) as (app, pilot):
        log.time += 3_600_000
        log.turn(end="error")
        await shown(app, "Things have happened")
        await pilot.press("tab", "w")
        await shown(app, "turns: 1 ", "Errors (1)")


async def test_from_a_node_into_its_workers_log_and_back():
    log = Log().title("Main").task("awaiting-approval", DIAMOND)
    log.task(runs={"schema": {"status": "running", "sessionId": "task-node-1"}})
    log.child("Schema worker", session_id="task-node-1").turn("write the schema")
    async with attached(log) as (app, pilot):
        await until(lambda: app.screen.board.plan.drawing.selected)
        await pilot.press("tab", "enter")
        await shown(app, "Attempts", "a worker")
        await pilot.press("enter")
        await shown(app, "Schema worker", "write the schema")
        await pilot.press("escape")
        await shown(app, "Plan 0/4")


async def test_enter_in_the_watchdog_pane_opens_the_child():
    log = Log().turn()
    log.child("audit prices").turn("scan the list", end="max-tokens")
    async with attached(log) as (app, pilot):
        await shown(app, "2 Watchdog")
        await pilot.press("2", "down", "enter")
        await shown(app, "scan the list", "FAILED")


async def test_on_a_small_screen_a_selected_pane_fills_the_board():
    async with attached(Log().task("awaiting-approval", DIAMOND), size=(40, 20)) as (app, pilot):
        titles = []
        for _pane in range(6):
            await pilot.press("tab")
            await pilot.pause()
            titles += re.findall(r"╭─ (?:\d )?(\w+)", screen_text(app))
        assert titles == ["Plan", "Pause", "Gate", "Watchdog", "Changes", "Usage"]


async def test_help_and_the_palette_follow_the_focus_and_the_keymap():
    async with attached(long_log(3), settings=Settings(keys={"digest": "W"})) as (app, pilot):
        await pilot.press("question_mark")
        await shown(app, "The timeline", "W  Since you left")
        assert not re.search("The plan|Force pause|History of tasks", screen_text(app))
        await pilot.press("question_mark")
        await shown(app, "Force pause", "Approve the plan")
        await pilot.press("escape", "W")
        await shown(app, "All of the session")
        await pilot.press("escape", "ctrl+p", *"filter by")
        await shown(app, "Filter by kind  (f)")
        await pilot.press("enter")
        await shown(app, "Show only")


async def test_a_long_tool_and_a_long_silence_are_named():
    log = Log().prompt().call(command="sleep 9999")
    with log.held():
        async with attached(log, now=lambda: log.time + 600_000) as (app, _pilot):
            await shown(app, "running bash · 10m · unusually quiet")
