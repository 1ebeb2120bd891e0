"""All that one log says, once folded. Plain data, so that it can be cached and copied."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from dsh_tui.log.decode import parse
from dsh_tui.log.events import ApprovalAsked, DamageKind, Header, Retry
from dsh_tui.log.shapes import Failure, Goal, Schedule, TeamTask, Todo, Usage
from dsh_tui.state.checks import CheckRun
from dsh_tui.state.gate import Gate
from dsh_tui.state.inbox import InboxMessage, SessionInbox
from dsh_tui.state.loops import LoopWatch
from dsh_tui.state.plugin import PluginState
from dsh_tui.state.recent import EXCERPT
from dsh_tui.state.spending import Ledger, Tokens
from dsh_tui.state.task.fold import Supervisor
from dsh_tui.state.watchdog import ChildNotes, Recovery

ANSWER_LIMIT = 100_000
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
# Their result is a person's answer.
ASKING_TOOLS = frozenset({"ask_user_question", "exit_plan_mode"})


class Call(Struct, gc=False):
    """A call of a tool. `arguments` is JSON."""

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
    elif isinstance(value, dict):
        yield from _words_in(list(value.values()), depth)
    elif isinstance(value, list) and depth:
        for part in value:
            yield from _words_in(part, depth - 1)


class CutCall(Struct):
    """A call that a stop cut short. One that had `started` may have had effects."""

    call: Call
    started: bool


class Turn(Struct, gc=False):
    """One run of the agent, from a message to its last reply."""

    number: int
    started: int
    ended: int = 0
    # None while the turn is open.
    end: str | None = None
    # Who aborted it.
    cause: str | None = None
    error: Failure | None = None
    cut: list[CutCall] = []
    # What the end of the turn before it cut short.
    cut_before: list[CutCall] = []
    # The model's latest words in it, whole up to `ANSWER_LIMIT`.
    answer: str = ""
    # How long it has waited for a person, in waits that are over, and when the last of those ended.
    waited_ms: int = 0
    waited_until: int = 0


class RunningJob(Struct):
    """A command or other work that the host runs for the session, and that has not ended."""

    id: str
    kind: str
    label: str
    started: int
    # The call that started it.
    call_id: str = ""


class LoggedCommand(Struct):
    """A slash command that was run, and what it answered."""

    name: str
    args: str
    time: int
    # None until it is done; then `success` or `error`.
    kind: str | None = None
    text: str = ""


class WorkflowAgent(Struct):
    """A subagent that a workflow started."""

    label: str
    child_id: str
    outcome: str | None = None


class Workflow(Struct):
    """One run of the workflow tool."""

    name: str
    agents: dict[int, WorkflowAgent] = {}
    stop_reason: str | None = None


class Flaw(Struct):
    """One kind of thing wrong with a log: how often, and where first."""

    count: int
    detail: str


class SessionState(Struct, array_like=True, gc=False):
    """Everything that one log says of its session. The fold builds it, an event at a time."""

    header: Header | None = None
    title: str = ""
    cwd: str | None = None
    # Those of the latest request.
    provider: str = ""
    model: str = ""
    # The model that a person chose last. It counts from the next request on.
    selected_model: str = ""
    permission: str = ""
    plan_mode: bool = False
    # What it was first asked: a person's prompt, or a goal's objective.
    request: str = ""

    events: int = 0
    last_seq: int | None = None
    # The next event needs no checks if it has this seq, as nearly all do. With -1, none has.
    routine_seq: int = -1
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
    # Kept until the model replies in the next one.
    previous_turn: Turn | None = None
    # The length of its own turns that have ended, less their waits for a person.
    worked_ms: int = 0
    tool_calls: int = 0
    checks: list[CheckRun] = []
    # How a reviewer's activity is measured.
    evidence_reads: int = 0

    # The host's own count, which has inherited history in it and leaves compaction out.
    tokens: Tokens = field(default_factory=Tokens)
    ledger: Ledger = field(default_factory=Ledger)
    # Usage that the next report of usage replaces: in the ledger, and in the host's count.
    provisional_charge: Usage | None = None
    provisional_count: Usage | None = None
    context_used: int = 0
    context_window: int | None = None
    compacting_since: int | None = None

    open_calls: dict[str, Call] = {}
    approvals: dict[str, ApprovalAsked] = {}
    # Questions whose call timed out, by the call's id. The agent went on, and they can still be answered.
    open_questions: dict[str, Call] = {}
    jobs: dict[str, RunningJob] = {}
    # Subagents that another program runs, and that so have no log here: their labels, by id.
    external_subagents: dict[str, str] = {}
    retry: Retry | None = None
    inbox: SessionInbox = field(default_factory=SessionInbox)
    # Only hosts before 0.2.1 log them. `Report.schedules` has those of any host.
    schedules: dict[str, Schedule] = {}
    # The latest few of each, by id.
    commands: dict[str, LoggedCommand] = {}
    decided: dict[str, str] = {}

    todos: list[Todo] = []
    # The number of the turn that wrote them.
    todos_turn: int = 0
    team_tasks: dict[str, TeamTask] = {}
    workflows: dict[str, Workflow] = {}
    goal: Goal | None = None
    goal_changed: int = 0
    goal_round: int = 0
    # A guess: the host keeps it in memory only.
    goal_armed: bool = False
    # task-control, as far as its commands' replies tell. Its state file knows better, but only of the present.
    control: Literal["none", "pausing", "paused"] = "none"
    control_command: LoggedCommand | None = None

    loops: LoopWatch = field(default_factory=LoopWatch)
    gate: Gate = field(default_factory=Gate)
    recovery: Recovery = field(default_factory=Recovery)
    children: dict[str, ChildNotes] = {}
    plugin: PluginState = field(default_factory=PluginState)
    supervisor: Supervisor = field(default_factory=Supervisor)

    @property
    def name(self) -> str:
        """What to call the session. A subagent goes by its label, since its title is only the start of its brief."""
        if self.is_subagent and self.recovery.label:
            return self.recovery.label
        if self.title:
            return self.title
        if history := self.supervisor.current:
            return history.task.title
        return self.recovery.label or self.request.strip().partition("\n")[0][:200]

    @property
    def is_blank(self) -> bool:
        """Whether nothing has been asked of it yet. The host leaves such a session out of its own list."""
        has_work = self.turn or self.request or self.supervisor.current or self.queued
        return self.header is not None and not has_work and not self.flaws

    @property
    def created_at(self) -> int:
        """When the session began, or 0 if the header is lost."""
        return self.header.created_at if self.header else 0

    @property
    def turn_number(self) -> int:
        """The latest turn's number, or 0 before the first."""
        return self.turn.number if self.turn else 0

    def id_or(self, folder_name: str) -> str:
        """The session's id. The name of its folder stands in if the header is lost."""
        return self.header.id if self.header else folder_name

    @property
    def answer(self) -> str:
        """The model's latest words in the latest turn."""
        return self.turn.answer if self.turn else ""

    @property
    def turn_ended_at(self) -> int:
        """When the latest turn ended or, before the first turn, the time of the last event."""
        return self.turn.ended if self.turn else self.last_time

    @property
    def last_said(self) -> str:
        return self.answer[:EXCERPT]

    @property
    def logs_jobs(self) -> bool:
        """Whether its host has events for jobs. Before 0.2, they are known only from what the model was told."""
        return self.header is None or self.header.version >= 4

    @property
    def background_jobs(self) -> list[RunningJob]:
        """The jobs that go on by themselves. The host also makes a job of a command that a call is waiting for."""
        return [job for job in self.jobs.values() if job.call_id not in self.open_calls]

    @property
    def todos_are_old(self) -> bool:
        """Whether an earlier turn wrote the todos. The host itself drops them as a turn starts."""
        return bool(self.todos) and self.turn is not None and self.todos_turn < self.turn.number

    @property
    def turn_open(self) -> bool:
        return self.turn is not None and self.turn.end is None

    @property
    def cut_calls(self) -> list[CutCall]:
        """What the end of the last turn cut short."""
        if self.turn and self.turn.end:
            return self.turn.cut
        return []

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

    def is_in_workflow(self, child_id: str) -> bool:
        """Whether a workflow's script started this subagent."""
        workflows = self.workflows.values()
        return any(agent.child_id == child_id for workflow in workflows for agent in workflow.agents.values())

    def worked_by(self, time: int) -> int:
        """The time spent inside turns, less their waits for a person. An open turn is counted up to `time`."""
        in_open_turn = 0
        if self.turn and self.turn_open:
            in_open_turn = time - self.turn.started - self.turn.waited_ms - self._open_wait(self.turn, time)
        return self.worked_ms + max(in_open_turn, 0)

    def settle_wait(self, time: int) -> None:
        """Add up the wait so far. Call it just before an approval, a question or a pause is struck off."""
        if self.turn and self.turn_open:
            self.turn.waited_ms += self._open_wait(self.turn, time)
            self.turn.waited_until = time

    def _open_wait(self, turn: Turn, time: int) -> int:
        """How long the turn has waited for an approval, an answer or the end of a pause, beyond `waited_ms`."""
        starts = [asked.time for asked in self.approvals.values()]
        starts += [call.time for call in self.open_calls.values() if call.name in ASKING_TOOLS]
        if self.plugin.pause and self.plugin.pause.stage == "paused":
            starts.append(self.plugin.recorded_at)
        since = max(min(starts, default=time), turn.started, turn.waited_until)
        return max(time - since, 0)

    def has_reached(self, seq: int | None) -> bool:
        """Whether the log goes as far as a host's sequence number."""
        return (self.last_seq or 0) >= (seq or 0)

    def has_request(self, request_id: str) -> bool:
        """Whether a message sent under this request id is among the latest in the log."""
        return self.inbox.by_request(request_id) is not None

    def flag(self, kind: str, detail: object = "") -> None:
        if kind not in self.flaws:
            self.flaws[kind] = Flaw(0, str(detail)[:200])
        self.flaws[kind].count += 1


pack_state = msgspec.msgpack.Encoder().encode
unpack_state = msgspec.msgpack.Decoder(SessionState).decode
