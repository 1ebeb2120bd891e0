"""A night's worth of sessions, and ways to watch them."""

import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from types import SimpleNamespace

from dsh_tui.app import MonitorApp
from dsh_tui.fleet.local import LocalSource
from dsh_tui.log.home import Home
from dsh_tui.screens.fleet.screen import FleetScreen
from dsh_tui.store.settings import Settings
from tests.support import until, wait_for
from tests.support.logs import DIAMOND, START, Log

MINUTE = 60_000
MORNING = START + 600 * MINUTE


def asking(log, command="rm -rf build"):
    log.call(command=command)
    return log.add("approval/asked", id=log.call_id, toolName="bash", callId=log.call_id, reason="Outside the sandbox")


def archive(*logs):
    """Archive sessions, as the host does."""
    path = logs[0].home / "storages" / "workspace.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"global": {"archivedSessionIds": [log.id for log in logs]}}))


@contextmanager
def night(home=None):
    """The logs by name. Those with a turn open are held, but for the one that crashed."""

    def log(number, title, minutes_ago, project="shop"):
        name = f"session-{number * 0x1F3D5B79 % 2**32:08x}-0000-4000-8000-000000000000"
        return Log(home, name, start=MORNING - minutes_ago * MINUTE, cwd=f"/srv/{project}").title(title)

    logs = SimpleNamespace(
        plan=log(1, "Build a CSV converter", 5, "converter").prompt().task("awaiting-approval", DIAMOND).end(),
        parent=log(2, "Audit the price list", 50).turn(reply="I have sent two subagents through the catalogue."),
        crashed=log(3, "Migrate the orders table", 200, "billing").prompt().call(command="alembic upgrade head"),
        failed=log(4, "翻译结账页面", 300).turn(end="error"),
        working=log(5, "Fix the flaky cart tests", 3).prompt().reply("Running them again.", tokens=(182_000, 9000)),
        done=log(6, "Update the changelog", 400, "docs").turn(reply="The changelog covers all 14 commits."),
        stopped=log(7, "Try the new linter", 580).turn(end="aborted"),
    )
    todos = [{"content": "step", "status": status} for status in ("completed", "completed", "in_progress")]
    logs.working.add("todo/write", todos=todos).call(command="pytest -q tests/cart")
    logs.child = asking(logs.parent.child("check discounts", session_id="c0ffee01").prompt())
    logs.finished_child = logs.parent.child("count orders", session_id="c0ffee02").turn()
    with ExitStack() as stack:
        for each in vars(logs).values():
            each.flush()
        for each in (logs.plan, logs.parent, logs.child, logs.working):
            stack.enter_context(each.held())
        yield logs


def ssh_to_here(folder, monkeypatch):
    """Make `ssh` a script that runs the command on this machine."""
    (folder / "ssh").write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    (folder / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def fleet_app(home, settings=None, sources=None, **options):
    Path(home).mkdir(exist_ok=True)
    sources = sources or [LocalSource(Home(Path(home)), stand_ins=True, now=lambda: MORNING)]
    return MonitorApp(lambda: FleetScreen(sources), settings or Settings(), **{"now": lambda: MORNING} | options)


async def listed(app):
    screen = app.screen_stack[0]
    await until(lambda: not screen.fleet.loading and screen.list.steady)
    return screen


@asynccontextmanager
async def fleet_shown(home, size=(120, 40), **options):
    app = fleet_app(home, **options)
    async with app.run_test(size=size, notifications=True) as pilot:
        await listed(app)
        await pilot.pause()
        yield app, pilot


class Running:
    """A command in a process of its own, and the lines that it has printed so far."""

    def __init__(self, *arguments):
        command, pipe = [sys.executable, "-m", "dsh_tui", *map(str, arguments)], subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        self.out, self.err = [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=(stream,), daemon=True)
            for lines, stream in ((self.out, self.process.stdout), (self.err, self.process.stderr))
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.exit_code()
        self.process.__exit__(*exception)

    @property
    def json(self):
        return [json.loads(line) for line in list(self.out)]

    def complains(self, words):
        wait_for(lambda: words in "".join(self.err))

    def exit_code(self):
        code = self.process.wait(60)
        for reader in self._readers:
            reader.join(60)
        return code
