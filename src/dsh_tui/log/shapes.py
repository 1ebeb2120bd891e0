"""The parts that events are made of. Fields that nothing reads are left out, so decoding skips them."""

from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct, field

# Bounded, so that a number from a log always fits an array, a date and the cache.
Count = Annotated[int, Meta(ge=0, lt=2**47)]

# The source kinds of our own plugin's messages and records, and the format of both.
OWN_MESSAGE_KIND = "plugin:dsh-tui"
OWN_RECORD_KIND = "plugin:dsh-tui-record"
OWN_FORMAT = 1

_decode_text = msgspec.json.Decoder(str).decode


class Shape(Struct, rename="camel", gc=False):
    """Base of everything that DSH and its plugins write: camelCase keys, unknown keys ignored."""


class Attachment(Shape):
    """An image or a file in the host's store."""

    attachment_id: str = ""
    name: str = ""


class Block(Shape):
    """One part of a message's content: text, reasoning, an attachment or a tool's result."""

    type: str = ""
    # Left as JSON, because reasoning and tools' output are most of a log, and a fold reads next to none of them.
    json_text: Raw = field(default=Raw(b'""'), name="text")
    # Before format 4 a tool's result is wrapped in one more block.
    content: "list[Block] | str | None" = None
    tool_call_id: str = ""
    is_error: bool = False
    attachment: Attachment | None = None

    @classmethod
    def of_text(cls, text: str) -> "Block":
        return cls("text", Raw(msgspec.json.encode(text)))

    @property
    def text(self) -> str:
        try:
            return _decode_text(self.json_text)
        except UnicodeDecodeError:
            return _decode_text(str(self.json_text, "utf-8", "replace"))
        except msgspec.ValidationError:  # it is no string
            return ""


def text_of(blocks: list[Block], kind: str = "text") -> str:
    texts = []
    for block in blocks:  # a comprehension would cost a call, and this runs for every reply
        if block.type == kind:
            texts.append(block.text)
    return "\n".join(texts)


class Record(Shape):
    """The envelope of a record, the supervisor's or our plugin's."""

    namespace: str = ""
    schema_version: Count = 0
    kind: str = ""
    payload: Raw = Raw(b"null")


class MessageSource(Shape):
    """Who or what a message came from."""

    kind: str = ""
    plugin: str = ""
    form: str = ""
    # Which of our plugin's jobs sent it.
    job: str = ""
    summary: str = ""
    call_id: str = ""
    rpc_id: str = ""
    sender_session_id: str = ""
    queued: bool = False
    # Of a goal's prompt.
    round: Count = 0
    # Of a model's reply.
    provider: str = ""
    model: str = ""
    record: Record | None = None

    def __post_init__(self) -> None:
        if self.kind == "plugin":
            self.kind = f"plugin:{self.plugin}"


class Message(Shape):
    content: list[Block]
    id: str = ""
    source: MessageSource = field(default_factory=MessageSource)

    @property
    def text(self) -> str:
        return text_of(self.content)


class ResultMessage(Message):
    """A tool's result, as the model was given it."""

    content: list[Block] = []
    tool_call_id: str = ""
    is_error: bool = False

    def __post_init__(self) -> None:
        if self.content and (wrapper := self.content[0]).type == "tool-result":
            self.tool_call_id = wrapper.tool_call_id
            self.is_error = wrapper.is_error
            inner = wrapper.content or []
            self.content = [Block.of_text(inner)] if isinstance(inner, str) else inner
        self.tool_call_id = self.source.call_id or self.tool_call_id


class Usage(Shape):
    """The tokens that one request used."""

    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None

    @property
    def prompt_size(self) -> int:
        """All that the model was given, cached or not."""
        return self.input_tokens + (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)


class StreamChunk(Shape):
    """The inside of a `StreamPiece`."""

    usage: Usage | None = None


class StreamPiece(Shape):
    """A piece of a model's answer as it was streamed. Only the one that reports usage is of interest."""

    chunk: StreamChunk | None = None


class Failure(Shape):
    """An error, as the host logs it."""

    message: str = ""
    code: str = ""


def failure_text(failure: Failure | str | None) -> str:
    if isinstance(failure, Failure):
        return ": ".join(filter(None, [failure.code, failure.message]))
    return failure or ""


class Cause(Shape):
    """Who aborted a turn."""

    kind: str = ""


class EndReason(Shape):
    """Why a turn ended."""

    kind: str = "unknown"
    reason: Cause | str | None = None
    error: Failure | None = None

    @property
    def cause(self) -> str:
        """Who aborted the turn."""
        if isinstance(self.reason, Cause):
            return self.reason.kind
        return self.reason or "legacy"


class Todo(Shape):
    content: str
    status: str = "pending"


class Goal(Shape):
    """An objective that the host keeps prompting the agent towards."""

    objective: str = ""
    phase: str = "active"
    max_goal_rounds: Count | None = None
    blocked_reason: Failure | str | None = None


class TeamTask(Shape):
    """A task on the board that a team of agents shares."""

    id: str
    subject: str = ""
    description: str = ""
    status: str = "pending"
    blocked_by: list[str] = []


class Schedule(Shape):
    """A prompt that the host will send at a set time."""

    id: str
    kind: str = ""
    title: str = ""
    prompt: str = ""
    # Its next time, in ISO 8601.
    scheduled_at: str = ""


class Diff(Shape):
    """A change to a file, as an edit tool reports it."""

    path: str = ""
    old_text: str | None = None
    new_text: str | None = None


class Named(Shape):
    """Something of which only the name is read."""

    name: str = ""
