"""The rows that the timeline shows under a filter, with a date wherever the day changes."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dsh_tui.i18n import N_
from dsh_tui.timeline.rows import Kind, Rows


class RowFilter(NamedTuple):
    """Rows of some kinds and, with `failures`, those of any kind that failed."""

    name: str
    kinds: Collection[Kind]
    failures: bool = False


EVERYTHING = RowFilter(N_("everything"), frozenset(Kind))
FILTERS = [
    EVERYTHING,
    RowFilter(N_("conversation"), (Kind.PROMPT, Kind.REPLY, Kind.TURN_END)),
    RowFilter(N_("reasoning"), (Kind.REASONING,)),
    RowFilter(N_("tools"), (Kind.TOOL, Kind.EDIT)),
    RowFilter(N_("edits"), (Kind.EDIT,)),
    RowFilter(N_("errors"), (), failures=True),
    RowFilter(N_("task and reviews"), (Kind.TASK, Kind.REVIEW, Kind.GOAL)),
    RowFilter(N_("gate and watchdog"), (Kind.NUDGE, Kind.RECOVERY)),
    RowFilter(N_("commands and approvals"), (Kind.COMMAND, Kind.APPROVAL)),
]


def day_of(second: int) -> date | None:
    """The local date of a row. The makers' own sample logs have no times."""
    return date.fromtimestamp(second) if second else None


class Listing:
    """The lines that the timeline shows: the rows that pass a filter, and the dates between them."""

    def __init__(self, rows: Rows, row_count: int, row_filter: RowFilter = EVERYTHING) -> None:
        self.rows: Sequence[int] = range(row_count)
        if row_filter is not EVERYTHING:
            self.rows = rows.matching(row_filter.kinds, 0, row_count, failures=row_filter.failures)
        # For each date: where its first row is in `self.rows`, and the line that the date itself is on.
        self._first_rows: list[int] = []
        self._date_lines: list[int] = []
        self._dates: list[date] = []
        index = 0
        while index < len(self.rows):
            day = day_of(rows.seconds[self.rows[index]])
            next_day = 1.0
            if day:
                self._first_rows.append(index)
                self._date_lines.append(index + len(self._dates))
                self._dates.append(day)
                next_day = datetime.combine(day + timedelta(days=1), time()).timestamp()
            index = bisect_left(self.rows, next_day, lo=index + 1, key=rows.seconds.__getitem__)

    def __len__(self) -> int:
        return len(self.rows) + len(self._dates)

    def date_at(self, line: int) -> date | None:
        index = bisect_left(self._date_lines, line)
        if index < len(self._date_lines) and self._date_lines[index] == line:
            return self._dates[index]
        return None

    def row_at(self, line: int) -> int | None:
        """The row on a line, the first below a date, or past the end the last."""
        if not self.rows:
            return None
        return self.rows[min(self._index_at(line), len(self.rows) - 1)]

    def rows_between(self, first_line: int, end_line: int) -> Sequence[int]:
        return self.rows[self._index_at(max(first_line, 0)) : self._index_at(end_line)]

    def line_of(self, row: int) -> int:
        """The line of a row or, if the filter hides it, of the next that is shown."""
        index = bisect_left(self.rows, row)
        return index + bisect_right(self._first_rows, index)

    def _index_at(self, line: int) -> int:
        return line - bisect_left(self._date_lines, line)
