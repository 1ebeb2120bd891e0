"""The sessions that no rule may send anything to."""

from dsh_tui.state.messages import Sender
from dsh_tui.state.report import Report
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.records import CONSULTATION, REVIEWER, WORKER

# How the ids of a task's own subagents begin. The task decides what they do.
TASK_HELPERS = (WORKER, REVIEWER, CONSULTATION)


def is_in_doubt(report: Report) -> bool:
    """Whether the log may hide what really happened."""
    state = report.state
    if report.status == "unreadable" or report.surroundings.warnings:
        return True
    return bool(state.ends_in_damage) or state.in_doubt


def is_off_limits(report: Report) -> bool:
    """Whether a person has the say here, or the evidence is in doubt."""
    state = report.state
    was_aborted = state.turn is not None and state.turn.end == "aborted"
    if is_in_doubt(report) or report.archived or state.gate.stopped_by_person or was_aborted:
        return True
    if state.is_subagent:
        # It may have inherited a goal or a task, which are not its own.
        return any(need.call for need in report.needs)
    return bool(report.needs) or report.pause.state != "none" or report.pause.did_not_land


def is_own_subagent(parent: SessionState, child: Report) -> bool:
    """Whether a subagent can be continued, and works for its parent rather than for a workflow or a task.

    A workflow's script takes its child's first ending as the result, and goes on without it.
    """
    has_other_owner = parent.is_in_workflow(child.id) or child.id.startswith(TASK_HELPERS)
    return child.state.recovery.mode == "continuable" and not has_other_owner


def is_supervised(report: Report) -> bool:
    """Whether an unfinished task decides what this session and its subagents do next."""
    return report.task is not None and report.task.task.enabled and not report.task.task.finished


def is_driven(report: Report) -> bool:
    """Whether a gate or a goal starts its turns. Either would take our message for a person's."""
    state = report.state
    if state.gate.present and report.gate.no_countdown != "disabled":
        return True
    return state.goal is not None and state.goal.phase == "active" and not state.is_subagent


def has_human_mail(report: Report) -> bool:
    """Whether a person's message waits in its inbox."""
    return any(message.sender is Sender.HUMAN for message in report.state.inbox.waiting)
