"""`wait`: block until a session has one of some statuses."""

import asyncio
import math
import time

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.fleet.calls import SETTLE_SECONDS
from dsh_tui.fleet.entry import STATUS_NAMES
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.observable import in_background
from dsh_tui.sessions.live import LiveSession
from dsh_tui.state.report import Report
from dsh_tui.state.status_object import status_json
from dsh_tui.units import now_ms
from dsh_tui.views.status import status_line


def run(call: Invocation) -> int:
    wanted = [name.strip() for name in call.args.until.split(",")]
    if unknown := [name for name in wanted if name not in STATUS_NAMES]:
        message = _("There is no status “{name}”. Choose from: {names}.")
        raise UsageProblem(message.format(name=unknown[0], names=", ".join(STATUS_NAMES)))
    report = asyncio.run(_wait(call.session(), wanted, call.args.timeout))
    if call.args.json:
        call.output.json(status_json(report))
    else:
        call.output.lines([status_line(report, now_ms())])
    return Exit.DONE


async def _wait(session: Session, wanted: list[str], timeout: float | None) -> Report:
    live = LiveSession(session, with_host=False)
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    async with in_background(live.run()):
        await live.wait_until(lambda: live.report)
        assert live.report
        report = live.report
        since = time.monotonic() - _quiet_seconds(report)
        while True:
            is_wanted = report.status in wanted
            if is_wanted and report.status == "working":
                return report
            if not is_wanted and not session.folder.exists():
                raise Problem(_("{session} was removed.").format(session=report.id))
            # A status that is seen in time may finish settling after the timeout.
            newer = await _next_report(live, report, since + SETTLE_SECONDS if is_wanted else deadline)
            if newer is None and is_wanted:
                return report
            if newer is None or (newer.status != report.status and time.monotonic() > deadline):
                last = newer or report
                message = _("The time ran out. The status is {status}: {reason}")
                raise Problem(message.format(status=last.status, reason=last.reason))
            if (newer.status, newer.state.turns) != (report.status, report.state.turns):
                since = time.monotonic()
            report = newer


async def _next_report(live: LiveSession, last: Report, until: float) -> Report | None:
    timeout = None if until == math.inf else max(until - time.monotonic(), 0)
    await live.wait_until(lambda: live.report is not last, timeout)
    return None if live.report is last else live.report


def _quiet_seconds(report: Report) -> float:
    family = [report, *(child.report for child in report.subagents())]
    return max(now_ms() - max(member.state.last_time for member in family), 0) / 1000
