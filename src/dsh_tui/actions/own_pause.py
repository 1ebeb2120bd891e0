"""Pausing and stopping through the host's own calls."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.steps import IN_EFFECT, Channel, Lapsed, Outcome, Receipt, Sent, Step
from dsh_tui.host.errors import HostProblem, OutcomeUnknown
from dsh_tui.i18n import _
from dsh_tui.state.pause import Mode, OwnPause
from dsh_tui.store.pauses import attending, clear_own_pause, read_own_pause, write_own_pause
from dsh_tui.units import now_ms

if TYPE_CHECKING:
    from dsh_tui.host.wire import HostStream

GOAL_PAUSE = "/goal pause"


@dataclass(frozen=True)
class Forget(Step):
    """Drop our own pause. A process that waits for its safe point sees that, and gives up."""

    @property
    def text(self) -> str:
        return _("nothing to the host; dsh-tui forgets its own pause")

    async def send(self, via: Channel, sent: Sent) -> None:
        clear_own_pause(via.session_id)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return None if context.report.around.own else IN_EFFECT


@dataclass(frozen=True)
class Stop(Step):
    @property
    def text(self) -> str:
        return "session/cancel"

    async def send(self, via: Channel, sent: Sent) -> None:
        clear_own_pause(via.session_id)
        await via.client.cancel(via.session_id)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return _stopped(context, _turn_of(sent.before))


@dataclass(frozen=True)
class StopAsPause(Step):
    """A stop, with a note that it is a pause."""

    mode: Mode
    at_safe_point: bool
    with_goal: bool

    @property
    def text(self) -> str:
        calls = f"{GOAL_PAUSE}; session/cancel" if self.with_goal else "session/cancel"
        return _("at the next step/end: {calls}").format(calls=calls) if self.at_safe_point else calls

    async def send(self, via: Channel, sent: Sent) -> Receipt:
        note = OwnPause(_turn_of(sent.before), self.mode, now_ms(), "pending")
        if not self.at_safe_point:
            return await self._stop(via, note)
        with attending(via.session_id):
            write_own_pause(via.session_id, note)
            via.advance(sent, Outcome("waiting", _("It stops once the running step has finished.")))
            async with via.client.watch(via.session_id) as watch:
                reached = asyncio.ensure_future(_safe_point(watch))
                withdrawn = asyncio.ensure_future(via.until(lambda _now: read_own_pause(via.session_id) != note))
                try:
                    await asyncio.wait([reached, withdrawn], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    reached.cancel()
                    withdrawn.cancel()
                if read_own_pause(via.session_id) != note or not reached.done():
                    raise Lapsed(_("The pause was withdrawn."))
                return await self._stop(via, replace(note, turn=reached.result() or note.turn))

    async def _stop(self, via: Channel, note: OwnPause) -> Receipt:
        # The calls come first: the model is already being asked for its next step.
        try:
            if self.with_goal:
                await via.client.load_and_execute(via.session_id, GOAL_PAUSE)
            await via.client.cancel(via.session_id)
        except HostProblem as problem:
            if isinstance(problem, OutcomeUnknown):
                write_own_pause(via.session_id, replace(note, stage="sent"))
            raise
        write_own_pause(via.session_id, replace(note, stage="sent"))
        return Receipt(str(note.turn))

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        stopped = _stopped(context, int(receipt.id) if receipt else _turn_of(sent.before))
        if stopped != IN_EFFECT:
            return stopped
        if self.with_goal:
            return IN_EFFECT if context.goal_phase == "paused" else None
        if context.state.turn_open:
            return Outcome("lapsed", _("Another turn has begun: a pause does not hold back queued prompts."))
        if context.state.turn and context.state.turn.end != "aborted":
            return Outcome("lapsed", _("The turn ended by itself before the pause."))
        return IN_EFFECT if context.report.pause.state == "paused" else None


async def _safe_point(watch: HostStream) -> int | None:
    """Return the turn whose step has just ended, or None if the agent is idle."""
    from dsh_tui.host.models import Event

    turn = None
    async for update in watch:
        if isinstance(update, Event):
            turn = int(update.data["turn"]) if update.type == "step/end" else turn
            # On DSH 0.1, a stop before the next reply's first word would leave the turn open in the log.
            if turn and (watch.wire.abilities.logs_early_stop or update.type in ("assistant/chunk", "turn/end")):
                break
        if not watch.presence.running:
            break
    return turn


def _turn_of(context: ActionContext) -> int:
    return context.state.turn.number if context.state.turn else 0


def _stopped(context: ActionContext, number: int) -> Outcome | None:
    turn = context.state.turn
    if turn and turn.number == number and turn.end == "interrupted":
        return Outcome("lapsed", _("The host died before the turn was stopped."))
    return IN_EFFECT if turn and (turn.number > number or (turn.number == number and turn.end)) else None
