"""The tools of each agent of a task: the main one, a worker, a reviewer and the consultation."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from msgspec import Struct

from dsh_tui.plugin.channel import HostCallFailed
from dsh_tui.plugin.host import HostedSession
from dsh_tui.plugin.job import NoArguments, Refusal, Tool, ToolAnswer
from dsh_tui.plugin.task.driver import TaskDriver
from dsh_tui.rules.task import prompts, proposals, reviews, tools
from dsh_tui.rules.task.commands import TaskLine
from dsh_tui.rules.task.controller import Work
from dsh_tui.rules.task.transition import NotAllowed, Transition
from dsh_tui.state.task.records import OWN_NAMESPACE

_SHELL_SECONDS = 120
_SHELL_OUTPUT = 16_000


def main_tools(driver: TaskDriver) -> list[Tool]:
    return [
        _deciding(driver, "task_submit_plan", tools.PlanArguments, tools.submit_plan),
        _deciding(driver, "task_start_node", tools.StartArguments, tools.start_node, concludes_turn=False),
        _deciding(driver, "task_report_stage", tools.ReportArguments, tools.report_node),
        _deciding(driver, "task_rework_node", tools.ReworkArguments, tools.rework_node),
        _deciding(driver, "task_request_completion", tools.CompletionArguments, tools.request_completion),
        _shell(driver.session),
    ]


def child_tools(driver: TaskDriver, child: HostedSession, work: Work) -> list[Tool]:
    if work.kind == "worker":
        report = partial(tools.report_node, own_node=work.subject)
        rework = partial(tools.rework_node, own_node=work.subject)
        return [
            _deciding(driver, "task_report_stage", tools.ReportArguments, report, work),
            _deciding(driver, "task_rework_node", tools.ReworkArguments, rework, work),
            _shell(child),
        ]

    def give_verdict(step: Transition, arguments: tools.VerdictArguments) -> str:
        reviews.decide(step, step.job(work.subject), arguments.verdict, arguments.findings)
        return "The verdict is recorded."

    return [_deciding(driver, "task_review_decision", tools.VerdictArguments, give_verdict, work), _shell(child)]


def consultation_tools(session: HostedSession, main: Callable[[], Awaitable[TaskDriver]]) -> list[Tool]:
    """`main` gives the driver of the session that is being talked about, loading it if need be."""

    async def status(_arguments: NoArguments) -> str:
        return prompts.for_consultation((await main()).history)

    async def propose_draft(arguments: proposals.DraftArguments) -> str:
        driver = await main()
        async with driver.lock:
            await driver.session.record(OWN_NAMESPACE, "draft", proposals.next_draft(driver.session.state, arguments))
        return "The draft is saved. The person can start it from the task's menu."

    async def propose_repair(arguments: proposals.RepairArguments) -> str:
        driver = await main()
        async with driver.lock:
            try:
                step = driver.step(proposals.task_to_repair(driver.session.state, TaskLine("repair")))
                repair = proposals.propose_repair(step, arguments)
            except NotAllowed as refusal:
                raise Refusal(str(refusal)) from None
            await driver.commit(step)
        return f"It is proposed, and waits for the person. It would redo: {', '.join(repair.affected_node_ids)}."

    return [
        _tool("task_status", NoArguments, status),
        _tool("task_propose_draft", proposals.DraftArguments, propose_draft),
        _tool("task_propose_repair", proposals.RepairArguments, propose_repair),
        _shell(session),
    ]


def _tool(name: str, arguments: type[Struct], run: Callable[[Any], Awaitable[str | ToolAnswer]]) -> Tool:
    return Tool(name, prompts.TOOL_DESCRIPTIONS[name], arguments, run)


def _deciding(
    driver: TaskDriver,
    name: str,
    arguments: type[Struct],
    rule: Callable[[Transition, Any], str],
    work: Work | None = None,
    *,
    concludes_turn: bool = True,
) -> Tool:
    async def run(given: Struct) -> ToolAnswer:
        return ToolAnswer(await driver.decide(lambda step: rule(step, given), for_work=work), concludes_turn)

    return _tool(name, arguments, run)


def _shell(session: HostedSession) -> Tool:
    async def run(arguments: tools.ShellArguments) -> str:
        try:
            ran = await session.run_check(arguments.command, _SHELL_SECONDS, read_only=True)
        except HostCallFailed as error:
            raise Refusal(f"The command was not run. Use read, glob and grep instead. {error}") from None
        output = prompts.command_output(ran.stdout, ran.stderr, _SHELL_OUTPUT)
        if ran.timed_out:
            return f"{output}\n[timed out after {_SHELL_SECONDS * 1000}ms]"
        if ran.exit_code is None:
            return f"{output}\n[killed by signal: unknown]"
        return f"{output}\n[exit code: {ran.exit_code}]"

    return _tool("task_shell", tools.ShellArguments, run)
