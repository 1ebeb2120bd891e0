"""The panes that lead the session screen: what it needs, what it answered, and what it is doing now."""

from collections.abc import Mapping

from dsh_tui.i18n import _
from dsh_tui.log.shapes import failure_text
from dsh_tui.state.needs import Need
from dsh_tui.state.session import Call, SessionState
from dsh_tui.text import Line, dotted, one_line, shortened, verbatim
from dsh_tui.units import age
from dsh_tui.views.document import NO_CONTENT, Document, Markdown, PaneContent, Room, ViewContext, paragraph
from dsh_tui.views.keys import key_label

_MOST_NEEDS = 5
_MOST_CALLS = 4
# The dialog that asks for approval shows all of a command.
_COMMAND_CHARACTERS = 2000
_SAID_CHARACTERS = 500


def needs_pane(context: ViewContext) -> PaneContent:
    needs = context.report.needs
    # The header gives the reason, so one need with nothing more to it takes no room.
    if len(needs) <= 1 and not any(map(_about, needs)):
        return NO_CONTENT
    document: Document = []
    for need in needs[:_MOST_NEEDS]:
        document += [[], [("◆ " + one_line(need.reason), "warn")], *_about(need)]
    summary: Line = []
    if context.link:
        summary = [(_("press {key}").format(key=key_label("action.approve")), "warn")]
    return PaneContent(Room.LARGE, summary, document[1:])


def _about(need: Need) -> Document:
    if need.call and need.kind == "approval":
        command = shortened(need.call.gist, _COMMAND_CHARACTERS)
        lines: Document = [[("│ ", "accent"), (line, "bold")] for line in verbatim(command).split("\n")]
        return [*lines, *paragraph(need.detail, "dim", indent="")]
    if need.call and need.kind == "question":
        return [Markdown(_questions(need.call))]
    if need.detail:
        return [Markdown(need.detail)]
    return []


def _list_at(fields: Mapping[str, object], name: str) -> list[object]:
    """A model may have put anything where a list belongs."""
    value = fields.get(name)
    return value if isinstance(value, list) else []


def _questions(call: Call) -> str:
    """The questions and their options, as Markdown."""
    lines = []
    for question in _list_at(call.fields, "questions"):
        if isinstance(question, dict):
            lines += ["", str(question.get("question", ""))]
            for option in _list_at(question, "options"):
                label = option.get("label", "") if isinstance(option, dict) else option
                lines.append(f"- {label}")
    return "\n".join(lines) or call.gist


def answer_version(context: ViewContext) -> object:
    """All that the answer pane depends on."""
    report = context.report
    return _answer(context), report.concerns, _error(report.state), report.status == "done"


def answer_pane(context: ViewContext) -> PaneContent:
    """Parsing Markdown can be slow, so this runs in a thread."""
    report = context.report
    answer = _answer(context)
    document: Document = [[("! " + one_line(concern.detail), "warn")] for concern in report.concerns]
    if error := _error(report.state):
        document += paragraph("✗ " + error, "bad", indent="")
    if answer:
        from dsh_tui.views.markdown import parse_markdown

        parse_markdown(answer)  # it is kept for the event loop
        if document:
            document.append([])
        document.append(Markdown(answer))
    if not document:
        return NO_CONTENT
    if report.status == "done":
        return PaneContent(Room.LARGE, [], document)
    return PaneContent(Room.LARGE, [(_("its last words"), "dim")], document)


def _answer(context: ViewContext) -> str:
    """What the agent said last, once it has stopped. A supervised task has not stopped between its turns."""
    report = context.report
    is_going = report.status in ("working", "unknown") or (report.state.turn_open and report.status != "crashed")
    if is_going or report.needs or (report.task and report.task.task.under_way):
        return ""
    return report.state.answer


def _error(state: SessionState) -> str:
    if state.turn and state.turn.end == "error":
        return failure_text(state.turn.error)
    return ""


def now_pane(context: ViewContext) -> PaneContent:
    report = context.report
    state = report.state
    if report.status not in ("working", "unknown") or not state.turn:
        return NO_CONTENT
    document: Document = [_call_line(call, context) for call in list(state.open_calls.values())[:_MOST_CALLS]]
    if not document:
        document.append([("● ", "accent"), (one_line(report.reason), "")])
    for child in [child for child in report.children if child.status == "working"][:_MOST_CALLS]:
        document.append([("● ", "accent"), *dotted((one_line(child.title, 60), "bold"), one_line(child.reason, 100))])
    if state.answer:
        document.append(Markdown(shortened(state.answer, _SAID_CHARACTERS)))
    return PaneContent(Room.LARGE, [], document)


def _call_line(call: Call, context: ViewContext) -> Line:
    purpose = one_line(call.purpose, 100)
    gist = one_line(call.gist, 100)
    took = age(context.work_until - call.time) if call.time else ""
    if gist == purpose:
        gist = ""
    parts = dotted((one_line(call.name, 40), "bold"), purpose, (gist, "dim"), (took, "dim"))
    return [("● ", "accent"), *parts]
