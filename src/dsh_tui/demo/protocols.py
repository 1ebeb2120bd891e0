"""A reply as a stream of events, in the protocol of each host."""

import json
from collections.abc import Iterator
from typing import Any

from dsh_tui.demo.replies import Reply

Event = dict[str, Any] | str

PIECE = 12
CACHED_TOKENS = 1024


class Messages:
    """Anthropic's Messages protocol, which DSH 0.2 speaks."""

    @staticmethod
    def opening(reply: Reply, input_tokens: int) -> Iterator[Event]:
        usage = {"input_tokens": input_tokens, "output_tokens": 0, "cache_read_input_tokens": CACHED_TOKENS}
        yield {"type": "message_start", "message": {"usage": usage}}
        for index, (kind, text) in enumerate(_spoken(reply)):
            deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(text)]
            yield from _block(index, {"type": kind, kind: ""}, deltas)

    @staticmethod
    def ending(reply: Reply, input_tokens: int) -> Iterator[Event]:
        for index, call in enumerate(reply.calls, len(_spoken(reply))):
            start = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
            yield from _block(index, start, [{"type": "input_json_delta", "partial_json": _json(call.arguments)}])
        reason = "end_turn"
        if reply.max_tokens:
            reason = "max_tokens"
        elif reply.calls:
            reason = "tool_use"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": _tokens(reply)}}
        yield {"type": "message_stop"}


class ChatCompletions:
    """OpenAI's chat completions, which DSH 0.1 speaks."""

    @staticmethod
    def opening(reply: Reply, input_tokens: int) -> Iterator[Event]:
        for key, text in (("reasoning_content", reply.reasoning), ("content", reply.text)):
            for piece in _pieces(text):
                yield {"choices": [{"index": 0, "delta": {key: piece}}]}

    @staticmethod
    def ending(reply: Reply, input_tokens: int) -> Iterator[Event]:
        for index, call in enumerate(reply.calls):
            function = {"name": call.name, "arguments": _json(call.arguments)}
            tool_call = {"index": index, "id": call.id, "type": "function", "function": function}
            yield {"choices": [{"index": 0, "delta": {"tool_calls": [tool_call]}}]}
        reason = "stop"
        if reply.max_tokens:
            reason = "length"
        elif reply.calls:
            reason = "tool_calls"
        usage = {
            "prompt_tokens": input_tokens + CACHED_TOKENS,
            "prompt_cache_hit_tokens": CACHED_TOKENS,
            "completion_tokens": _tokens(reply),
        }
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}
        yield "[DONE]"


def encode(event: Event) -> bytes:
    if not isinstance(event, str):
        event = json.dumps(event)
    return f"data: {event}\n\n".encode()


def _spoken(reply: Reply) -> list[tuple[str, str]]:
    return [(kind, text) for kind, text in (("thinking", reply.reasoning), ("text", reply.text)) if text]


def _block(index: int, start: dict[str, Any], deltas: list[dict[str, str]]) -> Iterator[Event]:
    yield {"type": "content_block_start", "index": index, "content_block": start}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def _pieces(text: str) -> list[str]:
    return [text[start : start + PIECE] for start in range(0, len(text), PIECE)]


def _json(arguments: dict[str, Any]) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def _tokens(reply: Reply) -> int:
    return 1 + len(reply.reasoning + reply.text + "".join(_json(call.arguments) for call in reply.calls)) // 4
