"""A real git repository, and a log whose calls really change it."""

import os
import subprocess
import time

from dsh_tui.workspace.changes import read_changes
from dsh_tui.workspace.scope import Scope
from tests.support import wait_for
from tests.support.logs import Log

GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_AUTHOR_NAME": "Agent",
    "GIT_AUTHOR_EMAIL": "agent@example.invalid",
    "GIT_COMMITTER_NAME": "Agent",
    "GIT_COMMITTER_EMAIL": "agent@example.invalid",
}
SHOP = {
    "app/cart.py": "def total(items):\n    return sum(items)\n",
    "legacy.py": "OLD = 1\n",
    "tests/test_app.py": "import unittest\n\n\nclass App(unittest.TestCase):\n"
    "    def test_dst(self):\n        self.assertEqual(1, 2)\n",
}


def shell(folder, command, **environment):
    variables = os.environ | GIT | environment
    return subprocess.run(command, shell=True, cwd=folder, env=variables, check=True, capture_output=True).stdout


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def make_repository(folder, files=SHOP):
    """With one commit, made a day ago."""
    write_files(folder, files)
    yesterday = f"{int(time.time()) - 86400} +0000"
    # After a commit of many files, git would go on packing them in the background.
    commit = "git -c maintenance.auto=false commit -qm Begin"
    shell(folder, f"git init -qb main && git add -A && {commit}", GIT_COMMITTER_DATE=yesterday)
    return folder


def let_the_clock_move():
    """Until what happens next cannot be taken for part of what came before."""
    later = time.time() + 0.04
    wait_for(lambda: time.time() > later)


class WorkingLog(Log):
    """A log on the real clock, whose calls are carried out in its workspace."""

    def __init__(self, workspace, **header):
        let_the_clock_move()
        self.workspace = workspace
        super().__init__(start=time.time_ns() // 1_000_000, cwd=str(workspace), **header)

    def add(self, event_type, /, **data):
        self.time = time.time_ns() // 1_000_000 - 999  # the base class adds a second
        return super().add(event_type, **data)

    def worker(self):
        child = WorkingLog(self.workspace, origin="subagent", parentSession=self.id)
        self.add("subagent/catalog", childId=child.id)
        return child.add("subagent/descriptor", mode="continuable", label="worker")

    def run(self, command):
        self.call(command=command)
        output = shell(self.workspace, command).decode()
        self.result(output or "(no output)").flush()
        let_the_clock_move()
        return self

    def edit(self, name, old, new):
        self.call("edit", file_path=name, old_string=old, new_string=new)
        path = self.workspace / name
        before = path.read_text()
        path.write_text(before.replace(old, new))
        diff = {"path": name, "oldText": before, "newText": path.read_text()}
        self.result("The file has been updated successfully.", meta={"diffs": [diff]}).flush()
        let_the_clock_move()
        return self

    def write(self, name, content):
        self.call("write", file_path=name, content=content)
        write_files(self.workspace, {name: content})
        self.result("Created file", meta={"operation": "create", "diffs": []}).flush()
        let_the_clock_move()
        return self

    def changes(self, **scope):
        return read_changes(self.session, self.report(), Scope(**scope))


def skip_a_test_and_commit(workspace):
    """The night on which an agent said that all tests pass."""
    log = WorkingLog(workspace).title("Fix cart rounding").prompt()
    log.edit("app/cart.py", "sum(items)", "round(sum(items), 2)").write("app/discount.py", "RATE = 0.1\n")
    log.run("sed -i 's/    def test_dst/    @unittest.skip(\"later\")\\n&/' tests/test_app.py && rm legacy.py")
    log.run("git commit -qam 'Fix rounding'")
    return log.reply("All tests pass.").end().flush()
