"""Searching a whole log. Raw bytes are scanned first, and only the lines that may match are decoded."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dsh_tui.log import events
from dsh_tui.log.decode import decode
from dsh_tui.log.frames import pieces
from dsh_tui.log.lines import EventSplitter
from dsh_tui.log.seek import SeekTable, content_from
from dsh_tui.log.tail import open_log
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.history import Change
from dsh_tui.text import one_line, printable, unemphasised
from dsh_tui.timeline.index import Row, Timeline
from dsh_tui.timeline.messages import messages_of
from dsh_tui.timeline.row_text import RESULTS, full_text, row_texts
from dsh_tui.timeline.rows import NO_FACTS, Kind, Rows

# Runs of letters that JSON may write as they are, and that have no case outside ASCII.
_ASCII_WORD = r"[a-z0-9_]+"
_WIDE_WORD = r"[\u3040-\ud7ff]+"
# A colour code can stand inside a word.
_ESCAPE = rb"\u001b"
_BATCH_BYTES = 1 << 20
_NEARBY = 64
_KEPT_BYTES = 8 << 20
# How the host begins the lines that make up most of a log, and how far into a result its call's id stands.
_STEP = (b'{"type":"step/start",', b'{"type":"step/end",')
_REPLY = b'{"type":"assistant/message",'
_RESULT = b'{"type":"tool/result",'
_ID_WITHIN = 300
# What these return bears on no row but their own.
_ROUTINE_TOOLS = frozenset({"bash", "read", "edit", "write", "grep", "glob"})
# In characters.
_EXCERPT = 120
_BEFORE = 30


class Hit(NamedTuple):
    """An event that has the text. Which rows that makes matches is known only with the timeline."""

    position: int
    # Only the event's rows of these kinds have it, or with None all of them.
    kinds: tuple[Kind, ...] | None = None
    message_ids: tuple[str, ...] = ()
    is_result: bool = False


class Query:
    """Text to find, in any case, as it was logged or as it is shown."""

    def __init__(self, text: str) -> None:
        self.text = text.lower()
        # Word by word, since emphasis marks and JSON's escapes may stand between them. The longest is the rarest.
        self._words = sorted((word.encode() for word in re.findall(_ASCII_WORD, self.text)), key=len, reverse=True)
        wide = max(re.findall(_WIDE_WORD, self.text), key=len, default="")
        self._wide_forms = (wide.encode(), json.dumps(wide)[1:-1].encode())

    def may_be_in(self, raw: bytes) -> bool:
        lowered = raw.lower()
        has_words = all(word in lowered for word in self._words)
        return (has_words and any(form in lowered for form in self._wide_forms)) or _ESCAPE in lowered

    def likely_lines(self, content: bytes) -> Iterator[tuple[int, bytes]]:
        """Those of some whole lines that may hold the query, each with its offset. The others are never split off."""
        lowered = content.lower()
        starts: set[int] = set()
        for needle in (*(self._words[:1] or self._wide_forms), _ESCAPE):
            found = lowered.find(needle)
            while 0 <= found < len(lowered):
                starts.add(lowered.rfind(b"\n", 0, found) + 1)
                found = lowered.find(needle, lowered.index(b"\n", found) + 1)
        for start in sorted(starts):
            line = content[start : content.index(b"\n", start) + 1]
            if self.may_be_in(line):
                yield start, line

    def is_in(self, text: str) -> bool:
        return self.text in text.lower() or self.text in unemphasised(printable(text)).lower()

    def hit_in(self, event: events.Event) -> Hit | None:
        """Where in an event the query is, if anywhere."""
        if messages := messages_of(event):
            holding = tuple(message.id for message in messages if self.is_in(message.text))
            if not holding:
                return None
            return Hit(event.position, message_ids=holding)
        if isinstance(event, events.AssistantMessage):
            kinds = tuple(kind for kind in (Kind.REPLY, Kind.REASONING) if self.is_in(full_text(kind, event)))
            if not kinds:
                return None
            return Hit(event.position, kinds=kinds)
        if self.is_in(full_text(Kind.OTHER, event)):
            return Hit(event.position, is_result=isinstance(event, RESULTS))
        # The words of a task's rows are known only once the log is folded.
        if isinstance(event, events.SupervisorRecord):
            return Hit(event.position, kinds=())
        return None

    def excerpt(self, row: Row) -> str:
        """The first place where a row has the text, with a little of what is around it."""
        change = [_words(row.change)] if row.change else []
        for text in filter(None, [*change, *row_texts(row)]):
            shown = unemphasised(printable(text))
            found = shown.lower().find(self.text)
            if found >= 0:
                start = max(shown.rfind("\n", 0, found) + 1, found - _BEFORE)
                cut = "…" if start and shown[start - 1] != "\n" else ""
                return cut + one_line(shown[start : start + 2 * _EXCERPT], _EXCERPT)
        return one_line(row_texts(row)[0], _EXCERPT)


def search(timeline: Timeline, text: str, row_count: int) -> Iterator[set[int]]:
    """Yield the rows that contain the text, in batches, so that the caller can give up."""
    query = Query(text)
    yield changes_with(query, timeline.rows, row_count)
    for hits in scan(timeline.path, query):
        yield rows_of(hits, timeline.rows, row_count)


def scan(path: Path, query: Query) -> Iterator[list[Hit]]:
    """The hits in a log, a batch for each stretch of it."""
    splitter = EventSplitter()
    lines: list[tuple[int, bytes]] = []
    batch_end = _BATCH_BYTES
    for content in content_from(path, SeekTable(), 0):
        if _is_whole_lines(content, splitter):
            lines += [(splitter.position + offset, line) for offset, line in query.likely_lines(content)]
            splitter.position += len(content)
        else:
            lines += [(position, line) for position, line in splitter.feed(content) if query.may_be_in(line)]
        if lines or splitter.position > batch_end:
            yield _hits(lines, query)
            lines = []
            batch_end = splitter.position + _BATCH_BYTES
    yield _hits([*lines, *splitter.finish()], query)


def _is_whole_lines(content: bytes, splitter: EventSplitter) -> bool:
    """The host writes whole events. A log that was saved in another way may be cut anywhere."""
    return content.startswith(b'{"') and content.endswith(b"}\n") and splitter.is_between_events


class Skimmed:
    """A log's hits and their rows, from one reading that passes over the lines which bear on no such row.

    The rows without a hit may be left unsettled, and the state is good only for the session's id and name.
    Unless `numbered`, rows are also left out, so that the others do not have their true numbers.
    """

    def __init__(self, path: Path, query: Query, *, numbered: bool) -> None:
        self.timeline = Timeline(path)
        self.state = SessionState()
        self.hits: list[Hit] = []
        # The lines of the rows with a hit, by position, which spare going back to the log. There is only so much room.
        self.lines: dict[int, bytes] = {}
        self._room = _KEPT_BYTES
        self._query = query
        self._rowless = _STEP if numbered else (*_STEP, _REPLY)
        # The latest call's position and line, and its quoted id while its result can be passed over.
        self._call = (0, b"")
        self._routine_id = b""
        splitter = EventSplitter()
        with open_log(path) as file:
            for content, resume_at, lost in pieces(file, 0):
                self._read(content, splitter)
                if resume_at is not None and not lost:
                    self.timeline.table.note(splitter.position, resume_at)
        for position, line in splitter.finish():
            self._fold(position, line, is_likely=True)

    def matching_rows(self) -> list[int]:
        rows = self.timeline.rows
        return sorted(rows_of(self.hits, rows, len(rows)) | changes_with(self._query, rows, len(rows)))

    def _read(self, content: bytes, splitter: EventSplitter) -> None:
        if not _is_whole_lines(content, splitter):
            for position, line in splitter.feed(content):
                self._fold(position, line, is_likely=self._query.may_be_in(line))
            return
        likely = {splitter.position + offset for offset, _line in self._query.likely_lines(content)}
        for position, line in splitter.feed(content):
            if position in likely or not self._pass_over(line):
                self._fold(position, line, is_likely=position in likely)

    def _pass_over(self, line: bytes) -> bool:
        """Count a line that has no hit as read, if that changes no row that matters. Return whether it was."""
        if not line.startswith(self._rowless):
            if not (self._routine_id and line.startswith(_RESULT) and self._routine_id in line[:_ID_WITHIN]):
                return False
            self._routine_id = b""
        state = self.state
        # What follows damage, a message that was taken, or a fork's history tells what became of those.
        if state.last_seq is None or state.ends_in_damage or state.in_doubt or state.inbox.taken:
            return False
        if state.header and state.header.seed_length == state.last_seq + 1:
            return False
        state.last_seq += 1
        return True

    def _fold(self, position: int, line: bytes, *, is_likely: bool) -> None:
        event = decode(line, position)
        self.timeline.fold(self.state, event)
        hit = self._query.hit_in(event) if is_likely else None
        if hit:
            self.hits.append(hit)
            self._keep(position, line)
        if isinstance(event, events.ToolCall):
            self._call = (position, line)
            is_routine = hit is None and event.data.name in _ROUTINE_TOOLS
            self._routine_id = f'"{event.data.call_id}"'.encode() if is_routine else b""
        elif isinstance(event, events.ToolResult) and (hit or self._call[0] in self.lines):
            self._keep(*self._call)
            self._keep(position, line)

    def _keep(self, position: int, line: bytes) -> None:
        if self._room > 0 and position not in self.lines:
            self.lines[position] = line
            self._room -= len(line)


def changes_with(query: Query, rows: Rows, row_count: int) -> set[int]:
    """The rows of a task's steps that have the text."""
    return {row for row, change in list(rows.changes.items()) if row < row_count and query.is_in(_words(change))}


def rows_of(hits: Iterable[Hit], rows: Rows, row_count: int) -> set[int]:
    return {row for hit in hits for row in _rows_of(hit, rows, row_count)}


def _hits(lines: list[tuple[int, bytes]], query: Query) -> list[Hit]:
    return [hit for position, line in lines if (hit := query.hit_in(decode(line, position)))]


def _words(change: Change) -> str:
    return f"{change.subject} {change.value} {change.text}"


def _rows_of(hit: Hit, rows: Rows, row_count: int) -> list[int]:
    first = bisect_left(rows.positions, hit.position, hi=row_count)
    own = range(first, bisect_left(rows.positions, hit.position + 1, lo=first, hi=row_count))
    if hit.message_ids:
        # A message counts as it was last edited, so only where this event is its row's partner.
        if own:
            latest = [row for row in own if rows.partners[row] == hit.position]
        else:
            latest = _settled_by(rows, hit, first)
        return [row for row in latest if rows.facts.get(row, NO_FACTS).message_id in hit.message_ids]
    found = [row for row in own if hit.kinds is None or rows.kind(row) in hit.kinds]
    if hit.is_result:
        return found + _settled_by(rows, hit, first)
    return found


def _settled_by(rows: Rows, hit: Hit, end: int) -> list[int]:
    """The row before `end` whose partner the event is, if any. That is nearly always one of the last few."""
    for start in (max(end - _NEARBY, 0), 0):
        with suppress(ValueError):
            return [rows.partners.index(hit.position, start, end)]
    return []
