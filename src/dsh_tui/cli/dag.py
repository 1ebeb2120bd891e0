"""`dag`: the plan, drawn or exported."""

from dsh_tui.cli.invocation import Invocation
from dsh_tui.dag import export
from dsh_tui.dag.draw import draw
from dsh_tui.errors import Exit, Problem
from dsh_tui.i18n import _
from dsh_tui.sessions.reports import read_report
from dsh_tui.views.plan import plan_graphs


def run(call: Invocation) -> int:
    args = call.args
    output = call.output
    session = call.session()
    report = read_report(session)
    if report.status == "unreadable":
        raise Problem(f"{session.name}: {report.reason}")
    plan_graph = next((graph for graph in plan_graphs(report) if graph.nodes), None)
    if plan_graph is None:
        raise Problem(_("This session has no plan, todo list, workflow or subagent to draw."))
    if args.format != "text":
        exporter = export.mermaid if args.format == "mermaid" else export.dot
        output.say(exporter(plan_graph.nodes, plan_graph.marks, args.all_edges))
        return Exit.DONE
    drawing = draw(plan_graph.nodes, args.view or plan_graph.view, width=output.width, all_edges=args.all_edges)
    output.lines([[(plan_graph.title, "bold")], *drawing.lines(plan_graph.marks)])
    return Exit.FAILED if drawing.graph.fault else Exit.DONE
