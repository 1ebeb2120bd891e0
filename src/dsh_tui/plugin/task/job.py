"""The task job's hooks: which part each session plays in a task, what it is offered, and what it may do."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from dsh_tui.i18n import _
from dsh_tui.log import events
from dsh_tui.log.shapes import Message
from dsh_tui.plugin.host import Host, HostedSession
from dsh_tui.plugin.job import Job, Refusal, Setup, SlashCommand
from dsh_tui.plugin.task import toolsets
from dsh_tui.plugin.task.command import run_command, start_headless
from dsh_tui.plugin.task.driver import JOB_NAME, PROMPT, TaskDriver
from dsh_tui.plugin.task.progress import ProgressWatch
from dsh_tui.rules.task import access, commands, controller, prompts
from dsh_tui.state.messages import Sender, sender_of
from dsh_tui.state.plugin import COMMAND_MARK, NAMESPACE
from dsh_tui.state.session import Call, SessionState
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import CONSULTATION, REVIEWER, WORKER
from dsh_tui.store.plugin_status import JobStatus


class TaskJob(Job):
    """The job of supervised tasks. It gives each main session a `TaskDriver`."""

    name = JOB_NAME

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        # By the id of a loaded session.
        self._drivers: dict[str, TaskDriver] = {}
        self._watches: dict[str, ProgressWatch] = {}
        # A headless run has one prompt. These say whether that has been read, and why its `/task` was refused.
        self._has_read_prompt = False
        self._refusal = ""

    def status(self) -> JobStatus:
        if "task" in self.host.others.commands:
            return "aside"
        return "on"

    def setup(self, session: HostedSession) -> Setup:
        if not self._serves(session):
            return Setup()
        if session.id.startswith(CONSULTATION):
            main = partial(self._loaded_driver, session.id.removeprefix(CONSULTATION))
            tools = toolsets.consultation_tools(session, main)
            return Setup(tools, sections={"consultation": prompts.CONSULTATION}, checks_calls=True)
        driver = self._drivers.get(session.root.id)
        if _is_task_child(session):
            tools = []
            if driver and (work := driver.work_of(session)):
                tools = toolsets.child_tools(driver, session, work)
            return Setup(tools, checks_calls=True, checks_steps=True)
        if not driver:
            return Setup()

        task = driver.history.task if driver.history else None
        supervised = task is not None and task.enabled and not task.finished
        if session is not driver.session:
            return Setup(checks_calls=supervised)
        description = _("Run a supervised task: plan, approve, check and review") + COMMAND_MARK
        command = SlashCommand("task", description, commands.HINT, partial(run_command, driver))
        return Setup(
            toolsets.main_tools(driver) if supervised else [],
            [command],
            checks_calls=supervised,
            checks_steps=supervised or self._awaits_headless_prompt(session),
        )

    async def loaded(self, session: HostedSession) -> None:
        if session.requested_id not in (None, session.id):
            await self._note_real_id(session)
        if session.state.is_subagent or session.id.startswith(CONSULTATION):
            return
        driver = self._drivers[session.id] = TaskDriver(session)
        if driver.history:
            await driver.decide(partial(controller.recover, boot=self.host.settings.gate, headless=session.headless))

    async def unloaded(self, session: HostedSession) -> None:
        self._watches.pop(session.id, None)
        driver = self._drivers.get(session.id)
        if driver and driver.session is session:
            del self._drivers[session.id]
            driver.close()
        elif session.parent:
            await self.idle(session.root)  # the main agent may have been waiting for this subagent

    def changed(self, session: HostedSession, event: events.Event) -> None:
        if watch := self._watches.get(session.id):
            watch.on_event(event)
        if driver := self._drivers.get(session.id):
            if isinstance(event, events.TurnEnd):
                driver.turn_ended()
            elif isinstance(event, events.SupervisorRecord) and event.data.namespace == NAMESPACE:
                driver.wake()

    async def idle(self, session: HostedSession) -> None:
        if driver := self._drivers.get(session.id):
            driver.wake()

    async def before_call(self, session: HostedSession, call: Call) -> str | None:
        driver = self._drivers.get(session.root.id)
        history = driver.history if driver else None
        if session.id.startswith(CONSULTATION):
            return access.refusal_for_reader(call.name)
        if not _is_task_child(session):
            if history is None:
                return None
            return access.refusal_for_main(history, call.name)
        work = driver.work_of(session) if driver else None
        if history and work and work.kind == "worker":
            stage = history.nodes.stages[work.subject]
            return access.refusal_for_worker(stage, call.name, _file_named(call, session))
        return access.refusal_for_reader(call.name)

    async def before_step(self, session: HostedSession, messages: list[Message]) -> dict[str, str | None]:
        driver = self._drivers.get(session.root.id)
        is_main = driver is not None and session is driver.session
        if not driver or not (is_main or _is_task_child(session)):
            return {}
        may_be_a_command = is_main and self._awaits_headless_prompt(session)
        if may_be_a_command and (edits := await self._headless_command(driver, messages)):
            return edits
        if driver.history:
            if session.id not in self._watches:
                self._watches[session.id] = ProgressWatch(driver, session)
            await self._watches[session.id].before_step(messages)
        current = driver.prompt_id if driver.assignment else ""
        return {message.id: None for message in messages if message.id.startswith(PROMPT) and message.id != current}

    def busy(self, session: HostedSession) -> bool:
        history = controller.own_task(session.state)
        return history is not None and history.task.under_way and not session.is_held

    def exit_code(self, session: HostedSession) -> int | None:
        if self._refusal:
            return 2
        history = _task_of_this_run(session.state)
        if not history:
            return None
        if history.task.phase != "complete":
            return 1
        return 0

    def parting_words(self, session: HostedSession) -> str:
        if self._refusal:
            return self._refusal
        if history := _task_of_this_run(session.state):
            return commands.describe(history)
        return ""

    def wants_revival(self, state: SessionState) -> bool:
        history = controller.own_task(state)
        if not (history and state.header) or history.task.headless:
            return False
        return history.task.under_way and history.task.driven_in == state.header.id

    def _serves(self, session: HostedSession) -> bool:
        """Beside dsh-task-supervisor we keep only the sessions whose task is ours, since it cannot take those over."""
        driver = self._drivers.get(session.root.id.removeprefix(CONSULTATION))
        return self.status() == "on" or (driver is not None and driver.history is not None)

    async def _note_real_id(self, child: HostedSession) -> None:
        """DSH 0.1.5 names its subagents itself."""
        driver = self._drivers.get(child.root.id)
        if driver and (work := driver.work_of(child)):
            with suppress(Refusal):  # the task has moved on
                await driver.decide(
                    partial(controller.child_was_renamed, work=work, session_id=child.id), for_work=work
                )

    async def _loaded_driver(self, session_id: str) -> TaskDriver:
        if session_id not in self._drivers:
            await self.host.load(session_id)
        if session_id not in self._drivers:
            raise Refusal("The task's session could not be loaded.")
        return self._drivers[session_id]

    def _awaits_headless_prompt(self, session: HostedSession) -> bool:
        return session.headless and not self._has_read_prompt and self._serves(session)

    async def _headless_command(self, driver: TaskDriver, messages: list[Message]) -> dict[str, str | None]:
        """`dsh headless` has no commands: it would give the model `/task ...` as text."""
        session = driver.session
        typed = next((message for message in messages if sender_of(message) is Sender.HUMAN), None)
        if not typed:
            return {}
        self._has_read_prompt = True
        words = typed.text.split(maxsplit=1)
        # A process that starts again in the middle of a run finds the task set going already.
        if words[:1] != ["/task"] or (driver.history and driver.history.task.under_way):
            await session.refresh()
            return {}
        try:
            await start_headless(driver, typed.text.lstrip().removeprefix("/task").lstrip())
        except Refusal as refusal:
            self._refusal = str(refusal)
            return {typed.id: None}
        # This step's tools are chosen already. The message waits for the controller's prompt, which has ours.
        await session.put_back(typed.id)
        return dict.fromkeys(message.id for message in messages)


def _is_task_child(session: HostedSession) -> bool:
    return (session.requested_id or session.id).startswith((WORKER, REVIEWER))


def _task_of_this_run(state: SessionState) -> TaskHistory | None:
    """A headless run may resume a session whose task ended long ago."""
    history = controller.own_task(state)
    if history and history.last_update >= state.loaded_at:
        return history
    return None


def _file_named(call: Call, session: HostedSession) -> str | None:
    """The file that a call would write, relative to the workspace and with links followed. None if it is elsewhere."""
    path = call.fields.get(access.FILE_WRITERS.get(call.name, ""))
    # After a link, the host and the system would not agree on where `..` leads.
    if not isinstance(path, str) or ".." in Path(path).parts or not session.state.cwd:
        return None
    with suppress(ValueError):
        workspace = os.path.realpath(session.state.cwd)
        return str(Path(os.path.realpath(Path(workspace, path))).relative_to(workspace))
    return None
