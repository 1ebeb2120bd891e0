"""The parts of the review that hand the terminal to another program."""

import sys

from dsh_tui.store.settings import settings_path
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
