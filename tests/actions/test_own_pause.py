"""Our own pause on the real host, judged by what the model was given and by what ran."""

import asyncio
import json
import re
import shutil
import signal
import subprocess
import sys
import threading
from uuid import uuid4

import pytest

from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.rules.lost import owed_to_family
from dsh_tui.store.pauses import pauses_dir
from tests.support import wait_for
from tests.support.acting import driving, requests, times_given
from tests.support.controlling import HeldTool, busy_session, endings, log_in, started_session
from tests.support.hosts import logged_events, wait_for_events


class Unanswered:
    """A step whose tool would leave a file. The model takes until it is released to ask for it."""

    def __init__(self, host):
        self.file = host.workspace / uuid4().hex
        self.release = threading.Event()
        self.step = Reply("Next", calls=bash(f"touch {self.file}").calls, hold=self.release)


async def pause_soon(driver):
    """Ask for a safe pause, and return its task once it waits."""
    pausing = asyncio.create_task(driver.do("pause"))
    await driver.controller.wait_until(lambda: driver.controller.held_back or pausing.done())
    await driver.until(lambda report: report.pause.state == "pausing")
    return pausing


async def resume_to_the_end(driver, key="y"):
    assert (await driver.do("resume", key=key)).succeeded
    await driver.until(lambda report: report.status == "done" and not report.state.queued)


async def test_a_steer_outlives_the_pause(stock):
    later = Unanswered(stock)
    session, tool = busy_session(stock, later.step)
    async with driving(stock, session) as driver:
        await driver.do("say", "do not touch prod", "steer")
        pausing = await pause_soon(driver)
        tool.release()
        assert (await pausing).stage == "in-effect"
        later.release.set()
        assert (driver.report.status, driver.report.pause.tools) == ("paused", [])
        stock.model.script(session)
        await resume_to_the_end(driver)
    assert times_given(stock, session, "do not touch prod") == 1
    assert not later.file.exists()


async def test_a_pause_in_the_last_step_keeps_the_queued_prompt(stock):
    last_words, later = threading.Event(), Unanswered(stock)
    session = started_session(stock, Reply("Finished", hold=last_words), later.step, event="turn/start")
    wait_for(lambda: requests(stock, session))
    async with driving(stock, session) as driver:
        await driver.do("say", "now the changelog", "queue")
        pausing = await pause_soon(driver)
        last_words.set()
        assert (await pausing).stage == "in-effect"
        later.release.set()
        stock.model.script(session)
        await resume_to_the_end(driver)
    assert endings(stock, session) == ["completed", "aborted", "completed"]
    assert times_given(stock, session, "now the changelog") == 1
    assert not later.file.exists()


@pytest.mark.parametrize("waker", ["subagent", "job"])
async def test_a_paused_agent_that_is_woken_is_stopped_again(stock, waker):
    word, work, cut, later = uuid4().hex, HeldTool(stock), HeldTool(stock), Unanswered(stock)
    if waker == "subagent":
        stock.model.script_child(word, work.step, Reply("The audit found nothing"))
        start = call("subagent", description="Audit", prompt=word, run_in_background=True)
        news = "The audit found nothing"
    else:
        start = bash(work.step.calls[0].arguments["command"], run_in_background=True)
        news = "job_output"
    session = started_session(stock, start, cut.step, later.step)
    wait_for(lambda: work.started() and cut.started())
    async with driving(stock, session) as driver:
        await driver.until(lambda report: cut.call_id in report.state.open_calls)
        pausing = asyncio.create_task(driver.do("force-pause"))
        await driver.until(lambda report: not report.state.turn_open and report.pause.wakers)
        assert (driver.report.status, driver.report.pause.state, pausing.done()) == ("waiting", "pausing", False)
        work.release()
        assert (await pausing).stage == "in-effect"
        later.release.set()
        assert (driver.report.status, endings(stock, session)) == ("paused", ["aborted", "aborted"])
        stock.model.script(session)
        await resume_to_the_end(driver, key="s")
    assert times_given(stock, session, news) == 1
    assert times_given(stock, session, f'Skip these unfinished tool calls: bash "Migrate 迁移" ({cut.call_id})') == 1
    assert not later.file.exists()


def test_a_suspended_pause_cuts_no_later_tool_and_blocks_nothing(cli, stock):
    second, later = HeldTool(stock), Unanswered(stock)
    session, first = busy_session(stock, second.step, later.step)
    with subprocess.Popen([sys.executable, "-m", "dsh_tui", "pause", session], stdout=subprocess.PIPE) as pausing:
        pausing.stdout.readline()
        pausing.send_signal(signal.SIGSTOP)
        first.release()
        wait_for(second.started)
        pausing.send_signal(signal.SIGCONT)
        assert cli("status", session, "--json").json["pause"]["state"] == "pausing"
        second.release()
        assert pausing.wait() == 0
    later.release.set()
    assert [result["data"].get("error") for result in logged_events(stock, session, "tool/result")] == [None, None]
    assert not later.file.exists()


def test_a_pause_that_stays_suspended_can_be_withdrawn_and_made_again(cli, stock):
    later = Unanswered(stock)
    session, tool = busy_session(stock, later.step)
    with subprocess.Popen([sys.executable, "-m", "dsh_tui", "pause", session], stdout=subprocess.PIPE) as pausing:
        pausing.stdout.readline()
        pausing.send_signal(signal.SIGSTOP)
        try:
            assert cli("resume", session, "--yes").code == 0
            assert cli("pause", session, "--force", "--yes").code == 0
            assert cli("resume", session, "--skip", "--yes").code == 0
        finally:
            pausing.send_signal(signal.SIGCONT)
        assert pausing.wait() == 1
    later.release.set()
    tool.release()
    wait_for_events(stock, session, "turn/end", 2)
    assert endings(stock, session) == ["aborted", "completed"]


def test_a_force_pause_goes_though_no_note_can_be_kept(cli, stock):
    session, _tool = busy_session(stock)
    pauses_dir().touch()  # a file where the folder should be
    paused = cli("pause", session, "--force", "--yes")
    assert (paused.code, "will not show as paused" in paused.out) == (0, True)
    assert endings(stock, session) == ["aborted"]


async def test_a_message_that_a_stop_destroyed_is_sent_again_before_any_step(gappy, cli):
    session, tool = busy_session(gappy)
    async with driving(gappy, session) as driver:
        await driver.do("say", "caught in the gap", "steer")
        tool.release()
        await driver.until(lambda report: report.state.inbox.taken)
        await driver.do("cancel")
        assert times_given(gappy, session, "caught") == 0
        assert "never given these" in (await asyncio.to_thread(cli, "status", session)).out
        await resume_to_the_end(driver)
        assert driver.report.state.inbox.lost() == []
    assert len(requests(gappy, session)) == 2
    assert times_given(gappy, session, "caught in the gap") == 1


async def test_what_a_clean_shutdown_dropped_is_sent_again_in_its_own_way(gappy):
    session, _tool = busy_session(gappy)
    async with driving(gappy, session) as driver:
        await driver.do("say", "do not touch prod", "steer")
        await driver.do("say", "then the changelog", "queue")
    gappy.kill(signal.SIGTERM)
    gappy.restart()
    async with driving(gappy, session) as driver:
        await resume_to_the_end(driver, key="s")
    resumed, last = ("\n".join(request.prompts) for request in requests(gappy, session)[1:])
    assert (resumed.count("do not touch prod"), resumed.count("then the changelog")) == (1, 0)
    assert (last.count("do not touch prod"), last.count("then the changelog")) == (1, 1)


@pytest.mark.parametrize(("delivery", "is_stored"), [("steer", True), ("queue", True), ("steer", False)])
async def test_a_lost_message_is_sent_again_with_its_attachments(gappy, delivery, is_stored):
    pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
    image = {"type": "image", "mediaType": "image/png", "name": "mockup.png", "data": pixel}
    session, _tool = busy_session(gappy)
    file = gappy.with_client(lambda client: client.load_and_upload(session, "sizes.csv", b"width,3"))
    gappy.with_client(lambda client: client.load_and_prompt(session, "make it look so", delivery, None, [image, file]))
    wait_for(lambda: "make it look so" in str(logged_events(gappy, session)))
    gappy.kill(signal.SIGTERM)
    if not is_stored:
        shutil.rmtree(gappy.home / "attachments")
    gappy.restart()
    async with driving(gappy, session) as driver:
        result = await driver.do("resume", key="s")
        await driver.until(lambda report: report.status == "done" and not report.state.queued)
    given = json.dumps(requests(gappy, session)[-1].body["messages"])
    assert given.count('"type": "image"') == given.count("(7 bytes, sha256:") == int(is_stored)
    assert times_given(gappy, session, "make it look so") == times_given(gappy, session, "came with: mockup.png") == 1
    assert ("Attach them anew" in result.detail) is not is_stored


@pytest.mark.parametrize(("answer", "times"), [("1", 1), ("2", 0)])
def test_resume_asks_about_a_message_that_may_have_been_withdrawn(gappy, cli, answer, times):
    session, _tool = busy_session(gappy)
    gappy.with_client(lambda client: client.load_and_prompt(session, "drop the table", "steer"))
    wait_for(lambda: "drop the table" in str(logged_events(gappy, session)))
    (message,) = logged_events(gappy, session, "agent/inbox/spliced")[-1]["data"]["inserted"]
    gappy.with_client(lambda client: client.move_queued(session, message["id"], "remove"))  # as the web page does
    wait_for(lambda: logged_events(gappy, session, "agent/inbox/spliced")[-1]["data"].get("outcome"))
    gappy.restart()
    unanswered = cli("resume", session, "--skip", "--yes")
    assert (unanswered.code, '"drop the table" was withdrawn, or' in unanswered.out) == (2, True)
    assert cli("resume", session, "--skip", "--yes", "--answer", answer).code == 0
    wait_for_events(gappy, session, "turn/end", 2)
    assert times_given(gappy, session, "drop the table") == times
    assert "never given" not in cli("status", session).out


async def test_resume_sends_a_subagent_what_it_lost(gappy):
    word, work = uuid4().hex, HeldTool(gappy)
    gappy.model.script_child(word, work.step, Reply("Audited, and prod is untouched"))
    session = started_session(gappy, call("subagent", description="Audit", prompt=word), event="turn/end")
    wait_for(work.started)
    child = logged_events(gappy, session, "subagent/catalog")[0]["data"]["childId"]
    gappy.with_client(lambda client: client.load_and_prompt_subagent(session, child, "do not touch prod", "steer"))
    wait_for(lambda: "do not touch prod" in str(logged_events(gappy, child)))
    gappy.kill(signal.SIGTERM)
    gappy.restart()
    async with driving(gappy, session) as driver:
        await resume_to_the_end(driver)
        await asyncio.to_thread(wait_for, lambda: times_given(gappy, session, "prod is untouched"))
        await driver.until(lambda report: not owed_to_family(report))
    assert (len(requests(gappy, child)), times_given(gappy, child, "do not touch prod")) == (2, 1)


def test_a_pause_names_the_schedule_that_it_cannot_hold(cli, stock_host, monkeypatch):
    host, tool = log_in(stock_host, monkeypatch), HeldTool(stock_host)
    schedule = call("schedule_create", title="Nightly check", prompt="Check the build", after_seconds=86_400)
    session = started_session(host, schedule, tool.step)
    wait_for(tool.started)
    assert re.search(
        r"Nightly check cannot be held, and will wake it at 2", cli("pause", session, "--force", "--yes").out
    )
    assert re.search(r"wake it · Nightly check · \d{4}-", cli("status", session).out)
