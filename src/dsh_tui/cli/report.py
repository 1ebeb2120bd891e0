"""`report`: what some sessions were asked, did and cost, for a colleague to read."""

import msgspec

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit
from dsh_tui.fleet.writeup import NIGHT_MS, active_since, put_together, write_up
from dsh_tui.log.home import Session
from dsh_tui.sessions.home_reports import read_home
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.state.report import Report
from dsh_tui.state.usage import topmost
from dsh_tui.units import now_ms


def run(call: Invocation) -> int:
    since = call.args.since
    if call.args.sessions:
        reports = _named(call)
    else:
        reports = read_home(call.home())
        since = now_ms() - NIGHT_MS if since is None else since
    if since is not None:
        reports = active_since(reports, since)
    writeup = put_together([write_up(session, report) for session, report in reports.items()], since)
    if call.args.json:
        call.output.json(msgspec.to_builtins(writeup))
    else:
        from dsh_tui.views.writeup import writeup_markdown  # scripts want JSON, and want it fast

        call.output.say(writeup_markdown(writeup))
    return Exit.DONE


def _named(call: Invocation) -> dict[Session, Report]:
    """A subagent that is named beside its parent is already in the parent's part."""
    builders = {}
    reports = {}
    for session in map(call.session, call.args.sessions):
        home_path = session.home.path if session.home else None
        if home_path not in builders:
            builders[home_path] = ReportBuilder(session.home)
        reports[session] = builders[home_path].report(session)
    for builder in builders.values():
        builder.save()
    return topmost(reports)
