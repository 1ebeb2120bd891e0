"""The host and the plugin's process are killed among pauses, nudges and continuations.

$DSHMON_KILLS sets how often, and $DSHMON_SEED seeds the moves.
"""

import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.errors import Problem
from dsh_tui.rules.watchdog import CONTINUE_TEXT
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events
from tests.support.own_plugin import kill_plugin, plugin_pid, report_of, requests_of, wait_for_report

KILLS = int(os.environ.get("DSHMON_KILLS", "100"))
SEED = int(os.environ.get("DSHMON_SEED", "15"))
FAULTS = [signal.SIGKILL, None, signal.SIGTERM, None, None]
CONFIG = """
[gate]
nudge_delay_sec = 0.3
nudge_interval_sec = 0.3
wait_interval_sec = 2
max_undeclared_turns = 0
boot_resume_grace_sec = 0
boot_resume_min_idle_sec = 0
boot_resume_max_sessions = 1000
"""
NUDGE = "[dsh-tui gate]"
NOTICE = "will not be continued again"


def calls_made(request):
    return [block["name"] for block in request.blocks("assistant") if block["type"] == "tool_use"]


def finish(request, declaration="Aurorix_complete"):
    """Declare, and then say the closing words. Like a real model, these scripts go by the request alone."""
    last = str(request.body["messages"][-1])
    return Reply("Done.") if "Accepted." in last and NUDGE not in last else call(declaration)


def story(host, session):
    """The log in short, for a failure's message: the home is gone once the run ends."""
    lines = [f"{event['time']} {event['type']} {str(event['data'])[:300]}" for event in logged_events(host, session)]
    return "\n".join(lines)


class Paused:
    """A session of three steps, each of which leaves a line in a file. It is paused, and sent a message."""

    def __init__(self, host, dice):
        self.host = host
        self.id = host.create_session(self.answer)
        self.file = host.workspace / self.id
        self.file.touch()
        self.is_resumed = False
        host.prompt(self.id, "Do three steps")
        time.sleep(dice.uniform(0, 0.5))
        line = dice.choice(["/pause", "/pause safe stop", "/pause force"])
        assert host.command(self.id, line)["kind"] == "success"
        delivery = dice.choice(["queue", "steer"])
        host.with_client(lambda client: client.load_and_prompt(self.id, "Mind this", delivery))
        wait_for(lambda: "Mind this" in str(logged_events(host, self.id)))
        # Some are killed while the pause is still landing, when one request or one step may be under way.
        self.slack = dice.random() < 0.3
        if not self.slack:
            wait_for_report(host, self.id, lambda report: report.status == "paused")
        self.at_pause = self.progress()

    def answer(self, request):
        step = calls_made(request).count("bash")
        if step == 3:
            return finish(request)
        return Reply("Next.", calls=bash(f"echo {step} >> {self.file}; sleep 0.1").calls, delay=0.01)

    def progress(self):
        return len(requests_of(self.host, self.id)) + len(self.file.read_text().split())

    def check_that_it_stood_still(self):
        assert self.progress() - self.at_pause <= self.slack, f"{self.id} ran while paused"

    def try_to_resume(self):
        """As a careful person would: a call that may have had effects is skipped."""
        with suppress(Problem, OSError):
            self.host.command(self.id, "/pause dry-run")  # refused, but it loads the session
            pause = report_of(self.host, self.id).state.plugin.pause
            self.is_resumed = pause is None
            if pause and pause.stage == "paused":
                choice = "skip" if any(held.started for held in pause.calls) else "rerun"
                self.host.command(self.id, f"/resume confirm {choice}")

    def check(self):
        steps = self.file.read_text().split()
        assert len(steps) == len(set(steps)), f"{self.id} ran a step twice"
        prompts = requests_of(self.host, self.id)[-1].prompts
        assert (prompts.count("Do three steps"), prompts.count("Mind this")) == (1, 1), story(self.host, self.id)


def forgetful(request):
    return finish(request) if any(NUDGE in text for text in request.prompts) else Reply("Hm.", delay=0.02)


def delegating(request):
    if "subagent" not in calls_made(request):
        return call("subagent", description="Help", prompt="Write at length")
    has_news = any(NUDGE in text or "The end." in text for text in request.prompts)
    return finish(request, "Aurorix_complete" if has_news else "Aurorix_wait")


def long_winded(request):
    return Reply("The end.") if CONTINUE_TEXT in request.prompts else Reply("Once upon", max_tokens=True, delay=0.03)


def check_nudges(host, session):
    """Each follows a turn's end of its own. Return how many there were."""
    nudges = 0
    is_owed = False
    for event in logged_events(host, session):
        if event["type"] == "turn/end":
            is_owed = True
        elif event["type"] == "user/message" and NUDGE in str(event):
            assert is_owed, f"{session} was nudged twice"
            is_owed = False
            nudges += 1
    return nudges


def is_over(report):
    return report.state.gate.state == "complete" and not report.state.turn_open and not report.state.queued


def finished(host, session):
    with suppress(AssertionError):
        return wait_for_report(host, session, is_over)
    pytest.fail(f"{session} never finished:\n{story(host, session)}")


@pytest.mark.soak
@pytest.mark.timeout(7200)
def test_nothing_runs_while_paused_nothing_is_done_twice_and_no_message_is_lost():
    dice = random.Random(SEED)
    tally = Counter()
    paused, others = [], []
    with DemoHost(own_plugin=True, config=CONFIG) as host, ThreadPoolExecutor() as threads:
        host.model.script_child("Write at length", long_winded)
        for kill in range(KILLS):
            plugin_pid(host)
            if paused:
                paused[-1].check_that_it_stood_still()
            due = [session for session in paused if not session.is_resumed]
            paused.append(Paused(host, dice))
            others.append(host.create_session(dice.choice([forgetful, delegating])))
            host.prompt(others[-1], "Begin")
            wait_for_events(host, others[-1], "turn/start")
            time.sleep(dice.uniform(0, 0.4))
            resuming = [threads.submit(session.try_to_resume) for session in due]
            time.sleep(dice.uniform(0, 0.4))
            fault = FAULTS[kill % len(FAULTS)]
            print(kill + 1, end=" ", flush=True)
            tally[fault.name if fault else "process"] += 1
            if fault:
                host.kill(fault)
            else:
                kill_plugin(host)
            for attempt in resuming:
                attempt.result()
            if fault:
                host.restart()

        plugin_pid(host)
        paused[-1].check_that_it_stood_still()
        for session in paused:
            wait_for(lambda session=session: session.is_resumed or session.try_to_resume())
            finished(host, session.id)
            session.check()
            tally["nudges"] += check_nudges(host, session.id)
        for session in others:
            report = finished(host, session)
            assert requests_of(host, session)[-1].prompts.count("Begin") == 1, session
            tally["nudges"] += check_nudges(host, session)
            for child in report.children:
                relays = {
                    event["data"]["id"]
                    for event in logged_events(host, child.id, "user/message")
                    if CONTINUE_TEXT in str(event)
                }
                assert len(relays) <= 1, f"{child.id} was continued twice"
                assert not child.state.recovery.at_limit or child.state.recovery.relay, f"{child.id} was not continued"
                tally["continuations"] += len(relays)
                notices = sum(child.id in text and NOTICE in text for text in requests_of(host, session)[-1].prompts)
                assert notices <= 1, f"{session} was told twice"
                tally["notices"] += notices
    print(dict(tally), f"{len(paused)} pauses")
