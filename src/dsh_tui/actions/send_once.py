"""Sending a message that must run once, whoever else tries and whichever process dies.

A lock keeps our processes apart, the session's log says what has arrived, and a note written before sending
covers the time in between. Hosts cannot be relied on to drop a repeated request id.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.steps import (
    Channel,
    Check,
    Lapsed,
    Outcome,
    Receipt,
    Sent,
    Step,
    delivery_outcome,
    in_effect_if,
)
from dsh_tui.errors import Problem
from dsh_tui.host.errors import HostProblem, OutcomeUnknown, Refused, Unsupported
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.rules.acts import Rules
from dsh_tui.state.inbox import Attached
from dsh_tui.state.session import SessionState
from dsh_tui.store.folders import make_private, note_path, write_private
from dsh_tui.units import now_ms

if TYPE_CHECKING:
    from dsh_tui.host.models import Delivery
    from dsh_tui.host.wire import Json

# The host writes about 200 ms after an event, and an idle subagent's log is looked at once a second.
_CATCH_UP_SECONDS = 3
_TRIES = 3


class Overtaken(Problem):
    """Nothing was sent, because someone else is sending or the session has moved on."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message or _("The session has moved on, so nothing was sent. Look at it again."))


class _Intent(msgspec.Struct):
    """The note that is written just before a message is sent."""

    request_id: str
    time: int
    tries: int
    format: int = 1


@dataclass(frozen=True)
class MessageOnce(Step):
    """A message with a fixed request id, to the session or to one of its subagents."""

    target_id: str
    # None for the session itself.
    parent_id: str | None
    message: str
    delivery: Delivery
    request_id: str
    # Asked at the last moment, once the log has all that the host has.
    still_wanted: Check = field(compare=False)
    # How long a message that is not in the log may still be on its way, in seconds.
    recheck: float = Rules().recheck
    # Those of earlier messages in the session's log, to attach again.
    attachments: tuple[Attached, ...] = ()

    @property
    def text(self) -> str:
        if self.parent_id:
            return f"subagents/prompt {self.target_id}: {self.message}"
        return f"session/prompt ({self.delivery}): {self.message}"

    async def send(self, via: Channel, sent: Sent) -> None:
        if self.parent_id and not await via.client.holds(self.parent_id):
            message = _("The host has not loaded this subagent's parent. Send the parent a message, then try again.")
            raise Problem(message)
        try:
            with _alone_with(self.target_id) as note:
                await self._send_alone(via, note)
        except Overtaken as overtaken:
            raise Lapsed(str(overtaken)) from None

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        state = self._state(context)
        if self.parent_id:
            outcome = in_effect_if(state.has_request(self.request_id))
        else:
            outcome = delivery_outcome(context, self.request_id)
        logged = state.inbox.by_request(self.request_id)
        if outcome and logged and len(logged.attachments) < len(self.attachments):
            missing = _("Some attachments could not go again, and the model is told so. Attach them anew.")
            return Outcome(outcome.stage, f"{outcome.detail} {missing}".strip())
        return outcome

    async def _send_alone(self, via: Channel, note: Path) -> None:
        tries = await self._lost_tries(via, _read(note))
        # What the host has not written yet may be a person's message.
        is_current = await self._catch_up(via)
        is_there = self._state(via.context).has_request(self.request_id)
        if not is_current or is_there or not self.still_wanted(via.context):
            raise Overtaken
        write_private(note, msgspec.json.encode(_Intent(self.request_id, now_ms(), tries + 1)))
        try:
            await self._post(via)
        except HostProblem as problem:
            if not isinstance(problem, OutcomeUnknown):
                note.unlink()
            raise

    async def _post(self, via: Channel) -> None:
        # An attachment may be gone from the store, or the model changed for one that takes none. The words still go.
        attachments = []
        for attached in self.attachments:
            with suppress(Refused, Unsupported, OSError):
                attachments.append(await self._fetch(via, attached))
        if attachments:
            with suppress(Refused):
                return await self._prompt(via, attachments)
        return await self._prompt(via, [])

    async def _fetch(self, via: Channel, attached: Attached) -> Json:
        if attached.is_image:
            return await via.client.image(self.target_id, attached.stored_as)
        # The host gives back only images, so a file is read from its store and uploaded anew.
        content = await asyncio.to_thread(_stored_file(via.session, attached.stored_as).read_bytes)
        return await via.client.load_and_upload(self.target_id, attached.name, content)

    async def _prompt(self, via: Channel, attachments: list[Json]) -> None:
        prompt = (self.target_id, self.message, self.delivery, self.request_id, attachments)
        if self.parent_id:
            await via.client.load_and_prompt_subagent(self.parent_id, *prompt)
        else:
            await via.client.load_and_prompt(*prompt)

    async def _catch_up(self, via: Channel) -> bool:
        """Whether the target's log comes to hold all that the host has of it now."""
        if not await via.client.holds(self.target_id):
            return True
        host_seq = (await via.client.projections(self.target_id)).as_of_seq
        return await via.until(lambda context: self._state(context).has_reached(host_seq), _CATCH_UP_SECONDS)

    async def _lost_tries(self, via: Channel, last: _Intent | None) -> int:
        """How often this request was attempted before. Returns only once the log would show any earlier message."""
        if last is None:
            return 0

        def has_arrived(context: ActionContext) -> bool:
            return self._state(context).has_request(last.request_id)

        if has_arrived(via.context):
            return 0
        # A host that was frozen takes what waited for it before it answers this.
        await via.client.held_sessions()
        if await via.until(has_arrived, _CATCH_UP_SECONDS):
            return 0
        if now_ms() - last.time < self.recheck * 1000:
            raise Overtaken(_("A message to this session may still be on its way. Wait a few seconds and look again."))
        tries = last.tries if last.request_id == self.request_id else 0
        if tries >= _TRIES:
            raise Problem(_("This message never reaches the session's log. See the output of `dsh web`."))
        return tries

    def _state(self, context: ActionContext) -> SessionState:
        states = (member.state for member in context.report.family() if member.id == self.target_id)
        return next(states, SessionState())


def _stored_file(session: Session, attachment_id: str) -> Path:
    """Where the host keeps an attached file. The id comes from a log, so it must be a digest and nothing else."""
    found = re.fullmatch("sha256:([0-9a-f]{64})", attachment_id)
    if found is None or session.home is None:
        raise FileNotFoundError(attachment_id)
    digest = found[1]
    return session.home.path / "attachments" / "v1" / "file-objects" / digest[:2] / digest


def _read(note: Path) -> _Intent | None:
    try:
        return msgspec.json.decode(note.read_bytes(), type=_Intent)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        return _Intent("unreadable", note.stat().st_mtime_ns // 1_000_000, 0)


@contextmanager
def _alone_with(session_id: str) -> Iterator[Path]:
    """Yield the path of the session's note. The lock goes with a process that dies."""
    from filelock import FileLock, Timeout

    note = note_path("sent", session_id)
    try:
        make_private(note.parent)
        with FileLock(note.with_suffix(".lock"), blocking=False, mode=0o600):
            yield note
    except Timeout:
        raise Overtaken(_("Another dsh-tui is sending to this session. Look at it again in a moment.")) from None
    except OSError as error:
        message = _("Nothing was sent, because no note of it can be kept in {path}: {reason}. Check that folder.")
        raise Problem(message.format(path=note.parent, reason=error.strerror)) from None
