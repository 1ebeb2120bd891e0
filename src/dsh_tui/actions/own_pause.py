"""Pausing and stopping through the host's own calls.

The host can only stop a turn, and a stop at the wrong moment cuts a tool short or destroys a message. While the model
is being asked it does neither, so a pause waits for a request. A stopped agent is woken again by the end of a subagent
or a job, so the pause stays until none is left.
"""

from __future__ import annotations

import asyncio
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.steps import IN_EFFECT, Channel, Lapsed, Outcome, Receipt, Sent, Step, in_effect_if
from dsh_tui.host.errors import HostDown, HostProblem, OutcomeUnknown, Refused
from dsh_tui.i18n import _
from dsh_tui.rules.hold import is_about_to_wake, stoppable_subagents
from dsh_tui.state.pause import Mode, OwnPause, OwnStage, PauseCause, cut_by
from dsh_tui.state.report import Report
from dsh_tui.state.status import wakers_of
from dsh_tui.state.task.records import epoch_ms
from dsh_tui.store.pauses import attending, clear_own_pause, read_own_pause, write_own_pause
from dsh_tui.store.waivers import add_waivers
from dsh_tui.text import one_line
from dsh_tui.units import clock, now_ms

if TYPE_CHECKING:
    from dsh_tui.host.wire import HostStream

GOAL_PAUSE = "/goal pause"
# How often a pause that waits looks whether it is over, or was withdrawn.
_CHECK_SECONDS = 0.2
_RECONNECT_SECONDS = 10


@dataclass(frozen=True)
class Forget(Step):
    """Drop our own pause. A process that stands ready to stop the agent sees that, and gives up."""

    @property
    def text(self) -> str:
        return _("nothing to the host; dsh-tui forgets its own pause")

    async def send(self, via: Channel, sent: Sent) -> None:
        clear_own_pause(via.session_id)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return in_effect_if(context.report.surroundings.own != sent.before.report.surroundings.own)


@dataclass(frozen=True)
class Waive(Step):
    """Note that a person wants something let be: a nudge that is due, a loop or a lost message."""

    names: tuple[str, ...]
    wording: str

    @property
    def text(self) -> str:
        return self.wording

    async def send(self, via: Channel, sent: Sent) -> None:
        add_waivers(via.session_id, self.names)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return in_effect_if(self.names[-1] in context.report.surroundings.waived)


@dataclass(frozen=True)
class Stop(Step):
    """Stop the running turn at once."""

    @property
    def text(self) -> str:
        return "session/cancel"

    async def send(self, via: Channel, sent: Sent) -> None:
        clear_own_pause(via.session_id)
        await via.client.cancel(via.session_id)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        turn = context.state.turn
        stopped = _turn_of(sent.before)
        if turn is None or turn.number < stopped or (turn.number == stopped and not turn.end):
            return None
        if turn.number == stopped and turn.end == "interrupted":
            return Outcome("lapsed", _("The host died before the turn was stopped."))
        return IN_EFFECT


@dataclass(frozen=True)
class StopAsPause(Step):
    """Stop the agent and keep it stopped, with a note that this is a pause."""

    mode: Mode
    with_goal: bool
    cause: PauseCause = ""

    @property
    def text(self) -> str:
        calls = "session/cancel"
        if self.with_goal:
            calls = f"{GOAL_PAUSE}; {calls}"
        if self.mode == "force":
            return calls
        if self.mode == "safe-stop":
            return _("while the model is asked: {calls}").format(calls=calls)
        return _("at the next model request: {calls}").format(calls=calls)

    async def send(self, via: Channel, sent: Sent) -> Receipt:
        return await _Hold(self, via, sent).run()

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        pause = context.report.pause
        # With a text, the receipt tells of a stop that went though its note could not be written.
        if receipt and receipt.text and not context.running:
            return IN_EFFECT
        if pause.state == "paused":
            return Outcome("in-effect", _schedule_warning(context.report))
        own = context.report.surroundings.own
        if (own is None or not own.is_attended) and receipt and context.state.turns > int(receipt.id):
            return Outcome("lapsed", _("It was stopped, and has been woken since."))
        return None


class _Hold:
    """One pause, from when it is asked for until the agent stands still for good."""

    def __init__(self, step: StopAsPause, via: Channel, sent: Sent) -> None:
        self._step = step
        self._via = via
        self._sent = sent
        self._note = OwnPause(_turn_of(sent.before), step.mode, now_ms(), "pending", cause=step.cause)
        earlier = sent.before.report.surroundings.own
        if earlier and sent.before.report.pause.state != "none":
            self._note = replace(self._note, cut=earlier.cut, subagents=earlier.subagents)
        self._goal_to_pause = step.with_goal
        # Why the note on disk is out of date, if it is.
        self._unsaved = ""
        self._subagent_stops: dict[str, asyncio.Task[None]] = {}

    async def run(self) -> Receipt:
        with ExitStack() as stack:
            try:
                stack.enter_context(attending(self._via.session_id, self._note))
                write_own_pause(self._via.session_id, self._note)
            except OSError as error:
                # With no note nobody could withdraw the wait, but an emergency stop must still go.
                if self._step.mode != "force":
                    raise
                await self._stop()
                return self._receipt(error.strerror or str(error))
            stack.callback(self._stop_watching_subagents)
            if self._step.mode == "force" and self._sent.before.running:
                await self._stop()
            await self._hold_through_disconnections()
            self._conclude()
        return self._receipt(self._unsaved)

    async def _hold_through_disconnections(self) -> None:
        """A host drops the connection of a process that was suspended, and that is no reason to give up."""
        deadline = 0.0
        while True:
            try:
                async with self._via.client.watch(self._via.session_id) as stream:
                    deadline = 0
                    return await self._hold(stream)
            except (HostDown, OutcomeUnknown):
                deadline = deadline or time.monotonic() + _RECONNECT_SECONDS
            self._check()
            if self._via.context.report.live is False or time.monotonic() > deadline:
                return None
            await asyncio.sleep(_CHECK_SECONDS)

    async def _hold(self, stream: HostStream) -> None:
        # Safe wait lets a reply that is already under way finish.
        spares_reply = self._step.mode == "safe-wait" and self._note.stage == "pending"
        handled = stream.requests_begun if spares_reply else -1
        check_at = 0.0
        while stream.presence.loaded:
            if stream.requests_begun > handled and await _is_replying(stream):
                handled = stream.requests_begun
                self._check_not_withdrawn()
                await self._stop()
            if time.monotonic() >= check_at:
                check_at = time.monotonic() + _CHECK_SECONDS
                self._check()
                if self._goal_to_pause and not stream.presence.running:
                    await self._pause_goal()
                if await self._stands_still(stream):
                    return
            await _next_update(stream)

    async def _stop(self) -> None:
        # The calls come before the note: the model is already answering.
        await self._pause_goal()
        with suppress(OutcomeUnknown):  # the stream shows whether it went
            await self._via.client.cancel(self._via.session_id)
        self._save(replace(self._note, stage="holding"))

    async def _pause_goal(self) -> None:
        if self._goal_to_pause:
            with suppress(Refused):  # it has ended since
                await self._via.client.load_and_execute(self._via.session_id, GOAL_PAUSE)
            self._goal_to_pause = False

    def _check(self) -> None:
        """Give up if the pause was withdrawn. Otherwise keep its note, and what the user is told, current."""
        self._check_not_withdrawn()
        context = self._via.context
        note = replace(self._note, turn=_turn_of(context), cut=cut_by(self._note, context.state))
        if note.stage == "holding" and note != self._note:
            self._save(note)
        elif note.turn != self._note.turn:
            self._save(replace(self._note, turn=note.turn))
        if self._step.cause:
            self._watch_subagents(context.report)

        wakers = wakers_of(context.state, context.report.children)
        if context.running and self._note.stage == "pending":
            detail = _("It stops once the running step has finished.")
        elif wakers:
            detail = _("It is stopped again if one of these wakes it: {things}").format(things=", ".join(wakers))
        else:
            return
        if (self._sent.stage, self._sent.detail) != ("waiting", detail):
            self._via.advance(self._sent, Outcome("waiting", detail))

    def _check_not_withdrawn(self) -> None:
        stored = read_own_pause(self._via.session_id)
        if stored is None:
            raise Lapsed(_("The pause was withdrawn."))
        if stored.since != self._note.since:
            raise Lapsed(_("A later pause took its place."))

    async def _stands_still(self, stream: HostStream) -> bool:
        if stream.presence.running:
            return False
        await stream.catch_up()
        context = self._via.context
        if stream.presence.running:
            return False
        if context.report.surroundings.behind:
            return True  # the log will never tell more
        if context.state.turn_open or not context.state.has_reached(stream.presence.seq):
            return False
        return not is_about_to_wake(context.report, context.now)

    def _conclude(self) -> None:
        """Leave the note that says how it ended."""
        self._check_not_withdrawn()
        context = self._via.context
        end = context.state.turn.end if context.state.turn else None
        was_stopped = self._note.stage == "holding"
        # A turn that ended by itself may still be followed by a nudge or a goal's round.
        would_go_on = end != "completed" or not self._sent.before.running or context.goal_phase == "paused"
        stage: OwnStage
        if end == "aborted" or (end is None and was_stopped):
            stage = "sent"
        elif end is not None and would_go_on:
            stage = "parked"
        else:
            stage = "lost"
        self._save(replace(self._note, stage=stage, turn=_turn_of(context), cut=cut_by(self._note, context.state)))
        if stage == "lost" and end:
            raise Lapsed(_("The turn ended by itself before the pause."))
        if stage == "lost":
            raise Lapsed(_("The host was lost before the turn was stopped."))

    def _watch_subagents(self, report: Report) -> None:
        """Subagents spend from the same budget, and may be the ones in the loop, so they are stopped too."""
        for child in stoppable_subagents(report):
            stop = self._subagent_stops.get(child.id)
            if stop is None or stop.done():
                self._subagent_stops[child.id] = asyncio.create_task(self._stop_subagent(child))

    async def _stop_subagent(self, child: Report) -> None:
        with suppress(HostProblem, Lapsed):
            async with self._via.client.watch(child.id) as stream:
                while stream.presence.running and not await _is_replying(stream):
                    await _next_update(stream)
                if stream.presence.running and child.parent:
                    self._check_not_withdrawn()
                    if child.id not in self._note.subagents:
                        self._save(replace(self._note, subagents=[*self._note.subagents, child.id]))
                    await self._via.client.interrupt_subagent(child.parent, child.id)
        # Until its log shows the end, it would be watched again and again.
        await asyncio.sleep(1)

    def _stop_watching_subagents(self) -> None:
        for stop in self._subagent_stops.values():
            stop.cancel()

    def _save(self, note: OwnPause) -> None:
        """Something may have been sent by now, so a full disk must not read as a refusal."""
        self._note = note
        try:
            write_own_pause(self._via.session_id, note)
            self._unsaved = ""
        except OSError as error:
            self._unsaved = error.strerror or str(error)

    def _receipt(self, unsaved: str) -> Receipt:
        turns = str(self._via.context.state.turns)
        if not unsaved:
            return Receipt(turns)
        message = _("It is stopped, but will not show as paused, because no note of that can be kept: {reason}.")
        return Receipt(turns, message.format(reason=unsaved))


def _schedule_warning(report: Report) -> str:
    if not report.schedules:
        return ""
    schedule = report.schedules[0]
    due = epoch_ms(schedule.scheduled_at)
    when = clock(due, "%Y-%m-%d %H:%M") if due else _("its next time")
    message = _("The schedule {title} cannot be held, and will wake it at {time}.")
    return message.format(title=one_line(schedule.title or schedule.id, 60), time=when)


async def _is_replying(stream: HostStream) -> bool:
    """Whether the model is being asked at this very moment. The word that it is may have waited for us for long."""
    if stream.replying:
        await stream.catch_up()
    return stream.replying


async def _next_update(stream: HostStream) -> None:
    """Wait a little for news. Only the stream's present state matters here, so the updates themselves are dropped."""
    if not stream.updates:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CHECK_SECONDS):
                await anext(stream)
    stream.updates.clear()


def _turn_of(context: ActionContext) -> int:
    return context.state.turn_number
