"""`wait`: block until a session has one of some statuses."""

import math
import queue
import threading
import time

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.fleet.calls import SETTLE_SECONDS
from dsh_tui.fleet.entry import STATUS_NAMES
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.sessions.watch import SessionWatch
from dsh_tui.state.report import Report
from dsh_tui.state.status_object import status_json
from dsh_tui.units import now_ms
from dsh_tui.views.status import status_line

Reports = queue.SimpleQueue[Report | Exception]


def run(call: Invocation) -> int:
    wanted = [name.strip() for name in call.args.until.split(",")]
    if unknown := [name for name in wanted if name not in STATUS_NAMES]:
        message = _("There is no status “{name}”. Choose from: {names}.")
        raise UsageProblem(message.format(name=unknown[0], names=", ".join(STATUS_NAMES)))
    session, reports = call.session(), Reports()
    watch = SessionWatch(session, lambda snapshot: reports.put(snapshot.report), with_timeline=False)

    def follow() -> None:
        try:
            watch.run()
        except Exception as error:
            reports.put(error)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        report = _await(session, reports, wanted, call.args.timeout)
    finally:
        watch.stop()
        thread.join()
    if call.args.json:
        call.output.json(status_json(report))
    else:
        call.output.lines([status_line(report, now_ms())])
    return Exit.DONE


def _await(session: Session, reports: Reports, wanted: list[str], timeout: float | None) -> Report:
    """A status that is seen in time may finish settling after the timeout."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    report = _next(reports, math.inf)
    assert report
    since = time.monotonic() - _quiet_seconds(report)
    while True:
        is_wanted = report.status in wanted
        if is_wanted and report.status == "working":
            return report
        if not is_wanted and not session.folder.exists():
            raise Problem(_("{session} was removed.").format(session=report.id))
        newer = _next(reports, since + SETTLE_SECONDS if is_wanted else deadline)
        if newer is None and is_wanted:
            return report
        if newer is None or (newer.status != report.status and time.monotonic() > deadline):
            last = newer or report
            message = _("The time ran out. The status is {status}: {reason}")
            raise Problem(message.format(status=last.status, reason=last.reason))
        if (newer.status, newer.state.turns) != (report.status, report.state.turns):
            since = time.monotonic()
        report = newer


def _quiet_seconds(report: Report) -> float:
    family = [report, *(child.report for child in report.subagents())]
    return max(now_ms() - max(member.state.last_time for member in family), 0) / 1000


def _next(reports: Reports, until: float) -> Report | None:
    try:
        item = reports.get(timeout=None if until == math.inf else max(until - time.monotonic(), 0))
    except queue.Empty:
        return None
    if isinstance(item, Exception):
        raise item
    return item
