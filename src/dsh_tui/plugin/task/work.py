"""Running one piece of a task's work in the host: a check, a worker or a reviewer.

Each function returns the rule that takes its result in. The driver applies that only if the work is still wanted.
"""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from dsh_tui.log.shapes import failure_text
from dsh_tui.plugin.channel import HostCallFailed
from dsh_tui.plugin.host import ChildEnd, HostedSession
from dsh_tui.plugin.task.baselines import Baselines, SeenChanges
from dsh_tui.rules.task import access, controller, life, prompts, reviews
from dsh_tui.rules.task.controller import Work
from dsh_tui.rules.task.transition import Transition
from dsh_tui.state.session import Turn
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import Check
from dsh_tui.units import now_ms

Rule = Callable[[Transition], object]

# How much of a check's output is recorded. A failure's is what the next attempt works from.
_OUTPUT_OF_A_FAILURE = 6000
_OUTPUT_OF_A_PASS = 1500
_SECONDS_UNTIL_A_FREE_PLACE = 0.5


class WorkRunner:
    """Runs one worker, review or check, and returns the rule that takes in its result."""

    def __init__(self, session: HostedSession, history: TaskHistory, baselines: Baselines, work: Work) -> None:
        self._session = session
        self._host = session.host
        self._history = history
        self._baselines = baselines
        self._work = work
        # The worker's or the reviewer's session, once the host has made it.
        self.child: HostedSession | None = None

    async def run(self) -> Rule:
        await self._not_held()
        match self._work.kind:
            case "worker":
                return await self._worker()
            case "review":
                return await self._review()
        try:
            if self._work.kind == "check":
                return await self._check()
            return await self._final_checks()
        except HostCallFailed as error:
            return partial(life.pause, reason="check-fault", detail=str(error))

    async def _check(self) -> Rule:
        node_id = self._work.subject
        check = await self._run_check(node_id)
        doubts = []
        if check is None or check.passed:
            doubts = (await self._changes_of(node_id)).doubts
        return partial(controller.node_checked, node_id=node_id, check=check, doubts=doubts)

    async def _final_checks(self) -> Rule:
        """One at a time, as they may share files. A command that several nodes have runs once."""
        by_command: dict[str, Check] = {}
        checks = []
        for stage in list(self._history.nodes.stages.values()):
            await self._not_held()
            if check := by_command.get(stage.check or "") or await self._run_check(stage.id):
                by_command[check.command] = check
                attempt = self._history.nodes.runs[stage.id].attempt
                checks.append(replace(check, node=stage.id, attempt=attempt, final=True))
        changes = await self._baselines.all_changes()
        return partial(controller.all_checked, checks=checks, doubts=changes.doubts)

    async def _run_check(self, node_id: str) -> Check | None:
        command = self._history.nodes.stages[node_id].check
        if not command:
            return None
        started_at = now_ms()
        started = time.monotonic()
        ran = await self._session.run_check(command, self._host.settings.task.check_timeout_sec)
        milliseconds = int((time.monotonic() - started) * 1000)
        attempt = self._history.nodes.runs[node_id].attempt
        check = Check(node_id, attempt, command, ran.exit_code, timed_out=ran.timed_out, milliseconds=milliseconds)
        check.started = started_at
        limit = _OUTPUT_OF_A_PASS if check.passed else _OUTPUT_OF_A_FAILURE
        check.output = prompts.command_output(ran.stdout, ran.stderr, limit)
        return check

    async def _changes_of(self, node_id: str) -> SeenChanges:
        nodes = self._history.nodes
        only = nodes.stages[node_id].write_paths if nodes.runs[node_id].worker else []
        return await self._baselines.changes(node_id, only)

    async def _worker(self) -> Rule:
        node_id = self._work.subject
        await self._baselines.keep(node_id, self._history.nodes.stages[node_id].write_paths)
        prompt = prompts.for_worker(self._history, node_id)
        end = await self._run_child(f"worker: {node_id}", prompt, None, access.WORKER_TOOLS)
        if end.stop_reason == "aborted":
            return self._cut()
        failure = None
        if end.stop_reason != "completed":
            failure = f"The worker failed: {self._failure(end)}"
        return partial(controller.worker_ended, node_id=node_id, last_words=end.text[:2000], failure=failure)

    async def _review(self) -> Rule:
        """A verdict comes through the reviewer's tool, so whatever this returns is a fault."""
        job = self._session.state.supervisor.jobs[self._work.subject]
        changes = ""
        if job.kind == "stage":
            changes = (await self._changes_of(job.stage_id)).text
        elif job.kind == "completion":
            changes = (await self._baselines.all_changes()).text
        settings = self._host.settings.task
        label = f"review: {job.stage_id}"
        prompt = prompts.for_reviewer(self._history, job, changes)
        reviewer = asyncio.create_task(self._run_child(label, prompt, settings.reviewer_model, access.REVIEWER_TOOLS))
        deadline = asyncio.create_task(self._deadline(settings.review_timeout_sec))
        try:
            await asyncio.wait([reviewer, deadline], return_when=asyncio.FIRST_COMPLETED)
        finally:
            reviewer.cancel()
            deadline.cancel()
        if not reviewer.done():
            return self._fault("timeout", f"The reviewer gave no verdict in {settings.review_timeout_sec:g} seconds.")
        end = reviewer.result()
        if end.stop_reason == "aborted":
            return self._cut()
        if end.stop_reason == "completed":
            return self._fault("protocol-missing", f"The reviewer ended without a verdict. It said: {end.text[:500]}")
        return self._fault("provider", f"The reviewer failed: {self._failure(end)}")

    async def _deadline(self, seconds: float) -> None:
        """Return when the time is up. A pause stops the reviewer, so after one its time begins again."""
        while True:
            await self._not_held()
            try:
                await asyncio.wait_for(self._host.until(lambda: self._session.is_held), seconds)
            except TimeoutError:
                return

    async def _run_child(self, label: str, prompt: str, model: str | None, tools: tuple[str, ...]) -> ChildEnd:
        while True:
            try:
                return await self._session.run_child(self._work.child, label, prompt, model, list(tools))
            except HostCallFailed as error:
                if "subagent limit reached" not in str(error):
                    return ChildEnd(self._work.child, "error", str(error))
            await asyncio.sleep(_SECONDS_UNTIL_A_FREE_PLACE)

    async def _not_held(self) -> None:
        await self._host.until(lambda: not self._session.is_held)

    @property
    def _last_turn(self) -> Turn | None:
        return self.child.state.turn if self.child else None

    def _failure(self, end: ChildEnd) -> str:
        error = failure_text(self._last_turn.error) if self._last_turn else ""
        return (error or f"{end.stop_reason} {end.text}")[:1000]

    def _cut(self) -> Rule:
        by_person = self._last_turn is not None and self._last_turn.cause == "user"
        return partial(controller.child_was_cut, work=self._work, by_person=by_person)

    def _fault(self, code: str, message: str) -> Rule:
        return lambda step: reviews.fail(step, step.job(self._work.subject), code, message)
