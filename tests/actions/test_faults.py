"""The real host is killed and restarted while something is on its way to it."""

import asyncio
import random
import time
from collections import Counter
from pathlib import Path

import pytest
from textual import events

from dsh_tui.demo.replies import Reply
from tests.host.helpers import needs_approval
from tests.support import until
from tests.support.controlling import decisions, log_in, prompts, started_session
from tests.support.hosts import logged_events
from tests.support.pressing import using
from tests.support.screens import screen_text

KINDS = ("command", "stream", "approval")
# From before the last key to after the log has the effect.
KILL_WITHIN_SECONDS = (-0.1, 0.6)


async def prepare(user, kind, tally):
    """Go as far as the last key, and return it."""
    await user.can("approve" if kind == "approval" else "say")
    await user.press({"command": "colon", "stream": "i", "approval": "a"}[kind])
    await user.reads("Esc")
    if kind == "approval":
        return "y"
    user.app.post_message(events.Paste(f"/tally {tally}" if kind == "command" else "Tell me"))
    await until(lambda: user.app.screen.text)
    return "enter"


def arrivals(host, session, kind):
    if kind == "command":
        return sum(event["data"]["kind"] == "success" for event in logged_events(host, session, "command/done"))
    return prompts(host, session).count("Tell me") if kind == "stream" else len(approved(host, session))


def approved(host, session):
    return [decision for decision in decisions(host, session) if decision == "allowed-once"]


async def one_fault(host, kind, delay):
    tally = host.root / f"tally-{len(host.model.requests)}"
    tally.touch()
    if kind == "approval":
        session = started_session(host, needs_approval(f"echo ran >> {tally}"), event="approval/asked")
    else:
        session = started_session(host, Reply("Hello"), Reply("word " * 400, delay=0.05), event="turn/end")
    async with using(host, session) as user:
        key = await prepare(user, kind, tally)
        killing = asyncio.create_task(asyncio.to_thread(kill_after, host, delay))
        await asyncio.sleep(max(-delay, 0))
        user.app.post_message(events.Key(key, None))
        await killing
        await user.sees("does not answer")
        await asyncio.to_thread(host.restart)

        await until(lambda: user.controller.link.state.connected and not user.controller.report.live)
        await until(lambda: not any(sent.under_way for sent in user.controller.sent))
        if user.in_dialog:  # only one that holds a draft stays open
            assert kind != "approval"
            await user.press("escape")
        await user.sees("i Message")
        assert "WORKING" not in screen_text(user.app)
        record = list(user.controller.sent)
        await user.press("i")
        await user.answers("y", "will load it")
        await user.sees("Send a message")

    stage = record[0].stage if record else "not sent"
    runs, arrived = len(tally.read_text().split()), arrivals(host, session, kind)
    assert max(len(record), runs, arrived) <= 1
    if stage == "in-effect":
        assert arrived == 1
        assert runs == 1 or kind != "command"
    if stage in ("refused", "not sent"):
        assert runs == arrived == 0
    return kind, stage


def kill_after(host, seconds):
    time.sleep(max(seconds, 0))
    host.kill()


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("faults", [3, pytest.param(100, marks=pytest.mark.soak)])
async def test_nothing_runs_twice_or_is_falsely_reported_done(start_host, monkeypatch, faults):
    host = log_in(start_host([Path(__file__).with_name("tally.mjs")], approvals=True), monkeypatch)
    chance, outcomes = random.Random(7), Counter()
    for number in range(faults):
        outcomes[await one_fault(host, KINDS[number % len(KINDS)], chance.uniform(*KILL_WITHIN_SECONDS))] += 1
    print(*sorted(outcomes.items()), sep="\n")
