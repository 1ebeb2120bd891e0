"""The loop around `decide`: look at what changed or fell due, ask the hosts only then, and send."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from dsh_tui.actions.relay import continue_child, require_parent
from dsh_tui.actions.send_once import Overtaken, catches_up, send_once
from dsh_tui.errors import Problem
from dsh_tui.guard.hosts import Hosts
from dsh_tui.guard.scope import Scope
from dsh_tui.host.errors import HostDown, NoLogin, OutcomeUnknown, StaleCopy, Unauthorised
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.rules.acts import Act, ActKind, Remark, Sight
from dsh_tui.rules.boot import is_lockless, last_activity
from dsh_tui.rules.decide import decide
from dsh_tui.rules.settings import Rules, ms
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.state.report import Report
from dsh_tui.store.revivals import Revivals
from dsh_tui.units import now_ms

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient

Outcome = ActKind | Literal["load", "left", "failed"]
Tell = Callable[[Outcome, Report, str], object]

# A host's death changes no file, so a session that it would matter to is looked at every few ticks.
_POLL_TICKS = 5
_LONGEST_RETRY_MS = 10 * 60_000


class Guard:
    def __init__(self, scope: Scope, rules: Rules, tell: Tell, *, dry_run: bool = False) -> None:
        self._scope, self._rules, self._tell, self._dry_run = scope, rules, tell, dry_run
        self._builder = ReportBuilder(scope.home)
        self._revivals = Revivals(scope, rules.max_revivals, dry_run=dry_run)
        self._started = now_ms()
        self._tick = max(min(1, rules.delay, rules.settle), 0.05)
        self._poll_ms = ms(self._tick * _POLL_TICKS)
        self._wake_at: dict[Session, int] = {}
        self._held_at: dict[str, int] = {}
        # By request id: the acts that are over with, and when those that failed may be tried again.
        self._dropped: set[str] = set()
        self._retry_at: dict[str, int] = {}
        self._told: set[tuple[str, int, str]] = set()

    async def run(self) -> None:
        while True:
            await self.look()
            await asyncio.sleep(self._tick)

    async def look(self) -> None:
        now = now_ms()
        roots = self._scope.changed_roots(now) | {root for root, time in self._wake_at.items() if time <= now}
        if not roots:
            return
        # The most recent have the first claim to a revival.
        reports = sorted(self._builder.reports(roots), key=lambda pair: -last_activity(pair[1]))
        async with Hosts() as hosts:
            for root, report in reports:
                self._wake_at.pop(root, None)
                if times := await self._tend(root, report, hosts):
                    self._wake_at[root] = min(*times, now_ms() + self._poll_ms)

    async def _tend(self, root: Session, report: Report, hosts: Hosts) -> list[int]:
        """Do what is due. Return the times at which more may be."""
        held = bool(report.live)
        # The lock tells that someone holds it. Whether that is a host of ours matters only once there is work.
        if is_lockless(report) or report.live is None or any(map(self._is_due, self._decide(report, held))):
            held = bool(await hosts.holder(report)) or (self._dry_run and held and not is_lockless(report))
            if held:
                self._held_at[report.id] = now_ms()
        soon = now_ms() + self._poll_ms
        times = [soon] if (report.live or held) and (report.state.turn_open or report.status == "waiting") else []
        for item in self._decide(report, held):
            if isinstance(item, Remark):
                # A holder that is not ours may be one that did not answer.
                why = hosts.problem if item.out_of_reach else None
                self._tell_once("failed" if why else "left", item.target, str(why or item.reason))
                times += [soon] if item.out_of_reach else []
            elif self._is_due(item) and await self._attempt(item, root, report, hosts, held):
                return [soon]  # the others were decided before this one
            elif item.request_id not in self._dropped:
                times.append(max(item.due, self._retry_at.get(item.request_id, 0)))
        return times

    def _decide(self, report: Report, held: bool) -> list[Act | Remark]:
        return decide(report, self._rules, Sight(now_ms(), self._started, held, self._held_at.get(report.id, 0)))

    def _is_due(self, item: Act | Remark) -> bool:
        if isinstance(item, Remark) or item.request_id in self._dropped:
            return False
        return max(item.due, self._retry_at.get(item.request_id, 0)) <= now_ms()

    async def _attempt(self, act: Act, root: Session, report: Report, hosts: Hosts, held: bool) -> bool:
        try:
            client = None if self._dry_run else await hosts.client_for(report)
            if act.revival and not self._revivals.claim(report.id, act.since, now_ms()):
                self._dropped.add(act.request_id)
                self._tell_once("left", act.target, _("enough old sessions have been woken"))
                return False
            # Only once a host has loaded a session that was cut off does it tell how far the true log goes.
            if not held and (act.target is not report or (client and report.state.turn_open)):
                if client:
                    await client.load_commands(report.id)
                if act.target is not report:
                    self._tell_once("load", report, _("a subagent can be reached only through its loaded parent"))
                held = True
            if client:
                await self._send(act, root, client, held)
            else:
                self._dropped.add(act.request_id)
        except Overtaken:
            self._retry_at[act.request_id] = now_ms() + ms(self._tick * 2)
            return False
        except Problem as problem:
            # A host may be back at any moment. A refusal is likely to last, so the wait grows.
            passing = isinstance(problem, HostDown | NoLogin | OutcomeUnknown | Unauthorised)
            wait = self._poll_ms + (0 if passing else min(now_ms() - max(act.due, self._started), _LONGEST_RETRY_MS))
            self._retry_at[act.request_id] = now_ms() + wait
            self._tell_once("failed", act.target, str(problem))
            return False
        self._retry_at[act.request_id] = now_ms() + self._poll_ms
        self._tell(act.kind, act.target, act.reason)
        return True

    async def _send(self, act: Act, root: Session, client: HostClient, held: bool) -> None:
        target, recheck = act.target, self._rules.recheck
        if not await catches_up(root_log := LogFollower(root), client):
            raise StaleCopy
        if not (session := self._scope.session(target.id)):
            raise Overtaken

        def still_wanted() -> bool:
            fresh = self._decide(self._builder.report(root), held)
            return any(isinstance(item, Act) and item.request_id == act.request_id for item in fresh)

        if act.kind == "continue":
            await continue_child(client, session, guard_agrees=still_wanted, recheck=recheck)
            return
        if target.parent:
            await require_parent(client, target.parent)

        async def send() -> None:
            delivery: Literal["queue", "steer"] = (
                "steer" if act.kind == "notice" and target.state.turn_open else "queue"
            )
            if target.parent:
                await client.load_and_prompt_subagent(target.parent, target.id, act.text, delivery, act.request_id)
            else:
                await client.load_and_prompt(target.id, act.text, delivery, act.request_id)

        log = root_log if session == root else LogFollower(session)
        await send_once(client, log, act.request_id, send, still_wanted=still_wanted, recheck=recheck)

    def _tell_once(self, outcome: Outcome, target: Report, text: str) -> None:
        if (key := (target.id, target.state.turns, text)) not in self._told:
            self._told.add(key)
            self._tell(outcome, target, text)
