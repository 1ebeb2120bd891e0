"""What a job is: one duty of the plugin, with the hooks that it may use and what it offers a session."""

from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from dsh_tui.log.events import Event
from dsh_tui.log.shapes import Message
from dsh_tui.plugin.host import Host, HostedSession
from dsh_tui.state.session import Call, SessionState
from dsh_tui.store.plugin_status import JobStatus


class Refusal(Exception):
    """A tool or a command refuses. The text is the error that the model or the person gets."""


class ToolAnswer(Struct, rename="camel"):
    """What one of our tools answers to the model."""

    text: str
    # End the turn without asking the model again.
    concludes_turn: bool = False


class NoArguments(Struct):
    pass


class Tool(Struct):
    """A tool that a job gives to the model."""

    name: str
    description: str
    # `run` gets one of these, or is not called.
    arguments: type[Struct]
    run: Callable[[Any], Awaitable[str | ToolAnswer]]

    @property
    def parameters(self) -> object:
        """The JSON schema of its arguments, in one piece: not every model follows a reference."""
        return _schema_of(self.arguments)


@cache
def _schema_of(arguments: type[Struct]) -> object:
    (schema,), definitions = msgspec.json.schema_components([arguments], ref_template="{name}")

    def inline(part: object) -> object:
        if isinstance(part, list):
            return [inline(item) for item in part]
        if not isinstance(part, dict):
            return part
        whole = definitions.get(part.get("$ref", ""), {}) | part
        return {key: inline(value) for key, value in whole.items() if key != "$ref"}

    return inline(schema)


class SlashCommand(Struct):
    """A command that a job gives to the person."""

    name: str
    description: str
    hint: str
    # Gets what was typed after the name, and returns the reply.
    run: Callable[[str], Awaitable[str]]


class Setup(Struct):
    """What one job offers one session just now."""

    tools: list[Tool] = []
    commands: list[SlashCommand] = []
    # Parts of the system prompt, by name.
    sections: dict[str, str] = {}
    # Whether the host must ask `before_call` and `before_step`. Otherwise it never waits for this process.
    checks_calls: bool = False
    checks_steps: bool = False
    # Whether a subagent must wait for `idle` to return before it settles and tells its parent.
    settles_after_idle: bool = False


class Job:
    """One of the things that the plugin does, as a set of hooks.

    A job keeps what it knows in records, so that a new process can go on from the log alone.
    """

    name: ClassVar[str]

    def __init__(self, host: Host) -> None:
        self.host = host

    def status(self) -> JobStatus:
        """Whether it is `on`, is `off` in the config, or stands `aside` for a third party's plugin."""
        return "on"

    def setup(self, session: HostedSession) -> Setup:
        """Asked when a session loads, and after each record, tool and command."""
        return Setup()

    async def loaded(self, session: HostedSession) -> None:
        """The host loaded the session, or this process has just started. The host waits a few seconds for this."""

    def changed(self, session: HostedSession, event: Event) -> None:
        """A new event has been folded into the session's state."""

    async def idle(self, session: HostedSession) -> None:
        """The agent's last turn has ended, and no other follows by itself."""

    async def unloaded(self, session: HostedSession) -> None:
        """The host has let the session go. For a subagent, this means that it has settled."""

    async def before_call(self, session: HostedSession, call: Call) -> str | None:
        """Return a reason to refuse the call."""
        return None

    async def before_step(self, session: HostedSession, messages: list[Message]) -> dict[str, str | None]:
        """Return new texts for the step's messages, by id. None drops a message."""
        return {}

    def busy(self, session: HostedSession) -> bool:
        """Whether `dsh headless` should stay, although its agent is idle."""
        return False

    def exit_code(self, session: HostedSession) -> int | None:
        """What `dsh headless` should exit with if it ended now, if not with its own code."""
        return None

    def parting_words(self, session: HostedSession) -> str:
        """What `dsh headless` should print to standard error before it exits."""
        return ""

    def wants_revival(self, state: SessionState) -> bool:
        """Whether a session that an earlier host left should be loaded again."""
        return False
