"""What the session screen gives its space to, and the ways to read a session."""

import json
import threading

from dsh_tui.actions.table import ACTIONS
from dsh_tui.screens.help import KeyProvider
from dsh_tui.store.folders import cache_dir
from dsh_tui.store.settings import Settings
from dsh_tui.text import plain
from dsh_tui.views import panes
from dsh_tui.views.detail import row_document
from dsh_tui.views.document import PaneContent, Room, lines_of
from dsh_tui.views.help import help_document
from dsh_tui.views.keys import all_keys
from dsh_tui.widgets.dag_view import DagView
from tests.support import until
from tests.support.logs import DIAMOND, Log
from tests.support.screens import attached, gone, screen_text, shown
from tests.support.timelines import timeline_of


async def test_a_finished_session_opens_on_its_rendered_answer_and_quiet_panes_are_words():
    async with attached(Log().turn(reply="## Summary\n\n- **all** tests pass")) as (app, pilot):
        await shown(
            app, "1 Answer", "│ • all tests pass", "Pause none   Gate off   Watchdog no subagents", "2 Timeline"
        )
        assert screen_text(app).count("╭") == 2
        await pilot.press("1", "tab", "tab")
        await shown(app, "╭─ Gate", "dsh-tui plugin install")
        await pilot.press("2")
        await gone(app, "╭─ Gate")


async def test_a_running_session_shows_what_it_does_and_what_is_to_come():
    log = Log(version=3).add("request/context", model="deepseek-flash").add("permission/preset", preset="read-only")
    log.add("goal/change", operation="create", goal={"objective": "Ship it", "phase": "active", "maxGoalRounds": 256})
    schedule = {"id": "s", "title": "Check the build", "scheduledAt": "2026-09-21T15:14:00Z"}
    log.add("schedule/change", operation="create", schedule=schedule).prompt("Go on", "goal", round=155)
    log.call(command="npm start").add("job/registered", jobId="j", label="npm start").result()
    log.reply("Now the **backfill**.").call(command="./backfill", description="Fill the orders")
    log.queue("Add an index").queue("Not prod", target="next-step")
    with log.held():
        async with attached(log, size=(200, 50)) as (app, _pilot):
            await shown(app, "1 Now", "bash · Fill the orders · ./backfill", "│ Now the backfill.")
            await shown(app, "Goal · round 155 of 256", "Ship it", "Jobs · 1 running", "Check the build")
            await shown(app, "read after this turn · Add an index", "read after this step · Not prod")
            await shown(app, "Model deepseek-flash · read-only")


async def test_a_slow_pane_loads_in_a_thread_and_only_when_its_version_changes(monkeypatch):
    loads = []
    release = threading.Event()

    def content(context):
        release.wait()
        loads.append(threading.current_thread())
        return PaneContent(Room.SMALL, [], [[(f"{context.report.state.turns} turns so far", "")]])

    slow = panes.Pane("slow", "Slow", content, reload_on=lambda context: context.report.state.turns)
    monkeypatch.setattr("dsh_tui.widgets.board.PANES", [*panes.PANES, slow])
    log = Log().turn()
    async with attached(log) as (app, pilot):
        await shown(app, "1 Answer")
        release.set()
        await shown(app, "1 turns so far")
        await pilot.press("up", "down")
        log.turn()
        await shown(app, "2 turns so far")
    assert len(loads) == 2
    assert threading.main_thread() not in loads


async def test_the_preview_and_the_window_follow_the_cursor():
    log = Log().prompt().call(command="one").result("first output").call(command="two").result("second output").end()
    async with attached(log) as (app, pilot):
        await pilot.press("up")
        await shown(app, "second output")
        await pilot.press("O")
        await gone(app, "second output")
        await pilot.press("enter")
        await shown(app, "second output")
        await pilot.press("left")
        await shown(app, "first output")
        await pilot.press("escape", "O")
        await shown(app, "first output", "1 Timeline")


async def test_the_conversation_folds_calls_follows_and_loads_earlier_messages():
    log = Log()
    for number in range(40):
        log.prompt(f"prompt {number}.").call(command="ls").result().call(command=f"make {number}.")
        log.result("[exit code: 2]").reply(f"**reply** {number}.").end()
    async with attached(log) as (app, pilot):
        await pilot.press("V")
        await shown(app, "┃ prompt 39.", "└ 2 tool calls · 1 failed")
        log.turn("one more")
        await shown(app, "┃ one more")
        await pilot.press("home")
        await shown(app, "22 earlier messages")
        await pilot.press("enter")
        await shown(app, "┃ prompt 10.")
        await pilot.press("home")
        await shown(app, "┃ prompt 0.")
        await pilot.press("down", "enter")
        await shown(app, "make 0.")


async def test_a_plan_is_painted_from_its_last_picture_only_while_nothing_has_changed(monkeypatch):
    log = Log().task("awaiting-approval", DIAMOND)
    async with attached(log) as (app, _pilot):
        await until(lambda: app.screen.board.plan.drawing.picture)
        await until(lambda: list(cache_dir().glob("*.plan")))
    monkeypatch.setattr(DagView, "_lay_out", lambda _view, _request: None)
    async with attached(log) as (app, _pilot):
        await shown(app, "Build the reader")
    async with attached(log.task(runs={"schema": "passed"})) as (app, _pilot):
        await shown(app, "Drawing the plan…")


async def test_every_action_is_in_the_palette_and_the_help():
    async with attached(Log().turn()) as (app, _pilot):
        palette = "\n".join([str(hit.display) async for hit in KeyProvider(app.screen).discover()])
    everything = " ".join(" ".join(map(plain, lines_of(help_document(all_keys(), 98)))).split())
    assert [action.id for action in ACTIONS.values() if action.title not in palette] == ["new"]  # that is the fleet's
    assert [action.id for action in ACTIONS.values() if action.title not in everything] == []


async def test_hints_name_the_remapped_key():
    keys = {"back": "ctrl+b", "list.last": "=", "pane.1": "f1", "action.task-new": "ctrl+n"}
    async with attached(Log().turn(), settings=Settings(keys=keys)) as (app, pilot):
        await shown(app, "F1 Answer", "F1-2 Panes")
        await pilot.press("up", "T")
        await shown(app, "Ctrl+B returns", "not following: =")
        await pilot.press("ctrl+b", "ctrl+n")
        await until(lambda: screen_text(app).count("No host is logged in") == 2)


def test_deeply_nested_arguments_are_not_indented_without_end():
    arguments = {str(number): json.loads("[" * 400 + "]" * 400) for number in range(70)}
    (row,) = timeline_of(Log().start().call("nest", **arguments)).read([0])
    assert sum(len(plain(line)) for line in lines_of(row_document(row))) < 2 * len(json.dumps(arguments))


async def test_a_plan_that_was_seen_before_is_in_the_first_paint_of_the_panes(monkeypatch):
    log = Log().task("awaiting-approval", DIAMOND)
    async with attached(log) as (app, _pilot):
        await until(lambda: list(cache_dir().glob("*.plan")))
    paints = []
    monkeypatch.setattr("dsh_tui.screens.session.screen._QUICK_READ_S", 60)
    monkeypatch.setattr(DagView, "_lay_out", lambda _view, _request: None)
    monkeypatch.setattr(type(app), "post_display_hook", lambda app: paints.append(screen_text(app)))
    async with attached(log, size=(120, 39)):
        await until(lambda: paints)
    assert "Build the reader" in paints[0]
    assert "No host is logged in" in paints[0]
