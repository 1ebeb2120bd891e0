"""Finding a row: by turn, by time, or as the next of some rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import datetime, time, timedelta

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.log.events import TurnEnd
from dsh_tui.timeline.index import Timeline
from dsh_tui.timeline.rows import Kind


def neighbour(rows: Sequence[int], row: int, step: int) -> int | None:
    """The nearest of some sorted rows after `row`, or before it; None at either end."""
    if step > 0:
        index = bisect_right(rows, row)
    else:
        index = bisect_left(rows, row) - 1
    if 0 <= index < len(rows):
        return rows[index]
    return None


def find_place(timeline: Timeline, row_count: int, last_turn: int, wanted: str) -> int:
    """The row of a turn's number, a time of day (the latest such), or a date and time. Reads the log."""
    if wanted.isdecimal():
        if not 1 <= int(wanted) <= last_turn:
            raise Problem(_("There is no turn {number}; the last is {last}.").format(number=wanted, last=last_turn))
        return min(_turn_start(timeline, row_count, int(wanted)), row_count - 1)
    seconds = timeline.rows.seconds
    try:
        moment = _moment(wanted, seconds[0], seconds[row_count - 1]).timestamp()
    except (ValueError, OverflowError):
        raise Problem(_("Give a turn's number, a time such as 02:14, or 2027-01-02 02:14.")) from None
    return min(timeline.rows.at_time(moment, row_count), row_count - 1)


def _moment(wanted: str, first_second: int, last_second: int) -> datetime:
    if "-" in wanted:
        return datetime.fromisoformat(wanted)
    end = datetime.fromtimestamp(last_second)
    moment = datetime.combine(end, time(*map(int, wanted.split(":", 2))))  # type: ignore[arg-type]
    day_before = moment - timedelta(days=1)
    if moment > end and day_before.timestamp() >= first_second:
        return day_before
    return moment


def _turn_start(timeline: Timeline, row_count: int, turn: int) -> int:
    def number_at(row: int) -> int:
        event = timeline.read([row])[0].event
        if not isinstance(event, TurnEnd):
            return 0
        return event.data.turn or 0

    ends = timeline.rows.matching([Kind.TURN_END], 0, row_count)
    earlier = bisect_left(ends, turn, key=number_at)
    return ends[earlier - 1] + 1 if earlier else 0
