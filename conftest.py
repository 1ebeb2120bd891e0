"""Every test gets folders of its own, English, and a seeded Hypothesis."""

import compileall
import json
import os
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import dsh_tui
from dsh_tui.cli.main import run
from dsh_tui.i18n import use_language

pytest_plugins = [
    "tests.support.hosts",
    "tests.support.old_host",
    "tests.support.controlling",
    "tests.support.own_plugin",
    "tests.support.own_tasks",
]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

os.environ["TZ"] = "UTC"
time.tzset()


def pytest_sessionstart():
    # As an installed copy has it. The plugin's process writes no bytecode here, and would compile anew at each start.
    compileall.compile_dir(Path(dsh_tui.__file__).parent, quiet=1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "start_host" in item.fixturenames:
            item.add_marker("starts_host")


@pytest.fixture(scope="session", autouse=True)
def unpacked_host(tmp_path_factory):
    """One copy of the host's modules for this process. Writing and deleting one for each host stalls the disk."""
    os.environ["PKG_NATIVE_CACHE_PATH"] = str(tmp_path_factory.mktemp("unpacked"))


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    root = tmp_path_factory.mktemp("own")
    for name in ("CONFIG", "STATE", "CACHE"):
        monkeypatch.setenv(f"DSHMON_{name}_DIR", str(root / name.lower()))
    monkeypatch.setenv("DSH_HOME", str(root / "dsh"))
    monkeypatch.setenv("DSH_TASK_CONTROL_STATE_DIR", str(root / "task-control"))
    monkeypatch.setenv("LANGUAGE", "en")
    monkeypatch.delenv("NO_COLOR", raising=False)
    use_language("en")
    return root


@pytest.fixture
def cli(capsys):
    """Run a command in this process. Returns its exit code and what it printed."""

    def run_command(*arguments):
        code = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return Ran(code, out, err)

    return run_command


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.out.splitlines()]
