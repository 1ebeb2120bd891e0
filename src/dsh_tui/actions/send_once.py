"""Sending a message that must run once, whoever else tries and whichever process dies.

A lock keeps our processes apart, the session's log says what has arrived, and a note written before sending
covers the time in between. Hosts cannot be relied on to drop a repeated request id.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from dsh_tui.errors import Problem
from dsh_tui.host.errors import HostProblem, OutcomeUnknown
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.state.session import SessionState
from dsh_tui.store.folders import make_private, note_path, write_private
from dsh_tui.units import now_ms

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient

# How long a message that is not in the log may still be on its way.
RECHECK_SECONDS = 15.0
# The host writes about 200 ms after an event.
_FLUSH_SECONDS = 1
_CATCH_UP_SECONDS = 3
_TRIES = 3


class Overtaken(Problem):
    """Nothing was sent, because someone else is sending or the session has moved on."""


class _Intent(msgspec.Struct):
    request_id: str
    time: int
    tries: int
    format: int = 1


async def read_state(follower: LogFollower) -> SessionState:
    await asyncio.to_thread(follower.catch_up)
    if follower.trouble:
        raise Problem(f"{follower.session.name}: {follower.trouble}")
    return follower.state


async def catches_up(follower: LogFollower, client: HostClient) -> bool:
    """Whether the log comes to hold all that the host has of the session now."""
    host_seq = (await client.projections(follower.session.name)).as_of_seq
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    while not (await read_state(follower)).has_reached(host_seq):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.05)
    return True


async def send_once(
    client: HostClient,
    follower: LogFollower,
    request_id: str,
    send: Callable[[], Awaitable[object]],
    *,
    still_wanted: Callable[[], bool],
    recheck: float = RECHECK_SECONDS,
) -> None:
    """Call `send`, which posts `request_id` to the follower's session. `still_wanted` has the last word."""
    session = follower.session
    with _alone_with(session) as note:
        tries = await _lost_tries(client, follower, _read(note), request_id, recheck)
        # What the host has not written yet may be a person's message.
        unwritten = await client.holds(session.name) and not await catches_up(follower, client)
        state = await read_state(follower)
        if unwritten or state.has_request(request_id) or not still_wanted():
            raise Overtaken(_("The session has moved on, so nothing was sent. Look at it again."))
        write_private(note, msgspec.json.encode(_Intent(request_id, now_ms(), tries + 1)))
        try:
            await send()
        except HostProblem as problem:
            if not isinstance(problem, OutcomeUnknown):
                note.unlink()
            raise


async def _lost_tries(
    client: HostClient, follower: LogFollower, last: _Intent | None, request_id: str, recheck: float
) -> int:
    """How often this request was attempted before. Returns only once the log would show any earlier message."""
    if last is None or (await read_state(follower)).has_request(last.request_id):
        return 0
    if now_ms() - last.time < recheck * 1000:
        # Usually the host has it, and has only not written it yet.
        is_held = await client.holds(follower.session.name)
        if is_held and await catches_up(follower, client) and follower.state.has_request(last.request_id):
            return 0
        raise Overtaken(_("A message to this session may still be on its way. Wait a few seconds and look again."))
    tries = last.tries if last.request_id == request_id else 0
    if tries >= _TRIES:
        raise Problem(_("This message never reaches the session's log. See the output of `dsh web`."))
    # A host that was frozen takes what waited for it before it answers this.
    await client.held_sessions()
    await asyncio.sleep(_FLUSH_SECONDS)
    return tries


def _read(note: Path) -> _Intent | None:
    try:
        return msgspec.json.decode(note.read_bytes(), type=_Intent)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        return _Intent("unreadable", note.stat().st_mtime_ns // 1_000_000, 0)


@contextmanager
def _alone_with(session: Session) -> Iterator[Path]:
    """Yield the path of the session's note. The lock goes with a process that dies."""
    from filelock import FileLock, Timeout

    note = note_path("sent", session.name)
    try:
        make_private(note.parent)
        with FileLock(note.with_suffix(".lock"), blocking=False, mode=0o600):
            yield note
    except Timeout:
        raise Overtaken(_("Another dsh-tui is sending to this session. Look at it again in a moment.")) from None
    except OSError as error:
        message = _("Nothing was sent, because no note of it can be kept in {path}: {reason}. Check that folder.")
        raise Problem(message.format(path=note.parent, reason=error.strerror)) from None
