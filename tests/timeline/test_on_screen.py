"""Rows as the session screen shows them."""

import json

from dsh_tui.store.folders import note_path, write_private
from tests.support.logs import Log
from tests.support.screens import attached, screen_text, shown


async def test_each_day_has_its_date_and_the_cursor_steps_over_it():
    log = Log().turn("first")
    log.time += 2 * 86_400_000
    async with attached(log.turn("second")) as (app, pilot):
        await shown(app, "── Mon 21 Sep 2026 ──", "── Wed 23 Sep 2026 ──")
        visited = []
        for key in ["up"] * 6 + ["down"] * 4:
            await pilot.press(key)
            visited.append(app.screen.board.timeline.row)
        assert visited == [4, 3, 2, 1, 0, 0, 1, 2, 3, 4]


async def test_a_background_command_changes_its_row_when_it_ends():
    log = Log().start().call(command="make").add("job/registered", jobId="j").result("started background job j")
    with log.held():
        async with attached(log) as (app, _pilot):
            await shown(app, "● in the background")
            log.add("job/settled", jobId="j", status="completed", detail="exit code: 2").flush()
            await shown(app, "✗ exit 2")


async def test_an_edit_shows_its_diff_once_and_invents_no_line_numbers():
    diff = {"path": "a.py", "oldText": "near\nold", "newText": "near\nnew"}
    log = Log().call("edit", file_path="a.py", old_string="old", new_string="new").result(meta={"diffs": [diff]})
    async with attached(log, size=(80, 24)) as (app, pilot):
        await pilot.press("enter")
        await shown(app, "── result ──", "near")
        assert (screen_text(app).count("+new"), "@@ -" in screen_text(app)) == (1, False)


async def test_a_visit_of_format_1_still_says_what_happened_since():
    log = Log().turn()
    visit = {"at": log.time, "rows": 3, "second": log.time // 1000, "tokens": 110, "format": 1}
    write_private(note_path("visits", log.id), json.dumps(visit).encode())
    log.time += 3_600_000
    async with attached(log.turn(reply="Later.")) as (app, pilot):
        await pilot.press("w")
        await shown(app, "worked 4.0s · turns: 1 · tool calls: 0 · 110 tokens")
