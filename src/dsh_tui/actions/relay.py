"""Continuing a subagent that hit its token limit, as the watchdog plugin would."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.actions.send_once import RECHECK_SECONDS, read_state, send_once
from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.rules.watchdog import CONTINUE_TEXT, continuation_id
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.state.messages import BY_HAND
from dsh_tui.state.session import SessionState

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient


def why_not_continue(child: SessionState) -> str | None:
    """Why a person cannot continue this subagent now, or None if they can."""
    recovery = child.recovery
    if not child.is_subagent or recovery.mode != "continuable":
        return _("Only a continuable subagent can be continued. Ask its parent to start another.")
    if child.turn_open or (recovery.relay and recovery.end_after_relay is None):
        return _("This subagent has a turn open or queued. Wait for it to end.")
    if not recovery.cut_short:
        return _("This subagent did not stop at its token limit, so there is nothing to continue.")
    return None


async def continue_child(
    client: HostClient,
    child: Session,
    *,
    guard_agrees: Callable[[], bool] | None = None,
    recheck: float = RECHECK_SECONDS,
) -> str:
    """Continue the child, once for its latest failure, and return the request id that its log will show.

    The guard passes `guard_agrees`, which is asked at the last moment; without it the log names a person.
    """
    follower = LogFollower(child)
    state = await read_state(follower)
    if reason := why_not_continue(state):
        raise Problem(reason)
    assert state.header
    parent_id, child_id = state.header.subagent_of or "", state.header.id
    request_id = continuation_id(child_id, state) + ("" if guard_agrees else BY_HAND)

    def still_wanted() -> bool:
        unchanged = follower.state.turns == state.turns and not why_not_continue(follower.state)
        return unchanged and (guard_agrees is None or guard_agrees())

    await require_parent(client, parent_id)
    await send_once(
        client,
        follower,
        request_id,
        lambda: client.load_and_prompt_subagent(parent_id, child_id, CONTINUE_TEXT, request_id=request_id),
        still_wanted=still_wanted,
        recheck=recheck,
    )
    return request_id


async def require_parent(client: HostClient, parent_id: str) -> None:
    """A host passes a message to a subagent only through its loaded parent."""
    if not await client.holds(parent_id):
        raise Problem(_("The host has not loaded this subagent's parent. Send the parent a message, then try again."))
