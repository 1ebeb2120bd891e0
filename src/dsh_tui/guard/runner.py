"""The loop around the rules: look at what has changed or fallen due, and reach for a host only then."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from dsh_tui.actions import pausing
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.controller import Changed
from dsh_tui.actions.offer import ActionInput, ActionOffer, yes
from dsh_tui.actions.run import Unattended, run_action
from dsh_tui.actions.send_once import MessageOnce, Overtaken
from dsh_tui.actions.session_controller import SessionController, controlling
from dsh_tui.actions.table import Action
from dsh_tui.errors import Problem
from dsh_tui.guard.scope import GuardScope
from dsh_tui.host.errors import StaleCopy
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.rules.acts import Act, ActKind, Remark, RuleContext, Rules, ms
from dsh_tui.rules.boot import is_lockless, last_activity
from dsh_tui.rules.decide import decide
from dsh_tui.sessions.day_spend import DaySpend
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.state.report import DueNudge, Report
from dsh_tui.store.guards import GuardPost, on_duty, write_post
from dsh_tui.store.revivals import Revivals
from dsh_tui.units import now_ms

GuardNews = ActKind | Literal["load", "left", "failed"]
NewsListener = Callable[[GuardNews, Report, str], object]

# A session with an act in waiting is looked at every few ticks, since a host may come or go unseen.
_POLL_TICKS = 5
_LONGEST_RETRY_MS = 10 * 60_000


class Guard:
    """Carries out the rules for the sessions in its scope. Each that has work gets a task and a controller."""

    def __init__(
        self, scope: GuardScope, rules: Rules, on_news: NewsListener, *, dry_run: bool = False, read_only: bool = False
    ) -> None:
        self._scope = scope
        self._rules = rules
        self._on_news = on_news
        self._dry_run = dry_run
        self._read_only = read_only
        self._builder = ReportBuilder(scope.home)
        self._day = DaySpend(scope.home)
        self._revivals = Revivals(scope, rules.max_revivals, dry_run=dry_run or read_only)
        self._started = now_ms()
        self._tick = max(min(1, rules.delay, rules.settle), 0.05)
        self._poll_ms = ms(self._tick * _POLL_TICKS)
        self._post = GuardPost(str(scope.home.path.resolve()), scope.named)
        self._post_path: Path | None = None
        self._tending: dict[Session, asyncio.Task[None]] = {}
        self._controllers: dict[Session, SessionController] = {}
        self._wake_at: dict[Session, int] = {}
        self._held_at: dict[str, int] = {}
        # Messages go one at a time, in the order of the reports, so that the latest have the first claim to a revival.
        self._one_message = asyncio.Lock()
        # By request id: the acts that are over with, and when those that failed may be tried again.
        self._dropped: set[str] = set()
        self._retry_at: dict[str, int] = {}
        self._told: set[tuple[str, int, str]] = set()

    async def run(self) -> None:
        with ExitStack() as stack:
            if not (self._dry_run or self._read_only):
                with suppress(OSError):  # the screens then show no guard, which is no reason not to be one
                    self._post_path = stack.enter_context(on_duty())
                    write_post(self._post_path, self._post)
            try:
                async with asyncio.TaskGroup() as tasks:
                    while True:
                        self._start_tending(tasks)
                        await asyncio.sleep(self._tick)
            except ExceptionGroup as group:
                # Such as output that can no longer be written, which the caller knows how to report.
                raise group.exceptions[0] from None

    async def run_once(self) -> None:
        """Look once, and wait until all that was due is done."""
        async with asyncio.TaskGroup() as tasks:
            self._start_tending(tasks)

    def _start_tending(self, tasks: asyncio.TaskGroup) -> None:
        now = now_ms()
        self._tending = {root: task for root, task in self._tending.items() if not task.done()}
        self._controllers = {root: each for root, each in self._controllers.items() if root in self._tending}
        self._check_day()
        self._wake_at |= dict.fromkeys(self._scope.changed_roots(now), now)
        roots = [root for root, time in self._wake_at.items() if time <= now and root not in self._tending]
        if not roots:
            return
        for root, report in sorted(self._builder.reports(roots), key=lambda pair: -last_activity(pair[1])):
            del self._wake_at[root]
            items = self._decide(report, held=bool(report.live))
            # The lock tells that someone holds it. Whether that is a host of ours matters only once there is work.
            if any(map(self._is_due, items)) or self._needs_watching(report) or _lock_is_silent(report):
                is_urgent = self._needs_watching(report) or any(map(_is_urgent, items))
                turn = nullcontext() if is_urgent else self._one_message
                self._tending[root] = tasks.create_task(self._tend(root, turn))
            else:
                self._plan(root, report, items, None)

    def _check_day(self) -> None:
        """The sessions that are being tended count as they are now, and learn at once of the day's limit."""
        if self._dry_run or self._read_only:
            return
        controllers = self._controllers.values()
        reports = [controller.report for controller in controllers if controller.report]
        with suppress(Problem):  # it is tried again at the next tick
            if self._day.check(now_ms(), [member.state for report in reports for member in report.family()]):
                for controller in controllers:
                    controller.live.poll_now()

    async def _tend(self, root: Session, turn: AbstractAsyncContextManager[object]) -> None:
        """Do what is due, and stay with the session for as long as it needs watching."""
        async with turn, controlling(root, read_only=self._read_only) as controller:
            await controller.wait_until(lambda: controller.report)  # a long log takes a while
            self._controllers[root] = controller
            while True:
                self._check_day()
                seen = controller.changes
                report = controller.context.report
                items = self._decide(report, held=self._is_held(controller))
                self._plan(root, report, items, controller.link.state.problem)
                for item in items:
                    # The others were decided before this one was done.
                    if isinstance(item, Act) and self._is_due(item) and await self._attempt(item, controller):
                        break
                if turn is self._one_message or not (self._is_held(controller) and self._needs_watching(report)):
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(controller.next_change(seen), self._tick)

    def _needs_watching(self, report: Report) -> bool:
        """Whether a look at each tick is too little."""
        if report.status not in ("working", "waiting", "unknown", "needs-you"):
            return False
        is_running = any(member.state.turn_open for member in report.family())
        # With no lock, only the host can say that it is the one writing.
        if _lock_is_silent(report):
            return is_running
        # A request is paid for before its cost is known, so a budget must be watched closely.
        enforces = report.surroundings.budget.is_set and "budget" not in report.surroundings.plugin_jobs
        return bool(report.live) and is_running and enforces and not report.state.inbox.is_headless

    def _is_held(self, controller: SessionController) -> bool:
        """Whether a logged-in host holds the session. A dry run needs no login, so it trusts the lock."""
        report = controller.context.report
        held = bool(controller.link.state.loaded) or (self._dry_run and bool(report.live) and not is_lockless(report))
        if held:
            self._held_at[report.id] = now_ms()
        return held

    def _decide(self, report: Report, *, held: bool) -> list[Act | Remark]:
        sight = RuleContext(now_ms(), self._started, held, self._held_at.get(report.id, 0))
        return decide(report, self._rules, sight)

    def _is_due(self, item: Act | Remark) -> bool:
        return isinstance(item, Act) and item.request_id not in self._dropped and self._due_at(item) <= now_ms()

    def _due_at(self, act: Act) -> int:
        return max(act.due, self._retry_at.get(act.request_id, 0))

    def _plan(self, root: Session, report: Report, items: list[Act | Remark], problem: Problem | None) -> None:
        """Report what is left alone, show the nudge that is coming, and note when to look again."""
        soon = now_ms() + self._poll_ms
        times = []
        nudge = None
        for item in items:
            if isinstance(item, Remark) and item.out_of_reach:
                # A holder that is not ours may be one that did not answer.
                news: GuardNews = "failed" if problem else "left"
                self._report_once(news, item.target, str(problem or item.reason))
                times.append(soon)
            elif isinstance(item, Remark):
                self._report_once("left", item.target, item.reason)
            elif item.request_id not in self._dropped:
                times.append(min(self._due_at(item), soon))
                if item.kind == "nudge":
                    nudge = DueNudge(item.request_id, item.due, report.state.turns)
        if times:
            self._wake_at[root] = min([*times, self._wake_at.get(root, soon)])
        self._publish(report.id, nudge)

    def _publish(self, root_id: str, nudge: DueNudge | None) -> None:
        if self._post_path is None or self._post.nudges.get(root_id) == nudge:
            return
        if nudge:
            self._post.nudges[root_id] = nudge
        else:
            del self._post.nudges[root_id]
        with suppress(OSError):  # the nudge matters more than the word of it
            write_post(self._post_path, self._post)

    async def _attempt(self, act: Act, controller: SessionController) -> bool:
        """Try an act, and return whether it was done."""
        was_held = self._is_held(controller)
        try:
            if not self._dry_run:
                await _require_true_log(controller)
            if act.revival and not self._revivals.claim(controller.session_id, act.since, now_ms()):
                self._dropped.add(act.request_id)
                self._report_once("left", act.target, _("enough old sessions have been woken"))
                return False
            if self._dry_run:
                self._dropped.add(act.request_id)
            else:
                await self._carry_out(act, controller)
        except (Overtaken, Changed):
            self._retry_at[act.request_id] = now_ms() + ms(self._tick * 2)
            return False
        except Problem as problem:
            # A host may be back at any moment. A refusal is likely to last, so the wait grows.
            wait = self._poll_ms
            if controller.link.state.connected:
                wait += min(now_ms() - max(act.due, self._started), _LONGEST_RETRY_MS)
            self._retry_at[act.request_id] = now_ms() + wait
            self._report_once("failed", act.target, str(problem))
            return False
        self._retry_at[act.request_id] = now_ms() + self._poll_ms
        if not was_held and act.target.parent:
            reason = _("a subagent can be reached only through its loaded parent")
            self._report_once("load", controller.context.report, reason)
        if self._dry_run or act.kind != "pause":
            self._on_news(act.kind, act.target, act.reason)
        return True

    async def _carry_out(self, act: Act, controller: SessionController) -> None:
        def redecide(report: Report) -> Act | None:
            acts = (item for item in self._decide(report, held=self._is_held(controller)) if isinstance(item, Act))
            return next((other for other in acts if other.request_id == act.request_id), None)

        # A pause may take as long as a tool or a job does, so it is told of as it begins.
        if act.kind == "pause" and not self._read_only:
            self._report_once("pause", act.target, act.reason)
        result = await run_action(controller, action_for(redecide, self._rules.recheck), ActionInput(), Unattended())
        assert result
        # A controller may live all night.
        controller.sent.clear()
        if result.stage == "lapsed":
            raise Overtaken(result.detail)
        if not result.succeeded:
            raise Problem(result.detail)

    def _report_once(self, news: GuardNews, target: Report, text: str) -> None:
        key = (target.id, target.state.turns, text)
        if key not in self._told:
            self._told.add(key)
            self._on_news(news, target, text)


def _lock_is_silent(report: Report) -> bool:
    """Whether only a host can say who holds the session."""
    return is_lockless(report) or report.live is None


def _is_urgent(item: Act | Remark) -> bool:
    return isinstance(item, Act) and item.kind in ("pause", "steer")


async def _require_true_log(controller: SessionController) -> None:
    """A copy of a log must not even have the real session loaded. With no host, this raises why."""
    on_host = await controller.client.projections(controller.session_id)
    # Only once a host has loaded a session that was cut off does it tell how far the true log goes.
    if controller.context.cold and controller.context.state.turn_open:
        return
    if not await controller.live.catch_up(on_host.as_of_seq):
        raise StaleCopy


def action_for(redecide: Callable[[Report], Act | None], recheck: float) -> Action:
    """An action that does one act. `redecide` gives that act for as long as the rules call for it."""

    def offer(context: ActionContext, given: ActionInput) -> ActionOffer:
        act = redecide(context.report)
        if act is None:
            raise Overtaken
        if act.kind == "pause":
            # A reply that is under way would be paid for in full, and followed by its tools.
            return replace(pausing.pause("safe-stop", context, given, act.cause), ask=False)
        joins_turn = act.kind in ("notice", "steer") and act.target.state.turn_open
        step = MessageOnce(
            act.target.id,
            act.target.parent,
            act.text,
            "steer" if joins_turn else "queue",
            act.request_id,
            still_wanted=lambda later: redecide(later.report) is not None,
            recheck=recheck,
            attachments=act.attachments,
        )
        return ActionOffer(act.kind, yes(act.kind, step), ask=False)

    return Action("guard", "", "", offer, judges_holder=True)
