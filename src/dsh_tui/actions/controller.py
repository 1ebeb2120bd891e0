"""Carries out one session's actions: checks once more, sends once, and follows each to its outcome."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from dsh_tui.actions import setup
from dsh_tui.actions.context import ActionContext, Setup
from dsh_tui.actions.facts import ask_panel, host_facts, panel_occasion
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Unavailable
from dsh_tui.actions.steps import ActionResult, Check, Lapsed, Outcome, Receipt, Sent, Step
from dsh_tui.actions.table import actions, offer_for
from dsh_tui.errors import Problem
from dsh_tui.host.errors import HostProblem, OutcomeUnknown
from dsh_tui.host.link import HostLink
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.sessions.watch import SessionWatch
from dsh_tui.state.report import Report
from dsh_tui.state.task.status import PanelFacts
from dsh_tui.units import now_ms

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient

# The host writes about 200 ms after an event.
CATCH_UP_SECONDS = 2
# By then the report says so, if the log does not catch up.
_BEHIND_SECONDS = 6
EFFECT_SECONDS = 20


class Changed(Unavailable):
    """What the user agreed to is no longer what would be sent."""


class Controller:
    """Run `run()` as a task, and call `see` after every change of the report or of the link.

    It tells the watch what the host adds to the next report. Listeners are called after every change.
    """

    def __init__(self, session: Session, link: HostLink, watch: SessionWatch, *, read_only: bool = False) -> None:
        self.session, self.link, self.session_id = session, link, link.session_id
        self.actions = actions(read_only=read_only)
        self.report: Report | None = None
        self.setup = Setup()
        self.sent: list[Sent] = []
        self.listeners: list[Callable[[], object]] = []
        # Until the log has once been level with the host, it may be someone's copy.
        self.has_caught_up = False
        self._watch = watch
        self._panel: PanelFacts | None = None
        self._changed = asyncio.Event()
        self._tasks = asyncio.TaskGroup()

    @property
    def context(self) -> ActionContext:
        if self.report is None:
            raise Unavailable(_("The log is still being read. Try again in a moment."))
        return ActionContext(self.report, self.link.state, self.setup, now_ms())

    @property
    def client(self) -> HostClient:
        return self.link.client

    async def run(self) -> None:
        async with self._tasks:
            self._tasks.create_task(self._whenever(_setup_occasion, self._read_setup))
            await self._whenever(lambda context: panel_occasion(context.report, context.link), self._read_panel)

    def see(self, report: Report | None = None) -> None:
        self.report = report or self.report
        if self.report and (seq := self.link.state.seq) is not None:
            self.has_caught_up |= self.report.state.has_reached(seq)
        self._watch.tell(host_facts(self.link.state, self._panel))
        self._changed.set()
        self._changed.clear()
        for listener in list(self.listeners):
            listener()

    async def until(self, condition: Check, timeout: float | None = None) -> bool:
        """False if the time ran out first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not (self.report and condition(self.context)):
                    await self._changed.wait()
                return True
        return False

    async def refresh(self) -> None:
        """Before an offer is made: let the log catch up with the host, and read what may have changed unseen."""
        seq = self.link.state.seq
        await self.until(
            lambda context: context.state.has_reached(seq) or context.report.around.behind, _BEHIND_SECONDS
        )
        await self._read_setup()

    def offer(self, action_id: str, given: ActionInput) -> ActionOffer:
        if action_id not in self.actions:
            raise Unavailable(_("This is read-only, so nothing can be sent."))
        return offer_for(self.actions[action_id], self.context, given)

    def why_not(self, action_id: str) -> str | None:
        try:
            self.offer(action_id, ActionInput())
        except Problem as problem:
            return str(problem)
        return None

    def send(self, action_id: str, given: ActionInput, seen: ActionOffer, key: str) -> Sent:
        """Start to send a choice of the offer that the user saw. The record is kept current."""
        choice = seen.choice(key)
        if not choice or self.offer(action_id, given).terms != seen.terms:
            raise Changed(_("Things have changed since you looked, so nothing was sent."))
        lines = tuple(step.text for step in choice.steps)
        if any(sent.under_way and sent.lines == lines for sent in self.sent):
            raise Unavailable(_("That has been sent, and is on its way."))
        sent = Sent(choice.label, lines, before=self.context)
        self.sent.append(sent)
        self._tasks.create_task(self._carry_out(choice, sent))
        self.see()
        return sent

    async def settled(self, sent: Sent) -> Sent:
        await self.until(lambda _now: not sent.under_way)
        return sent

    def advance(self, result: ActionResult, outcome: Outcome) -> None:
        result.stage, result.detail = outcome
        result.changed = now_ms()
        self._watch.refresh()  # a step may have written a file whose folder is not watched yet
        self.see()

    async def _carry_out(self, choice: Choice, sent: Sent) -> None:
        receipts: list[tuple[Step, Receipt | None]] = []
        try:
            for step in choice.steps:
                receipts.append((step, await step.send(self, sent) or Receipt()))
        except OutcomeUnknown as problem:
            receipts.append((step, None))
            self.advance(sent, Outcome("unknown", str(problem)))
        except Lapsed as lapse:
            return self.advance(sent, Outcome("lapsed", str(lapse)))
        except (Problem, OSError) as problem:
            return self.advance(sent, Outcome("refused", _partly(sent, len(receipts), str(problem))))
        said = "\n".join(receipt.text for _step, receipt in receipts if receipt and receipt.text)
        if sent.stage != "unknown":
            self.advance(sent, Outcome("accepted", said))
        outcome = await self._outcome(sent, receipts)
        if outcome.stage == "in-effect" and len(receipts) < len(choice.steps):
            outcome = Outcome("lapsed", _partly(sent, len(receipts), _("The host's answer was lost.")))
        if any(step.patient for step in choice.steps):
            said = ""  # it spoke of the wait, which is over
        return self.advance(sent, outcome._replace(detail=outcome.detail or said))

    async def _outcome(self, sent: Sent, receipts: list[tuple[Step, Receipt | None]]) -> Outcome:
        """Waits for the log, however long. Meanwhile the record says so once the wait is no longer a normal one."""
        unseen, outcome = list(receipts), Outcome("in-effect")

        def decided(context: ActionContext) -> bool:
            nonlocal outcome
            for step, receipt in list(unseen):
                if outcome.stage == "in-effect" and (seen := step.outcome(context, sent, receipt)):
                    unseen.remove((step, receipt))
                    outcome = seen
            return not unseen or outcome.stage != "in-effect"

        limit = None if any(step.patient for step, _receipt in receipts) else EFFECT_SECONDS
        await self.until(lambda context: decided(context) or not context.link.connected, limit)
        if not await self.until(decided, 0 if sent.stage == "unknown" else CATCH_UP_SECONDS):
            if sent.stage != "unknown":
                self.advance(sent, Outcome("unknown", _("The host accepted it, but the log does not show its effect.")))
            # What a later host does is not this sending's work.
            await self.until(lambda context: decided(context) or _reloaded(context, sent))
        if unseen and outcome.stage == "in-effect":
            return Outcome("unknown", _("The host restarted, and its log does not show this. Check before resending."))
        return outcome

    async def _whenever(self, occasion: Callable[[ActionContext], object], look: Callable[[], Awaitable[None]]) -> None:
        def arose(context: ActionContext) -> bool:
            return occasion(context) != last

        last: object = None
        while await self.until(arose):
            last = occasion(self.context)
            await look()

    async def _read_panel(self) -> None:
        context = self.context
        self._panel = await ask_panel(self.link) if panel_occasion(context.report, context.link) else None
        self.see()

    async def _read_setup(self) -> None:
        link, default = self.link.state, setup.saved_default_mode()
        if link.has_command("pause"):
            with suppress(HostProblem, TimeoutError):
                async with asyncio.timeout(CATCH_UP_SECONDS):
                    default = setup.mode_of((await self.link.client.pause_settings()).model_dump(by_alias=True))
        headless = not link.loaded and setup.is_headless(self.session)
        self.setup = Setup(default, setup.has_first_task_control(self.session.home), headless)
        self.see()


def _setup_occasion(context: ActionContext) -> object:
    return context.link.address, context.link.commands, context.report.live


def _reloaded(context: ActionContext, sent: Sent) -> bool:
    return not sent.before.cold and context.state.loaded_at != sent.before.state.loaded_at


def _partly(sent: Sent, done: int, reason: str) -> str:
    if not done:
        return reason
    return _("Only part was sent: {done}. {reason}").format(done="; ".join(sent.lines[:done]), reason=reason)
