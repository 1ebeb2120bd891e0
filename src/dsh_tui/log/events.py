"""The one event model. Every format is decoded into these."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, field

from dsh_tui.log.shapes import (
    Block,
    Count,
    EndReason,
    Failure,
    Goal,
    Message,
    Named,
    Record,
    ResultMessage,
    Schedule,
    Shape,
    StreamPiece,
    TeamTask,
    Todo,
    Usage,
)

NEWEST_FORMAT = 4


class Event(Shape, tag_field="type", kw_only=True):
    """One line of a session's log. A subclass's `tag` is the line's `type`, and its `Data` is the line's `data`."""

    seq: Count | None = None
    time: Count = 0
    # Where its line starts in the decompressed log. Set by the reader.
    position: int = field(default=0, name="dshmon:position")


class Header(Event, tag="session"):
    """The first line of a log, which says whose it is."""

    id: str
    version: Count = 0
    created_at: Count = 0
    cwd: str | None = None
    parent_session: str | None = None
    origin: str | None = None
    seed_length: Count | None = None

    @property
    def subagent_of(self) -> str | None:
        """A fork has a parent too, but is a session of its own."""
        is_subagent = self.origin == "subagent" or self.id.startswith("task-")
        return self.parent_session if is_subagent else None


class TurnStart(Event, tag="turn/start"):
    class Data(Shape):
        turn: Count | None = None

    data: Data


class TurnEnd(Event, tag="turn/end"):
    class Data(Shape):
        turn: Count | None = None
        reason: EndReason = field(default_factory=EndReason)

    data: Data


class SeedEnd(Event, tag="session/end-seed"):
    """The session was loaded again or, if `inherited`, the history copied from its parent ends here."""

    class Data(Shape):
        inherited: bool = False

    data: Data


class UserMessage(Event, tag="user/message"):
    """A message that the model was given, from a person or a program."""

    data: Message


class AssistantMessage(Event, tag="assistant/message"):
    """The model's answer to one request."""

    class Data(Shape):
        message: Message = field(default_factory=lambda: Message([]))
        usage: Usage | None = None
        # Bulky, and read only if the reply was interrupted, when the usage is nowhere else.
        stream: Raw = Raw(b"[]")
        # The earliest hosts wrote the message's fields here.
        content: list[Block] | None = None

        def __post_init__(self) -> None:
            if self.content is not None:
                self.message.content = self.content

    data: Data


class FailedRequest(Event, tag="assistant/attempt"):
    """A request to the model that gave no reply. It may have been paid for all the same."""

    class Data(Shape):
        stream: Raw = Raw(b"[]")

    data: Data


class Streamed(Event, tag="assistant/chunk"):
    """A piece of a reply. Formats 0 and 1 log a reply piece by piece, and then whole."""

    data: StreamPiece


class Splice(Event, tag="agent/inbox/spliced"):
    """Messages were put into the agent's inbox, or taken out."""

    class Data(Shape):
        target: str
        start: Count = 0
        removed_count: Count = 0
        inserted: list[Message] = []
        # `canceled` if the removed messages were thrown away. Otherwise a step has taken them.
        outcome: str = ""

    data: Data


class ToolCall(Event, tag="tool/call"):
    class Data(Shape):
        call_id: str
        name: str
        arguments: str = "{}"
        nested: bool = False

    data: Data


class ToolResult(Event, tag="tool/result"):
    class Data(Shape):
        message: ResultMessage = field(default_factory=ResultMessage)
        error: Failure | None = None
        meta: Raw = Raw(b"null")
        # The earliest hosts wrote the message's fields here.
        call_id: str = ""
        content: list[Block] | None = None
        is_error: bool = False

        def __post_init__(self) -> None:
            if self.content is not None:
                self.message = ResultMessage(self.content, is_error=self.is_error)
            self.message.tool_call_id = self.message.tool_call_id or self.call_id
            if not self.message.tool_call_id:
                raise ValueError("It names no call")

    data: Data
    surface_op: Shape | str = ""

    @property
    def replaces(self) -> bool:
        """Whether this is a shortened copy of an earlier result, which the host writes to free some context."""
        return not isinstance(self.surface_op, str)


class ApprovalAsked(Event, tag="approval/asked"):
    class Data(Shape):
        id: str
        tool_name: str = ""
        call_id: str = ""
        reason: str = ""

    data: Data


class ApprovalDecided(Event, tag="approval/decided"):
    class Data(Shape):
        id: str
        outcome: str = ""

    data: Data


class CommandRun(Event, tag="command/run"):
    class Data(Shape):
        command_id: str
        name: str
        args: str = ""

    data: Data


class CommandDone(Event, tag="command/done"):
    class Data(Shape):
        command_id: str
        kind: str = ""
        text: str = ""

    data: Data


class Retry(Event, tag="llm/retry"):
    """A request to the model failed, and will be made again."""

    class Data(Shape):
        retry: Count = 0
        max_retries: Count | None = None
        delay_ms: Annotated[float, Meta(ge=0, lt=2**47)] = 0
        failure: Failure = field(default_factory=Failure)

    data: Data


class CompactionStart(Event, tag="compaction/start"):
    pass


class CompactionSummary(Event, tag="compaction/summary"):
    """The summary that replaces a session's earlier history."""

    class Data(Shape):
        summary: list[Block] = []
        # The host's estimate of the history that the summary replaces.
        shadowed_token_count: Count = 0
        provider: str = ""
        model: str = ""
        usage: Usage | None = None

    data: Data


class CompactionEnd(Event, tag="compaction/end"):
    class Data(Shape):
        error: Failure | str | None = None

    data: Data


class Title(Event, tag="session/title"):
    """The session was given a title."""

    class Data(Shape):
        title: str

    data: Data


class TodoWrite(Event, tag="todo/write"):
    class Data(Shape):
        todos: list[Todo]

    data: Data


class GoalChange(Event, tag="goal/change"):
    class Data(Shape):
        operation: str = ""
        goal: Goal | None = None
        rounds_started: Count = 0

    data: Data


class Descriptor(Event, tag="subagent/descriptor"):
    """In a subagent's log: what kind of subagent it is."""

    class Data(Shape):
        mode: str = ""
        label: str = ""

    data: Data


class Catalog(Event, tag="subagent/catalog"):
    """In a parent's log: a subagent was started."""

    class Data(Shape):
        child_id: str
        mode: str = ""
        label: str = ""

    data: Data


class CallReference(Shape):
    """Names the tool call that started a job."""

    call_id: str = ""


class BackgroundJob(Shape):
    """A background job, as the events of its start and its end describe it."""

    job_id: str
    kind: str = ""
    label: str = ""
    tool_call: CallReference | None = None
    # Once it has settled.
    status: str = ""
    detail: str = ""


class JobRegistered(Event, tag="job/registered"):
    data: BackgroundJob


class JobSettled(Event, tag="job/settled"):
    data: BackgroundJob


class WorkflowStep(Shape):
    """The data that all of a workflow's events share."""

    run_id: str
    name: str = ""
    seq: Count = 0
    label: str = ""
    child_id: str = ""
    outcome: str = ""
    stop_reason: str = ""


class WorkflowStart(Event, tag="tool-workflow/run-start"):
    data: WorkflowStep


class WorkflowAgentStart(Event, tag="tool-workflow/agent-start"):
    data: WorkflowStep


class WorkflowAgentEnd(Event, tag="tool-workflow/agent-end"):
    data: WorkflowStep


class WorkflowEnd(Event, tag="tool-workflow/run-end"):
    data: WorkflowStep


class TeamTaskChange(Event, tag="team/task"):
    class Data(Shape):
        task: TeamTask

    data: Data


class OfferedTools(Shape):
    """The tools that a request offers to the model."""

    # The makers' published snapshots put a placeholder string here.
    tools: list[Named] | str = ""


class RequestHeader(Event, tag="request/header"):
    """What the requests to the model carry from here on."""

    class Data(Shape):
        header: OfferedTools

    data: Data


class RequestContext(Event, tag="request/context"):
    """Which model the requests go to, and how large its context is."""

    class Data(Shape):
        provider: str = ""
        model: str = ""
        context_window: Count | None = None

    data: Data


class ModelSelection(Event, tag="model/selection"):
    class Data(Shape):
        model: str = ""

    data: Data


class PermissionPreset(Event, tag="permission/preset"):
    class Data(Shape):
        preset: str = ""

    data: Data


class PlanMode(Event, tag="plan/mode"):
    class Data(Shape):
        active: bool = False

    data: Data


class DirectoryChange(Event, tag="working-directory/change"):
    class Data(Shape):
        cwd: str

    data: Data


class WorkspaceChanges(Event, tag="workspace/changes"):
    """The host has a record of what a turn changed, under this event's seq, until it is restarted."""

    class Data(Shape):
        turn: Count = 0

    data: Data


class HookResult(Event, tag="hook/result"):
    """What one of the user's hooks decided."""

    class Data(Shape):
        point: str = ""
        decision: str = ""
        exit_code: int | None = None
        stderr_summary: str = ""

    data: Data


class ScheduleChange(Event, tag="schedule/change"):
    class Data(Shape):
        operation: str
        id: str = ""
        schedule: Schedule | None = None

    data: Data


class SupervisorRecord(Event, tag="extension/record"):
    """A plugin's record, whichever of its three carriers it came in."""

    data: Record
    # The inbox change that carried it. Its cancellation follows as an event of its own.
    carrier: Splice.Data | None = field(default=None, name="dshmon:carrier")


class Packed(Event):
    """A run of streamed pieces, which format 0 writes as one line. Each piece uses a seq."""

    count: int


class Quiet(Event):
    """A known event that says nothing to a viewer."""


class Other(Event):
    """An event of an unknown type or, if it has a `fault`, a known one of the wrong shape."""

    name: str
    data: Any = None
    fault: str = ""


DamageKind = Literal["frame", "junk", "expansion", "line", "size", "nesting"]


class Damage(Event, tag="dshmon/damage"):
    """Stands where part of the log could not be read."""

    kind: DamageKind
