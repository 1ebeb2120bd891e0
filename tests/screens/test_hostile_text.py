"""Text from a log is never markup, and never reaches a terminal as something to obey."""

import pytest

from dsh_tui.text import UNSAFE, printable, verbatim
from tests.support import until
from tests.support.logs import GATE_TOOLS, Log
from tests.support.screens import attached, screen_text, shown

MARKUP = "[/x][@click=app.quit]a[i]"
HOSTILE = MARKUP + "\x1b]0;t\x07\x1b[2J\x9b\u202e\r&#x202e;&#13;[l](x)"


def hostile_log():
    log = Log(cwd=HOSTILE).title(HOSTILE).offer(*GATE_TOOLS).add("request/context", model=HOSTILE)
    log.task("awaiting-approval", {HOSTILE: [], "b": [HOSTILE]}, objective=HOSTILE).task(runs={HOSTILE: HOSTILE})
    log.job("j", "applied", stage=HOSTILE, decision={"verdict": HOSTILE, "finding": HOSTILE})
    log.prompt(HOSTILE).call(HOSTILE, **{HOSTILE: HOSTILE, "command": HOSTILE}).result(HOSTILE, error=True)
    log.add("approval/asked", id="a", toolName=HOSTILE, reason=HOSTILE).add("approval/decided", id="a", outcome=HOSTILE)
    log.command(HOSTILE, HOSTILE, HOSTILE).add(HOSTILE, x=HOSTILE).add("todo/write", todos=[{"content": HOSTILE}])
    log.call("Aurorix_wait").result().reply(HOSTILE, reasoning=HOSTILE).end(HOSTILE).queue(HOSTILE)
    log.child(HOSTILE).turn(end="max-tokens")
    return log.add("goal/change", operation=HOSTILE, goal={"objective": HOSTILE}).flush()


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "status --json",
        "log",
        "log --json",
        "dag",
        "dag --view lanes",
        "dag --format dot",
        "dag --format mermaid",
    ],
)
def test_in_commands(command, cli):
    code, out, err = cli(*command.split(), hostile_log().id)
    assert (code, UNSAFE.findall(out + err)) == (0, [])
    assert "app.quit" in out


def test_json_keeps_the_text_exactly(cli):
    assert cli("status", hostile_log().id, "--json").json["title"] == HOSTILE


async def test_in_every_pane_and_window():
    def check():
        assert UNSAFE.findall(screen_text(app) + app.clipboard) == []
        styles = [
            segment.style for strip in app.screen._compositor.render_strips() for segment in strip if segment.style
        ]
        assert not [style for style in styles if style.link or "@click" in style.meta]

    async def open_and_check(*keys):
        await pilot.press(*keys)
        await until(lambda: len(app.screen_stack) == 2 and app.screen.focused.virtual_size.height)
        await pilot.pause()
        check()
        await pilot.press("escape")

    async with attached(hostile_log()) as (app, pilot):
        await shown(app, MARKUP)
        await until(lambda: app.screen.board.plan.drawing.selected)
        for _row in range(app.screen.feed.snapshot.row_count):
            await open_and_check("y", "enter")
            await pilot.press("up")
        for key in "wbu!":
            await open_and_check(key)
        await open_and_check("V")
        await pilot.press("tab")
        while app.screen.board.current is not app.screen.board.timeline:
            await pilot.pause()
            check()
            await pilot.press("tab")
        app.screen.board.select(app.screen.board.plan)
        await open_and_check("enter")
        app.notify(HOSTILE)
        await pilot.pause()
        check()


def test_coloured_output_reads_cleanly():
    assert printable("\x1b[1;31mFAILED\x1b[0m\x1b[K a\r\n10%\r20%\tb") == "FAILED a\n10%\n20% b"


def test_what_must_be_approved_hides_nothing():
    assert verbatim("ls\x1b[8m\r\u200b; rm 文件\n") == "ls\\x1b[8m\\r\\u200b; rm 文件\n"
