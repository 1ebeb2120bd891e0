"""The parts of a session that its changes can be narrowed to."""

from typing import NamedTuple

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.state.report import Report
from dsh_tui.state.task.history import Attempt
from dsh_tui.workspace.calls import SessionCalls

_FOR_EVER = 2**63


class Scope(NamedTuple):
    """A turn of the session, a node of its task, or its work since some time. With none, the whole session."""

    turn: int | None = None
    node: str | None = None
    since: int = 0


WHOLE = Scope()


class Stretch(NamedTuple):
    """The work of some sessions between two times."""

    sessions: frozenset[str]
    start: int
    end: int


def nodes_worked_on(report: Report) -> list[str]:
    return list(dict.fromkeys(attempt.node for attempt in _attempts(report)))


def _attempts(report: Report) -> list[Attempt]:
    history = report.state.supervisor.current
    return history.attempts if history else []


def stretches_of(scope: Scope, report: Report, found: SessionCalls) -> list[Stretch]:
    if scope.node is not None:
        return _node_stretches(scope.node, report)
    if scope.turn is None:
        return [Stretch(_with_descendants(report), scope.since, _FOR_EVER)]
    start = next((turn.started for turn in found.turns if turn.number == scope.turn), None)
    if start is None:
        raise Problem(_("This session has no turn {number}.").format(number=scope.turn))
    # Until the next turn, since subagents go on after the turn that started them.
    end = next((turn.started for turn in found.turns if turn.started > start), _FOR_EVER)
    return [Stretch(_with_descendants(report), start, end)]


def _node_stretches(node: str, report: Report) -> list[Stretch]:
    attempts = [attempt for attempt in _attempts(report) if attempt.node == node]
    if not attempts:
        raise Problem(_("No work has been done on a node named {node}.").format(node=node))
    children = {subagent.report.id: subagent.report for subagent in report.subagents()}
    stretches = []
    for attempt in attempts:
        workers = [_with_descendants(children[worker]) for worker in attempt.workers if worker in children]
        for sessions in workers or [frozenset({report.id})]:
            stretches.append(Stretch(sessions, attempt.started, attempt.ended or _FOR_EVER))
    return stretches


def _with_descendants(report: Report) -> frozenset[str]:
    return frozenset({report.id, *(subagent.report.id for subagent in report.subagents())})
