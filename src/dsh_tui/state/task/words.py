"""The words for a task's phases, its nodes' statuses, its verdicts and the steps between them."""

from dsh_tui.i18n import N_, _
from dsh_tui.text import Span, Tone, one_line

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
    if value not in _WORDS:
        return one_line(value), ""
    text, tone = _WORDS[value]
    return _(text), tone


def attempt_text(number: int) -> str:
    return _("attempt {number}").format(number=number)
