"""All that the session screen says, as plain lines."""

from dsh_tui.i18n import _
from dsh_tui.state.report import Report
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.views.document import ViewContext, lines_of
from dsh_tui.views.panes import PANES
from dsh_tui.views.plan import plan_graphs
from dsh_tui.views.status import facts, status_line, title_of
from dsh_tui.views.task_notes import task_notes


def overview(report: Report, now: int) -> list[Line]:
    context = ViewContext(report, now)
    lines: list[Line] = [
        status_line(report, now),
        [(title_of(report), "bold")],
        dotted(*((fact, "dim") for fact in [one_line(report.id), *facts(report)])),
    ]
    lines += [[(_("warning: {text}").format(text=one_line(warning)), "warn")] for warning in report.warnings]
    contents = {_(pane.title): pane.content(context) for pane in PANES if not pane.reload_on}
    sections = [(title, lines_of(content.document)) for title, content in contents.items() if content.room]
    for plan_graph in plan_graphs(report)[:1]:
        nodes: list[Line] = []
        for node in plan_graph.nodes:
            mark = plan_graph.marks[node.id]
            nodes.append(
                [
                    (mark.glyph + " ", mark.tone),
                    *dotted(one_line(node.id), one_line(node.title), (mark.label, mark.tone)),
                ]
            )
        sections.insert(0, (plan_graph.title, [*nodes, *task_notes(context)]))
    for title, body in sections:
        lines += [[], [(title, "bold")], *([("  ", ""), *line] for line in body)]
    return lines
