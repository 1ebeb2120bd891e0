"""What goes on in a task that its graph does not show: a review, a fault, a proposal."""

from collections.abc import Iterator

from dsh_tui.i18n import N_, _, ngettext, words_for
from dsh_tui.state.needs import why_task_paused
from dsh_tui.state.report import Report
from dsh_tui.state.status import review_name
from dsh_tui.state.task.records import ReviewJob, epoch_ms
from dsh_tui.state.task.status import TaskStatus
from dsh_tui.state.task.words import attempt_text
from dsh_tui.text import Line, Span, dotted, if_any, one_line
from dsh_tui.units import age
from dsh_tui.views.document import ViewContext

_AFTER_A_PASS = {
    "planning": N_("next: planning goes on"),
    "plan": N_("if it passes: your approval"),
    "progress": N_("next: work goes on"),
    "stage": N_("if it passes: the next node"),
    "completion": N_("if it passes: the task is complete"),
}
_VERIFICATION = {"log": N_("reads the log only"), "independent": N_("verifies independently")}


def task_notes(context: ViewContext) -> list[Line]:
    report = context.report
    notes = _intentions(report)
    if not (task_status := report.task):
        return notes
    task = task_status.task
    if task_status.review:
        notes += review_lines(task_status.review, task_status, context)
    elif task.phase == "paused" and task.pause_reason == "review-fault" and task.review_fault:
        fault = task.review_fault
        notes.append(dotted(("✗ " + _("review fault"), "bad"), one_line(fault.code), one_line(fault.message)))
    elif task.phase == "paused" and task.pause_reason == "decision" and task.last_review:
        notes.append(dotted(("◆ " + _("needs decision"), "warn"), one_line(task.last_review.finding)))
    elif task.phase == "paused" and task.pause_reason != "user":
        reason, detail = why_task_paused(task_status)
        notes.append(dotted(("◆ " + one_line(reason), "warn"), one_line(detail)))
    elif task.phase == "closed":
        notes.append([("◇ " + _("You ended this task without its final acceptance."), "warn")])
    elif task_status.stalled:
        guess = _("judging by the log") if task_status.guessed else ""
        notes.append(dotted(("‖ " + _("waiting for resume"), "warn"), (guess, "dim")))
    if task_status.repair:
        notes.append(dotted(("◆ " + _("repair proposed"), "warn"), one_line(task_status.repair.title)))
    if task.auto_approves and not task.ever_approved and not task.finished:
        notes.append([(_("The plan is approved automatically once its review passes."), "dim")])
    return notes


def review_lines(job: ReviewJob, task_status: TaskStatus, context: ViewContext) -> list[Line]:
    following = words_for(_AFTER_A_PASS, job.kind)
    if job.kind == "plan" and task_status.task.auto_approves:
        following = _("if it passes: approved automatically")
    level = words_for(_VERIFICATION, job.verification_mode) or one_line(job.verification_mode)
    return [
        dotted(("◐ " + review_name(job.kind), "accent"), *_review_facts(job, task_status, context)),
        [("  ", ""), *dotted((level, "dim"), (following, "dim"))],
    ]


def _review_facts(job: ReviewJob, task_status: TaskStatus, context: ViewContext) -> Iterator[Span | str]:
    if job.kind == "stage":
        yield one_line(job.stage_id)
    if started := epoch_ms(job.started_at):
        yield age(context.now - started)
    if deadline := epoch_ms(job.deadline_at):
        yield _("{time} left").format(time=age(deadline - context.now))
    reviewer = next((child for child in context.report.children if child.id == job.reviewer_session_id), None)
    if reviewer:
        # Our plugin's reviewers read with the host's own tools, and can do nothing else.
        reads = reviewer.state.tool_calls if task_status.task.is_ours else reviewer.state.evidence_reads
        yield ngettext("{count} read", "{count} reads", reads).format(count=reads)
    if job.attempt > 1:
        yield attempt_text(job.attempt)
    if job.fault and job.recovery and epoch_ms(job.recovery.next_retry_at):
        yield _("retrying after {error}").format(error=one_line(job.fault.code)), "warn"


def _intentions(report: Report) -> list[Line]:
    """A fork inherits these records, but they count only in the session that they name."""
    supervisor = report.state.supervisor
    notes = []
    if (draft := supervisor.draft) and draft.main_session_id == report.id and draft.status == "draft":
        count = len(draft.questions)
        questions = if_any(ngettext("{count} open question", "{count} open questions", count), count=count)
        notes.append(dotted((_("draft"), "accent"), one_line(draft.title), (questions, "warn")))
    if (entry := supervisor.entry) and entry.active and entry.main_session_id == report.id:
        notes.append([(_("Your next message becomes a task's objective."), "warn")])
    return notes
