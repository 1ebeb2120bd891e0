"""Searching a whole log. Raw bytes are scanned first, and only the lines that may match are decoded."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dsh_tui.log import events
from dsh_tui.log.decode import decode
from dsh_tui.log.lines import Splitter
from dsh_tui.log.seek import SeekTable, content_from
from dsh_tui.state.task.history import Change
from dsh_tui.text import one_line, printable, unemphasised
from dsh_tui.timeline.index import Row, Timeline
from dsh_tui.timeline.messages import messages_of
from dsh_tui.timeline.row_text import RESULTS, full_text, row_texts
from dsh_tui.timeline.rows import Kind, Rows

# Runs of letters that JSON may write as they are, and that have no case outside ASCII.
_ASCII_WORD = re.compile(r"[a-z0-9_]+")
_WIDE_WORD = re.compile(r"[\u3040-\ud7ff]+")
# A colour code can stand inside a word.
_ESCAPE = rb"\u001b"
_BATCH_BYTES = 1 << 20
_NEARBY = 64
# In characters.
_EXCERPT = 120
_BEFORE = 30


class Query:
    """Text to find, in any case, as it was logged or as it is shown."""

    def __init__(self, text: str) -> None:
        self.text = text.lower()
        # Word by word, since emphasis marks and JSON's escapes may stand between them. The longest is the rarest.
        self._words = sorted((word.encode() for word in _ASCII_WORD.findall(self.text)), key=len, reverse=True)
        wide = max(_WIDE_WORD.findall(self.text), key=len, default="")
        self._wide_forms = (wide.encode(), json.dumps(wide)[1:-1].encode())

    def may_be_in(self, raw: bytes) -> bool:
        lowered = raw.lower()
        has_words = all(word in lowered for word in self._words)
        return (has_words and any(form in lowered for form in self._wide_forms)) or _ESCAPE in lowered

    def is_in(self, text: str) -> bool:
        return self.text in text.lower() or self.text in unemphasised(printable(text)).lower()

    def is_in_change(self, change: Change) -> bool:
        return self.is_in(f"{change.subject} {change.value} {change.text}")

    def is_in_event(self, event: events.Event) -> bool:
        # Only a reply has two texts.
        kinds = (Kind.REPLY, Kind.REASONING) if isinstance(event, events.Reply) else (Kind.OTHER,)
        return any(self.is_in(full_text(kind, event)) for kind in kinds)

    def excerpt(self, row: Row) -> str:
        """The first place where a row has the text, with a little of what is around it."""
        change = [f"{row.change.subject} {row.change.value} {row.change.text}"] if row.change else []
        for text in filter(None, [*change, *row_texts(row)]):
            shown = unemphasised(printable(text))
            found = shown.lower().find(self.text)
            if found >= 0:
                start = max(shown.rfind("\n", 0, found) + 1, found - _BEFORE)
                cut = "…" if start and shown[start - 1] != "\n" else ""
                return cut + one_line(shown[start : start + 2 * _EXCERPT], _EXCERPT)
        return one_line(row_texts(row)[0], _EXCERPT)


def may_have_rows(path: Path, query: Query) -> bool:
    """Whether a log is worth folding for this query. A task's rows are known only once it is folded."""
    likely = (event for batch in _likely_events(path, query) for event in batch)
    return any(isinstance(event, events.SupervisorRecord) or query.is_in_event(event) for event in likely)


def _likely_events(path: Path, query: Query) -> Iterator[list[events.Event]]:
    """The events whose bytes may hold the query, a batch for each stretch of the log."""
    splitter = Splitter()
    batch: list[events.Event] = []
    batch_end = _BATCH_BYTES
    for content in content_from(path, SeekTable(), 0):
        is_whole_lines = content.startswith(b'{"') and content.endswith(b"}\n") and splitter.is_between_events
        if is_whole_lines and not query.may_be_in(content):
            splitter.position += len(content)
        else:
            batch += [decode(line, position) for position, line in splitter.feed(content) if query.may_be_in(line)]
        if splitter.position > batch_end:
            yield batch
            batch = []
            batch_end = splitter.position + _BATCH_BYTES
    yield batch + [decode(line, position) for position, line in splitter.finish() if query.may_be_in(line)]


def search(timeline: Timeline, text: str, row_count: int) -> Iterator[set[int]]:
    """Yield the rows that contain the text, in batches, so that the caller can give up."""
    query = Query(text)
    rows = timeline.rows
    yield {row for row, change in list(rows.changes.items()) if row < row_count and query.is_in_change(change)}
    for batch in _likely_events(timeline.path, query):
        yield {row for event in batch for row in _rows_holding(query, event, rows, row_count)}


def _rows_holding(query: Query, event: events.Event, rows: Rows, row_count: int) -> Iterator[int]:
    """The rows to which the event gives a text with the query in it."""
    if not query.is_in_event(event):
        return
    first = bisect_left(rows.positions, event.position, hi=row_count)
    end = bisect_left(rows.positions, event.position + 1, lo=first, hi=row_count)
    if messages := messages_of(event):
        # A message counts as it was last edited, so only where this event is its row's partner.
        holding = {message.id for message in messages if query.is_in(message.text)}
        settled = [row for row in range(first, end) if rows.partners[row] == event.position]
        for row in settled or _settled_by(rows, event, first):
            if rows.version(row)[1].message_id in holding:
                yield row
        return
    yield from (row for row in range(first, end) if query.is_in(full_text(rows.kind(row), event)))
    if isinstance(event, RESULTS):
        yield from _settled_by(rows, event, first)


def _settled_by(rows: Rows, event: events.Event, end: int) -> list[int]:
    """The row before `end` whose partner the event is, if any. That is nearly always one of the last few."""
    for start in (max(end - _NEARBY, 0), 0):
        with suppress(ValueError):
            return [rows.partners.index(event.position, start, end)]
    return []
