"""The things that can be sent. Each knows its exact wording, how it is sent, and how the log shows its effect."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol
from uuid import uuid4

from dsh_tui.actions.context import ActionContext
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.state.inbox import InboxMessage
from dsh_tui.state.pause import Mode
from dsh_tui.state.recent import EXCERPT
from dsh_tui.state.session import LoggedCommand
from dsh_tui.units import now_ms

if TYPE_CHECKING:
    from dsh_tui.host.answers import Reply
    from dsh_tui.host.client import HostClient
    from dsh_tui.host.models import Delivery

Check = Callable[[ActionContext], object]
# What the log says when the caller hung up. The handler ran to its end all the same.
_HUNG_UP = "This operation was aborted"
_TAKEN_WITHIN_MS = 10_000


# `waiting`: held back until a safe point or an idle agent. `queued`: the host has it, and the model will get it later.
# `lapsed`: withdrawn, or overtaken by events.
Stage = Literal["waiting", "sent", "accepted", "queued", "in-effect", "refused", "unknown", "lapsed"]


class Outcome(NamedTuple):
    """How far something that was sent has come."""

    stage: Stage
    detail: str = ""


IN_EFFECT = Outcome("in-effect")


def in_effect_if(has_happened: object) -> Outcome | None:
    """The outcome of a step that has only one, once it shows. None means that it does not show yet."""
    return IN_EFFECT if has_happened else None


@dataclass(eq=False)
class ActionResult:
    """The record of one thing that was sent. It is kept current until its outcome is known."""

    label: str
    # The exact wording of each step.
    lines: tuple[str, ...]
    # The session and its project.
    about: str = ""
    stage: Stage = "sent"
    detail: str = ""
    began: int = field(default_factory=now_ms)
    changed: int = field(default_factory=now_ms)
    # A session that it made or opened, to attach to.
    opens: str = ""

    @property
    def under_way(self) -> bool:
        return self.stage in ("waiting", "sent", "accepted")

    @property
    def succeeded(self) -> bool:
        return self.stage in ("in-effect", "queued")


@dataclass(eq=False, kw_only=True)
class Sent(ActionResult):
    """A result, with what its steps need in order to find their effect in the log."""

    # How things stood when it was sent.
    before: ActionContext
    # Goes out with a message, so that the log can show it even if the host's answer is lost.
    request_id: str = field(default_factory=lambda: f"dshmon-{uuid4()}")


class Channel(Protocol):
    """All that a step may use while it is sent: one session, and the host that holds it."""

    @property
    def session(self) -> Session: ...

    @property
    def session_id(self) -> str: ...

    @property
    def client(self) -> HostClient:
        """The connected host. With no connection, this raises the problem that says why."""

    @property
    def context(self) -> ActionContext:
        """How things stand now."""

    async def until(self, condition: Check, timeout: float | None = None) -> bool:
        """Wait for the condition. Return False if the time ran out first."""

    async def refresh(self) -> None:
        """Let the log catch up with the host."""

    def advance(self, result: ActionResult, outcome: Outcome) -> None:
        """Tell the user how far the sending has come."""


class Receipt(NamedTuple):
    """What the host answered to a step."""

    id: str = ""
    text: str = ""


class Lapsed(Exception):
    """A step that waited has nothing left to do. The message says why."""


class Step(ABC):
    """One thing to send."""

    @property
    @abstractmethod
    def text(self) -> str:
        """Exactly what is sent, for the user to read first."""

    @property
    def patient(self) -> bool:
        """Whether its effect may take as long as a tool does."""
        return False

    @abstractmethod
    async def send(self, via: Channel, sent: Sent) -> Receipt | None: ...

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        """None while nothing shows. There is no receipt if the host's answer was lost."""
        return in_effect_if(receipt)


@dataclass(frozen=True)
class Worded(Step):
    """Only the wording of a step, where its controller does the sending by other means."""

    wording: str
    # Tells apart the steps that a relay keeps.
    number: int = 0

    @property
    def text(self) -> str:
        return self.wording

    async def send(self, via: Channel, sent: Sent) -> None:
        raise TypeError("this step is only its wording")


@dataclass(frozen=True)
class Load(Step):
    """Have the host load the session."""

    @property
    def text(self) -> str:
        return "commands/list"

    async def send(self, via: Channel, sent: Sent) -> None:
        listed = await via.client.load_commands(via.session_id)
        # The link may have listed them a moment earlier, before our plugin had added its own.
        await via.until(lambda context: set(listed) <= set(context.link.commands or ()), _TAKEN_WITHIN_MS / 1000)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return in_effect_if(not context.cold)


@dataclass(frozen=True)
class Command(Step):
    """Run a slash command."""

    line: str
    # Without one, the command's own success in the log is its effect.
    effect: Check | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return self.line

    async def send(self, via: Channel, sent: Sent) -> Receipt:
        reply = await via.client.load_and_execute(via.session_id, self.line)
        return Receipt(reply.command_id, reply.text)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        logged = context.state.commands.get(receipt.id) if receipt else self._look_up(context, sent)
        if logged is None:
            return None
        if logged.kind == "error" and _HUNG_UP not in logged.text:
            return Outcome("refused", logged.text)
        return self.judge(context, succeeded=logged.kind == "success")

    def judge(self, context: ActionContext, *, succeeded: bool) -> Outcome | None:
        """Once the log shows that the command began."""
        has_happened = self.effect(context) if self.effect else succeeded
        return in_effect_if(has_happened)

    def _look_up(self, context: ActionContext, sent: Sent) -> LoggedCommand | None:
        """With no receipt there is no id, so find the command by its words."""
        name, _space, args = self.line[1:].partition(" ")
        for key, command in context.state.commands.items():
            is_new = key not in sent.before.state.commands
            if is_new and command.name == name and command.args == args.strip()[:EXCERPT]:
                return command
        return None


@dataclass(frozen=True)
class Prompt(Step):
    """Send the agent a message."""

    message: str
    delivery: Delivery = "queue"

    @property
    def text(self) -> str:
        return f"session/prompt ({self.delivery}): {self.message}"

    async def send(self, via: Channel, sent: Sent) -> None:
        await via.client.load_and_prompt(via.session_id, self.message, self.delivery, sent.request_id)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return delivery_outcome(context, sent.request_id)


def delivery_outcome(context: ActionContext, request_id: str) -> Outcome | None:
    """That of the message with this request id, once the log shows it."""
    if message := context.state.inbox.by_request(request_id):
        return message_outcome(context, message)
    return None


def message_outcome(context: ActionContext, message: InboxMessage) -> Outcome | None:
    """A message is in effect only once the model has been given it."""
    if message.delivery == "delivered":
        return IN_EFFECT
    if message.delivery == "withdrawn":
        return Outcome("lapsed", _("It was withdrawn before the model was given it."))
    if message.delivery == "lost":
        return message_lost()
    # An idle agent takes a message within moments, which is not worth a word.
    turn = context.state.turn
    behind_a_turn = turn is not None and turn.end is None and turn.started < message.time
    held_up = (behind_a_turn and not message.taken) or context.now - message.time > _TAKEN_WITHIN_MS
    if held_up:
        return Outcome("queued", when_read(context, message.target))
    return None


def message_lost() -> Outcome:
    return Outcome("lapsed", _("The turn ended before the model was given it. Resume sends it again."))


def when_read(context: ActionContext, target: str) -> str:
    """When the model will be given a message that waits for its `next-step` or its `next-turn`."""
    # Our plugin pauses a turn without ending it, and the rest of that turn comes first.
    if context.running and target == "next-turn":
        return _("It will be read when this turn has ended.")
    if not context.running or context.report.pause.state == "paused":
        return _("It will be read when the agent next runs.")
    if context.link.pending:
        return _("It will be read once the agent's request has been answered.")
    if context.state.open_calls:
        return _("It will be read when the running tool has finished.")
    return _("It will be read when the model has finished this reply.")


@dataclass(frozen=True)
class Answer(Step):
    """Answer an approval or a question that the agent waits on."""

    request_id: str
    reply: Reply
    wording: str
    call_id: str = ""
    # For a tool approval, what the log must say was decided.
    decision: str = ""

    @property
    def text(self) -> str:
        return self.wording

    async def send(self, via: Channel, sent: Sent) -> None:
        await via.client.answer(self.request_id, self.reply)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        state = context.state
        if (state.last_seq or 0) <= (sent.before.link.seq or 0):
            return None
        if self.decision:
            decided = state.decided.get(self.call_id)
            if decided is None:
                return None
            if decided == self.decision:
                return IN_EFFECT
            return Outcome("refused", _("It was settled elsewhere first, as {decision}.").format(decision=decided))
        if state.turn and any(cut.call.call_id == self.call_id for cut in state.turn.cut):
            return Outcome("lapsed", _("The turn was cut short before it took the answer."))
        if self.call_id in state.open_questions:  # the host says yes to a late answer too
            return Outcome("lapsed", _("The question's time ran out first. Answer it again."))
        same_host = state.loaded_at == sent.before.state.loaded_at
        return in_effect_if(same_host and self.call_id not in state.open_calls)


@dataclass(frozen=True)
class HostCall(Step):
    """One of the host's own calls. Two are equal if their wording is, so that must say all that is sent."""

    wording: str
    call: Callable[[HostClient], Awaitable[object]] = field(compare=False)
    effect: Callable[[ActionContext], Outcome | None] = field(compare=False)

    @property
    def text(self) -> str:
        return self.wording

    async def send(self, via: Channel, sent: Sent) -> None:
        await self.call(via.client)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return self.effect(context)


def once(condition: Check) -> Callable[[ActionContext], Outcome | None]:
    """The effect of a call that is in effect once the log shows a condition."""
    return lambda context: in_effect_if(condition(context))


@dataclass(frozen=True)
class PanelAction(Step):
    """Call one of the actions of the third party's supervisor panel."""

    action: str
    fields: Mapping[str, object]
    effect: Check = field(compare=False)

    @property
    def text(self) -> str:
        return "POST /api/task-supervisor " + json.dumps({"action": self.action, **self.fields}, ensure_ascii=False)

    async def send(self, via: Channel, sent: Sent) -> None:
        await via.client.panel_action(via.session_id, self.action, **self.fields)

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return in_effect_if(self.effect(context))


@dataclass(frozen=True)
class SaveDefault(Step):
    """Store what dsh-task-control does on a bare `/pause`."""

    mode: Mode

    @property
    def text(self) -> str:
        return "POST /task-control/settings " + json.dumps(self._settings)

    @property
    def _settings(self) -> dict[str, str]:
        return {
            "defaultMode": "force" if self.mode == "force" else "safe",
            "safeReasoning": "stop" if self.mode == "safe-stop" else "wait",
        }

    async def send(self, via: Channel, sent: Sent) -> None:
        from dsh_tui.host.models import PauseSettings

        await via.client.set_pause_settings(PauseSettings.model_validate(self._settings))
        await via.refresh()

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        return in_effect_if(context.setup.default_mode == self.mode)
