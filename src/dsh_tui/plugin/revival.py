"""The boot rules in the plugin: after a start, load the few recent sessions that a job wants to go on with."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from dsh_tui.log.home import Home, Session
from dsh_tui.plugin.channel import HostCallFailed
from dsh_tui.plugin.host import Host
from dsh_tui.plugin.job import Job
from dsh_tui.sessions.lineage import MAIN_PREFIX
from dsh_tui.units import now_ms


async def revive(host: Host, jobs: Sequence[Job]) -> None:
    await asyncio.sleep(host.settings.gate.boot_resume_grace_sec)
    settings = host.settings.gate
    if not settings.resume_on_boot or any(session.headless for session in host.sessions.values()):
        return
    written = await asyncio.to_thread(_last_writes, host.home)
    oldest = now_ms() - settings.boot_resume_max_age_minutes * 60_000
    recent = [name for name, time in written.items() if time >= oldest and name not in host.sessions]
    candidates = sorted(recent, key=written.__getitem__, reverse=True)[: int(settings.boot_resume_scan_limit)]
    for session_id in candidates:
        if len(host.report.revived) >= settings.boot_resume_max_sessions:
            return
        if not await _is_wanted(host, jobs, session_id):
            continue
        # Another host, or a person, may be about to take it up again.
        await asyncio.sleep((written[session_id] - now_ms()) / 1000 + settings.boot_resume_min_idle_sec)
        if await _is_wanted(host, jobs, session_id):
            host.report.revived.append(session_id)
            host.publish_report()
            with suppress(HostCallFailed):  # it is of a format that this host cannot open
                await host.load(session_id)


async def _is_wanted(host: Host, jobs: Sequence[Job], session_id: str) -> bool:
    report = await host.disk_report(session_id)
    if report is None or report.live or report.archived or session_id in host.sessions:
        return False
    return any(job.wants_revival(report.state) for job in jobs)


def _last_writes(home: Home) -> dict[str, int]:
    """When each root session's log was last written."""
    roots = (session for session in home.sessions() if session.name.startswith(MAIN_PREFIX))
    return {session.name: _last_write(session) for session in roots}


def _last_write(session: Session) -> int:
    try:
        return session.written_at()
    except OSError:
        return 0
