"""What hands the terminal to another program: a shell, an editor, ssh."""

import sys
from contextlib import suppress

from dsh_tui.store.settings import settings_path
from tests.support.controlling import commands, given_to_model, log_in, started_session
from tests.support.fleets import ssh_to_here
from tests.support.terminal import DSH_TUI, Terminal
from tests.support.workspaces import make_repository, skip_a_test_and_commit


def test_a_shell_opens_in_the_workspace_and_its_changes_are_read_afterwards(tmp_path):
    log = skip_a_test_and_commit(make_repository(tmp_path / "shop"))
    with Terminal(*DSH_TUI, "attach", log.id, "--review", env={"SHELL": "/bin/sh", "PS1": "ready> "}) as terminal:
        terminal.shows("file 1 of 4")
        terminal.send("!")
        terminal.shows("ready>")
        terminal.send("touch mine.txt; exit\r")
        terminal.shows("not by this session")
        terminal.send("\x1b")
        assert (terminal.exit_code(), terminal.restored) == (0, True)
    assert (tmp_path / "shop" / "mine.txt").exists()


def test_a_message_is_written_in_the_editor_and_plan_mode_is_a_key_of_the_fleet(start_host, tmp_path, monkeypatch):
    host = log_in(start_host(), monkeypatch)
    session = started_session(host, event="turn/end")
    editor = tmp_path / "my editor"
    editor.write_text('#!/bin/sh\necho "$1 $(cat "$2")?"; read words; [ "$words" ] && echo " $words" >> "$2"\n')
    editor.chmod(0o755)
    with Terminal(*DSH_TUI, env={"VISUAL": "", "EDITOR": f"'{editor}' --wait"}) as terminal:
        terminal.shows("DONE")
        terminal.send("i")
        terminal.shows("^E Editor")
        terminal.send("Check")
        terminal.shows("│Check")
        for words, then in (("", "the text is as it was"), ("the 购物车", "│Check the")):
            asked = terminal.output.count(b"--wait Check?")
            terminal.send("\x05")
            terminal.until(lambda asked=asked: terminal.output.count(b"--wait Check?") > asked)
            terminal.send(words + "\r")
            terminal.shows(then)
        terminal.send("\r")
        terminal.until(lambda: "Check the 购物车" in given_to_model(host, session))
        terminal.shows("in effect")
        terminal.send("#")
        terminal.shows("Enter plan mode")
        terminal.shows("Do nothing")
        # A dialog ignores a key that comes too soon after the last.
        while "Do nothing" in terminal.text:
            terminal.send("y")
            with suppress(TimeoutError):
                terminal.until(lambda: "Do nothing" not in terminal.text, timeout=1)
        terminal.until(lambda: commands(host, session) == ["/plan"])


def test_the_review_and_the_search_of_another_machine(tmp_path, monkeypatch):
    skip_a_test_and_commit(make_repository(tmp_path / "shop"))
    ssh_to_here(tmp_path, monkeypatch)
    settings_path().parent.mkdir()
    settings_path().write_text(f'[machines.box1]\ncommand = "{sys.executable} -m dsh_tui"\n')
    with Terminal(*DSH_TUI, "--on", "box1") as terminal:
        terminal.shows("DONE")
        terminal.send("D")
        terminal.shows("file 1 of 4")
        terminal.send("\x1b")
        terminal.shows("1 session")
        terminal.send("f")
        terminal.shows("Search every session")
        terminal.send("git commit")
        terminal.shows("│ git commit")
        terminal.send("\r")
        terminal.shows("1 match")
        terminal.send("\r")
        terminal.until(
            lambda: any("▸" in line and "✓" in line and "git commit" in line for line in terminal.text.split("\n"))
        )
        terminal.send("q")
        terminal.shows("1 match")
        terminal.send("q")
        terminal.shows("1 session")
        terminal.send("q")
        assert terminal.exit_code() == 0
