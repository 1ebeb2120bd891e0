"""The supervisor's vocabulary, with a glyph for each state so that none rests on colour."""

from dsh_tui.dag.model import Mark
from dsh_tui.i18n import N_, _
from dsh_tui.state.task.status import PlanNode
from dsh_tui.text import Span, Tone, one_line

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
# Phases, node statuses, verdicts and the steps between them.
_WORDS: dict[str, tuple[str, Tone]] = {
    "created": (N_("created"), ""),
    "planning": (N_("planning"), "accent"),
    "awaiting-approval": (N_("awaiting approval"), "warn"),
    "approved": (N_("approved"), "good"),
    "active": (N_("active"), "accent"),
    "reviewing": (N_("in review"), "accent"),
    "paused": (N_("paused"), "warn"),
    "resumed": (N_("resumed"), ""),
    "edited": (N_("objective replaced"), "warn"),
    "on": (N_("supervisor on"), ""),
    "off": (N_("supervisor off"), "warn"),
    "complete": (N_("complete"), "good"),
    "reopened": (N_("reopened"), "warn"),
    "cleared": (N_("cleared"), ""),
    "closed": (N_("closed, not accepted"), "warn"),
    "sent-back": (N_("plan sent back"), "warn"),
    "checking": (N_("checking"), "accent"),
    "check-passed": (N_("check passed"), "good"),
    "check-failed": (N_("check failed"), "bad"),
    "stale": (N_("set aside"), "dim"),
    "replanning": (N_("back to planning"), "warn"),
    "review-skipped": (N_("review skipped"), "warn"),
    "approved-unreviewed": (N_("plan approved without a review"), "warn"),
    "user-released": (N_("released without a review"), "warn"),
    "pending": (N_("pending"), ""),
    "running": (N_("running"), "accent"),
    "awaiting-integration": (N_("awaiting integration"), ""),
    "awaiting-user": (N_("needs decision"), "warn"),
    "needs-revision": (N_("needs revision"), "warn"),
    "passed": (N_("passed"), "good"),
    "reset": (N_("starts over"), "warn"),
    "reworked": (N_("reworked"), "warn"),
    "pass": (N_("pass"), "good"),
    "revise": (N_("revise"), "warn"),
    "needs-user": (N_("needs decision"), "warn"),
    "satisfied": (N_("satisfied"), "good"),
    "failed": (N_("failed"), "bad"),
    "unverified": (N_("unverified"), "warn"),
    "confirmed": (N_("confirmed"), ""),
    "declined": (N_("declined"), ""),
    "applied": (N_("applied"), ""),
    "superseded": (N_("superseded"), "dim"),
}


def word(value: str) -> Span:
    """A value from a newer supervisor is shown as it is."""
    text, tone = _WORDS.get(value, ("", ""))
    return _(text) if text else one_line(value), tone


def executor(node: PlanNode) -> str:
    return _("Worker {number}").format(number=node.worker) if node.worker else ""


def attempt_text(number: int) -> str:
    return _("attempt {number}").format(number=number)


def mark_of(node: PlanNode) -> Mark:
    if not (node.run and node.label):
        return Mark("○", "dim", _("proposed"))
    glyph, tone = _LABELS[node.label]
    parts = [_(node.label), executor(node), attempt_text(node.run.attempt) if node.run.attempt > 1 else ""]
    return Mark(glyph, tone, " · ".join(filter(None, parts)), active=node.run.status in _AT_WORK)
