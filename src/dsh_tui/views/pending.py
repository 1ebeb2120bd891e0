"""The panes for what will go on without a new prompt: the goal, the queue, background jobs and schedules."""

from dsh_tui.i18n import N_, _
from dsh_tui.log.shapes import Schedule
from dsh_tui.state.inbox import InboxMessage
from dsh_tui.state.report import Report
from dsh_tui.state.task.records import epoch_ms
from dsh_tui.text import DOT, Line, Span, Tone, dotted, one_line
from dsh_tui.units import age, date_and_clock
from dsh_tui.views.document import NO_CONTENT, Document, Link, PaneContent, Room, Subject, ViewContext, paragraph

_GOAL_PHASES: dict[str, tuple[str, Tone]] = {
    "paused": (N_("paused"), "warn"),
    "blocked": (N_("the goal is blocked"), "warn"),
    "complete": (N_("complete"), "good"),
}
_OBJECTIVE_CHARACTERS = 2000


def goal_pane(context: ViewContext) -> PaneContent:
    state = context.report.state
    goal = state.goal
    if goal is None:
        return NO_CONTENT
    rounds = _("round {number}").format(number=state.goal_round)
    if goal.max_goal_rounds:
        rounds = _("round {number} of {limit}").format(number=state.goal_round, limit=goal.max_goal_rounds)
    phase, tone = _GOAL_PHASES.get(goal.phase, ("", ""))
    summary = dotted((_(phase), tone), rounds)
    document = paragraph(goal.objective[:_OBJECTIVE_CHARACTERS], indent="")
    return PaneContent(Room.WORD if goal.phase == "complete" else Room.SMALL, summary, document, [summary])


def queue_pane(context: ViewContext) -> PaneContent:
    report = context.report
    waiting = report.state.inbox.waiting
    if not waiting:
        return NO_CONTENT
    document: Document = []
    for message in waiting:
        line = dotted(("○ " + _when_read(message, report), "accent"), one_line(message.text))
        document.append(Link(line, Subject(message.id, "queue")))
    return PaneContent(Room.SMALL, [(_("{count} waiting").format(count=len(waiting)), "")], document)


def _when_read(message: InboxMessage, report: Report) -> str:
    """When the model will be given a message that waits."""
    if not report.state.turn_open or report.live is False:
        return _("read when it goes on")
    # Our plugin pauses a turn without ending it, and the rest of that turn comes first.
    if message.target == "next-turn":
        return _("read after this turn")
    if report.pause.state == "paused":
        return _("read when it goes on")
    return _("read after this step")


def jobs_pane(context: ViewContext) -> PaneContent:
    jobs = context.report.state.background_jobs
    # A job ends with its host, and the log is never told.
    if not jobs or context.report.live is False:
        return NO_CONTENT
    document: Document = []
    for job in jobs:
        line = dotted((age(context.work_until - job.started), "dim"), one_line(job.label) or one_line(job.id))
        document.append(Link([("● ", "accent"), *line], Subject(job.id, "job")))
    return PaneContent(Room.SMALL, [(_("{count} running").format(count=len(jobs)), "")], document)


def schedules_pane(context: ViewContext) -> PaneContent:
    schedules = context.report.schedules
    if not schedules:
        return NO_CONTENT
    document: Document = []
    for schedule in schedules:
        line = dotted(*_when(schedule, context.now), one_line(schedule.title or schedule.prompt))
        document.append(Link([("◐ ", "accent"), *line], Subject(schedule.id, "schedule")))
    return PaneContent(Room.SMALL, [(str(len(schedules)), "")], document)


def _when(schedule: Schedule, now: int) -> list[Span]:
    due = epoch_ms(schedule.scheduled_at)
    if not due:
        return []
    left = _("due")
    if due > now:
        # To the minute, so that an idle screen stays still.
        left = _("in {time}").format(time=age(max(due - now, 60_000)))
    return [(date_and_clock(due), ""), (left, "dim")]


def settings_pane(context: ViewContext) -> PaneContent:
    """The model, the permission mode and plan mode."""
    state = context.report.state
    model = one_line(state.selected_model or state.model, 60)
    permission = one_line(state.permission, 40)
    if not (model or permission or state.plan_mode):
        return NO_CONTENT
    permission_tone: Tone = "warn" if "danger" in permission else "dim"
    summary = dotted((model or _("not chosen yet"), "dim"), (permission, permission_tone))
    plan_mode = _("off")
    if state.plan_mode:
        summary += [DOT, (_("plan mode"), "accent")]
        plan_mode = _("on; it proposes a plan before it acts")
    facts: list[Line] = [
        [(_("Model: "), "dim"), *dotted(model or _("not chosen yet"), (one_line(state.provider, 60), "dim"))],
        [(_("Permission: "), "dim"), (permission or _("the host's default"), "")],
        [(_("Plan mode: "), "dim"), (plan_mode, "")],
    ]
    return PaneContent(Room.WORD, summary, [*facts])
