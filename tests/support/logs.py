"""Writes session logs as the host does: a header frame, then a frame per flush."""

import fcntl
import itertools
import json
import os
from contextlib import contextmanager
from pathlib import Path

import zstandard

from dsh_tui.log.home import Session
from dsh_tui.sessions.reports import ReportBuilder

START = 1_790_000_000_000
GATE_TOOLS = ["Aurorix_complete", "Aurorix_wait", "Aurorix_blocked", "Aurorix_cancel_wait"]
_ids = itertools.count(1)


def frame(content):
    return zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress(content)


def line(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def text(words):
    return [{"type": "text", "text": words}]


class Log:
    """Methods add events and return the log, so that they chain. Nothing is on disk before `flush`."""

    def __init__(self, home=None, session_id=None, *, version=4, compressed=True, start=START, **header):
        self.home = Path(home or os.environ["DSH_HOME"])
        self.id = session_id or f"session-{next(_ids):08x}-0000-4000-8000-000000000000"
        self.version, self.compressed = version, compressed
        self.folder = self.home / "sessions" / "--home-dev-shop--" / self.id
        self.folder.mkdir(parents=True, exist_ok=True)
        name = "session" + (f".v{version}" if version else "") + ".jsonl" + (".zstd" if compressed else "")
        self.path = self.folder / name
        self.session = Session(self.folder)
        self.seq = self.turn_number = self.counter = 0
        self.time = start
        fields = {"type": "session", "version": version, "id": self.id, "createdAt": start, "cwd": "/home/dev/shop"}
        self.pending = [line(fields | header)]
        self.flush()

    def child(self, label="audit prices", mode="continuable", session_id=None, **options):
        name = session_id or f"{next(_ids):08x}-0000-4000-8000-00000000000c"
        options = {
            "version": self.version,
            "start": self.time,
            "origin": "subagent",
            "parentSession": self.id,
        } | options
        child = Log(self.home, name, **options)
        return child.add("subagent/descriptor", mode=mode, label=label) if mode else child

    def flush(self):
        if self.pending:
            content, self.pending = b"".join(self.pending), []
            with self.path.open("ab") as file:
                file.write(frame(content) if self.compressed else content)
        return self

    def report(self):
        return ReportBuilder(self.flush().session.home).report(self.session)

    @contextmanager
    def held(self):
        """Hold the session as a host does."""
        with (self.folder / "session.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield self

    def new_id(self, prefix):
        self.counter += 1
        return f"{prefix}{self.counter}"

    def add(self, event_type, /, **data):
        self.time += 1000
        self.pending.append(line({"type": event_type, "seq": self.seq, "time": self.time, "data": data}))
        self.seq += 1
        return self

    def title(self, title):
        return self.add("session/title", title=title)

    def offer(self, *tools):
        return self.add("request/header", header={"tools": [{"name": name} for name in tools]})

    def queue(self, words, kind="user", target="next-turn", **source):
        if kind == "user":
            source.setdefault("rpcId", f"web-{self.seq}")
        self.queued = {
            "id": self.new_id("m"),
            "role": "user",
            "content": text(words),
            "source": {"kind": kind} | source,
        }
        return self.add("agent/inbox/spliced", target=target, start=0, inserted=[self.queued])

    def deliver(self, target="next-turn"):
        self.add("agent/inbox/spliced", target=target, start=0, removedCount=1, inserted=[])
        return self.add("user/message", **self.queued)

    def start(self):
        self.turn_number += 1
        return self.add("turn/start", turn=self.turn_number)

    def prompt(self, words="Fix the cart", kind="user", **source):
        """Queue a message, start a turn, and deliver the message in it."""
        return self.queue(words, kind, **source).start().deliver()

    def reply(self, words="Done.", reasoning=None, tokens=(100, 10), **data):
        content = ([{"type": "reasoning", "text": reasoning}] if reasoning else []) + (text(words) if words else [])
        usage = {"inputTokens": tokens[0], "outputTokens": tokens[1]}
        return self.add("assistant/message", message={"role": "assistant", "content": content}, usage=usage, **data)

    def call(self, name="bash", **arguments):
        self.call_id = self.new_id("call_")
        return self.add(
            "tool/call", callId=self.call_id, name=name, arguments=json.dumps(arguments, ensure_ascii=False)
        )

    def result(self, words="ok", *, error=False, code=None, call_id=None, **data):
        call_id = call_id or self.call_id
        body = {"toolCallId": call_id, "content": text(words), "isError": error or bool(code)}
        if self.version < 4:
            body = {"content": [{"type": "tool-result"} | body]}
        message = {"source": {"kind": "tool", "callId": call_id}} | body
        return self.add("tool/result", message=message, **({"error": {"code": code}} if code else {}), **data)

    def end(self, kind="completed", *, cause="user", code="SERVER"):
        extra = {"aborted": {"reason": {"kind": cause}}, "error": {"error": {"code": code, "message": "it broke"}}}
        return self.add("turn/end", turn=self.turn_number, reason={"kind": kind} | extra.get(kind, {}))

    def turn(self, prompt="Fix the cart", reply="Done.", end="completed"):
        return self.prompt(prompt).reply(reply).end(end).flush()

    def command(self, name, args="", reply="", kind="success"):
        command_id = self.new_id("cmd-")
        self.add("command/run", commandId=command_id, name=name, args=f" {args}" if args else "")
        return self.add("command/done", commandId=command_id, kind=kind, text=reply)

    def reload(self, **data):
        return self.add("session/end-seed", **data)

    def record(self, payload, kind="state", namespace="", version=15):
        """A supervisor record: queued, and cancelled at once."""
        record = {"namespace": "dsh-task-supervisor" + namespace, "schemaVersion": version, "kind": kind}
        record |= {"recordId": self.new_id("r"), "payload": payload}
        self.queue("record", "task-supervisor-record", "next-step", queued=True, record=record)
        return self.add("agent/inbox/spliced", target="next-step", start=0, removedCount=1, inserted=[])

    def own_record(self, kind, payload, version=1):
        """A record of our own plugin's pause or gate."""
        record = {"namespace": "dsh-tui", "schemaVersion": version, "kind": kind, "payload": payload}
        self.queue("record", "plugin:dsh-tui-record", "next-step", record=record)
        return self.add("agent/inbox/spliced", target="next-step", start=0, removedCount=1, inserted=[])

    def task(self, phase="active", plan=None, runs=None, **fields):
        """The next revision of a task. `plan` maps each node to its dependencies, `runs` to its status or its run."""
        task = getattr(self, "snapshot", {"id": "task-1", "revision": 0, "objective": "Build a CSV converter"})
        task = task | {"revision": task["revision"] + 1, "phase": phase, "enabled": True}
        if plan:
            stages = [{"id": name, "title": f"Build the {name}", "dependsOn": needs} for name, needs in plan.items()]
            task |= {"stages": stages, "planVersion": task.get("planVersion", 0) + 1}
            task["nodeRuns"] = [{"id": name, "attempt": 1, "status": "pending"} for name in plan]
        if phase == "active":
            task |= {"approvedPlanVersion": task.get("planVersion", 0), "everApproved": True}
        changed = {name: {"status": run} if isinstance(run, str) else run for name, run in (runs or {}).items()}
        task["nodeRuns"] = [run | changed.get(run["id"], {}) for run in task.get("nodeRuns", [])]
        self.snapshot = task | fields
        return self.record(self.snapshot, version=getattr(self, "task_version", 15))

    def job(self, job_id, status, kind="stage", stage="", **fields):
        task = self.snapshot
        job = {"id": job_id, "taskId": task["id"], "kind": kind, "status": status, "stageId": stage or kind}
        return self.record(
            job | {"planVersion": task.get("planVersion", 0), "input": task} | fields, "job", "-review", 8
        )


DIAMOND = {"schema": [], "reader": ["schema"], "writer": ["schema"], "cli": ["reader", "writer"]}
