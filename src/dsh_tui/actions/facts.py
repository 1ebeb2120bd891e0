"""What a connected host adds to a session's report."""

from dsh_tui.host.errors import HostProblem
from dsh_tui.host.link import HostLink
from dsh_tui.host.link_state import LinkState
from dsh_tui.sessions.liveness import HostFacts
from dsh_tui.state.report import Report
from dsh_tui.state.task.status import PanelFacts


def host_facts(link: LinkState, panel: PanelFacts | None = None) -> HostFacts:
    may_have_stopped_unlogged = not link.abilities.logs_early_stop and not link.running
    return HostFacts(link.loaded, link.seq, panel if link.loaded else None, may_have_stopped_unlogged)


def panel_occasion(report: Report, link: LinkState) -> object:
    """The panel is asked again only when this changes. None where it has nothing to add."""
    task_status = report.task
    if not task_status or task_status.task.finished or not link.has_command("task"):
        return None
    state, reviews = report.state, [(job.id, job.status) for job in task_status.jobs[-1:]]
    return task_status.task, reviews, state.supervisor.armed, state.loaded_at, state.turn_open, link.running


async def ask_panel(link: HostLink) -> PanelFacts | None:
    """None if it does not answer: the route is optional, and the log gives a guess."""
    try:
        reply = await link.client.panel(link.session_id)
    except HostProblem:
        return None
    match reply:
        case {"live": True, "armed": bool(armed), "reviewing": bool(reviewing), "task": {"revision": int(revision)}}:
            listed = reply.get("actions")
            verbs = tuple(map(str, listed)) if isinstance(listed, list) else None
            return PanelFacts(armed, reviewing, revision, verbs)
    return None
