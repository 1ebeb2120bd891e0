import asyncio
import subprocess
import sys

import pytest

from dsh_tui.actions.controller import Changed, ReadOnly
from dsh_tui.actions.offer import ActionInput, FormAnswer, Unavailable
from dsh_tui.actions.session_controller import controlling
from dsh_tui.actions.table import ACTIONS
from dsh_tui.host.client import HostClient
from dsh_tui.host.errors import OutcomeUnknown
from dsh_tui.host.transport import Transport
from dsh_tui.log.home import Session
from dsh_tui.sessions.live import is_headless
from tests.support import until
from tests.support.controlling import busy_session, commands, log_in, prompts, started_session
from tests.support.supervising import planned_session


@pytest.fixture
def host(plugin_host, monkeypatch):
    return log_in(plugin_host, monkeypatch)


def place(host, session_id):
    return Session(next(host.home.glob(f"sessions/*/{session_id}")))


async def send(controller, action_id, *texts):
    given = ActionInput(forms=tuple(map(FormAnswer, texts)))
    action = ACTIONS[action_id]
    return await controller.send(action, given, await controller.offer(action, given), "y")


@pytest.fixture
def answers_get_lost(monkeypatch):
    call = Transport.call

    async def losing(self, method, payload, **options):
        value = await call(self, method, payload, **options)
        if options.get("changes"):
            raise OutcomeUnknown(self.address)
        return value

    return lambda: monkeypatch.setattr(Transport, "call", losing)


@pytest.mark.parametrize(
    ("action", "stage"),
    [(("say", "Hi"), "queued"), (("force-pause",), "in-effect"), (("command", "/goal edit"), "refused")],
)
async def test_the_log_settles_a_lost_answer(host, answers_get_lost, action, stage):
    session, tool = busy_session(host)
    async with controlling(place(host, session)) as controller:
        answers_get_lost()
        stages = []
        controller.listeners.append(lambda: stages.extend(sent.stage for sent in controller.sent))
        await send(controller, *action)
        await until(lambda: stage in stages)
    assert list(dict.fromkeys(stages)) == ["sent", "unknown", stage]
    assert len(commands(host, session) + prompts(host, session)[1:]) == 1
    tool.release()


async def test_after_a_lost_answer_the_rest_is_not_sent(host, answers_get_lost):
    session, tool = busy_session(host, line="/goal Ship")
    async with controlling(place(host, session)) as controller:
        answers_get_lost()
        sent = await send(controller, "cancel")
        await until(lambda: sent.stage == "lapsed")
    assert "Only part was sent: /goal pause" in sent.detail
    assert commands(host, session) == ["/goal Ship", "/goal pause"]
    tool.release()


async def test_what_is_on_its_way_is_not_sent_again(host):
    session = started_session(host, event="turn/end")
    async with controlling(place(host, session)) as controller:
        sent = await send(controller, "say", "Hi")
        with pytest.raises(Unavailable, match="on its way"):
            await send(controller, "say", "Hi")
        await controller.settled(sent)
    assert prompts(host, session) == ["Go", "Hi"]


async def test_read_only_sends_nothing_even_for_an_offer_made_elsewhere(host):
    session = started_session(host, event="turn/end")
    given = ActionInput(forms=(FormAnswer("Hi"),))
    async with controlling(place(host, session)) as controller:
        offer = await controller.offer(ACTIONS["say"], given)
    async with controlling(place(host, session), read_only=True) as controller:
        with pytest.raises(ReadOnly):
            await controller.send(ACTIONS["say"], given, offer, "y")
    assert prompts(host, session) == ["Go"]


async def test_a_revision_that_changed_is_caught_here_or_by_the_host(host):
    session = planned_session(host)
    async with controlling(place(host, session)) as controller:
        seen = await controller.offer(ACTIONS["approve"], ActionInput())
        host.command(session, "/task auto-approve-off")
        too_early_to_tell = await controller.settled(
            await controller.send(ACTIONS["approve"], ActionInput(), seen, "y")
        )
        assert (too_early_to_tell.stage, "has changed" in too_early_to_tell.detail) == ("refused", True)
        await controller.until(lambda now: now.report.needs[0].expect not in seen.expect)
        with pytest.raises(Changed):
            await controller.send(ACTIONS["approve"], ActionInput(), seen, "y")
    assert host.panel(session)["task"]["phase"] == "awaiting-approval"


async def test_the_panel_is_asked_only_when_the_task_changes(host, monkeypatch):
    session, asked, panel = planned_session(host), [], HostClient.panel
    monkeypatch.setattr(HostClient, "panel", lambda *arguments: asked.append(1) or panel(*arguments))
    async with controlling(place(host, session)) as controller:
        await controller.until(lambda now: not now.report.task.guessed)
        count = len(asked)
        await controller.settled(await send(controller, "command", "/task status"))
        assert len(asked) == count
        await controller.settled(await send(controller, "task-pause"))
        await controller.until(lambda now: not now.report.task.guessed)
        assert len(asked) > count


async def test_a_holder_is_headless_unless_it_listens(host, tmp_path):
    assert not is_headless(place(host, started_session(host, event="turn/end")))
    hold = (
        "import fcntl; lock = open('session.lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", hold], cwd=tmp_path, stdin=-1, stdout=-1) as holder:
        await asyncio.to_thread(holder.stdout.readline)
        assert is_headless(Session(tmp_path))
        holder.communicate(b"\n")
    assert not is_headless(Session(tmp_path))
