"""`status`: one session, now or as it was."""

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit
from dsh_tui.sessions.reports import read_report
from dsh_tui.state.status_object import status_json
from dsh_tui.units import now_ms


def run(call: Invocation) -> int:
    session = call.session()
    report = read_report(session)
    now = now_ms()
    if call.args.at is not None and report.status != "unreadable":
        from dsh_tui.timeline.past import report_then, state_after

        report = report_then(report, state_after(session, call.args.at), session)
        now = report.state.last_time
    if call.args.json:
        call.output.json(status_json(report))
    else:
        from dsh_tui.views.overview import overview  # scripts want JSON, and want it fast

        call.output.lines(overview(report, now))
    return Exit.DONE
