"""Text that was written for a model, made fit for one line: no JSON and no tags."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dsh_tui.log.decode import parse

# Only the start of a text can show on a line.
_START = 2000
_WORDS = 12
_BOOKKEEPING = ("turn", "step", "version", "revision", "expected_revision")
# A tag that frames a text stands at the start or the end of a line, unlike the one in `List<String>`.
_TAG = re.compile(r"^\s*</?[a-z][\w-]*(?: [^<>\n]*)?>|</[a-z][\w-]*>\s*$", re.MULTILINE)
_UUID = re.compile(r"\b([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")


def readable(text: str) -> str:
    """The words of a text that may be JSON, or wrapped in tags."""
    if text.startswith(("{", "[")) and (value := parse(text, dict[str, Any] | list[Any])) is not None:  # type: ignore[arg-type]
        return words_of(value)
    return _UUID.sub(r"\1", _TAG.sub("", text[:_START]))


def words_of(value: object) -> str:
    """The first few values in a piece of JSON. A number or a flag says little without its name, so it has that."""
    return _UUID.sub(r"\1", " · ".join(islice(_values("", value, depth=4), _WORDS)))


def _values(name: str, value: object, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        if value:
            yield value[:_START]
    elif isinstance(value, dict) and depth:
        for key, part in value.items():
            yield from _values(key, part, depth - 1)
    elif isinstance(value, list) and depth:
        for part in value:
            yield from _values(name, part, depth - 1)
    elif isinstance(value, int | float) and name not in _BOOKKEEPING:
        yield f"{name} {str(value).lower()}".strip()


def answers_in(reply: dict[str, Any] | None) -> str:
    """What a person chose or typed in answer to the agent's questions."""
    answers = (reply or {}).get("answers")
    if not isinstance(answers, list):
        return ""
    return words_of([[answer.get("selected"), answer.get("custom")] for answer in answers if isinstance(answer, dict)])
