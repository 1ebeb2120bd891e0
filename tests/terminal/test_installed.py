"""The copies that scripts/check-install has installed outside the checkout."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.logs import DIAMOND, Log
from tests.support.terminal import Terminal

pytestmark = pytest.mark.installed


def folders(variable):
    found = [Path(folder) for folder in os.environ.get(variable, "").split(":") if folder]
    return pytest.mark.parametrize("commands", found, ids=lambda folder: folder.parent.name)


@folders("INSTALLED")
def test_attach_runs_in_chinese(commands, tmp_path):
    assert subprocess.check_output([commands / "dshmon", "--version"], text=True).startswith("dsh-tui ")
    log = Log().task("awaiting-approval", DIAMOND).flush()
    with Terminal(commands / "dsh-tui", "attach", log.id, env={"LANGUAGE": "zh_CN"}, cwd=tmp_path) as terminal:
        terminal.shows("Build the schema")
        assert "等待批准" in terminal.text
        terminal.send("q")
        assert terminal.exit_code() == 0


@folders("INSTALLED_WITH_DEMO")
def test_the_demo_runs_to_its_end(commands, tmp_path):
    with Terminal(commands / "dsh-tui", "demo", "--pace", "0", cwd=tmp_path) as terminal:
        terminal.shows("a Approve", timeout=120)
        terminal.send("a")
        terminal.shows("Do nothing")
        terminal.send("y")
        terminal.shows("8/8", timeout=120)
        terminal.send("q")
        assert terminal.exit_code() == 0
