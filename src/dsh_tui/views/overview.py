"""All that the session screen says, as plain lines."""

import shlex

from dsh_tui.i18n import _
from dsh_tui.state.needs import Need
from dsh_tui.state.report import Report
from dsh_tui.text import Line, dotted, one_line, verbatim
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
    lines += [line for need in report.needs for line in _need_lines(need)]
    further_concerns = [concern for concern in report.concerns if concern.detail not in report.reason]
    lines += [[("! " + one_line(concern.detail), "warn")] for concern in further_concerns]
    lines += [[(_("warning: {text}").format(text=one_line(warning)), "warn")] for warning in report.warnings]
    contents = {_(pane.title): pane.content(context) for pane in PANES if pane.in_status and not pane.reload_on}
    sections = [(title, lines_of(content.in_full)) for title, content in contents.items() if content.room]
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


def _need_lines(need: Need) -> list[Line]:
    """What a person must know to answer from the shell: what is asked, and how to name it to `--expect`."""
    lines: list[Line] = [[("◆ " + one_line(need.reason), "warn")]]
    if need.call and need.kind == "approval":
        # In full, since it is what would be approved.
        lines += [[("  " + line, "accent")] for line in verbatim(need.call.gist).splitlines()]
    elif need.call and need.kind == "question":
        lines.append([("  " + one_line(need.call.gist), "")])
    if need.detail:
        lines.append([("  " + one_line(need.detail), "dim")])
    if need.expect:
        lines.append([("  --expect " + shlex.quote(one_line(need.expect)), "dim")])
    return lines
