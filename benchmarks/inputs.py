"""Homes to measure on. Their logs are as heavy as a real night's, and the real host accepts them."""

import json
import random
import shutil
import sysconfig
import textwrap
from functools import cache
from pathlib import Path

from tests.support.logs import Log, line, text

TITLE = "Night run"


@cache
def prose():
    """Source code, so that it compresses as an agent's reading and writing does."""
    return "".join(
        path.read_text("utf-8", "replace") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    )


class Night(Log):
    def __init__(self, home, seed, session_id=None, **options):
        self.random = random.Random(seed)
        required = {"isSeeded": False, "delegationDepth": 0, "agentPreset": "standard"}
        name = (
            session_id or f"session-{self.random.getrandbits(32):08x}-0000-4000-8000-{self.random.getrandbits(48):012x}"
        )
        super().__init__(home, name, **required | options)

    def words(self, typical):
        start = self.random.randrange(len(prose()))
        return prose()[start : start + 20 + int(self.random.expovariate(1 / typical))]

    def shown(self, event_type, data, **envelope):
        """An event that is part of the model's context."""
        self.add(event_type, **data)
        self.pending[-1] = self.pending[-1][:-2] + b"," + line(envelope | {"surfaceOp": "append"})[1:]

    def plan(self, nodes):
        names = [f"n{number}" for number in range(nodes)]
        needs = {name: self.random.sample(names[max(at - 6, 0) : at], min(at, 2)) for at, name in enumerate(names)}
        return self.task("awaiting-approval", needs).flush()

    def run_until(self, events):
        while self.seq < events:
            self.work(self.random.randrange(2, 40))
        return self.flush()

    def work(self, steps):
        self.queue("继续 " + self.words(150)).start()
        self.add("agent/inbox/spliced", target="next-turn", start=0, removedCount=1, inserted=[])
        for step in range(1, steps + 1):
            place = {"turn": self.turn_number, "step": step}
            self.add("step/start", **place)
            if step == 1:
                self.shown("user/message", self.queued)
                if self.turn_number == 1:
                    self.add("session/title", title=TITLE, messageSeqs=[self.seq - 1], source={"kind": "fallback"})
            self.flush()
            self.step(place, calls=step < steps)
            self.add("step/end", **place)
            (self if step < steps else self.end()).flush()

    def step(self, place, calls):
        call_id, arguments = self.new_id("call_"), json.dumps({"command": self.words(80), "description": "Test it"})
        blocks = [{"type": "reasoning", "text": self.words(500)}, *text("检查购物车的合计。🛒 " + self.words(140))]
        blocks += [{"type": "tool-call", "id": call_id, "name": "bash", "arguments": arguments}] * calls
        usage = {"inputTokens": self.random.randrange(200, 4000), "outputTokens": self.random.randrange(20, 900)}
        source = {"kind": "model", "provider": "deepseek-official", "model": "deepseek-flash"}
        message = {"id": self.new_id("m"), "role": "assistant", "content": blocks, "source": source}
        stream = self.stream(place, blocks, usage, "tool-calls" if calls else "stop")
        self.shown("assistant/message", place | {"message": message, "usage": usage} | stream)
        if calls:
            self.add("tool/call", **place, callId=call_id, name="bash", arguments=arguments).flush()
            result = {"id": self.new_id("m"), "role": "tool", "source": {"kind": "tool", "callId": call_id}}
            result |= {"toolCallId": call_id, "content": text(self.words(3000)), "isError": False}
            self.shown("tool/result", place | {"message": result}, sourceEventSeqs=[self.seq - 1])

    def stream(self, place, blocks, usage, finish):
        """Format 4 keeps the streamed pieces inside the reply; format 0 logs them as they come."""
        items = []
        for index, block in enumerate(blocks):
            whole = block.get("text") or block["arguments"]
            pieces = [whole[at : at + 5] for at in range(0, len(whole), 5)]
            run = {"texts": pieces} if "text" in block else {"id": block["id"], "name": "bash", "args": pieces}
            if self.version == 0:
                for piece in pieces:
                    self.add("assistant/chunk", **place, chunk={"type": "text-delta", "index": index, "text": piece})
                self.flush()
            items += [
                self.chunk(type="block-start", index=index, blockType=block["type"]),
                {"type": block["type"] + "-chunks", "time0": self.time, "index": index, "dt": [1] * len(pieces[1:])}
                | run,
                self.chunk(type="block-end", index=index, block=block),
            ]
        items += [self.chunk(type="usage", usage=usage), self.chunk(type="finish", reason={"kind": finish})]
        return {"stream": items} if self.version else {}

    def chunk(self, **chunk):
        return {"type": "chunk", "time": self.time, "chunk": chunk}

    def review_a_node(self):
        node = f"n{self.turn_number % len(self.snapshot['stages'])}"
        attempt = {"attempt": self.turn_number}
        job, decision = self.new_id("job"), {"verdict": "pass", "finding": textwrap.shorten(self.words(1500), 3000)}
        self.task(runs={node: attempt | {"status": "running"}}).task("reviewing", runs={node: "reviewing"})
        for status in ("queued", "started", "submitted", "applied"):
            self.job(job, status, stage=node, decision=decision).flush()
        self.task(runs={node: "passed"})


def night(home, seed, events):
    Night(home, seed).plan(24).run_until(events)


def fleet(home, seed, sessions, events=2000):
    sizes = random.Random(seed)
    for number in range(sessions):
        Night(home, f"{seed} {number}").run_until(10 + sizes.expovariate(1 / events))


def many_small(home, seed, sessions):
    fleet(home, seed, sessions, events=1)


def chunks(home, seed, events):
    Night(home, seed, version=0).plan(24).run_until(events)


def supervised(home, seed, reviews):
    log = Night(home, seed).plan(24)
    for _review in range(reviews):
        log.work(3)
        log.review_a_node()
    log.flush()


def family(home, seed, children):
    parent = Night(home, seed).run_until(500)
    for number in range(children):
        child = Night(home, f"{seed} {number}", f"child-{number}", origin="subagent", parentSession=parent.id)
        child.add("subagent/descriptor", mode="continuable", label=f"child {number}").run_until(100)


def plan(home, seed, nodes):
    Night(home, seed).plan(nodes).run_until(10)


class Inputs:
    """Each home is made once and kept."""

    def __init__(self, folder, seed):
        self.folder, self.seed = folder, seed

    def home(self, make, size):
        home = self.folder / f"{make.__name__}-{size}-seed-{self.seed}"
        if not home.exists():
            unfinished = home.with_suffix(".unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            make(unfinished, self.seed, size)
            unfinished.rename(home)
        return home
