"""How a task's node is marked in a drawing, with a glyph for each state so that none rests on colour."""

from dsh_tui.dag.model import Mark
from dsh_tui.i18n import N_, _
from dsh_tui.state.task.status import PlanNode
from dsh_tui.state.task.words import attempt_text
from dsh_tui.text import Tone, joined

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
