"""What a host says, in one shape for both wires. Its text is exact: make it printable before showing it."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

Delivery = Literal["queue", "steer"]


class Model(BaseModel):
    """The base of everything that a host answers."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel, populate_by_name=True, defer_build=True)


class Image(Model):
    """An image from the host's store, as a prompt takes it."""

    media_type: str = Field(validation_alias=AliasPath("attachment", "mediaType"))
    name: str | None = Field(default=None, validation_alias=AliasPath("attachment", "name"))
    # In base64.
    data: str


class ListedSession(Model):
    """One session in a host's listing."""

    session_id: str
    loaded: bool = Field(False, validation_alias="agentAvailable")  # by this host; another process may hold it
    running: bool = False
    parent_session_id: str | None = None
    origin: str | None = None
    as_of_seq: int | None = Field(None, validation_alias=AliasPath("projections", "asOfSeq"))
    subagent_mode: str | None = Field(None, validation_alias=AliasPath("projections", "values", "subagent", "mode"))

    @property
    def is_subagent(self) -> bool:
        return self.origin == "subagent"


class SessionListing(Model):
    """The reply to a listing of sessions. Only the item that is wanted is checked further."""

    items: list[dict[str, Any]]


class Projections(Model):
    """The values that the host derives from a session's log."""

    kind: str = "sequenced"  # or "migration-required", for a log in an older format
    as_of_seq: int | None = None
    values: dict[str, Any] = {}


class HistoryPage(Model):
    """A page of a session's history. Only its projections are read."""

    projections: Projections = Field(default_factory=Projections)


class HostCommand(Model):
    """A slash command that a session has."""

    name: str  # without the slash
    description: str = ""
    hint: str = Field("", validation_alias=AliasPath("input", "hint"))


class Commands(Model):
    """The reply to a listing of a session's commands."""

    commands: tuple[HostCommand, ...]


class CommandReply(Model):
    """What a slash command answered."""

    command_id: str  # also on the log's command/run and command/done
    kind: str = Field(validation_alias=AliasPath("result", "kind"))
    text: str = Field("", validation_alias=AliasPath("result", "text"))


class Permission(Model):
    """One permission preset."""

    value: str


class Permissions(Model):
    """The presets that a session can be given."""

    options: tuple[Permission, ...] = ()
    default_preset: str = ""


class JobChunk(Model):
    """A piece of a background job's output."""

    text: str = ""


class GoalRef(Model):
    """Names a goal as it was seen. The host refuses a change to a later revision."""

    id: str
    revision: int


class PauseSettings(Model):
    """dsh-task-control's default for a bare /pause."""

    default_mode: Literal["safe", "force"]
    safe_reasoning: Literal["wait", "stop"]


class QuestionOption(Model):
    """One of a question's options."""

    label: str
    description: str = ""


class Question(Model):
    """One question that an agent asks."""

    id: str
    question: str
    header: str = ""
    detail: str = ""  # in a plan review, the plan as Markdown
    options: tuple[QuestionOption, ...] = ()
    multi_select: bool = False  # in a tool call too, where the host says multiSelect
    intent: str = Field("", validation_alias=AliasPath("intent", "kind"))
    approve_label: str = Field("", validation_alias=AliasPath("intent", "approve"))
    call_id: str | None = Field(None, validation_alias=AliasPath("intent", "callId"))


class QuestionAnswer(Model):
    """The answer to one question: labels of its options, or free text. Both only where it is `multi_select`."""

    selected: tuple[str, ...] = ()
    custom: str = ""


class PendingRequest(Model):
    """Something that an agent waits for a person to answer."""

    id: str  # the host's, and unique to this one request
    session_id: str
    tool_name: str = ""
    tool_call_id: str | None = Field(None, validation_alias="callId")
    wait_call_id: str | None = Field(None, validation_alias=AliasPath("wait", "callId"))
    reason: str = ""
    questions: tuple[Question, ...] = ()

    @property
    def kind(self) -> Literal["approval", "question", "plan-review"]:
        if not self.questions:
            return "approval"
        if [question.intent for question in self.questions] == ["plan-review"]:
            return "plan-review"
        return "question"

    @property
    def call_id(self) -> str | None:
        """The tool call in the log, which has the exact arguments. Hosts may leave it out of a question."""
        return self.tool_call_id or self.wait_call_id or next((question.call_id for question in self.questions), None)


class StreamedEvent(Model):
    """An event of the session's log, as it happens."""

    type: str
    seq: int
    data: Any = None


@dataclass(frozen=True)
class Presence:
    """Where the watched session stands on this host."""

    listed: bool = False
    loaded: bool = False
    running: bool = False
    subagent: bool = False
    seq: int | None = None


@dataclass(frozen=True)
class Settled:
    """A request has been answered or withdrawn."""

    request_id: str


@dataclass(frozen=True)
class Delta:
    """More of the reply that the model is writing."""

    text: str = ""
    reasoning: str = ""


@dataclass(frozen=True)
class ReplyBegun:
    """The model has been asked, and the log has every message that it was given."""


@dataclass(frozen=True)
class ReplyOver:
    """The deltas so far were logged or abandoned."""


@dataclass(frozen=True)
class CommandsChanged:
    """The session's slash commands have changed."""


@dataclass(frozen=True)
class Synced:
    """Everything that was true when the watch began has been delivered."""


Update = Presence | PendingRequest | Settled | StreamedEvent | Delta | ReplyBegun | ReplyOver | CommandsChanged | Synced
