"""Carrying out a `/task` command."""

from msgspec.structs import replace

from dsh_tui.i18n import _
from dsh_tui.plugin.job import Refusal
from dsh_tui.plugin.task.driver import TaskDriver
from dsh_tui.rules.task import commands, proposals
from dsh_tui.rules.task.commands import TaskLine
from dsh_tui.rules.task.transition import NotAllowed, Transition
from dsh_tui.state.task.records import CONSULTATION, OWN_NAMESPACE
from dsh_tui.units import now_ms


async def run_command(driver: TaskDriver, text: str) -> str:
    session = driver.session
    try:
        line = commands.parse_line(text)
        if line.verb == "consult":
            await session.host.create(CONSULTATION + session.id, session.state.cwd)
            return _("The consultation is session {id}").format(id=CONSULTATION + session.id)
        if line.verb != "status":
            async with driver.lock:
                await _change(driver, line)
    except NotAllowed as refusal:
        raise Refusal(str(refusal)) from None
    return commands.describe(driver.history)


async def start_headless(driver: TaskDriver, text: str) -> None:
    """A headless run has nobody to give further commands, so its one `/task` must set a task going."""
    try:
        if commands.parse_line(text).verb not in ("new", "resume"):
            raise Refusal(_("A headless run takes only /task new OBJECTIVE and /task resume."))
    except NotAllowed as refusal:
        raise Refusal(str(refusal)) from None
    await run_command(driver, text)


async def _change(driver: TaskDriver, line: TaskLine) -> None:
    state = driver.session.state
    if line.verb == "create-draft":
        draft = proposals.draft_to_start(state, line)
        await driver.commit(_new_task(driver, f"{draft.title}\n\n{draft.requirements}"))
        await driver.session.record(OWN_NAMESPACE, "draft", replace(draft, status="created"))
        return

    if line.verb == "new":
        step = _new_task(driver, line.text)
    elif line.verb == "repair":
        step = driver.step(proposals.task_to_repair(state, line))
        proposals.propose_repair(step, proposals.repair_in(line.text))
    elif line.verb in ("confirm-repair", "decline-repair"):
        step = driver.step(proposals.task_with_repair(state, line))
        proposals.decide_repair(step, confirmed=line.verb == "confirm-repair")
    else:
        step = driver.step(commands.task_to_control(state))
        commands.control(step, line)
    step.task.headless = driver.session.headless
    await driver.commit(step)


def _new_task(driver: TaskDriver, objective: str) -> Transition:
    session = driver.session
    # Nobody can approve a plan in a headless run, so whoever starts one there has approved ahead.
    step = commands.new_task(session.state, session.host.settings.task, now_ms(), objective, approved=session.headless)
    if not (session.is_idle or session.headless):
        raise NotAllowed(_("The agent is busy. Wait for its turn to end."))
    return step
