import asyncio

import pytest
from textual.binding import Binding
from textual.screen import ModalScreen, Screen
from textual.widgets import Input

from dsh_tui.app import MonitorApp
from dsh_tui.screens.popups import AskScreen
from dsh_tui.store.settings import Settings
from dsh_tui.terminal.keyboard import Bursts, Keyboard
from dsh_tui.terminal.sequences import PASTE_END, PASTE_START, InputSplitter


class Confirm(ModalScreen):
    BINDINGS = [("y", "dismiss('forced')")]


class Controls(Screen):
    BINDINGS = [Binding("slash,i", "ask", id="action.say"), Binding("p", "pause", id="action.pause"), ("P", "force")]

    def action_ask(self):
        self.app.push_screen(AskScreen("?"), lambda text: text and self.app.done.append(text))

    def action_pause(self):
        self.app.done.append("paused")

    def action_force(self):
        self.app.push_screen(Confirm(), self.app.done.append)


async def outcome(arrivals, **settings):
    """What was done, and what is left in the field."""
    app = MonitorApp(Controls, Settings(**settings))
    app.done = []
    async with app.run_test() as pilot:
        keyboard, splitter, bursts = Keyboard(app), InputSplitter(), Bursts()
        deliveries = []
        for second, text in enumerate(arrivals):
            tokens = splitter.feed(text) or splitter.time_out()
            deliveries.append(asyncio.create_task(keyboard.deliver(bursts.sort(tokens, second))))
        await asyncio.gather(*deliveries)
        await pilot.pause()
        return app.done, app.focused.value if isinstance(app.focused, Input) else None


@pytest.mark.parametrize(
    ("arrivals", "done", "field"),
    [
        (["Py"], ["forced"], None),
        (["happy Python\r"], [], None),
        ([PASTE_START + "p" + PASTE_END, PASTE_START + "ip" + PASTE_END], [], None),
        (["/py"], [], "py"),
        (["/happy\r", "p"], ["happy", "paused"], None),
        (["i你好，世界"], [], "你好，世界"),
        (["import os\r"], [], "mport os"),
        (["import os\rprint(1)\r"], [], None),
        (["import \x1b[1mos\r"], [], None),
        (["i", "helo\x7flo\r"], ["hello"], None),
        (["i", "one\rPy\r"], [], "one Py"),
        (["i", PASTE_START + "one\x1b]0;\rtwo\r" + PASTE_END], [], "one\ufffd]0; two"),
        (["ione two", "\x1bb", "p"], [], "one ptwo"),
        (["\x1bp"], ["paused"], None),
        (["i", "\x1b", "p"], ["paused"], None),
        (["i", "\x1bpp"], ["paused", "paused"], None),
        (["ione", "\x1bp"], [], "one"),
        (["ione", "\x1b\r"], [], "one"),
        (["i", "one two\x1b\r"], [], "one two"),
    ],
)
async def test_keys_act_and_text_only_fills_a_field(arrivals, done, field):
    assert await outcome(arrivals) == (done, field)


@pytest.mark.parametrize(
    ("rest", "field"),
    [("[12;40R", "one"), ("]11;rgb:1e1e/1e1e/2e2e\x07", "one"), ("[D", "one"), ("[200~ two" + PASTE_END, "one two")],
)
async def test_a_sequence_that_comes_late_after_its_esc_leaves_the_field_open(rest, field):
    assert await outcome(["ione", "\x1b", rest]) == ([], field)


async def test_a_whole_sequence_after_esc_does_not_take_it_back():
    assert await outcome(["ione", "\x1b", "\x1b[D"]) == ([], None)


async def test_a_paste_does_not_press_a_remapped_key():
    assert await outcome(["import os"], keys={"action.pause": "i", "action.say": "M"}) == ([], None)
