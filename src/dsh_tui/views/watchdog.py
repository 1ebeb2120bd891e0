"""The watchdog pane: every subagent, and how its recovery from the token limit stands."""

from dsh_tui.i18n import N_, _, ngettext, words_for
from dsh_tui.state.report import Subagent
from dsh_tui.state.task.records import CONSULTATION, REVIEWER, WORKER
from dsh_tui.state.watchdog import Relayer, WatchdogState
from dsh_tui.text import Line, Span, Tone, dotted, one_line
from dsh_tui.units import amount
from dsh_tui.views.document import Document, Link, PaneContent, Room, ToSession, ViewContext
from dsh_tui.views.status import STATUSES, title_of

# The states that say something beyond the child's status, each with what can be done next.
_STORIES: dict[WatchdogState, tuple[str, Tone, str]] = {
    "not-delivered": (N_("hit the limit, continuation not delivered"), "bad", N_("continue it yourself")),
    "relay-queued": (N_("hit the limit, continuation queued"), "accent", N_("wait for it to start")),
    "continuing": (N_("hit the limit, continuing"), "accent", N_("wait for it to finish")),
    "failed-again": (N_("continued, failed again"), "bad", N_("open it, or ask its parent to split the work")),
    "recovered": (N_("hit the limit, continued, recovered"), "good", ""),
    "stopped": (N_("continued, then stopped"), "warn", N_("open it to see why")),
    "not-continued": (N_("hit the limit, not continued"), "warn", N_("continue it yourself, or run the guard")),
    "continued-by-hand": (N_("hit the limit, continued by someone else"), "", ""),
}
_MODES = {"continuable": N_("continuable"), "one-shot": N_("one-shot")}
_RELAYERS: dict[Relayer | None, str] = {"guard": N_("by the guard"), "person": N_("from dsh-tui")}
_CALMEST = 3
_STUCK = ("not-delivered", "failed-again", "not-continued")


def watchdog_pane(context: ViewContext) -> PaneContent:
    subagents = list(context.report.subagents())
    document = watchdog_document(context)
    if not subagents:
        what_for = _(
            "Subagents are listed here. After `dsh-tui plugin install`, one that hits the token limit is continued."
        )
        return PaneContent(Room.WORD, [(_("no subagents"), "dim")], [*document, [(what_for, "dim")]])
    is_quiet = all(_calm(child) == _CALMEST or _is_routine_task_work(child) for child in subagents)
    return PaneContent(Room.WORD if is_quiet else Room.SMALL, _summary(subagents), document)


def watchdog_document(context: ViewContext) -> Document:
    subagents = list(context.report.subagents())
    if not subagents:
        return [[(_("no subagents"), "dim")]]
    document: Document = [_summary(subagents)]
    for child in _pressing_first(subagents):
        document.append(subagent_link(child))
        if advice := _advice(child):
            document.append([("  " * child.depth + f"  → {advice}", "dim")])
    return document


def subagent_link(child: Subagent) -> Link:
    return Link(_row(child), ToSession(child.report.id))


def _pressing_first(subagents: list[Subagent]) -> list[Subagent]:
    """Whole families move, so that a supervisor's finished workers and reviewers bury nothing."""
    families: list[list[Subagent]] = []
    for child in subagents:
        if child.depth == 0:
            families.append([])
        families[-1].append(child)
    return [child for family in sorted(families, key=lambda family: min(map(_calm, family))) for child in family]


def _is_routine_task_work(child: Subagent) -> bool:
    """A task's worker or reviewer that is in no trouble. The plan pane shows what those do."""
    return child.report.id.startswith((WORKER, REVIEWER, CONSULTATION)) and _calm(child) > 0


def _calm(child: Subagent) -> int:
    """The lower, the more it needs a look."""
    if _advice(child) or child.report.status in ("needs-you", "crashed"):
        return 0
    if child.report.state.turn_open:
        return 1
    return 2 if child.state in _STORIES else _CALMEST


def _summary(subagents: list[Subagent]) -> Line:
    def counted(count: int, text: str, tone: Tone) -> Span | None:
        return (text.format(count=count), tone) if count else None

    others = [child for child in subagents if not _is_routine_task_work(child)]
    if not others:
        return [(_("all well"), "dim")]
    return dotted(
        counted(len(others), ngettext("{count} subagent", "{count} subagents", len(others)), ""),
        counted(sum(map(_is_stuck, subagents)), _("{count} stuck"), "bad"),
        counted(sum(child.report.status == "working" for child in others), _("{count} running"), "accent"),
        counted(sum(child.state == "recovered" for child in subagents), _("{count} recovered"), "good"),
    )


def _is_stuck(child: Subagent) -> bool:
    """The state alone does not tell: it stays while, or after, someone else takes the child further."""
    state = child.report.state
    return child.state in _STUCK and state.recovery.cut_short and not state.turn_open


def _row(child: Subagent) -> Line:
    report = child.report
    glyph, tone, _word = STATUSES[report.status]
    story, story_tone, _advice = _STORIES.get(child.state, ("", "", ""))
    recovery = report.state.recovery
    tokens = report.spent.own.fresh_tokens
    parts: list[Span | str] = [(_(story), story_tone), words_for(_RELAYERS, recovery.relayed_by)]
    if child.notes.failure_reported:
        parts.append(_("its parent was told"))
    if not story or report.state.turn_open:
        parts.append(one_line(report.reason))
    mode = words_for(_MODES, recovery.mode) or _("mode unknown")
    details = dotted(*parts, (mode, "dim"), (_("{count} tokens").format(count=amount(tokens)), "dim"))
    return [
        ("  " * child.depth + glyph + " ", tone),
        (one_line(recovery.label, 40) or title_of(report), "bold"),
        ("  ", ""),
        *details,
    ]


def _advice(child: Subagent) -> str:
    if child.state in ("one-shot", "unverifiable") and child.report.state.recovery.at_limit:
        return _("it cannot be continued; ask its parent to start another")
    if child.state == "continuing" and child.report.status == "crashed":
        return _("its host is gone; ask its parent to take it up again")
    if child.state in _STUCK and not _is_stuck(child):
        return ""
    _story, _tone, advice = _STORIES.get(child.state, ("", "", ""))
    return _(advice)
