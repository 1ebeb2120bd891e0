"""Sessions on a real host that stand still until the test lets them go, and what the host logged for them."""

import threading
from dataclasses import replace
from uuid import uuid4

import pytest

from dsh_tui.actions.offer import ActionInput
from dsh_tui.actions.run import Unattended, run_action
from dsh_tui.actions.table import ACTIONS
from dsh_tui.demo.replies import Reply, ScriptedCall, bash
from dsh_tui.store.logins import save_login
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events


def log_in(host, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(host.home))
    monkeypatch.setenv("DSH_TASK_CONTROL_STATE_DIR", str(host.task_control_dir))
    save_login(host.login)
    return host


@pytest.fixture
def stock(either_stock_host, monkeypatch):
    return log_in(either_stock_host, monkeypatch)


@pytest.fixture
def asking(either_host, monkeypatch):
    return log_in(either_host, monkeypatch)


@pytest.fixture
def plugins(plugin_host, monkeypatch):
    return log_in(plugin_host, monkeypatch)


class HeldTool:
    """A tool that runs until it is released."""

    def __init__(self, host):
        self._flag = host.workspace / uuid4().hex
        self.step = bash(f"touch {self._flag}.on; until [ -e {self._flag} ]; do sleep 0.05; done", "Migrate 迁移")
        self.call_id = self.step.calls[0].id

    def started(self):
        return self._flag.with_suffix(".on").exists()

    def release(self):
        self._flag.touch()


def endless_reply():
    """A reply that only a stop ends, so that a pause lands in it however slow the machine is."""
    return replace(bash("echo next"), text="Next.", hold=threading.Event())


def slow_to_ask(command):
    """A step that takes the model a while, as a real one's does."""
    return Reply("Next. " * 20, calls=(ScriptedCall("bash", {"command": command, "description": "Next"}),), delay=0.1)


def started_session(host, *steps, event="tool/call", line=None):
    session = host.create_session(*steps)
    host.command(session, line) if line else host.prompt(session, "Go")
    wait_for_events(host, session, event)
    return session


def busy_session(host, *later, line=None):
    tool = HeldTool(host)
    session = started_session(host, tool.step, *later, line=line)
    wait_for(tool.started)
    return session, tool


def commands(host, session):
    return [f"/{event['data']['name']}{event['data']['args']}" for event in logged_events(host, session, "command/run")]


def endings(host, session):
    return [event["data"]["reason"]["kind"] for event in logged_events(host, session, "turn/end")]


def prompts(host, session):
    """What people sent, queued or delivered."""
    splices = logged_events(host, session, "agent/inbox/spliced")
    messages = [message for event in splices for message in event["data"].get("inserted", ())]
    return [message["content"][0]["text"] for message in messages if message["source"]["kind"] == "user"]


def decisions(host, session):
    return [event["data"]["outcome"] for event in logged_events(host, session, "approval/decided")]


def given_to_model(host, session):
    """All the text of the session's latest request to the model."""
    requests = [request for request in host.model.requests if request.session_id == session]
    if not requests:
        return ""
    blocks = requests[-1].blocks("user") + requests[-1].blocks("assistant")
    return "\n".join(block.get("text", "") for block in blocks)


class Scripted(Unattended):
    """Gives these answers in order: a key, or a form's text."""

    def __init__(self, *answers):
        self.answers = list(answers)

    async def fill(self, asking, form):
        if asking.refusal:
            raise asking.refusal
        return form.read(self.answers.pop(0))

    async def choose(self, asking):
        return self.answers.pop(0) if asking.offer.ask else "y"


async def act(controller, action_id, *answers, subject=""):
    return await run_action(controller, ACTIONS[action_id], ActionInput(subject), Scripted(*answers))
