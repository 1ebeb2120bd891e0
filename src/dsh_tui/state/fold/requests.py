"""Requests to the model: replies, failures, retries and compactions, and the tokens that each used."""

from msgspec import Raw

from dsh_tui.log import events
from dsh_tui.log.decode import parse
from dsh_tui.log.shapes import StreamPiece, Usage, text_of
from dsh_tui.state.recent import EXCERPT
from dsh_tui.state.session import ANSWER_LIMIT, SessionState

# The host's own rule of thumb.
_CHARACTERS_PER_TOKEN = 4


def header(state: SessionState, event: events.RequestHeader) -> None:
    tools = event.data.header.tools
    if not isinstance(tools, str):
        state.gate.offer({tool.name for tool in tools})


def context(state: SessionState, event: events.RequestContext) -> None:
    state.provider = event.data.provider
    state.model = event.data.model
    state.context_window = event.data.context_window


def streamed(state: SessionState, event: events.Streamed) -> None:
    chunk = event.data.chunk
    if chunk and chunk.usage:
        _count(state, chunk.usage, event.time)
        # The reply repeats it, if there is one.
        state.provisional_charge = chunk.usage
        state.provisional_count = chunk.usage


def reply(state: SessionState, event: events.AssistantMessage) -> None:
    data = event.data
    source = data.message.source
    if source.model:
        state.provider = source.provider or state.provider
        state.model = source.model
    if usage := data.usage or _usage_in(data.stream):
        _count(state, usage, event.time)
    state.provisional_charge = None
    state.provisional_count = None
    state.retry = None
    state.previous_turn = None
    text = text_of(data.message.content)
    if state.turn and text and not text.isspace():
        state.turn.answer = text[:ANSWER_LIMIT]
    state.inbox.on_reply()
    state.gate.on_reply(text[:EXCERPT])


def failed(state: SessionState, event: events.FailedRequest) -> None:
    if usage := _usage_in(event.data.stream):
        _count(state, usage, event.time)
        # It stays paid for. The host counts a step once, unless it logs a retry.
        state.provisional_count = usage
    state.provisional_charge = None


def retry(state: SessionState, event: events.Retry) -> None:
    state.retry = event
    state.provisional_charge = None
    state.provisional_count = None


def compaction_start(state: SessionState, event: events.CompactionStart) -> None:
    state.compacting_since = event.time
    state.provisional_charge = None


def compaction_summary(state: SessionState, event: events.CompactionSummary) -> None:
    data = event.data
    if data.usage:
        time = event.time or state.last_time
        state.ledger.charge(data.usage, time, data.provider or state.provider, data.model or state.model)
    # An estimate, until the next request gives the true size.
    summary_size = len(text_of(data.summary)) // _CHARACTERS_PER_TOKEN
    state.context_used = max(state.context_used - data.shadowed_token_count, 0) + summary_size


def compaction_end(state: SessionState, _event: events.CompactionEnd) -> None:
    state.compacting_since = None


def _count(state: SessionState, usage: Usage, time: int) -> None:
    if state.provisional_count:
        state.tokens.subtract(state.provisional_count)
    if state.provisional_charge:
        state.ledger.refund(state.provisional_charge)
    state.tokens.add(usage)
    state.ledger.charge(usage, time or state.last_time, state.provider, state.model)
    state.context_used = usage.prompt_size


def _usage_in(stream: Raw) -> Usage | None:
    for piece in reversed(parse(stream, list[StreamPiece]) or []):
        if piece.chunk and piece.chunk.usage:
            return piece.chunk.usage
    return None
