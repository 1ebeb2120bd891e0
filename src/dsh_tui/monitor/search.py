"""Searching the whole log. Raw bytes are scanned first, and only the lines that may match are decoded."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from dsh_tui.log import events
from dsh_tui.log.decode import decode
from dsh_tui.log.seek import lines_from
from dsh_tui.monitor.timeline import Timeline
from dsh_tui.state.row_text import RESULTS, full_text
from dsh_tui.state.rows import Rows

# Characters that JSON writes as they are, even in a string inside a string, and that have no case outside ASCII.
_LITERAL = re.compile(r"[ !#-.0-9;-\[\]-~\u2e80-\ud7ff]+")
_BATCH_BYTES = 1 << 20


def search(timeline: Timeline, query: str, row_count: int) -> Iterator[set[int]]:
    """Yield the rows that contain the query in any case, in batches, so that the caller can give up."""
    rows, wanted = timeline.rows, query.lower()
    changes = [(row, change) for row, change in list(rows.changes.items()) if row < row_count]
    found = {row for row, change in changes if wanted in f"{change.subject} {change.value} {change.text}".lower()}
    literal = max(_LITERAL.findall(wanted), key=len, default="")
    needle, escaped = literal.encode(), json.dumps(literal)[1:-1].encode()
    batch_end = _BATCH_BYTES
    for position, line in lines_from(timeline.path, timeline.table, 0):
        lowered = line.lower()
        if needle in lowered or (escaped != needle and escaped in lowered):
            event = decode(line, position)
            found.update(
                row for row in _rows_of(rows, event, row_count) if wanted in full_text(rows.kind(row), event).lower()
            )
        if position > batch_end:
            yield found
            found, batch_end = set(), position + _BATCH_BYTES
    yield found


def _rows_of(rows: Rows, event: events.Event, row_count: int) -> range:
    after = bisect_right(rows.positions, event.position, hi=row_count)
    if not isinstance(event, RESULTS):
        return range(bisect_left(rows.positions, event.position, hi=after), after)
    opening = next((row for row in reversed(range(after)) if rows.partners[row] == event.position), None)
    return range(0) if opening is None else range(opening, opening + 1)
