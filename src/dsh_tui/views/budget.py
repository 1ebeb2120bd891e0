"""The budget pane: how much of each budget is spent, and whether anything would enforce it."""

from dsh_tui.actions.budgets import standing, unenforced
from dsh_tui.i18n import _
from dsh_tui.units import dollars
from dsh_tui.views.document import Document, PaneContent, Room, ViewContext, paragraph


def budget_pane(context: ViewContext) -> PaneContent:
    report = context.report
    budget = report.surroundings.budget
    if not budget.is_set:
        return PaneContent(Room.NONE, [], [])
    spent = report.spent.total.known_cost
    if budget.session:
        summary = _("~{spent} of {limit}").format(spent=dollars(spent), limit=dollars(budget.session))
    else:
        summary = _("{limit} a day").format(limit=dollars(budget.day or 0))
    document: Document = [[(" ".join(standing(report)), "")]]
    warning = unenforced(report)
    if warning is None:
        return PaneContent(Room.WORD, [(summary, "warn" if budget.overrun(spent) else "dim")], document)
    # It matters only while the session can spend.
    is_at_work = report.status in ("working", "waiting", "needs-you", "unknown")
    summary = _("{budget}, not enforced").format(budget=summary)
    room = Room.SMALL if is_at_work else Room.WORD
    return PaneContent(room, [(summary, "warn")], [*paragraph(warning, "warn", indent=""), *document])
