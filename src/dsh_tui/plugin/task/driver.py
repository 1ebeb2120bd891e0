"""Driving one session's task: record each decision, and keep running exactly the work that the records call for."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple, TypeVar

from dsh_tui.plugin.host import HostedSession
from dsh_tui.plugin.job import Refusal
from dsh_tui.plugin.task.baselines import FINISH, WHOLE_TASK, Baselines
from dsh_tui.plugin.task.work import WorkRunner
from dsh_tui.rules.task import controller, prompts
from dsh_tui.rules.task.activity import RecentCalls
from dsh_tui.rules.task.controller import Assignment, Work
from dsh_tui.rules.task.transition import NotAllowed, Transition
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import OWN_NAMESPACE
from dsh_tui.units import now_ms

T = TypeVar("T")

JOB_NAME = "task"
PROMPT = "task-prompt-"
# A child that has handed in its work ends by itself. This is for one that does not.
_SECONDS_TO_END = 5


class _Running(NamedTuple):
    """A piece of work that is under way."""

    runner: WorkRunner
    task: "asyncio.Task[None]"


class TaskDriver:
    """Runs one session's supervised task.

    Decisions are made one at a time, and each is in the log before anything is done about it.
    """

    def __init__(self, session: HostedSession) -> None:
        self.session = session
        self.lock = asyncio.Lock()
        # The main agent's latest calls, and its latest prompt. Any earlier prompt that still waits is out of date.
        self.activity = RecentCalls(now_ms())
        self.prompt_id = ""
        self._prompted_for: object = None
        self._awaits_turn = False
        self._timer: asyncio.TimerHandle | None = None
        self._running: dict[Work, _Running] = {}
        self._baselines: Baselines | None = None

    @property
    def history(self) -> TaskHistory | None:
        return controller.own_task(self.session.state)

    @property
    def assignment(self) -> Assignment | None:
        if self.history is None:
            return None
        return controller.main_assignment(self.history)

    def step(self, history: TaskHistory | None = None) -> Transition:
        return Transition(self.session.state, self.session.host.settings.task, now_ms(), history)

    async def decide(self, rule: Callable[[Transition], T], *, for_work: Work | None = None) -> T:
        """Apply a rule to the current task. With `for_work`, only while that is still wanted."""
        async with self.lock:
            if not self.history or (for_work and for_work not in self._running):
                raise Refusal("The task has moved on, and no longer needs this. End your turn.")
            step = self.step()
            try:
                result = rule(step)
            except NotAllowed as refusal:
                raise Refusal(str(refusal)) from None
            await self.commit(step, ending=for_work)
        return result

    async def commit(self, step: Transition, *, ending: Work | None = None) -> None:
        """Record a step and act on it. Hold `lock` from before the step was begun. `ending` is the work that asks."""
        had_assignment = self.assignment is not None
        objective_version = step.history.task.requirements_version
        await self._record(step)
        self._match_work(ending)
        called_off = not step.task.under_way or step.task.requirements_version != objective_version
        awaits_approval = step.task.phase == "awaiting-approval"
        if had_assignment and called_off and not awaits_approval and not self.session.is_idle:
            await self.session.stop_turn("the task was stopped")
        if step.task.finished and step.history is self.history:
            await self._baselines_of(step.history).discard()
            self._baselines = None
        self.wake()

    def wake(self) -> None:
        """Something has happened that may let the task move on."""
        if self.history and self.history.task.under_way:
            self._spawn(self._advance)

    def turn_ended(self) -> None:
        self._awaits_turn = False

    def work_of(self, child: HostedSession) -> Work | None:
        """What a worker or a reviewer is out for, if the task still wants it."""
        for work, running in self._running.items():
            if work.child and work.child == child.requested_id:
                running.runner.child = child
                return work
        return None

    def close(self) -> None:
        for running in self._running.values():
            running.task.cancel()
        self._running.clear()

    async def _record(self, step: Transition) -> bool:
        update = step.record()
        if update:
            await self.session.record(OWN_NAMESPACE, "update", update)
        return update is not None

    async def _advance(self) -> None:
        # A workspace's first snapshot may take seconds, which must not keep a person's command waiting.
        if self.history and self.history.task.phase == "active":
            await self._baselines_of(self.history).keep(WHOLE_TASK)
        async with self.lock:
            while self.history and self.session.is_loaded and not self.session.is_held:
                step = self.step()
                idle = self.session.is_idle and not self._awaits_turn and not self._lets_agent_wait(step)
                assignment = controller.advance(step, idle=idle, activity=list(self.activity.lines))
                changed = await self._record(step)
                self._match_work()
                if assignment:
                    await self._prompt(step, assignment)
                if not changed:
                    return

    def _lets_agent_wait(self, step: Transition) -> bool:
        """Whether the agent has ended its turn to wait for a job or a subagent, and may still do so."""
        has_subagents = any(not member.is_task_helper for member in self.session.family() if member is not self.session)
        has_jobs = bool(self.session.state.background_jobs)
        seconds = controller.patience(step) / 1000 if has_subagents or has_jobs else 0
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if seconds:
            self._timer = asyncio.get_running_loop().call_later(seconds, self.wake)
        return seconds > 0

    async def _prompt(self, step: Transition, assignment: Assignment) -> None:
        if assignment.kind != "plan":
            await self._baselines_of(step.history).keep(assignment.node or FINISH)
        attempt = step.run(assignment.node).attempt if assignment.node else step.task.revision
        if (assignment, attempt) != self._prompted_for:
            self._prompted_for = (assignment, attempt)
            self.activity.restart(now_ms())
        self.prompt_id = step.new_id(PROMPT)
        self._awaits_turn = True
        text = prompts.for_main(step.history, assignment)
        summary = f"supervised task: {prompts.in_brief(assignment)}"
        await self.session.send(JOB_NAME, text, self.prompt_id, "steer", summary=summary)

    def _match_work(self, ending: Work | None = None) -> None:
        wanted = controller.wanted_work(self.session.state)
        for work in [work for work in self._running if work not in wanted]:
            task = self._running.pop(work).task
            if work == ending:
                asyncio.get_running_loop().call_later(_SECONDS_TO_END, task.cancel)
            elif task is not asyncio.current_task():
                task.cancel()
        for work in wanted:
            if work not in self._running and self.history:
                runner = WorkRunner(self.session, self.history, self._baselines_of(self.history), work)
                self._running[work] = _Running(runner, self._spawn(partial(self._run, work, runner)))

    def _spawn(self, work: Callable[[], Awaitable[None]]) -> "asyncio.Task[None]":
        """Run work in the background. If it fails the person is called: the task would else look busy for ever."""

        async def guarded() -> None:
            try:
                await work()
            except Exception as error:
                self.session.host.note_fault(error)
                if self.session.is_loaded:
                    await self.decide(partial(controller.plugin_failed, error=f"{type(error).__name__}: {error}"))

        return self.session.host.spawn(guarded())

    async def _run(self, work: Work, runner: WorkRunner) -> None:
        rule = await runner.run()
        async with self.lock:
            if work in self._running and self._running[work].runner is runner and self.session.is_loaded:
                del self._running[work]
                step = self.step()
                rule(step)
                await self.commit(step)

    def _baselines_of(self, history: TaskHistory) -> Baselines:
        if not self._baselines or self._baselines.task_id != history.task.id:
            has_begun = history.has_unaccepted_work
            workspace = self.session.state.cwd or ""
            self._baselines = Baselines(self.session.id, history.task.id, workspace, work_has_begun=has_begun)
        return self._baselines
