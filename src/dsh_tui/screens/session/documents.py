"""The documents that open over the session screen."""

from collections.abc import Callable

from dsh_tui.i18n import _
from dsh_tui.views.document import Document, ViewContext, paragraph
from dsh_tui.views.plan import PlanGraph
from dsh_tui.views.task_history import history_document, time_document


def _time(context: ViewContext, plan_graph: PlanGraph | None, width: int) -> Document:
    task = (plan_graph and plan_graph.task) or context.report.task
    if not task:
        return history_document(context)
    return time_document(context, task, width)


def _warnings(context: ViewContext, _plan_graph: PlanGraph | None, _width: int) -> Document:
    texts = [*context.report.warnings, context.link.message if context.link else ""]
    return paragraph("\n".join(texts).strip() or _("There are no warnings."), indent="")


# By the name of the key. Each is given what the plan pane shows, and the width.
DOCUMENTS: dict[str, Callable[[ViewContext, PlanGraph | None, int], Document]] = {
    "history": lambda context, _plan_graph, _width: history_document(context),
    "time": _time,
    "warnings": _warnings,
}
