"""One line of a log to one event. All that differs between formats is settled here and in the shapes' hooks."""

import json
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, TypeVar

import msgspec
from msgspec import Raw

from dsh_tui.log import events
from dsh_tui.log.events import Damage, Event, Other, Packed, Quiet, Splice, SupervisorRecord, ToolCall, ToolResult
from dsh_tui.log.shapes import OWN_RECORD_KIND, Block, Count, Failure, ResultMessage, Shape

T = TypeVar("T")
_RECORD_KINDS = ("task-supervisor-record", OWN_RECORD_KIND)
_REPLY_START = b'{"type":"assistant/message","seq":'
# Inside a string these quotes would be escaped.
_STREAM = b',"stream":[{'
_REPLY_END = b'}]},"surfaceOp":"append"}\n'
_QUIET_TYPES = """
    step/start step/end system/message developer/message llm/retry-started
    session/title-llm-request session-log-deepseek/delivery-accepted deliverables/presented team/message/delivered
    compaction/prune sandbox/mode approval/policy agent-preset/selected
    subagent/model-selection-policy web/deepseek-search-llm-request image/offload hook/invoked
"""


class _Chunks(Event):
    """A line of format 0 that holds a run of streamed pieces."""

    class Data(Shape):
        dt: list[Raw] = []

    data: Data
    seq0: Count | None = None
    time0: Count = 0


class _SubCall(Shape):
    """A tool call that another tool made."""

    sub_call_id: str
    name: str
    arguments: Raw = Raw(b"{}")
    content: list[Block] = []
    is_error: bool = False
    error: Failure | None = None
    meta: Raw = Raw(b"null")


class _DispatchStart(Event):
    """A nested call began. It is decoded into a `ToolCall`."""

    data: _SubCall


class _Dispatch(Event):
    """A nested call ended. It is decoded into a `ToolResult`."""

    data: _SubCall


def _unpack(row: _Chunks) -> Event:
    return Packed(count=len(row.data.dt) + 1, seq=row.seq0, time=row.time0)


def _nested_call(event: _DispatchStart) -> Event:
    call = event.data
    arguments = str(call.arguments, "utf-8", "replace")
    return ToolCall(ToolCall.Data(call.sub_call_id, call.name, arguments, nested=True), seq=event.seq, time=event.time)


def _nested_result(event: _Dispatch) -> Event:
    call = event.data
    message = ResultMessage(call.content, tool_call_id=call.sub_call_id, is_error=call.is_error)
    return ToolResult(ToolResult.Data(message, call.error, call.meta), seq=event.seq, time=event.time)


def _queued_record(event: Splice) -> Event:
    inserted = event.data.inserted
    if len(inserted) == 1 and (source := inserted[0].source).kind in _RECORD_KINDS and source.record:
        return SupervisorRecord(source.record, event.data, seq=event.seq, time=event.time)
    return event


def _delivered_record(event: events.UserMessage) -> Event:
    source = event.data.source
    if source.kind not in _RECORD_KINDS:
        return event
    if source.record and not source.queued:
        return SupervisorRecord(source.record, seq=event.seq, time=event.time)
    return Quiet(seq=event.seq, time=event.time)


def _tagged(base: type[Event], tags: str) -> list[type]:
    return [msgspec.defstruct(base.__name__, [], bases=(base,), tag=tag) for tag in tags.split()]


_CONVERTERS: dict[type, Callable[[Any], Event]] = {
    Splice: _queued_record,
    events.UserMessage: _delivered_record,
    **dict.fromkeys(_tagged(_Chunks, "reasoning-chunks text-chunks tool-call-chunks"), _unpack),
    **dict.fromkeys(_tagged(_DispatchStart, "tool/code-dispatch-start tool/ptc-dispatch-start"), _nested_call),
    **dict.fromkeys(_tagged(_Dispatch, "tool/code-dispatch tool/ptc-dispatch"), _nested_result),
}
_UNTAGGED = {Packed, Quiet, Other, _Chunks, _DispatchStart, _Dispatch}
_KNOWN = {*Event.__subclasses__(), *_CONVERTERS, *_tagged(Quiet, _QUIET_TYPES)} - _UNTAGGED
_KNOWN_TYPES = {known.__struct_config__.tag for known in _KNOWN if issubclass(known, Event)}
_decode_known: Callable[[bytes], Event] = msgspec.json.Decoder(reduce(or_, _KNOWN), strict=False).decode


def decode(line: bytes, position: int = 0) -> Event:
    """Never raises: what cannot be understood becomes `Other` or `Damage`."""
    try:
        event = _decode_reply(line) if line.startswith(_REPLY_START) else _decode_known(line)
    except (ValueError, RecursionError):
        event = _decode_awkward(line)
    if convert := _CONVERTERS.get(type(event)):
        event = convert(event)
    event.position = position
    return event


def _decode_reply(line: bytes) -> Event:
    """A reply ends with every piece that was streamed, a third of a log. They matter only if it has no usage."""
    stream_at = line.find(_STREAM)
    if stream_at > 0 and line.endswith(_REPLY_END):
        reply = _decode_known(line[:stream_at] + b"}}")
        if isinstance(reply, events.AssistantMessage) and reply.data.usage:
            return reply
    return _decode_known(line)


def _decode_awkward(line: bytes) -> Event:
    # Someone may have made an array of the lines.
    text = line.decode("utf-8-sig", "replace").lstrip("[").rstrip("], \r\n")
    try:
        fields = json.loads(text, parse_constant=lambda _nan: None)
        if not isinstance(fields, dict) or not isinstance(name := fields.get("type"), str):
            return Damage("line")
        if name not in _KNOWN_TYPES:
            return _other(fields)
        try:
            return _decode_known(_encode(fields))
        except msgspec.DecodeError as fault:
            return _other(fields, str(fault))
    except RecursionError:
        return Damage("nesting")
    except ValueError:
        return Damage("line")


def _other(fields: dict[str, Any], fault: str = "") -> Other:
    def count(key: str) -> int | None:
        try:
            return msgspec.convert(fields.get(key), Count)
        except msgspec.ValidationError:
            return None

    return Other(_whole(fields["type"]), fields.get("data"), fault, seq=count("seq"), time=count("time") or 0)


def _whole(text: str) -> str:
    """JavaScript writes half an emoji when it cuts a string inside one, and msgspec refuses that."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _encode(value: object) -> bytes:
    return _whole(json.dumps(value, ensure_ascii=False)).encode()


def parse(source: str | bytes | Raw, shape: type[T]) -> T | None:
    """JSON inside an event (a payload, a tool's arguments or its answer), or None if it is not of that shape."""
    try:
        try:
            return msgspec.json.decode(source, type=shape, strict=False)
        except ValueError:
            text = source if isinstance(source, str) else str(source, "utf-8", "replace")
            return msgspec.json.decode(_encode(json.loads(text)), type=shape, strict=False)
    except (ValueError, RecursionError):
        return None
