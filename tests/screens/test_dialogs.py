"""The dialogs by themselves, with no host."""

from contextlib import asynccontextmanager, nullcontext

import pytest
from textual.screen import Screen

from dsh_tui.actions.offer import ActionOffer, Choice, Form, FormAnswer, Option
from dsh_tui.actions.steps import Command
from dsh_tui.app import MonitorApp
from dsh_tui.screens.dialogs.confirm import ConfirmDialog
from dsh_tui.screens.dialogs.form import FormDialog
from dsh_tui.store.settings import Settings
from dsh_tui.terminal.keyboard import Keyboard
from tests.support import until
from tests.support.screens import screen_text, shown

OPTIONS = tuple(Option(f"v{number}", f"Option {number:02}", "a note") for number in range(30))
MESSAGE = Form("Message", ways=(Option("queue", "queue it", "read when this turn ends"),), long=True)


@asynccontextmanager
async def opened(make_dialog, size=(80, 24)):
    app = MonitorApp(Screen, Settings())
    app.answers = []
    async with app.run_test(size=size) as pilot:
        await app.push_screen(make_dialog(), app.answers.append)
        await until(lambda: app.screen.armed)
        yield app, pilot


def form_of(form):
    return lambda: FormDialog(ActionOffer("Title", about="Fix the cart · shop"), form)


async def test_the_session_and_the_plan_come_first_and_the_command_last():
    choices = (Choice("y", "Approve", (Command("/task approve"),)),)
    offer = ActionOffer("Review", choices, about="Fix the cart · shop", quote="# Steps\n\n1. **Round** it")
    async with opened(lambda: ConfirmDialog(offer)) as (app, _pilot):
        text = screen_text(app)
    places = [text.index(words) for words in ("Fix the cart · shop", " Steps", "1. Round it", "Sends /task approve")]
    assert places == sorted(places)


async def test_a_jobs_output_is_followed():
    def offer(count):
        return ActionOffer("Job", job="j", output="\n".join(f"line {number}." for number in range(count)))

    async with opened(lambda: ConfirmDialog(offer(50))) as (app, _pilot):
        await shown(app, "line 49.")
        app.screen.show(offer(90))
        await shown(app, "line 89.")


@pytest.mark.parametrize("several", [False, True])
async def test_a_long_list_scrolls_and_enter_alone_picks_nothing(several):
    async with opened(form_of(Form(options=OPTIONS, several=several)), (40, 20)) as (app, pilot):
        await pilot.press("enter", "up")
        await shown(app, "▸ [ ] 30 Option 29" if several else "▸ 30 Option 29", "Esc Do nothing")
        await pilot.press("enter")
        assert app.answers == [FormAnswer("", ("v29",))]


async def test_options_can_be_ticked_with_the_mouse():
    async with opened(form_of(Form("Words", OPTIONS[:3], several=True))) as (app, pilot):
        await pilot.click("#options", offset=(10, 2))
        await pilot.click("#options", offset=(10, 0))
        await shown(app, "[x] 1 Option 00", "[ ] 2 Option 01", "[x] 3 Option 02")
        await pilot.press(*"and so", "enter")
        assert app.answers == [FormAnswer("and so", ("v0", "v2"))]


async def test_alt_enter_starts_a_new_line():
    async with opened(form_of(MESSAGE)) as (app, _pilot):
        await shown(app, "queue it · read when this turn ends")
        await Keyboard(app).deliver(["a", "\x1b", "\r", "b", "\x1b[13;3u", "c", "\r"])
        assert await until(lambda: app.answers) == [FormAnswer("a\nb\nc", ("queue",))]


@pytest.mark.parametrize(("editor", "text"), [("sed -i s/a/b/", "b"), ("false", "a")])
async def test_the_editor_replaces_the_text_unless_it_fails(monkeypatch, editor, text):
    monkeypatch.setenv("VISUAL", editor)
    async with opened(form_of(MESSAGE)) as (app, pilot):
        monkeypatch.setattr(app, "suspend", nullcontext)
        await pilot.press("a", "ctrl+e")
        assert (app.screen.text, "failed" in app.screen.error) == (text, editor == "false")
