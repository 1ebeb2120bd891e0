"""Actions on another machine. `dsh-tui relay` runs the controller there, and this end asks the user as ever.

Both ends write one JSON message on a line. Offers travel whole, but for their steps: those stay where they were
made, and are named by number.
"""

import asyncio
import json
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import fields, replace
from itertools import count
from typing import Any, Literal

import msgspec

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Unavailable
from dsh_tui.actions.steps import ActionResult, Outcome, Step, Worded
from dsh_tui.actions.table import ACTIONS, Action
from dsh_tui.errors import Exit, Problem
from dsh_tui.fleet.ssh import Remote
from dsh_tui.host.errors import NoLongerPending
from dsh_tui.i18n import _
from dsh_tui.observable import in_background

FORMAT = 1
LONGEST_LINE = 64 << 20
# A working session changes many times a second, and each change that is told brings a request for a new offer.
_PACE_SECONDS = 0.25


class _RelayRequest(msgspec.Struct):
    """One line from a `RemoteController` to its relay."""

    number: int
    verb: Literal["refresh", "offer", "send"]
    action: str = ""
    given: ActionInput = ActionInput()
    seen: ActionOffer | None = None
    key: str = ""


class _RelayReply(msgspec.Struct, tag="reply"):
    """The relay's answer to the request with the same number."""

    number: int
    offer: ActionOffer | None = None
    # The place in `_News.results` of what was sent.
    result: int = 0
    problem: str = ""
    no_longer_pending: bool = False


class _News(msgspec.Struct, tag="news"):
    """The relay's word that its target has changed. The first says that the relay is ready."""

    results: list[ActionResult]


class _ConnectionLost(Unavailable):
    """The relay has gone. The message says why."""


class RemoteController(Controller):
    """The controller of a session on another machine or, with no session, of that machine."""

    def __init__(self, remote: Remote, session: str = "", *, read_only: bool = False) -> None:
        super().__init__(f"{remote.name}:{session}", read_only=read_only)
        self._remote = remote
        self._session = session
        self._ssh: asyncio.subprocess.Process | None = None
        self._numbers = count()
        self._replies: dict[int, _RelayReply] = {}
        self._results: list[ActionResult] = []
        self._is_ready = False

    @property
    def held_back(self) -> list[ActionResult]:
        """The relay outlives its connection for as long as anything waits."""
        return []

    async def refresh(self) -> None:
        await self._ask(_RelayRequest(next(self._numbers), "refresh"))

    async def _until_ready(self) -> None:
        await self.wait_until(lambda: self._is_ready or self.lost)
        if self.lost:
            raise _ConnectionLost(self.lost)

    async def _offer(self, action: Action, given: ActionInput) -> ActionOffer:
        reply = await self._ask(_RelayRequest(next(self._numbers), "offer", action.id, given))
        assert reply.offer
        return replace(reply.offer, about=self._there(reply.offer.about))

    async def _start(self, action: Action, given: ActionInput, offer: ActionOffer, choice: Choice) -> ActionResult:
        try:
            reply = await self._ask(_RelayRequest(next(self._numbers), "send", action.id, given, offer, choice.key))
        except _ConnectionLost as lost:
            # It may have dropped after the request arrived.
            return ActionResult(choice.label, choice.lines, offer.about, "unknown", str(lost))
        return self._results[reply.result]

    async def _ask(self, request: _RelayRequest) -> _RelayReply:
        if self._ssh and self._ssh.stdin and not self.lost:
            self._ssh.stdin.write(_encode(request))
        await self.wait_until(lambda: request.number in self._replies or self.lost)
        reply = self._replies.pop(request.number, None)
        if reply is None:
            raise _ConnectionLost(self.lost)
        if reply.no_longer_pending:
            raise NoLongerPending
        if reply.problem:
            raise Unavailable(reply.problem)
        return reply

    async def _keep_current(self) -> None:
        arguments = ["relay", f"--format={FORMAT}"]
        if self._session:
            arguments += ["--", self._session]
        command = self._remote.command(*arguments)
        pipe = subprocess.PIPE
        # With no terminal of its own, not even a jump host's ssh can prompt on ours.
        self._ssh = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True, limit=LONGEST_LINE
        )
        try:
            self._lose(await self._listen(self._ssh))
        finally:
            await _end(self._ssh)
        await asyncio.Future()

    async def _listen(self, ssh: asyncio.subprocess.Process) -> str:
        """Take the relay's messages, and return why they ended."""
        assert ssh.stdout
        assert ssh.stderr
        other_version = _("dsh-tui on {machine} is another version. Install the same one on both machines.")
        complaints = asyncio.ensure_future(ssh.stderr.read())
        try:
            async for line in ssh.stdout:
                # A login script may print anything, and may not end its last line.
                start = line.find(b'{"type"')
                if start >= 0:
                    self._on_message(_decode(line[start:], _RelayReply | _News))
            errors = (await complaints).decode(errors="replace")
        except msgspec.ValidationError:
            return other_version.format(machine=self._remote.name)
        except ValueError:  # cut off inside a line
            errors = ""
        finally:
            complaints.cancel()
        code = await ssh.wait()
        if code == Exit.USAGE:
            return other_version.format(machine=self._remote.name)
        return self._there(self._remote.explain(code, errors))

    def _on_message(self, message: _RelayReply | _News) -> None:
        if isinstance(message, _RelayReply):
            self._replies[message.number] = message
            # An offer is no change of the target. If it counted as one, an open dialog would ask for ever.
            self.wake()
            return
        self._is_ready = True
        for place, theirs in enumerate(message.results):
            if place == len(self._results):
                self._results.append(ActionResult(theirs.label, theirs.lines, self._there(theirs.about)))
            ours = self._results[place]
            ours.opens = theirs.opens
            if (ours.stage, ours.detail) != (theirs.stage, theirs.detail):
                self.advance(ours, Outcome(theirs.stage, theirs.detail))
        self.announce()

    def _lose(self, why: str) -> None:
        self.lost = why
        for result in self._results:
            if result.under_way:
                self.advance(result, Outcome("unknown", why))
        self.announce()

    def _there(self, text: str) -> str:
        return f"{self._remote.name}: {text}"


class Relay:
    """The far end: answers a `RemoteController` from a controller on this machine."""

    def __init__(self, controller: Controller, write: Callable[[bytes], object]) -> None:
        self._controller = controller
        self._write = write
        self._steps: list[Step] = []

    async def serve(self, lines: AsyncIterator[bytes]) -> None:
        """Answer until the other end has gone, and then see through whatever is under way."""
        async with in_background(self._send_changes()):
            async for line in lines:
                if line.endswith(b"\n"):
                    await self._answer(_decode(line, _RelayRequest))
        await self._controller.wait_until(lambda: not any(result.under_way for result in self._controller.sent))

    async def _send_changes(self) -> None:
        while True:
            seen = self._controller.changes
            self._send_news()
            await asyncio.sleep(_PACE_SECONDS)
            await self._controller.next_change(seen)

    def _send_news(self) -> None:
        names = [field.name for field in fields(ActionResult)]
        results = [ActionResult(**{name: getattr(each, name) for name in names}) for each in self._controller.sent]
        self._write(_encode(_News(results)))

    async def _answer(self, request: _RelayRequest) -> None:
        reply = _RelayReply(request.number)
        try:
            if request.verb == "refresh":
                await self._controller.refresh()
            elif request.seen is None:
                offer = await self._controller.offer(_action(request.action), request.given)
                reply.offer = _with_steps(offer, self._stand_in_for)
            else:
                seen = _with_steps(request.seen, self._original_of)
                result = await self._controller.send(_action(request.action), request.given, seen, request.key)
                reply.result = self._controller.sent.index(result)
                self._send_news()
        except Problem as problem:
            reply.problem = str(problem)
            reply.no_longer_pending = isinstance(problem, NoLongerPending)
        self._write(_encode(reply))

    def _stand_in_for(self, step: Step) -> Step:
        """Equal steps get one number, so that the other end can tell when an offer has changed."""
        if step in self._steps:
            # An effect is no part of a step's equality, and may depend on when the step was made.
            self._steps[self._steps.index(step)] = step
        else:
            self._steps.append(step)
        return Worded(step.text, self._steps.index(step))

    def _original_of(self, step: Step) -> Step:
        assert isinstance(step, Worded)
        return self._steps[step.number]


async def _end(ssh: asyncio.subprocess.Process) -> None:
    assert ssh.stdin
    ssh.stdin.close()
    with suppress(ProcessLookupError):
        ssh.terminate()
    # The wait is for its pipes too, which a jump host's ssh may still hold.
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            await ssh.wait()


def _action(action_id: str) -> Action:
    if action := ACTIONS.get(action_id):
        return action
    raise Unavailable(_("dsh-tui on that machine is too old for this action. Upgrade it."))


def _with_steps(offer: ActionOffer, convert: Callable[[Step], Step]) -> ActionOffer:
    choices = (choice._replace(steps=tuple(map(convert, choice.steps))) for choice in offer.choices)
    return replace(offer, choices=tuple(choices))


def _encode(message: msgspec.Struct) -> bytes:
    # Through `json`, which takes the half of a surrogate pair that a model's text can hold.
    return json.dumps(msgspec.to_builtins(message)).encode() + b"\n"


def _decode(line: bytes, kind: Any) -> Any:
    return msgspec.convert(json.loads(line), kind, str_keys=True, dec_hook=lambda _step, value: Worded(**value))
