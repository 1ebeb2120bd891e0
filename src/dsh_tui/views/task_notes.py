"""A task in words: each node's mark, and what the graph does not show, such as a review, a fault or a proposal.

Each state has a glyph of its own, so that none rests on colour.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dsh_tui.dag.model import Mark
from dsh_tui.i18n import N_, _, ngettext, words_for
from dsh_tui.state.needs import why_task_paused
from dsh_tui.state.report import Report
from dsh_tui.state.status import review_name
from dsh_tui.state.task.records import ReviewJob, epoch_ms
from dsh_tui.state.task.status import PlanNode, TaskStatus
from dsh_tui.state.task.words import attempt_text
from dsh_tui.text import Line, Span, Tone, dotted, if_any, joined, one_line
from dsh_tui.units import age

if TYPE_CHECKING:
    from dsh_tui.views.document import ViewContext  # the `dag` command would load asyncio for it

_LABELS: dict[str, tuple[str, Tone]] = {
    N_("passed"): ("✓", "good"),
    N_("released"): ("◇", "warn"),
    N_("needs decision"): ("◆", "warn"),
    N_("in review"): ("◐", "accent"),
    N_("checking"): ("◐", "accent"),
    N_("review interrupted"): ("✗", "bad"),
    N_("awaiting approval"): ("○", ""),
    N_("on hold"): ("‖", "dim"),
    N_("awaiting integration"): ("■", "accent"),
    N_("running"): ("●", "accent"),
    N_("reworking"): ("↻", "accent"),
    N_("re-running"): ("↻", "accent"),
    N_("needs revision"): ("✗", "warn"),
    N_("ready"): ("▸", ""),
    N_("rework pending"): ("▸", "warn"),
    N_("re-run pending"): ("▸", ""),
    N_("blocked"): ("○", "dim"),
}
_AT_WORK = ("running", "checking", "reviewing", "awaiting-user", "needs-revision")
_AFTER_A_PASS = {
    "planning": N_("next: planning goes on"),
    "plan": N_("if it passes: your approval"),
    "progress": N_("next: work goes on"),
    "stage": N_("if it passes: the next node"),
    "completion": N_("if it passes: the task is complete"),
}
_VERIFICATION = {"log": N_("reads the log only"), "independent": N_("verifies independently")}


def executor(node: PlanNode) -> str:
    if not node.worker:
        return ""
    # Only our plugin's stages hold their own criteria. It starts a worker for each node, so a number would say nothing.
    if node.stage.criteria:
        return _("worker")
    return _("Worker {number}").format(number=node.worker)


def label_look(label: str | None) -> tuple[str, Tone]:
    """A node's glyph and tone. A proposed node has no label, and a newer machine may send one that we do not know."""
    return _LABELS.get(label or "", ("○", "dim"))


def mark_of(node: PlanNode) -> Mark:
    if not (node.run and node.label):
        return Mark("○", "dim", _("proposed"))
    glyph, tone = _LABELS[node.label]
    attempt = attempt_text(node.run.attempt) if node.run.attempt > 1 else ""
    return Mark(glyph, tone, joined(" · ", _(node.label), executor(node), attempt), active=node.run.status in _AT_WORK)


def task_notes(context: "ViewContext") -> list[Line]:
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


def review_lines(job: ReviewJob, task_status: TaskStatus, context: "ViewContext") -> list[Line]:
    following = words_for(_AFTER_A_PASS, job.kind)
    if job.kind == "plan" and task_status.task.auto_approves:
        following = _("if it passes: approved automatically")
    level = words_for(_VERIFICATION, job.verification_mode) or one_line(job.verification_mode)
    return [
        dotted(("◐ " + review_name(job.kind), "accent"), *_review_facts(job, task_status, context)),
        [("  ", ""), *dotted((level, "dim"), (following, "dim"))],
    ]


def _review_facts(job: ReviewJob, task_status: TaskStatus, context: "ViewContext") -> Iterator[Span | str]:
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
