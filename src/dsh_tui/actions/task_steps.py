"""What is sent to the supervisor as a command, and what its refusals mean."""

from __future__ import annotations

from dataclasses import dataclass

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.steps import IN_EFFECT, Channel, Command, Lapsed, Outcome, Receipt, Sent, Step, in_effect_if
from dsh_tui.errors import Problem
from dsh_tui.host.errors import AgentBusy, HostDown, Refused
from dsh_tui.i18n import _
from dsh_tui.state.task.records import Task

# Just after a plan passes its review, the agent is still writing a closing reply.
_CLOSING_REPLY_SECONDS = 10
_NEED_AN_IDLE_AGENT = ("approve", "resume")


def guard_of(task: Task) -> str:
    return f"{task.id}:{task.revision}"


def guarded(verb: str, task: Task, text: str = "") -> TaskCommand:
    """The supervisor refuses it unless the task and its revision are still these. Only our plugin takes a `text`."""
    line = f"/task {verb} {task.id} {task.revision} {text}".rstrip()
    return TaskCommand(line, seen=guard_of(task), is_ours=task.is_ours)


@dataclass(frozen=True)
class TaskCommand(Command):
    """A `/task` command. Its reply is cut to the first line."""

    seen: str = ""
    is_ours: bool = False

    async def send(self, via: Channel, sent: Sent) -> Receipt:
        if self.line.split()[1] in _NEED_AN_IDLE_AGENT and not self.is_ours:
            await via.until(lambda context: not context.link.running, _CLOSING_REPLY_SECONDS)
        try:
            receipt = await super().send(via, sent)
        except Refused as refusal:
            raise _explained(refusal) from None
        return receipt._replace(text=receipt.text.partition("\n")[0])

    def judge(self, context: ActionContext, *, succeeded: bool) -> Outcome | None:
        if succeeded:
            return IN_EFFECT
        # Our plugin's tasks also move on by themselves, so there a new revision proves nothing.
        if self.is_ours or not self.seen or not context.report.task:
            return None
        return in_effect_if(guard_of(context.report.task.task) != self.seen)


def _explained(refusal: Refused) -> Problem:
    if "任务状态已变化" in refusal.detail:
        return Problem(_("The task has changed since you saw it, so nothing was done. Look at it again."))
    if "already has active work" in refusal.detail:
        return AgentBusy(refusal.address, refusal.detail)
    if "task or inbox changed" in refusal.detail:
        return Problem(_("The task's state was saved, but the agent did not start. Resume the task."))
    return refusal


@dataclass(frozen=True)
class AwaitReply(Step):
    """A step that holds the next one back until the agent has answered the message before it."""

    @property
    def text(self) -> str:
        return _("then, once the agent has replied:")

    async def send(self, via: Channel, sent: Sent) -> None:
        def replied(context: ActionContext) -> bool:
            return context.state.has_request(sent.request_id) and not context.state.queued and not context.running

        via.advance(sent, Outcome("waiting", _("The task is resumed once the agent has replied.")))
        await via.until(lambda context: context.cold or replied(context))
        context = via.context
        if context.cold:
            raise HostDown(sent.before.link.address)
        if context.state.turn and context.state.turn.end != "completed":
            raise Lapsed(_("The agent's reply did not finish, so the task was not resumed."))


@dataclass(frozen=True)
class Consult(Step):
    """Open the session in which a person talks with the supervisor about the task."""

    @property
    def text(self) -> str:
        return "/task consult"

    async def send(self, via: Channel, sent: Sent) -> Receipt:
        reply = await via.client.load_and_execute(via.session_id, self.text)
        headline = reply.text.partition("\n")[0]
        sent.opens = headline.rpartition(" ")[2]
        return Receipt(reply.command_id, headline)
