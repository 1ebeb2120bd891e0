"""The ways in: version, help, completion."""

import os
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

from dsh_tui import __version__
from dsh_tui.cli.parser import build_parser
from tests.support.logs import Log
from tests.support.terminal import DSH_TUI

MODULE = [sys.executable, "-m", "dsh_tui"]


def test_version():
    assert subprocess.check_output([*MODULE, "--version"], text=True) == f"dsh-tui {__version__}\n"


def test_every_example_in_the_help_is_a_valid_command():
    parser = build_parser()
    commands = parser._subparsers._group_actions[0].choices
    for each in [parser, *commands.values()]:
        examples = each.epilog.splitlines()[1:]
        assert examples
        for example in examples:
            assert parser.parse_args(
                list(takewhile(lambda word: word not in ("|", "<", ">>"), shlex.split(example)[1:]))
            ).module


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("dsh-tui att", ["attach"]),
        ("dsh-tui status ab", ["ab12", "ab34"]),
        ("dsh-tui guard session-c", ["session-cd56"]),
    ],
)
def test_completion_offers_sessions(typed, offered, tmp_path, cli):
    for name in ("ab12", "ab34", "cd56"):
        Log(session_id=f"session-{name}")
    asking = {"_ARGCOMPLETE": "1", "COMP_LINE": typed, "COMP_POINT": str(len(typed))}
    subprocess.run(
        MODULE, env=os.environ | asking | {"_ARGCOMPLETE_STDOUT_FILENAME": str(tmp_path / "out")}, check=True
    )
    assert sorted((tmp_path / "out").read_text().split()) == offered
    assert "dshmon" in cli("completion", "bash").out


@pytest.mark.parametrize("before", [[], ["attach"], ["status"], ["ls"], ["logout"]])
def test_no_error_repeats_a_token(before):
    Log().turn()
    ran = subprocess.run([*DSH_TUI, *before, "http://127.0.0.1:1/?token=hunter2"], capture_output=True, text=True)
    assert (ran.returncode != 0, "hunter2" in ran.stdout + ran.stderr) == (True, False)


def test_a_full_disk_is_one_plain_line():
    Log().turn()
    with Path("/dev/full").open("w") as full:
        ran = subprocess.run([*DSH_TUI, "ls"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr) == (1, "The output cannot be written: No space left on device.\n")


def test_a_tilde_that_names_no_user_is_only_a_missing_path(cli):
    assert "no DSH home" in cli("ls", "--home", "~.dsh").err
    assert "no file or folder" in cli("status", "~nobody-here/x").err


def test_a_file_in_the_working_folder_is_found_by_any_name(cli, tmp_path, monkeypatch):
    log = Log().turn()
    monkeypatch.chdir(tmp_path)
    Path("saved.json").write_bytes(log.path.read_bytes())
    assert cli("status", "saved.json", "--json").json["id"] == log.id
