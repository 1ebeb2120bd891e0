import json
import shutil
from types import SimpleNamespace

from textual import events

from dsh_tui.demo.replies import Reply, call
from dsh_tui.screens.dialogs import dialog
from dsh_tui.store.logins import load_logins, remove_logins
from dsh_tui.store.settings import Settings
from tests.host.helpers import QUESTION, asks, logged, needs_approval
from tests.support import until
from tests.support.controlling import (
    HeldTool,
    busy_session,
    commands,
    decisions,
    endings,
    endless_reply,
    log_in,
    prompts,
    started_session,
)
from tests.support.hosts import logged_events
from tests.support.own_plugin import requests_of
from tests.support.pressing import using
from tests.support.screens import gone, screen_text

SMALL = (40, 20)


def burst(user, *keys):
    """As a held key or an unbracketed paste arrives: with no time to draw in between."""
    for key in keys:
        user.app.post_message(events.Key(key, key if len(key) == 1 else None))


async def test_the_keys_run_task_controls_commands(plugins):
    second, third = HeldTool(plugins), HeldTool(plugins)
    session, first = busy_session(plugins)
    async with using(plugins, session) as user:
        await user.sees("p Pause")
        assert "r Resume" not in screen_text(user.app)
        burst(user, *"ppppp")
        await user.sees("pausing", "Pause: accepted")
        first.release()
        await user.outcome("in-effect")
        plugins.model.script(session, second.step, third.step, HeldTool(plugins).step)
        await user.press("r")
        await user.answers("y", "Sends /resume")
        for tool, key in ((second, "y"), (third, "s")):
            await until(lambda: tool.call_id in user.controller.report.state.open_calls)  # noqa: B023
            await user.press("P")
            await user.answers("y", "/pause force", "Migrate")
            await user.press("r")
            await user.answers(key, "interrupted", "Migrate", "/resume confirm skip")
        await user.press("x")
        await user.answers("y", "Sends /cancel")
        await user.press("o")
        await user.sees("Cancel: in effect", "Skip: in effect")
    assert commands(plugins, session) == [
        *("/pause", "/resume"),
        *("/pause force", "/resume confirm rerun"),
        *("/pause force", "/resume confirm skip"),
        "/cancel",
    ]


async def test_a_stock_pause_can_be_withdrawn_and_quitting_warns_of_it(stock):
    session, tool = busy_session(stock, endless_reply())
    async with using(stock, session, SMALL) as user:
        await user.press("p")
        await user.can("resume")
        await user.press("q")
        await user.reads("Leave?", "session/cancel")
        await user.press("enter", "r")
        await user.answers("y", "Withdraw")
        await user.outcome("lapsed")
        await user.press("p")
        await user.outcome("waiting", 2)
        tool.release()
        await user.outcome("in-effect", 2)
    assert (endings(stock, session), len(logged_events(stock, session, "tool/call"))) == (["aborted"], 1)
    async with using(stock, session, SMALL) as user:
        await user.sees("PAUSED")


async def test_a_goal_is_paused_at_a_safe_point(stock):
    session, tool = busy_session(stock, endless_reply(), line="/goal Ship")
    async with using(stock, session) as user:
        await user.press("p")
        await user.outcome("waiting")
        tool.release()
        await user.outcome("in-effect")
        await user.sees("Goal · paused")
    assert (commands(stock, session), endings(stock, session)) == (["/goal Ship", "/goal pause"], ["aborted"])


async def test_only_a_deliberate_y_confirms(plugins):
    session, _tool = busy_session(plugins)
    async with using(plugins, session) as user:
        burst(user, "x", *"yyy")
        await user.reads("Sends /cancel")
        user.app.post_message(events.Paste("y\n"))
        burst(user, *"okay")
        await user.press("escape", "x")
        await user.reads("Sends /cancel")
        await user.press("enter")
        assert (user.in_dialog, user.controller.sent) == (False, [])
        await user.press("x")
        await user.reads("Sends /cancel")
        burst(user, *"yyy")
        await user.outcome("in-effect")
    assert commands(plugins, session) == ["/cancel"]


async def test_no_answer_counts_before_the_dialog_is_armed(plugins, monkeypatch):
    monkeypatch.setattr(dialog, "QUIET_SECONDS", 600)
    session, _tool = busy_session(plugins)
    async with using(plugins, session) as user:
        await user.can("cancel")
        await user.press("x")
        await user.sees("Sends /cancel")
        await user.press("y")
        assert (user.in_dialog, user.controller.sent) == (True, [])


async def test_a_stale_copy_is_refused_even_at_once(stock, tmp_path):
    later = HeldTool(stock)
    session, tool = busy_session(stock, later.step)
    copy = shutil.copytree(next(stock.home.glob(f"sessions/*/{session}")), tmp_path / "sessions" / "p" / "copy")
    tool.release()
    await until(later.started)
    async with using(SimpleNamespace(home=tmp_path), copy.name) as user:
        await user.press("x")
        await until(lambda: not user.in_dialog or user.app.screen.armed)
        await user.press("y")
        await user.sees("The host has more of this session")
        assert user.controller.sent == []
    later.release()


async def test_an_approval_cannot_hide_its_end(asking):
    padded = "echo safe" + " " * 500 + "\n" * 80 + "".join(f"echo {n}\n" for n in range(30)) + "echo \x1b[8m[/tail]"
    session = started_session(asking, needs_approval(padded), needs_approval(), event="approval/asked")
    async with using(asking, session, SMALL) as user:
        await user.press("a")
        await user.reads("echo safe[500 spaces]", "[79 blank lines]", "more lines")
        await user.press("y")
        await user.sees("There is more below")
        await user.press("end")
        await user.answers("y", "echo \\x1b[8m[/tail]")
        await user.can("approve")
        await user.press("a")
        await user.answers("d", "echo deployed")
    assert decisions(asking, session) == ["allowed-once", "rejected"]


async def test_a_request_settled_elsewhere_closes_its_dialog(asking):
    async def deny(client):
        async with client.watch(session) as watch:
            await client.answer(next(iter(watch.pending)), False)

    session = started_session(asking, needs_approval("echo one"), needs_approval("echo two"), event="approval/asked")
    async with using(asking, session) as user:
        await user.press("a")
        await user.reads("Approve bash?")
        asking.with_client(deny)
        await gone(user.app, "Approve bash?")
        await logged(asking, session, "approval/asked", 2)
        await user.press("y")
        assert user.controller.sent == []
    assert decisions(asking, session) == ["rejected"]


async def test_questions_take_options_and_free_text(stock):
    several = {"id": "x", "question": "Extras?", "multi_select": True, "options": [{"label": "[a]"}, {"label": "b"}]}
    session = started_session(stock, asks(QUESTION, several, {"id": "name", "question": "Its name?"}))
    async with using(stock, session, SMALL) as user:
        await user.press("a", "enter", "enter")
        await user.sees("Question 1 of 3", "2 PostgreSQL")
        await user.press("2")
        await user.sees("▸ 2 PostgreSQL")
        await user.press("backspace", "down", "down", "enter")
        await user.sees("Extras?")
        await user.press("down", "space", "down", "space", "enter")
        await user.sees("Its name?")
        await user.press(*"my orders")
        await user.answers("enter")
    answers = json.loads(_last_result(stock, session))
    assert [(each["selected"], each.get("custom")) for each in answers["answers"]] == [
        (["PostgreSQL"], None),
        (["[a]", "b"], None),
        ([], "my orders"),
    ]


def _last_result(host, session):
    block = logged_events(host, session, "tool/result")[-1]["data"]["message"]["content"][0]
    return block.get("text") or block["content"][0]["text"]


async def test_what_is_typed_ahead_goes_into_the_message(stock):
    session, tool = busy_session(stock)
    async with using(stock, session) as user:
        burst(user, *"ipxq")
        await user.sees("pxq", "queue for the next turn")
        user.app.post_message(events.Paste("\nsecond line"))
        await user.press("tab")
        await user.answers("enter", "second line", "steer the running turn", stage="queued")
        await user.sees("It will be read when the running tool has finished.")
        await user.press("i")
        await user.sees("These messages are waiting already")
        assert user.app.screen.text == ""
    assert prompts(stock, session) == ["Go", "pxq\nsecond line"]
    tool.release()


async def test_typed_commands_are_completed_and_checked(plugins):
    session = started_session(plugins, event="turn/end")
    async with using(plugins, session) as user:
        await user.press("colon", *"res", "tab", *"confirm skpi", "enter")
        await user.sees("does not take", "Try: confirm skip")
        await user.press("ctrl+u", *"task help", "enter")
        await user.sees("/task does not take")
        await user.press("ctrl+u", *"nonsense", "enter")
        await user.sees("has no /nonsense")
        await user.press("ctrl+u", *"goal")
        await user.answers("enter")
    assert commands(plugins, session) == ["/goal"]


async def test_a_default_of_force_does_not_make_the_pause_key_force(start_host, monkeypatch):
    host = log_in(start_host(["task-control"]), monkeypatch)
    session, _tool = busy_session(host)
    async with using(host, session) as user:
        await user.picks("m", "Default to force")
        await user.answers("y", "/task-control/settings")
        await until(lambda: user.controller.context.setup.default_mode == "force")
        await user.press("p")
        await user.sees("pausing")
    assert await until(lambda: commands(host, session)) == ["/pause safe wait"]


async def test_a_draft_outlasts_the_host_and_a_cold_session_is_loaded_first(start_host, monkeypatch):
    host = log_in(start_host(), monkeypatch)
    session = started_session(host, event="turn/end")
    async with using(host, session) as user:
        await user.press("i", *"hello")
        host.kill()
        await until(lambda: not user.controller.link.state.connected)
        await user.press("enter")
        await user.sees("✗ The host at", "hello")
        await user.press("escape")
        host.restart()
        await user.can("say")
        await user.press("i")
        await user.answers("y", "will load it")
        await user.answers("enter", "hello")
    assert prompts(host, session) == ["Go", "hello"]


async def test_logging_in_never_shows_the_token(stock):
    remove_logins(None)
    session = started_session(stock, event="turn/end")
    async with using(stock, session) as user:
        await user.sees("C Connect")
        await user.press("p")
        await user.sees("No host is logged in")
        await user.press("C", *"junk", "enter")
        await user.sees("not a host's URL")
        user.app.post_message(events.Paste(f"dsh web: {stock.url}"))
        await user.sees("•••")
        assert stock.url[-12:] not in screen_text(user.app)
        await user.press("enter")
        await user.sees("i Message")
    assert [login.address for login in load_logins()] == [stock.address]


async def test_nothing_is_sent_when_read_only_or_from_the_past(plugins):
    session, tool = busy_session(plugins)
    async with using(plugins, session, read_only=True) as user:
        await user.press(*"pPxaitmC", "colon")
        assert (user.in_dialog, user.controller.sent, "p Pause" in screen_text(user.app)) == (False, [], False)
    async with using(plugins, session, settings=Settings(keys={"action.pause": "F"})) as user:
        await user.sees("F Pause")
        await user.press("T", "F")
        await user.sees("Actions are off during time travel")
        assert user.controller.sent == []
    tool.release()


async def test_a_subagent_is_continued_and_then_stopped(stock):
    word = f"audit for {stock.pid}"
    stock.model.script_child(word, Reply("On and on", max_tokens=True), HeldTool(stock).step)
    session = started_session(stock, call("subagent", description="Audit", prompt=word))
    async with using(stock, session) as user:
        await user.can("continue-subagent")
        await user.press("c")
        await user.answers("y", "subagents/prompt")
        await user.can("stop-subagent")
        await user.press("S")
        await user.answers("y", "interruptByParent")
        [child] = user.controller.report.children
    assert endings(stock, child.id) == ["max-tokens", "aborted"]


async def test_what_is_written_to_a_paused_turn_is_read_before_it_goes_on(own_host, monkeypatch):
    host = log_in(own_host, monkeypatch)
    session, tool = busy_session(host, Reply("Carrying on."), Reply("Later."))
    async with using(host, session) as user:
        await user.can("pause")
        await user.press("p")
        await user.sees("pausing")
        tool.release()
        await user.sees("PAUSED")
        await user.press("i", *"Then tidy", "tab")
        await user.answers("enter", "It will be read when this turn has ended.", stage="queued")
        await user.press("i", *"Not prod")
        await user.answers("enter", "steer the running turn", "when the agent next runs", stage="queued")
        await user.sees("read after this turn · Then tidy", "read when it goes on · Not prod")
        await user.press("r")
        await user.answers("y", "Sends /resume")
        await until(lambda: len(requests_of(host, session)) >= 3)
    resumed, next_turn = requests_of(host, session)[1:3]
    assert ("Not prod" in resumed.prompts, "Then tidy" in resumed.prompts) == (True, False)
    assert "Then tidy" in next_turn.prompts
