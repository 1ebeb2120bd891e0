"""The ways in: version, help, completion."""

import os
import shlex
import subprocess
import sys
from itertools import takewhile

import pytest

from dsh_tui import __version__
from dsh_tui.cli.parser import build_parser
from tests.support.logs import Log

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
