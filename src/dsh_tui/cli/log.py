"""`log`: the timeline as text."""

from collections.abc import Sequence

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit, Problem
from dsh_tui.i18n import _
from dsh_tui.sessions.watch import SessionWatch, Snapshot
from dsh_tui.text import plain
from dsh_tui.timeline.index import Row, Timeline
from dsh_tui.timeline.row_text import RESULTS, full_text
from dsh_tui.views.rows import row_line, summarise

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
    """Prints each row once. One that was still open is printed again with its result."""

    def __init__(self, call: Invocation) -> None:
        self._args, self._output = call.args, call.output
        self._timeline: Timeline | None = None
        self._printed = 0
        self._open: list[int] = []
        self._warned: set[str] = set()

    def show(self, snapshot: Snapshot) -> None:
        report, timeline = snapshot.report, snapshot.timeline
        if report.status == "unreadable" and not (self._args.follow and self._timeline):
            raise Problem(f"{report.id}: {report.reason}")
        if timeline is None:
            return
        if timeline is not self._timeline:
            if self._printed:
                complain(_("The log was rewritten, so it is printed again from its start."))
            self._timeline, self._printed, self._open = timeline, 0, []
        reader = timeline.reader()
        self._print(timeline.read([row for row in self._open if timeline.rows.partners[row]], reader))
        for start in range(self._printed, snapshot.row_count, _PAGE):
            self._print(timeline.read(range(start, min(start + _PAGE, snapshot.row_count)), reader))
        self._printed, self._open = snapshot.row_count, list(timeline.rows.open.values())
        for warning in [*report.warnings, *([report.reason] if report.status == "unreadable" else [])]:
            if warning not in self._warned:
                self._warned.add(warning)
                complain(_("warning: {text}").format(text=warning))

    def _print(self, rows: Sequence[Row]) -> None:
        if self._args.json:
            self._output.json(*map(_row_json, rows))
        else:
            self._output.lines(row_line(summarise(row), self._output.width, None) for row in rows)


def _row_json(row: Row) -> dict[str, object]:
    summary = summarise(row)
    return {
        "row": row.number,
        "seq": row.event.seq if row.event else None,
        "time": summary.time or None,
        "kind": row.kind.name.lower().replace("_", "-"),
        "label": summary.label[0],
        "summary": plain(summary.text),
        "text": full_text(row.kind, row.event),
        "result": full_text(row.kind, row.partner) if isinstance(row.partner, RESULTS) else None,
        "open": summary.open,
        "failed": row.failed,
        "duration_ms": summary.took,
    }
