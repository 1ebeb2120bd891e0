"""The budget and loop jobs: hold a session that has spent its budget, or that stays in a loop after one steer."""

import asyncio
from collections.abc import Iterable

from dsh_tui.log import events
from dsh_tui.log.shapes import Message
from dsh_tui.plugin.host import Host, HostedSession
from dsh_tui.plugin.job import Job, Setup
from dsh_tui.plugin.pause import request_pause
from dsh_tui.rules.runaway import budget_act, loop_act
from dsh_tui.sessions.day_spend import DaySpend
from dsh_tui.state.report import Report, Surroundings
from dsh_tui.state.session import SessionState
from dsh_tui.state.spending import price_buckets
from dsh_tui.state.status import assess
from dsh_tui.store.budgets import Budgets
from dsh_tui.store.prices import current_prices
from dsh_tui.store.waivers import read_waivers
from dsh_tui.units import now_ms


class BudgetJob(Job):
    """Pauses a session that has reached its budget.

    While a session has a budget, each of its requests to the model waits until that has been checked.
    """

    name = "budget"

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._day = DaySpend(host.home)
        self._lock = asyncio.Lock()
        # The sessions whose steps wait for us.
        self._checked: set[str] = set()
        # By root, and then by id: every subagent that it has had, loaded or not.
        self._subagents: dict[str, dict[str, SessionState]] = {}

    def setup(self, session: HostedSession) -> Setup:
        if _has_budget(session):
            self._checked.add(session.id)
        else:
            self._checked.discard(session.id)
        return Setup(checks_steps=session.id in self._checked)

    def changed(self, session: HostedSession, event: events.Event) -> None:
        # A budget can be set at any moment, and nothing tells us.
        is_before_step = isinstance(event, events.AssistantMessage | events.ToolResult | events.TurnStart)
        if is_before_step and session.id not in self._checked and _has_budget(session):
            self._checked.add(session.id)
            self.host.spawn(session.refresh())

    async def loaded(self, session: HostedSession) -> None:
        if session.parent and (subagents := self._subagents.get(session.root.id)) is not None:
            subagents[session.id] = session.state

    async def unloaded(self, session: HostedSession) -> None:
        self._checked.discard(session.id)
        self._subagents.pop(session.id, None)

    async def before_step(self, session: HostedSession, messages: list[Message]) -> dict[str, str | None]:
        root = session.root
        if session.id not in self._checked or root.is_held:
            return {}
        async with self._lock:
            subagents = await self._subagents_of(root)
            # A model's first price takes a second to look up, and the day's logs may be many.
            await asyncio.to_thread(price_buckets, session.state.ledger.buckets[-1:], current_prices())
            await asyncio.to_thread(self._day.check, now_ms(), [other.state for other in self.host.sessions.values()])
        if budget_act(_report(root, subagents)):
            await request_pause(root, "safe-wait", "budget")
        return {}

    async def _subagents_of(self, root: HostedSession) -> Iterable[SessionState]:
        if root.id not in self._subagents:
            subagents = {}
            if root.state.children and (on_disk := await self.host.disk_report(root.id)):
                subagents = {child.id: child.state for child in on_disk.family()}
            subagents |= {member.id: member.state for member in root.family()}
            del subagents[root.id]
            self._subagents[root.id] = subagents
        return self._subagents[root.id].values()


class LoopJob(Job):
    """Pauses a session that is caught in a loop."""

    name = "loop"

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._lock = asyncio.Lock()

    def changed(self, session: HostedSession, event: events.Event) -> None:
        if session.state.loops.loop and isinstance(event, events.ToolResult | events.TurnEnd):
            self.host.spawn(self._tend(session.root))

    async def _tend(self, root: HostedSession) -> None:
        async with self._lock:
            act = loop_act(_report(root, [member.state for member in root.family() if member is not root]))
            if act and act.kind == "pause":
                await request_pause(root, "safe-wait", "loop")
            elif act and (target := self.host.sessions.get(act.target.id)):
                await target.send(self.name, act.text, act.request_id, "steer")


def _has_budget(session: HostedSession) -> bool:
    return Budgets(now_ms()).of(session.root.id).is_set


def _report(root: HostedSession, subagents: Iterable[SessionState]) -> Report:
    """A report with all that these rules go by. It does not matter to them which subagent is whose."""
    now = now_ms()
    prices = current_prices()
    children = [assess("", state, Surroundings(live=True, price=prices), [], now) for state in subagents]
    surroundings = Surroundings(live=True, price=prices, budget=Budgets(now).of(root.id), waived=read_waivers(root.id))
    return assess(root.id, root.state, surroundings, children, now)
