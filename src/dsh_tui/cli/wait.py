"""`wait`: block until a session has one of some statuses."""

import asyncio
import math
import time
from argparse import Namespace

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.fleet.calls import SETTLE_SECONDS
from dsh_tui.fleet.entry import ENDED, Entry, SessionKey, local_entry
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.receiver import FleetReceiver
from dsh_tui.i18n import _
from dsh_tui.log.home import Session
from dsh_tui.observable import in_background
from dsh_tui.sessions.live import LiveSession
from dsh_tui.state.report import Report
from dsh_tui.state.status_object import status_json
from dsh_tui.units import now_ms
from dsh_tui.views.fleet import change_line
from dsh_tui.views.status import status_line


def run(call: Invocation) -> int:
    args = call.args
    if not (args.sessions or args.any):
        raise UsageProblem(_("Name a session, or give --any to wait for any session."))
    if args.sessions and args.since is not None:
        raise UsageProblem(_("--since goes with --any alone, when no session is named."))
    if not args.sessions:
        entry = _wait_in_home(call)
        if args.json:
            call.output.json(entry.json)
        else:
            call.output.lines([change_line(entry, now_ms())])
        return Exit.DONE

    sessions = [call.session(wanted) for wanted in args.sessions]
    for report in asyncio.run(_wait_for_named(sessions, args)):
        if args.json:
            call.output.json(status_json(report))
        elif len(sessions) > 1:
            call.output.lines([change_line(local_entry(report), now_ms())])
        else:
            call.output.lines([status_line(report, now_ms())])
    return Exit.DONE


def _wait_in_home(call: Invocation) -> Entry:
    """The first session to have one of the statuses. One that ended before the wait began does not count."""
    args = call.args
    deadline = _deadline_after(args.timeout)
    # When each session that counts will have kept its status for long enough.
    settled_at: dict[SessionKey, float] = {}
    seen: dict[SessionKey, tuple[str, int]] = {}
    with FleetReceiver([LocalSource(call.home())], on_notice=complain) as receiver:
        fleet = receiver.fleet
        while True:
            is_first_listing = fleet.loading
            # A status that is seen in time may finish settling after the timeout.
            wake_at = min(settled_at.values(), default=deadline)
            for entry in receiver.receive(None if is_first_listing else _seconds_until(wake_at)):
                standing = ("gone" if entry.gone else entry.status, entry.turns)
                if seen.get(entry.key) == standing:
                    continue
                seen[entry.key] = standing
                settled_at.pop(entry.key, None)
                if _counts(entry, args, is_first_listing):
                    settled_at[entry.key] = time.monotonic() + (0 if entry.status == "working" else SETTLE_SECONDS)
            if settled := [key for key, moment in settled_at.items() if moment <= time.monotonic()]:
                return fleet.entries[settled[0]]
            if not (settled_at or fleet.loading) and time.monotonic() >= deadline:
                raise Problem(_("The time ran out. No session has come to have that status."))


def _counts(entry: Entry, args: Namespace, is_first_listing: bool) -> bool:
    if entry.gone or entry.is_out_of_the_way or entry.status not in args.until:
        return False
    if entry.under and entry.status != "needs-you":
        return False
    if is_first_listing and entry.status in ENDED:
        return args.since is not None and (entry.since or 0) >= args.since
    return True


async def _wait_for_named(sessions: list[Session], args: Namespace) -> list[Report]:
    """The reports of them all or, with --any, of the first."""
    waits = [asyncio.create_task(_wait(session, args.until, args.timeout)) for session in sessions]
    if not args.any:
        return await asyncio.gather(*waits)
    problems = []
    for wait in asyncio.as_completed(waits):
        try:
            return [await wait]
        except Problem as problem:  # another may still be settling
            problems.append(problem)
    raise problems[-1]


async def _wait(session: Session, wanted: list[str], timeout: float | None) -> Report:
    live = LiveSession(session, with_host=False)
    deadline = _deadline_after(timeout)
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
            until = since + SETTLE_SECONDS if is_wanted else deadline
            newer = await _next_report(live, report, until)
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
    await live.wait_until(lambda: live.report is not last, _seconds_until(until))
    return None if live.report is last else live.report


def _deadline_after(timeout: float | None) -> float:
    if timeout is None:
        return math.inf
    return time.monotonic() + timeout


def _seconds_until(moment: float) -> float | None:
    if moment == math.inf:
        return None
    return max(moment - time.monotonic(), 0)


def _quiet_seconds(report: Report) -> float:
    family = [report, *(child.report for child in report.subagents())]
    return max(now_ms() - max(member.state.last_time for member in family), 0) / 1000
