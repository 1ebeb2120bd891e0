"""Searching the whole log. Raw bytes are scanned first, and only the lines that may match are decoded."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from dsh_tui.log import events
from dsh_tui.log.decode import decode
from dsh_tui.log.seek import lines_from
from dsh_tui.text import printable, unemphasised
from dsh_tui.timeline.index import Timeline
from dsh_tui.timeline.row_text import RESULTS, full_text
from dsh_tui.timeline.rows import Rows

# Letters that JSON may write as they are, and that have no case outside ASCII.
_LITERAL = re.compile(r"[a-z0-9_]+|[\u3040-\ud7ff]+")
_ESCAPE = rb"\u001b"
_BATCH_BYTES = 1 << 20


def search(timeline: Timeline, query: str, row_count: int) -> Iterator[set[int]]:
    """Yield the rows that contain the query in any case, in batches, so that the caller can give up."""
    rows, wanted = timeline.rows, query.lower()
    changes = [(row, change) for row, change in list(rows.changes.items()) if row < row_count]
    found = {row for row, change in changes if wanted in f"{change.subject} {change.value} {change.text}".lower()}
    # Word by word, since emphasis marks and colour codes may stand between them.
    words = sorted(_LITERAL.findall(wanted), key=len, reverse=True)
    needle, *more = [word for word in map(str.encode, words) if word.isascii()] or [b""]
    wide = next(({word.encode(), json.dumps(word)[1:-1].encode()} for word in words if not word.isascii()), {b""})
    batch_end = _BATCH_BYTES
    for position, line in lines_from(timeline.path, timeline.table, 0):
        lowered = line.lower()
        likely = needle in lowered and all(word in lowered for word in more) and any(form in lowered for form in wide)
        if likely or _ESCAPE in lowered:
            event = decode(line, position)
            found.update(
                row for row in _rows_of(rows, event, row_count) if _holds(full_text(rows.kind(row), event), wanted)
            )
        if position > batch_end:
            yield found
            found, batch_end = set(), position + _BATCH_BYTES
    yield found


def _holds(text: str, wanted: str) -> bool:
    """As it was logged, or as it is shown."""
    return wanted in text.lower() or wanted in unemphasised(printable(text)).lower()


def _rows_of(rows: Rows, event: events.Event, row_count: int) -> range:
    after = bisect_right(rows.positions, event.position, hi=row_count)
    if not isinstance(event, RESULTS):
        return range(bisect_left(rows.positions, event.position, hi=after), after)
    opening = next((row for row in reversed(range(after)) if rows.partners[row] == event.position), None)
    return range(0) if opening is None else range(opening, opening + 1)
