import re
import shutil
import subprocess
import time

import pytest

from dsh_tui.store.settings import settings_path
from tests.support import wait_for
from tests.support.terminal import DSH_TUI, Terminal


def cell_at(terminal, words):
    y, row = next((y, row) for y, row in enumerate(terminal.text.splitlines()) if words in row)
    return terminal.screen.buffer[y][row.index(words)]


def test_replies_pastes_and_gbk_do_nothing_and_typing_works(attach):
    terminal = attach()
    for piece in ("\x1b", "P", "1$r0 ", "q", "\x1b", "\\", "\x1b[200~q\x1b[201~", "quit now", "中文".encode("gbk")):
        terminal.send(piece)
        time.sleep(0.15)  # the link's delay, not a wait
    terminal.send("/prompt 7\r")
    terminal.shows("/prompt 7: 1 found")
    assert b"\x1b[?1002h" in terminal.output
    assert b"\x1b[?1003h" not in terminal.output


def test_it_survives_any_size(attach):
    terminal = attach(env={"COLUMNS": "100", "LINES": "30"})
    terminal.resize(40, 20)
    terminal.shows("Timeline ─")
    for size in ((12, 5), (3, 3), (1, 1)):
        terminal.resize(*size)
        for keys in ("\t", "?", "\x1b[27u"):
            terminal.send(keys)
            terminal.read(0.1)
    terminal.resize(120, 40)
    terminal.shows("Gate off   Watchdog no subagents")
    terminal.send("\x03")
    assert terminal.exit_code() == 0


@pytest.mark.parametrize(("env", "colours"), [({"NO_COLOR": "1"}, set()), ({"TERM": "xterm"}, {31, 32, 33, 35, 36})])
def test_with_few_colours_the_cursor_and_focus_are_in_reverse(attach, env, colours):
    terminal = attach(env=env)
    terminal.send("/prompt 7\r")
    terminal.shows("1 found")
    terminal.until(lambda: cell_at(terminal, "prompt 7").reverse and cell_at(terminal, "Timeline").reverse)
    assert not cell_at(terminal, "7 completed").reverse
    terminal.send("?")
    terminal.shows("These keys apply now")
    used = {int(code) for codes in re.findall(rb"\x1b\[([\d;]+)m", terminal.output) for code in codes.split(b";")}
    assert used <= {0, 1, 2, 4, 7} | colours
    assert bool(used & colours) == bool(colours)


def test_wide_ambiguous_glyphs_switch_to_ascii(attach):
    terminal = attach()
    assert "○─\x1b[6n".encode() in terminal.output
    terminal.send("\x1b[1;5R")
    terminal.until(lambda: terminal.text.replace("购物车", "").isascii())


def test_a_locale_that_is_not_utf8_gets_ascii_of_the_same_width(attach):
    terminal = attach(env={"PYTHONIOENCODING": "latin-1"})
    terminal.shows("Cart ??????")
    assert terminal.output.isascii()


def test_ascii_without_a_mouse_and_with_stderr_redirected(attach, tmp_path):
    settings_path().parent.mkdir()
    settings_path().write_text("mouse = false")
    terminal = attach("--ascii", before=("sh", "-c", '"$@" 2>"$0"', tmp_path / "errors"))
    for keys, words in (("pasted text", "ignored"), ("\x10", "Find a command"), ("\x1b[27u?", "These keys apply now")):
        terminal.send(keys)
        terminal.shows(words)
        time.sleep(0.15)  # or the next keys would be more of the paste
    terminal.send("\x03")
    assert terminal.exit_code() == 0
    assert terminal.output.decode().replace("购物车", "").isascii()
    assert not re.search(rb"\x1b\[\?10(0[0236]|1[56])", terminal.output)
    assert (tmp_path / "errors").read_text() == ""


@pytest.mark.parametrize("shell", ['TERM=dumb "$@"', '"$@" >/dev/null', '"$@" </dev/null', '"$@" <&-'])
def test_without_a_terminal_one_line_names_what_to_use(log, shell):
    with Terminal("sh", "-c", shell, "sh", *DSH_TUI, "attach", log.id) as terminal:
        assert terminal.exit_code() == 2
        (line,) = terminal.output.decode().splitlines()
    assert "dsh-tui status" in line
    assert "--follow" in line


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_in_tmux(log, tmp_path):
    def tmux(*arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", tmp_path / "s", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout

    tmux("new-session", "-d", "-x", "80", "-y", "24", *DSH_TUI, "attach", log.id)
    try:
        wait_for(lambda: "prompt 19" in tmux("capture-pane", "-p"))
        tmux("send-keys", "Escape", "/prompt 7", "Enter")
        wait_for(lambda: "1 found" in tmux("capture-pane", "-p"))
        assert "╭" in tmux("capture-pane", "-p")  # the width probe found nothing wrong
    finally:
        tmux("kill-server")


def test_alt_enter_and_a_late_reply_leave_a_field_open(attach):
    terminal = attach()
    terminal.send("/")
    terminal.shows("Search the whole log")
    for piece in ("prompt", "\x1b\r", "\x1b", "[?1u", " 7"):
        terminal.send(piece)
        time.sleep(0.06)  # the link's delay, not a wait
    terminal.shows("│ prompt 7 ")
