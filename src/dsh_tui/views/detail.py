"""A timeline row in full, with Markdown, code and diffs rendered."""

import json

from dsh_tui.i18n import _
from dsh_tui.log import events
from dsh_tui.state.session import Call
from dsh_tui.text import Line, joined, one_line, plain, printable
from dsh_tui.timeline.edits import FileEdit, edit_of
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.row_text import row_texts
from dsh_tui.timeline.rows import Kind
from dsh_tui.timeline.summary import summarise
from dsh_tui.units import duration
from dsh_tui.views.document import Document, Markdown

# The languages of the tools' arguments, by their names.
_CODE = {"command": "bash", "code": "javascript", "script": "javascript"}
_MARKDOWN = (Kind.REPLY, Kind.REASONING, Kind.REVIEW)
_IN_THE_DIFF = ("old_string", "new_string", "old_str", "new_str", "content")
_INDENTED_CHARACTERS = 8_000
_MOST_LINES = 100_000


def row_heading(row: Row) -> str:
    """What the row is and how it ended, for a frame's title."""
    summary = summarise(row)
    return joined(" · ", summary.label[0], summary.outcome[0], duration(summary.took))


def row_document(row: Row) -> Document:
    """Slow for a large row, so not for the event loop."""
    text, result = row_texts(row)
    document: Document = []
    if isinstance(row.event, events.ToolCall):
        document += _call(row.event.data, row.partner) or _as_written(text)
    elif text and row.kind in _MARKDOWN:
        document.append(Markdown(text))
    else:
        document += _as_written(text or plain(summarise(row).text))
    if row.first_message and row.first_message.text != text:
        document += _section(_("as first typed"), row.first_message.text)
    if result is not None:
        document += _section(_("result"), result)
    return document


def _section(title: str, text: str) -> list[Line]:
    return [[], [(f"── {title} ──", "dim")], *_as_written(text)]


def _as_written(text: str) -> list[Line]:
    *shown, rest = printable(text).rstrip("\n").split("\n", _MOST_LINES)
    lines: list[Line] = [[(line, "")] for line in shown]
    if len(shown) < _MOST_LINES:
        return [*lines, [(rest, "")]]
    return [*lines, [(_("The rest is not shown. Save the row to a file to read it."), "warn")]]


def _call(call: events.ToolCall.Data, result: events.Event | None) -> Document:
    """Its arguments. For an edit, a diff stands in for the old and the new text."""
    from dsh_tui.views.markdown import code_lines  # slow to import

    fields = dict(Call("", call.name, call.arguments).fields)
    path = str(fields.get("file_path") or fields.get("path") or "")
    edit = edit_of(call, result if isinstance(result, events.ToolResult) else None)
    diff: Document = []
    if edit and edit.hunks and not edit.created:
        diff += _diff(edit)
    if diff:
        fields = {key: value for key, value in fields.items() if key not in _IN_THE_DIFF}
    # Indenting takes the square of the nesting.
    indent = 2 if len(call.arguments) <= _INDENTED_CHARACTERS else None
    document: Document = []
    for key, value in fields.items():
        name: Line = [(one_line(key) + ": ", "dim")]
        if key == "plan" and isinstance(value, str):
            document.append(Markdown(value))
            continue
        if isinstance(value, str):
            lines = code_lines(value, _CODE.get(key, ""), path=path if key == "content" else "")
        else:
            lines = code_lines(json.dumps(value, ensure_ascii=False, indent=indent), "json")
        if len(lines) == 1:
            document.append([*name, *lines[0]])
        else:
            document += [name, *lines]
    return [*document, *diff]


def _diff(edit: FileEdit) -> list[Line]:
    from dsh_tui.views.markdown import code_lines

    hunks = ["\n".join(hunk.lines) for hunk in edit.hunks]
    return code_lines("\n@@\n".join(hunks), "diff")
