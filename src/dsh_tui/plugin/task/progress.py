"""Watching one agent of a task between its steps, so that no turn runs on for ever."""

from contextlib import suppress

from dsh_tui.log import events
from dsh_tui.log.endings import ending_of
from dsh_tui.log.shapes import Message
from dsh_tui.plugin.host import HostedSession
from dsh_tui.plugin.job import Refusal
from dsh_tui.plugin.task.driver import JOB_NAME, TaskDriver
from dsh_tui.rules.task import prompts, reviews
from dsh_tui.rules.task.activity import Alarm, RecentCalls
from dsh_tui.rules.task.controller import Work
from dsh_tui.rules.task.transition import Transition
from dsh_tui.state.messages import Sender, sender_of
from dsh_tui.state.session import Call
from dsh_tui.state.task.records import ReviewJob
from dsh_tui.units import now_ms


class ProgressWatch:
    """Watches one agent's calls, and has it reviewed if it seems to be getting nowhere."""

    def __init__(self, driver: TaskDriver, session: HostedSession) -> None:
        self._driver = driver
        self._session = session
        self._is_main = session is driver.session
        self._activity = driver.activity if self._is_main else RecentCalls(now_ms())
        self._calls: dict[str, Call] = {}
        self._answers_a_person = False

    def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.ToolCall):
            self._calls[event.data.call_id] = Call(event.data.call_id, event.data.name, event.data.arguments)
        elif isinstance(event, events.ToolResult):
            if call := self._calls.pop(event.data.message.tool_call_id, None):
                self._activity.add(call, ending_of(call.name, event), event.data.message.text)
                if call.name == "ask_user_question":
                    self._activity.waited_until(event.time)
        elif isinstance(event, events.TurnEnd):
            self._calls.clear()
            self._answers_a_person = False

    async def before_step(self, messages: list[Message]) -> None:
        """Past a threshold, the step waits here for the review of the agent's progress."""
        if any(sender_of(message) is Sender.HUMAN for message in messages):
            # The step has taken a person's words from the inbox, and a crash during a long wait would lose them.
            self._answers_a_person = True
            return
        work = self._driver.work_of(self._session)
        assignment = self._driver.assignment if self._is_main else None
        self._activity.waited_until(self._driver.session.state.plugin.let_go_at)
        alarm = self._activity.alarm(now_ms())
        # The task may move on at any moment, and then there is nothing to look at.
        with suppress(Refusal):
            if work and work.kind == "review":
                await self._watch_reviewer(work)
            elif alarm and work:
                await self._have_reviewed(work.subject, alarm, work)
            elif alarm and assignment:
                await self._have_reviewed(assignment.node, alarm, None)
            elif alarm and self._is_main and not self._answers_a_person:
                await self._end_idle_turn()
        if not self._is_main and not self._driver.work_of(self._session):
            await self._session.stop_turn("the task no longer needs this session")

    async def _watch_reviewer(self, work: Work) -> None:
        if fault := self._activity.reviewer_fault():
            await self._driver.decide(
                lambda step: reviews.fail(step, step.job(work.subject), "decision-invalid", fault), for_work=work
            )

    async def _have_reviewed(self, node_id: str | None, alarm: Alarm, work: Work | None) -> None:
        calls = list(self._activity.lines)

        def look(step: Transition) -> ReviewJob | None:
            return reviews.review_progress(step, node_id, alarm.why, calls, stuck=alarm.stuck)

        review = await self._driver.decide(look, for_work=work)
        if review:
            jobs = self._driver.session.state.supervisor.jobs
            await self._session.host.until(lambda: not jobs[review.id].open or not self._session.is_loaded)
            decision = jobs[review.id].decision
            if decision and decision.verdict == "revise":
                advice = prompts.advice(decision.finding)
                summary = "supervised task: a reviewer's advice"
                await self._session.send(JOB_NAME, advice, f"task-advice-{review.id}", "steer", summary=summary)
        self._activity.restart(now_ms())

    async def _end_idle_turn(self) -> None:
        """The main agent has nothing to do, but goes on calling tools. The controller can prompt it only once idle."""

        def excuse(step: Transition) -> None:
            step.task.turns_seen = step.state.turns

        history = self._driver.history
        if history and history.task.under_way:
            await self._driver.decide(excuse)
            await self._session.stop_turn("the task has nothing for it to do now")
        self._activity.restart(now_ms())
