"""Supervised tasks of our own plugin on a real host, each in a folder of its own."""

import json
import uuid

import pytest

from dsh_tui.demo.replies import call
from dsh_tui.demo.task_model import ScriptedNode, TaskModel
from dsh_tui.log.home import Home
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.sessions.reports import ReportBuilder
from tests.support import wait_for
from tests.support.hosts import logged_events


def write(path, content="done\n"):
    return call("write", file_path=path, content=content)


def file_node(name, *depends_on, by_worker=False, **fields):
    """A node that writes `NAME.txt`. Its check notes each of its runs in `checks.log`."""
    defaults = {
        "check": f"echo {name} >> checks.log; cat {name}.txt",
        "files": [f"{name}.txt"] if by_worker else [],
        "attempts": [[write(f"{name}.txt")]],
    }
    return ScriptedNode(name, depends_on=depends_on, **defaults | fields)


def diamond(*, workers=True):
    return [
        file_node("schema"),
        file_node("reader", "schema", by_worker=workers),
        file_node("writer", "schema", by_worker=workers),
        file_node("cli", "reader", "writer"),
    ]


class HostedTask:
    """A new session with a scripted model for its task. All that it tells is read from the log."""

    def __init__(self, host, nodes, folder=None, preset=None, **model):
        self.host = host
        name = uuid.uuid4().hex[:8]
        self.folder = folder or host.workspace / name
        self.folder.mkdir(exist_ok=True)
        self.model = TaskModel(f"Build converter {name}", nodes, **model).serve(host.model)
        request = {"cwd": str(self.folder)}
        if preset:
            request["agentPreset"] = preset
        self.id = host.with_client(lambda client: client._wire.session_call("create", request))["sessionId"]
        self._follower = None

    def command(self, words, expect="success"):
        reply = self.host.command(self.id, f"/task {words}".strip())
        assert reply["kind"] == expect, reply
        return reply["text"]

    def plan(self):
        self.command(self.model.objective)
        return self.reach("awaiting-approval")

    def approve(self):
        self.plan().command("approve")
        return self

    def reach(self, phase, timeout=60):
        """Wait until the task has come to rest, which must be in this phase."""

        def at_rest():
            state = self.state
            current = state.supervisor.current
            return current and not current.task.under_way and not state.turn_open

        wait_for(at_rest, timeout)
        assert self.task.phase == phase, (self.task.phase, self.task.pause_reason, self.task.pause_detail)
        return self

    @property
    def session(self):
        return wait_for(lambda: next((one for one in Home(self.host.home).sessions() if one.name == self.id), None))

    @property
    def state(self):
        self._follower = self._follower or LogFollower(self.session)
        self._follower.catch_up()
        return self._follower.state

    @property
    def history(self):
        return self.state.supervisor.current

    @property
    def task(self):
        return self.history.task

    @property
    def runs(self):
        """Each node's status and attempt."""
        return {run.id: (run.status, run.attempt) for run in self.history.nodes.runs.values()}

    def report(self):
        return ReportBuilder(Home(self.host.home)).report(self.session)

    def needs_you(self):
        """The reason and the detail with which it calls the person."""
        report = self.reach("paused").report()
        assert report.status == "needs-you"
        return f"{report.needs[0].reason}\n{report.needs[0].detail}"

    @property
    def checks_run(self):
        log = self.folder / "checks.log"
        return log.read_text().split() if log.exists() else []

    @property
    def model_calls(self):
        return len(self.model.seen)

    def results_given(self):
        """Every tool result that any of the task's models was given."""
        blocks = (block for request, _brief in self.model.seen for block in request.blocks("user"))
        texts = {str(block["content"]) for block in blocks if block["type"] == "tool_result"}
        # The protocol of DSH 0.1.5.
        older = (block for request, _brief in self.model.seen for block in request.blocks("tool"))
        return "\n".join(texts | {block["text"] for block in older})

    def records(self):
        splices = logged_events(self.host, self.id, "agent/inbox/spliced")
        records = (message["source"].get("record") for event in splices for message in event["data"]["inserted"])
        return [record["payload"] for record in records if record and record["namespace"] == "dsh-tui-task"]


@pytest.fixture
def configure(own_host):
    """Set `[task]` keys on the shared host, for one test."""
    before = own_host.config_file.read_text()

    def set_keys(**keys):
        lines = (f"{key} = {json.dumps(value)}" for key, value in keys.items())
        own_host.config_file.write_text("\n".join([before, "[task]", *lines]))

    yield set_keys
    own_host.config_file.write_text(before)
