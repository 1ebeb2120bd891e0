"""The documents that open over the session screen."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_tui.i18n import N_, _
from dsh_tui.views.document import Document, ViewContext, paragraph
from dsh_tui.views.plan import PlanGraph
from dsh_tui.views.task_history import history_document, time_document


class DocumentKey(NamedTuple):
    key: str
    title: str
    # Given what the plan pane shows, and the width.
    build: Callable[[ViewContext, PlanGraph | None, int], Document]


def _time(context: ViewContext, plan_graph: PlanGraph | None, width: int) -> Document:
    task = (plan_graph and plan_graph.task) or context.report.task
    return time_document(context, task, width) if task else history_document(context)


def _warnings(context: ViewContext, _picture: PlanGraph | None, _width: int) -> Document:
    texts = [*context.report.warnings, context.link.message if context.link else ""]
    return paragraph("\n".join(texts).strip() or _("There are no warnings."), indent="")


DOCUMENTS = {
    "history": DocumentKey("b", N_("History of tasks"), lambda context, _picture, _width: history_document(context)),
    "time": DocumentKey("u", N_("Where the time went"), _time),
    "warnings": DocumentKey("exclamation_mark", N_("Warnings in full"), _warnings),
}
