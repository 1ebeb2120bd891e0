"""The copies that scripts/check-install has installed outside the checkout."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from dsh_tui.demo.task_model import TaskModel
from tests.support.controlling import log_in
from tests.support.logs import DIAMOND, Log
from tests.support.own_tasks import diamond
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
        terminal.shows("Define a price", timeout=120)  # in the preview of the row under the cursor
        terminal.send("\r")
        terminal.shows("host connected")
        terminal.shows("a Approve")
        terminal.send("a")
        terminal.shows("Do nothing")
        terminal.send("G")
        terminal.shows("grep -q cli.py")
        # A dialog ignores a key that comes too soon after the last.
        while "Do nothing" in terminal.text:
            terminal.send("y")
            with suppress(TimeoutError):
                terminal.until(lambda: "Do nothing" not in terminal.text, timeout=1)
        terminal.shows("Plan 8/8", timeout=120)
        terminal.send("q")
        assert terminal.exit_code() == 0


@folders("INSTALLED_WITH_PIPX")
def test_the_plugin_runs_a_task_before_and_after_an_upgrade(commands, start_host, monkeypatch):
    def dsh_tui(*arguments):
        return subprocess.check_output([commands / "dsh-tui", *map(str, arguments)], text=True).strip()

    def run_task(name):
        folder = host.workspace / name
        folder.mkdir()
        model = TaskModel(f"Build the {name} converter", diamond()).serve(host.model)
        session = dsh_tui("new", model.objective, "--task", "--in", folder)
        dsh_tui("wait", session, "--until", "needs-you", "--timeout", 60)
        dsh_tui("approve", session, "--yes")
        dsh_tui("wait", session, "--until", "done", "--timeout", 60)
        return {file.stem for file in folder.glob("*.txt")}

    host = log_in(start_host(), monkeypatch)
    dsh_tui("plugin", "install", "--yes")
    host.restart()
    assert run_task("first") == set(DIAMOND)

    version_before = dsh_tui("--version")
    subprocess.run(os.environ["UPGRADE_COMMAND"], shell=True, check=True)
    assert dsh_tui("--version") != version_before
    host.restart()
    assert run_task("second") == set(DIAMOND)
