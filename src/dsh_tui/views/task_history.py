"""A session's tasks, and where one task's hours went."""

from typing import NamedTuple

from dsh_tui.i18n import N_, _
from dsh_tui.state.status import review_name
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import epoch_ms
from dsh_tui.state.task.status import TaskStatus, status_of_task
from dsh_tui.state.task.words import word
from dsh_tui.text import Line, Tone, dotted, if_any, one_line
from dsh_tui.units import clock, date_and_clock, duration
from dsh_tui.views.document import Document, Link, ToEvent, ToSession, ToTask, ViewContext
from dsh_tui.views.fit import fit, spread

_KINDS: dict[str, tuple[str, Tone]] = {N_("work"): ("█", "accent"), N_("review"): ("▒", "warn")}


class _Period(NamedTuple):
    """A length of time spent on work or on a review."""

    start: int
    end: int
    kind: str


def history_document(context: ViewContext) -> Document:
    supervisor = context.report.state.supervisor
    document: Document = []
    for history in reversed(supervisor.tasks.values()):
        task = history.task
        then = status_of_task(supervisor, history, context.now)
        took = duration(_end_of(history, context) - history.created)
        facts = dotted(
            word(task.phase),
            f"{then.passed}/{len(then.nodes)}",
            _("reviews: {count}").format(count=len(then.jobs) or len(history.verdicts)),
            if_any(_("reworks: {count}"), count=len(history.reworks)),
            (f"{date_and_clock(history.created)} · {took}", "dim"),
        )
        document += [Link([(one_line(task.title), "bold")], ToTask(task.id)), [("  ", ""), *facts]]
        for repair in supervisor.repairs.values():
            if repair.task_id == task.id:
                document.append([("  ", ""), *dotted(_("repair"), one_line(repair.title), word(repair.status))])
    return document or [[(_("This session has had no supervised task."), "dim")]]


def _end_of(history: TaskHistory, context: ViewContext) -> int:
    return history.updated if history.task.finished else context.work_until


def time_document(context: ViewContext, task: TaskStatus, width: int) -> Document:
    """A bar for each attempt, with its reviews, and for each review of the task as a whole."""
    history = task.history
    until = _end_of(history, context)
    bars: dict[tuple[str, int], tuple[list[_Period], ToEvent | ToSession | None]] = {}
    for attempt in history.attempts:
        stretches = bars.setdefault((attempt.node, attempt.number), ([], ToEvent(attempt.first_position)))[0]
        stretches += [_Period(start, end or until, "work") for start, end in attempt.work]
    for job in task.jobs:
        if start := epoch_ms(job.started_at):
            key = (job.stage_id, job.node_attempt or 1) if job.kind == "stage" else (review_name(job.kind), 0)
            reviewer = ToSession(job.reviewer_session_id) if job.reviewer_session_id else None
            end = epoch_ms(job.finished_at) or (until if job is task.review else start)
            bars.setdefault(key, ([], reviewer))[0].append(_Period(start, end, "review"))
    everything = [stretch for stretches, _target in bars.values() for stretch in stretches]
    if not everything:
        return [[(_("Nothing has run yet."), "dim")]]

    first = min(history.created, *(stretch.start for stretch in everything))
    span = max(until - first, 1)
    name_width = min(18, width // 4)
    cells = max(width - name_width - 12, 4)
    axis = spread([(clock(first, "%H:%M"), "dim")], [(clock(until, "%H:%M"), "dim")], cells)
    document: Document = [_totals(everything, span), [], [(" " * (name_width + 1), ""), *axis]]
    for (name, number), (stretches, target) in sorted(bars.items(), key=lambda bar: min(bar[1][0], default=(until,))):
        bar: Line = [("·", "dim")] * cells
        for start, end, kind in stretches:
            left = min((start - first) * cells // span, cells - 1)
            for cell in range(left, min(max((end - first) * cells // span, left + 1), cells)):
                bar[cell] = _KINDS[kind]
        if number > 1:
            name = f"{name} #{number}"
        label = fit([(one_line(name), "")], name_width)
        line: Line = [*label, (" ", ""), *bar, (duration(_covered(stretches)).rjust(8), "dim")]
        document.append(Link(line, target) if target else line)
    return document


def _totals(stretches: list[_Period], span: int) -> Line:
    parts = [
        (f"{glyph} {_(kind)} {duration(_covered([one for one in stretches if one.kind == kind]))}", tone)
        for kind, (glyph, tone) in _KINDS.items()
    ]
    rest = _("planning and waiting {time}").format(time=duration(span - _covered(stretches)))
    return dotted((_("{time} in all").format(time=duration(span)), "bold"), *parts, (rest, "dim"))


def _covered(stretches: list[_Period]) -> int:
    """Time on the clock: parallel workers count once."""
    total = reached = 0
    for start, end, _kind in sorted(stretches):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
