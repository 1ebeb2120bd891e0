"""All that one log says, once folded. Plain data, so that it can be cached and copied."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from dsh_tui.log.decode import parse
from dsh_tui.log.events import ApprovalAsked, DamageKind, Header, Retry
from dsh_tui.log.shapes import Failure, Goal, TeamTask, Todo
from dsh_tui.state.gate import Gate
from dsh_tui.state.inbox import InboxMessage, SessionInbox
from dsh_tui.state.task.fold import Supervisor
from dsh_tui.state.watchdog import ChildNotes, Recovery

_TELLING_ARGUMENTS = (
    "command",
    "code",
    "file_path",
    "path",
    "pattern",
    "query",
    "url",
    "description",
    "objective",
    "plan",
)


class Tokens(Struct):
    input: int = 0
    output: int = 0
    cache_read: int = 0


class Call(Struct):
    call_id: str
    name: str
    arguments: str = "{}"
    time: int = 0

    @property
    def fields(self) -> dict[str, Any]:
        return parse(self.arguments, dict[str, Any]) or {}

    @property
    def gist(self) -> str:
        """The argument that says most about the call or, for a tool that we do not know, all of its words."""
        fields = self.fields
        telling = next((fields[key] for key in _TELLING_ARGUMENTS if isinstance(fields.get(key), str)), None)
        return telling or " · ".join(islice(_words_in(fields), 20))

    @property
    def purpose(self) -> str:
        description = self.fields.get("description")
        return description if isinstance(description, str) else self.gist


def _words_in(value: object, depth: int = 4) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth:
        for part in value.values() if isinstance(value, dict) else value:
            yield from _words_in(part, depth - 1)


class CutCall(Struct):
    """A call that a stop cut short. One that had `started` may have had effects."""

    call: Call
    started: bool


class Turn(Struct):
    number: int
    started: int
    ended: int = 0
    # None while the turn is open.
    end: str | None = None
    # Who aborted it.
    cause: str | None = None
    error: Failure | None = None
    cut: list[CutCall] = []


class Command(Struct):
    name: str
    args: str
    time: int
    # None until it is done; then `success` or `error`.
    kind: str | None = None
    text: str = ""


class WorkflowAgent(Struct):
    label: str
    child_id: str
    outcome: str | None = None


class Workflow(Struct):
    name: str
    agents: dict[int, WorkflowAgent] = {}
    stop_reason: str | None = None


class Flaw(Struct):
    """One kind of thing wrong with a log: how often, and where first."""

    count: int
    detail: str


class SessionState(Struct):
    header: Header | None = None
    title: str = ""
    cwd: str | None = None
    model: str = ""

    events: int = 0
    last_seq: int | None = None
    last_time: int = 0
    loaded_at: int = 0
    longest_silence: int = 0
    flaws: dict[str, Flaw] = {}
    # The kind of damage that is the latest thing in the log.
    ends_in_damage: DamageKind | None = None
    # Damage took events, and nothing since has shown whether a turn is open.
    in_doubt: bool = False

    turns: int = 0
    turn: Turn | None = None
    tool_calls: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    context_used: int = 0
    context_window: int | None = None
    last_said: str = ""
    # How a reviewer's activity is measured.
    evidence_reads: int = 0

    open_calls: dict[str, Call] = {}
    approvals: dict[str, ApprovalAsked] = {}
    jobs: dict[str, str] = {}
    retry: Retry | None = None
    inbox: SessionInbox = field(default_factory=SessionInbox)
    schedules: dict[str, str] = {}
    # The latest few of each, by id.
    commands: dict[str, Command] = {}
    decided: dict[str, str] = {}

    todos: list[Todo] = []
    team_tasks: dict[str, TeamTask] = {}
    workflows: dict[str, Workflow] = {}
    goal: Goal | None = None
    goal_changed: int = 0
    # A guess: the host keeps it in memory only.
    goal_armed: bool = False
    # task-control, as far as its commands' replies tell. Its state file knows better, but only of the present.
    control: Literal["none", "pausing", "paused"] = "none"
    control_command: Command | None = None

    gate: Gate = field(default_factory=Gate)
    recovery: Recovery = field(default_factory=Recovery)
    children: dict[str, ChildNotes] = {}
    supervisor: Supervisor = field(default_factory=Supervisor)

    @property
    def name(self) -> str:
        """What to call the session: its title, or failing that its label as a subagent, or its task."""
        history = self.supervisor.current
        return self.title or self.recovery.label or (history.task.title if history else "")

    @property
    def turn_open(self) -> bool:
        return self.turn is not None and self.turn.end is None

    @property
    def cut_calls(self) -> list[CutCall]:
        """What the end of the last turn cut short."""
        return self.turn.cut if self.turn and self.turn.end else []

    @property
    def is_subagent(self) -> bool:
        return self.header is not None and self.header.subagent_of is not None

    @property
    def open_todos(self) -> list[str]:
        return [todo.content for todo in self.todos if todo.status in ("pending", "in_progress")]

    @property
    def queued(self) -> list[tuple[str, InboxMessage]]:
        """Waiting messages, each with its target: `next-step` steers, `next-turn` queues."""
        return [(message.target, message) for message in self.inbox.waiting]

    def has_reached(self, seq: int | None) -> bool:
        """Whether the log goes as far as a host's sequence number."""
        return (self.last_seq or 0) >= (seq or 0)

    def has_request(self, request_id: str) -> bool:
        """Whether a message sent under this request id is among the latest in the log."""
        return self.inbox.by_request(request_id) is not None

    def flag(self, kind: str, detail: object = "") -> None:
        self.flaws.setdefault(kind, Flaw(0, str(detail)[:200])).count += 1


pack_state = msgspec.msgpack.Encoder().encode
unpack_state = msgspec.msgpack.Decoder(SessionState).decode
