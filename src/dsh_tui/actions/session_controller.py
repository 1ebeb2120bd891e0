"""Carries out the actions of a session on this machine: sends each step once, and follows the log for its effect."""

from __future__ import annotations

from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Unavailable
from dsh_tui.actions.steps import IN_EFFECT, ActionResult, Check, Lapsed, Outcome, Receipt, Sent, Step
from dsh_tui.actions.table import Action, offer_for
from dsh_tui.errors import Problem
from dsh_tui.host.errors import OutcomeUnknown
from dsh_tui.host.link import HostLink
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.sessions.live import FLUSH_SECONDS, LiveSession
from dsh_tui.state.report import Report
from dsh_tui.text import if_any, one_line
from dsh_tui.units import now_ms

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient

EFFECT_SECONDS = 20


def controlling(session: Session, *, read_only: bool = False) -> AbstractAsyncContextManager[SessionController]:
    """A running controller, for a caller that has no live session of its own."""
    return SessionController(LiveSession(session), read_only=read_only).running()


def name_and_project(title: str, folder: str | None) -> str:
    """How a confirmation or a result names its session and project."""
    project = PurePath(folder or "").name
    return one_line(title, 60) + if_any(" ({})", one_line(project, 40))


class SessionController(Controller):
    """The controller of a live session, which it runs. It is also the `Channel` that the session's steps use."""

    def __init__(self, live: LiveSession, *, read_only: bool = False) -> None:
        super().__init__(live.session_id, read_only=read_only)
        self.live = live
        self.session = live.session
        self.session_id = live.session_id
        live.listeners.append(self.announce)

    @property
    def link(self) -> HostLink:
        return self.live.link

    @property
    def client(self) -> HostClient:
        return self.link.client

    @property
    def report(self) -> Report | None:
        return self.live.report

    @property
    def context(self) -> ActionContext:
        if self.report is None:
            raise Unavailable(_("The log is still being read. Try again in a moment."))
        return ActionContext(self.report, self.link.state, self.live.setup, now_ms())

    @property
    def about(self) -> str:
        report = self.context.report
        return name_and_project(report.title or self.session_id, report.state.cwd)

    async def until(self, condition: Check, timeout: float | None = None) -> bool:
        return await self.wait_until(lambda: self.report and condition(self.context), timeout)

    async def refresh(self) -> None:
        await self.live.refresh()

    def advance(self, result: ActionResult, outcome: Outcome) -> None:
        self.live.poll_now()
        super().advance(result, outcome)

    async def _keep_current(self) -> None:
        await self.live.run()

    async def _until_ready(self) -> None:
        await self.live.ready()

    async def _offer(self, action: Action, given: ActionInput) -> ActionOffer:
        offer = offer_for(action, self.context, given)
        output = self.live.job_output(offer.job) if offer.job else ""
        return replace(offer, about=self.about, output=output)

    async def _start(self, action: Action, given: ActionInput, offer: ActionOffer, choice: Choice) -> Sent:
        sent = Sent(choice.label, choice.lines, offer.about, before=self.context)
        self._spawn(self._carry_out(choice.steps, sent))
        return sent

    async def _carry_out(self, steps: tuple[Step, ...], sent: Sent) -> None:
        effects = _Effects(sent)
        try:
            for step in steps:
                receipt = await step.send(self, sent)
                effects.expect(step, receipt or Receipt())
        except OutcomeUnknown as problem:
            effects.expect(step, None)
            self.advance(sent, Outcome("unknown", str(problem)))
        except Lapsed as lapse:
            self.advance(sent, Outcome("lapsed", str(lapse)))
            return
        except (Problem, OSError) as problem:
            self.advance(sent, _failed_after(effects.count, sent, str(problem)))
            return
        else:
            self.advance(sent, Outcome("accepted", effects.host_said))

        outcome = await self._wait_for(effects, sent)
        if outcome.stage == "in-effect" and effects.count < len(steps):
            outcome = _failed_after(effects.count, sent, _("The host's answer was lost."))
        # What the host said to a patient step spoke of the wait, which is over.
        if not outcome.detail and not effects.patient:
            outcome = outcome._replace(detail=effects.host_said)
        self.advance(sent, outcome)

    async def _wait_for(self, effects: _Effects, sent: Sent) -> Outcome:
        """Wait for the log, however long. Meanwhile the result says so once the wait is no longer a normal one."""
        limit = None if effects.patient else EFFECT_SECONDS
        await self.until(lambda context: effects.outcome(context) or not context.link.connected, limit)
        if sent.stage != "unknown" and not await self.until(effects.outcome, FLUSH_SECONDS):
            self.advance(sent, Outcome("unknown", _("The host accepted it, but the log does not show its effect.")))
        # What a later host does is not this sending's work.
        await self.until(lambda context: effects.outcome(context) or _reloaded(context, sent))

        outcome = effects.outcome(self.context)
        while outcome and outcome.stage == "queued":
            self.advance(sent, outcome)
            await self.until(lambda context: effects.outcome(context) not in (None, Outcome(sent.stage, sent.detail)))
            outcome = effects.outcome(self.context)
        unknown = _("The host restarted, and its log does not show this. Check before resending.")
        return outcome or Outcome("unknown", unknown)


class _Effects:
    """The steps of one sending that have gone out, and what the log shows of them."""

    def __init__(self, sent: Sent) -> None:
        self._sent = sent
        self._receipts: list[tuple[Step, Receipt | None]] = []
        # By position. An effect that was seen stays seen, though the session moves on.
        self._final: dict[int, Outcome] = {}

    def expect(self, step: Step, receipt: Receipt | None) -> None:
        self._receipts.append((step, receipt))

    @property
    def count(self) -> int:
        return len(self._receipts)

    @property
    def patient(self) -> bool:
        return any(step.patient for step, _receipt in self._receipts)

    @property
    def host_said(self) -> str:
        return "\n".join(receipt.text for _step, receipt in self._receipts if receipt and receipt.text)

    def outcome(self, context: ActionContext) -> Outcome | None:
        """That of the sending as a whole, or None while the log does not tell."""
        outcomes = [self._outcome_of(position, context) for position in range(self.count)]
        known = [outcome for outcome in outcomes if outcome]
        if failures := [outcome for outcome in known if outcome.stage not in ("in-effect", "queued")]:
            return failures[0]
        if len(known) < self.count:
            return None
        if queued := [outcome for outcome in known if outcome.stage == "queued"]:
            return queued[0]
        return known[-1] if known else IN_EFFECT

    def _outcome_of(self, position: int, context: ActionContext) -> Outcome | None:
        step, receipt = self._receipts[position]
        outcome = self._final.get(position) or step.outcome(context, self._sent, receipt)
        if outcome and outcome.stage != "queued":
            self._final[position] = outcome
        return outcome


def _reloaded(context: ActionContext, sent: Sent) -> bool:
    return not sent.before.cold and context.state.loaded_at != sent.before.state.loaded_at


def _failed_after(steps_sent: int, sent: Sent, reason: str) -> Outcome:
    """`refused` says that nothing happened, so it is not for a sending that got part of the way."""
    if not steps_sent:
        return Outcome("refused", reason)
    message = _("Only part was sent: {done}. {reason}")
    return Outcome("lapsed", message.format(done="; ".join(sent.lines[:steps_sent]), reason=reason))
