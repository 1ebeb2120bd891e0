"""Seeded runs of steers, queued prompts, subagents' reports, pauses, cancels, resumes and restarts of the host.

Each run is one session. Those of a batch share the host, and its restart. DSHMON_MESSAGE_RUNS sets how many there are.
"""

import asyncio
import os
import random
import re
import signal
import time
from collections import Counter
from contextlib import suppress

import pytest

from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.errors import Problem
from tests.support.acting import driving, requests, times_given
from tests.support.hosts import logged_events

BATCH = 20
MOVES = ["steer", "steer", "queue", "delegate", "pause", "force-pause", "cancel", "cancel", "resume", "resume"]
THINKING_SECONDS = 0.3
WORDS = r"<[a-z]+-[\d-]+>"


class Agent:
    """A model that starts a subagent whenever it is told to, and otherwise ends its turn at every third step."""

    def __init__(self):
        self.delegated = set()
        self.steps = 0

    def __call__(self, request):
        time.sleep(THINKING_SECONDS)
        for name in re.findall(r"<delegate-([\d-]+)>", " ".join(request.prompts)):
            if name not in self.delegated:
                self.delegated.add(name)
                return call("subagent", description="Audit", prompt=f"audit-{name}", run_in_background=True)
        self.steps += 1
        return bash(f"sleep 0.2 # {self.steps}") if self.steps % 3 else Reply("Done.")


def subagent(request):
    time.sleep(2 * THINKING_SECONDS)
    return Reply("<report-{}>".format(re.search(r"audit-([\d-]+)", " ".join(request.prompts))[1]))


class Run:
    def __init__(self, host, seed):
        self.host, self.seed, self.random = host, seed, random.Random(seed)
        self.session = host.create_session(Agent())
        self.halfway = asyncio.Event()
        self.said = []
        host.prompt(self.session, "Go")

    async def play(self):
        async with driving(self.host, self.session) as driver, asyncio.TaskGroup() as pauses:
            for number in range(12):
                if number == 6:
                    self.halfway.set()
                await asyncio.sleep(self.random.uniform(0, 0.5))
                await driver.controller.until(lambda context: context.link.connected)
                move = self.random.choice(MOVES)
                attempt = pauses.create_task(self.make(driver, move, f"<{move}-{self.seed}-{number}>"))
                # A pause may wait for long. Now and then the next move does not wait for any other either.
                await asyncio.wait([attempt], timeout=self.random.choice([0.05, 1, 1]))

    async def make(self, driver, move, words):
        with suppress(Problem):
            if move in ("steer", "queue", "delegate"):
                self.said.append(words)
                await driver.do("say", words, "queue" if move == "queue" else "steer")
            else:
                await driver.do(move, key=self.random.choice("ys"))

    async def finish(self):
        """Resume until nothing is left to do."""
        async with driving(self.host, self.session) as driver, asyncio.timeout(400):
            while True:
                await driver.until(lambda report: report.status not in ("working", "waiting"), 300)
                inbox = driver.report.state.inbox
                if driver.report.status == "done" and not inbox.waiting and not inbox.lost(host_gone=True):
                    return
                with suppress(Problem):
                    await driver.do("resume")
                await asyncio.sleep(0.2)

    def story(self):
        """For a failure: the seed, and the events that bear on messages."""
        lines = [f"seed {self.seed}"]
        for event in logged_events(self.host, self.session):
            if event["type"].startswith(("turn/", "agent/inbox", "user/", "session/end")):
                facts = {key: event["data"][key] for key in event["data"].keys() & {"target", "outcome", "reason"}}
                words = re.findall(WORDS, str(event["data"]))
                lines.append(f"{event['time'] % 100_000} {event['type']} {facts} {words}")
        return "\n".join(lines)

    def check(self, tally):
        """Whatever the host once had in its inbox, the model has exactly once. Anything else it has not at all."""
        splices = logged_events(self.host, self.session, "agent/inbox/spliced")
        queued = [message for splice in splices for message in splice["data"]["inserted"]]
        accepted = set(re.findall(WORDS, str(queued)))
        given = {words: times_given(self.host, self.session, words) for words in {*accepted, *self.said}}
        assert given == {words: int(words in accepted) for words in given}, self.story()

        delivered = {event["data"]["id"] for event in logged_events(self.host, self.session, "user/message")}
        tally["runs"] += 1
        tally["messages"] += len(accepted)
        tally["reports"] += sum(words.startswith("<report") for words in accepted)
        tally["destroyed by the host"] += sum(message["id"] not in delivered for message in queued)
        tally["requests"] += len(requests(self.host, self.session))


async def play_batch(host, seeds, tally):
    host.model.script_child("audit-", subagent)
    runs = [Run(host, seed) for seed in seeds]

    def restart():
        host.kill(signal.SIGKILL if seeds[0] // BATCH % 2 else signal.SIGTERM)
        host.restart()

    async with asyncio.TaskGroup() as tasks:
        for run in runs:
            tasks.create_task(run.play())
        await runs[0].halfway.wait()
        await asyncio.to_thread(restart)
    await asyncio.gather(*(run.finish() for run in runs))
    for run in runs:
        run.check(tally)
    host.model.requests.clear()


async def test_a_few_runs(gappy):
    tally = Counter()
    await play_batch(gappy, range(3), tally)
    assert tally["messages"]


@pytest.mark.soak
@pytest.mark.timeout(7200)
async def test_many_runs(gappy):
    tally, count = Counter(), int(os.environ.get("DSHMON_MESSAGE_RUNS", "200"))
    for first in range(0, count, BATCH):
        await play_batch(gappy, range(first, min(first + BATCH, count)), tally)
        print(dict(tally), flush=True)
    assert tally["destroyed by the host"]
