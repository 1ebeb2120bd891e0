"""A model server on a loopback port that answers each session from a script."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dsh_tui.demo.protocols import ChatCompletions, Event, Messages, encode
from dsh_tui.demo.replies import Reply, Request

Step = Reply | Callable[[Request], Reply]

UNSCRIPTED = Reply("Done.")
SUMMARY = Reply("The work so far, in short.")
TITLE = "Scripted session"


class ScriptedModel(ThreadingHTTPServer):
    """An HTTP server that stands in for the model.

    Each request takes its session's next step. A callable step is never used up: it answers from then on.
    """

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.titles: dict[str, str] = {}
        self.requests: list[Request] = []
        """The requests that took a step, oldest first."""
        self._scripts: dict[str, deque[Step]] = {}
        self._child_scripts: dict[str, tuple[Step, ...]] = {}
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def script(self, session_id: str, *steps: Step) -> None:
        """Replace what is left of a session's script."""
        with self._lock:
            self._scripts[session_id] = deque(steps)

    def script_child(self, word: str, *steps: Step) -> None:
        """Give these steps to every session that has no script and has the word in a prompt."""
        with self._lock:
            self._child_scripts[word] = steps

    def answer(self, request: Request, *, compacting: bool) -> Reply:
        if compacting:
            return SUMMARY
        if not request.body.get("tools"):
            return Reply(self.titles.get(request.session_id, TITLE))
        step = self._take_step(request)
        if callable(step):
            return step(request)
        return step

    def _take_step(self, request: Request) -> Step:
        with self._lock:
            self.requests.append(request)
            for word, steps in reversed(self._child_scripts.items()):
                if request.session_id not in self._scripts and any(word in text for text in request.prompts):
                    self._scripts[request.session_id] = deque(steps)
            script = self._scripts.get(request.session_id)
            if not script:
                return UNSCRIPTED
            if callable(script[0]):
                return script[0]  # a function answers every request from here on
            return script.popleft()


class _Handler(BaseHTTPRequestHandler):
    """Answers one of the host's requests to the scripted model."""

    server: ScriptedModel

    def handle(self) -> None:
        # The host hangs up whenever a turn is stopped, at times in the middle of its request.
        with suppress(ConnectionError, json.JSONDecodeError, UnicodeDecodeError):
            super().handle()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        request = Request(self.headers.get("x-deepseek-harness-session-id", ""), json.loads(body))
        reply = self.server.answer(request, compacting="x-deepseek-harness-compact" in self.headers)
        self.send_response(reply.status)
        self.send_header("content-type", "text/event-stream" if reply.status == 200 else "application/json")
        self.end_headers()
        if reply.status != 200:
            self.wfile.write(json.dumps({"error": {"message": reply.text or "scripted failure"}}).encode())
            return
        protocol = ChatCompletions if self.path.endswith("/chat/completions") else Messages
        input_tokens = len(json.dumps(request.body["messages"])) // 4
        self._stream(protocol.opening(reply, input_tokens), reply.delay)
        if reply.hold:
            reply.hold.wait()
        if not reply.cut:
            self._stream(protocol.ending(reply, input_tokens), reply.delay)

    def _stream(self, events: Iterable[Event], delay: float) -> None:
        for event in events:
            self.wfile.write(encode(event))
            time.sleep(delay)

    def log_message(self, format: str, *args: object) -> None:
        """Stay silent: the terminal belongs to the app."""
