"""`log`: the timeline as text."""

from collections.abc import Sequence
from datetime import date

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit, Problem
from dsh_tui.i18n import _
from dsh_tui.sessions.watch import SessionWatch
from dsh_tui.text import Line
from dsh_tui.timeline.index import Row, Snapshot, Timeline
from dsh_tui.timeline.listing import day_of
from dsh_tui.timeline.row_json import row_json
from dsh_tui.timeline.rows import Kind, RowVersion
from dsh_tui.timeline.summary import summarise
from dsh_tui.views.rows import date_line, row_line

_PAGE = 200


def run(call: Invocation) -> int:
    printer = _Printer(call)

    def show(snapshot: Snapshot) -> None:
        printer.show(snapshot)
        if not call.args.follow:
            watch.stop()

    watch = SessionWatch(call.session(), show)
    if call.args.follow:
        call.output.on_reader_gone(watch.stop)
    watch.run()
    return Exit.DONE


class _Printer:
    """Prints each row once, and again when it changes: when it gets its result, or its message is delivered."""

    def __init__(self, call: Invocation) -> None:
        self._args = call.args
        self._output = call.output
        self._timeline: Timeline | None = None
        self._next_row = 0
        # The rows that may still change, as they were printed.
        self._unsettled: dict[int, RowVersion] = {}
        self._day: date | None = None
        self._warned: set[str] = set()

    def show(self, snapshot: Snapshot) -> None:
        report = snapshot.report
        timeline = snapshot.timeline
        if report.status == "unreadable" and not (self._args.follow and self._timeline):
            raise Problem(f"{report.id}: {report.reason}")
        if timeline is None:
            return
        if timeline is not self._timeline:
            self._start(timeline, snapshot.row_count)
        rows = timeline.rows
        reader = timeline.reader()
        changed = timeline.read([row for row, seen in self._unsettled.items() if rows.version(row) != seen], reader)
        self._print([row for row in changed if self._is_news(row)], timeline, is_new=False)
        for start in range(self._next_row, snapshot.row_count, _PAGE):
            page = range(start, min(start + _PAGE, snapshot.row_count))
            self._print(timeline.read(page, reader), timeline, is_new=True)
        self._next_row = snapshot.row_count
        self._unsettled = {row: rows.version(row) for row in sorted(timeline.unsettled())}
        warnings = list(report.warnings)
        if report.status == "unreadable":
            warnings.append(report.reason)
        self._warn(warnings)

    def _start(self, timeline: Timeline, row_count: int) -> None:
        if self._next_row:
            complain(_("The log was rewritten, so it is printed again from its start."))
        self._timeline = timeline
        self._unsettled = {}
        self._next_row = 0
        if self._args.since is not None:
            self._next_row = timeline.rows.at_time(self._args.since // 1000, row_count)
        if self._args.tail is not None:
            self._next_row = max(self._next_row, row_count - self._args.tail)

    def _is_news(self, row: Row) -> bool:
        """A reader need not be told that a notice was delivered."""
        return self._args.json or row.kind is Kind.PROMPT or row.facts.delivery != "delivered"

    def _print(self, rows: Sequence[Row], timeline: Timeline, *, is_new: bool) -> None:
        if self._args.json:
            self._output.json(*map(row_json, rows))
            return
        lines: list[Line] = []
        for row in rows:
            day = day_of(timeline.rows.seconds[row.number])
            if is_new and day and day != self._day:
                self._day = day
                lines.append(date_line(day))
            lines.append(row_line(summarise(row), self._output.width, None))
        self._output.lines(lines)

    def _warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                complain(_("warning: {text}").format(text=warning))
