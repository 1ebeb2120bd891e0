"""What a pause through the host's own calls must wait for, and which subagents it can stop."""

from collections.abc import Iterator

from dsh_tui.rules.hands_off import is_own_subagent
from dsh_tui.state.report import Report
from dsh_tui.state.status import wakers_of

# A subagent that has just been started may have no log yet.
_START_MS = 1000
# Between a subagent's end and its report. One that ends in the foreground sends none.
_REPORT_MS = 5000


def is_about_to_wake(report: Report, now: int) -> bool:
    """Whether a subagent or a job may still wake an idle agent."""
    state = report.state
    if wakers_of(state, report.children):
        return True
    if state.children and state.turn and now - state.turn.ended < _START_MS:
        return True
    for child in report.children:
        notes = state.children.get(child.id)
        ended = child.state.turn.ended if child.state.turn else 0
        if notes and notes.reported_at < ended and now - ended < _REPORT_MS:
            return True
    return False


def stoppable_subagents(parent: Report) -> Iterator[Report]:
    """The running subagents that can be stopped and later continued, with nothing lost.

    The host continues a child only through a loaded parent, so that rules out the nested ones. A workflow's script
    would take the stop for its child's result.
    """
    for child in parent.children:
        if child.state.turn_open and is_own_subagent(parent.state, child):
            yield child
