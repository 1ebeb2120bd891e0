"""`dag`: the plan, drawn or exported."""

from dsh_tui.cli.invocation import Invocation
from dsh_tui.dag import export
from dsh_tui.dag.draw import draw
from dsh_tui.errors import Exit, Problem
from dsh_tui.i18n import _
from dsh_tui.monitor.observer import Observer
from dsh_tui.views.plan import pictures


def run(call: Invocation) -> int:
    args, output, session = call.args, call.output, call.session()
    observer = Observer(session.home)
    report = observer.report(session)
    observer.save()
    if report.status == "unreadable":
        raise Problem(f"{session.name}: {report.reason}")
    if not (picture := next((picture for picture in pictures(report) if picture.nodes), None)):
        raise Problem(_("This session has no plan, todo list, workflow or subagent to draw."))
    if args.format != "text":
        exporter = export.mermaid if args.format == "mermaid" else export.dot
        output.say(exporter(picture.nodes, picture.marks, args.all_edges))
        return Exit.DONE
    drawing = draw(picture.nodes, args.view or picture.view, width=output.width, all_edges=args.all_edges)
    output.lines([[(picture.title, "bold")], *drawing.lines(picture.marks)])
    return Exit.FAILED if drawing.graph.fault else Exit.DONE
