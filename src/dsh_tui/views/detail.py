"""A timeline row in full, with Markdown, code and diffs rendered."""

import difflib
import json
from collections.abc import Iterator

from markdown_it import MarkdownIt
from rich.console import RenderableType
from rich.markdown import Markdown
from rich.rule import Rule
from rich.syntax import Syntax
from rich.text import Text

from dsh_tui.i18n import _
from dsh_tui.log import events
from dsh_tui.log.decode import parse
from dsh_tui.log.shapes import Diff, Shape
from dsh_tui.state.session import Call
from dsh_tui.text import plain, printable
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.row_text import RESULTS, full_text
from dsh_tui.timeline.rows import Kind
from dsh_tui.views.rows import summarise

# Rich takes about a second for this much. Longer text is shown plain.
_RENDERED_CHARACTERS = 60_000
_CODE = {"command": "bash", "code": "javascript", "script": "javascript"}
_MARKDOWN = (Kind.REPLY, Kind.REASONING, Kind.REVIEW)


class _Changes(Shape):
    diffs: list[Diff] = []


def row_detail(row: Row, code_theme: str) -> Iterator[RenderableType]:
    """A plain `str` among them is text to be wrapped as it is, never markup."""
    text = printable(full_text(row.kind, row.event))
    if isinstance(row.event, events.ToolCall) and len(text) < _RENDERED_CHARACTERS:
        yield from _arguments(Call("", row.event.data.name, row.event.data.arguments), code_theme) or [text]
    elif row.kind in _MARKDOWN and 0 < len(text) < _RENDERED_CHARACTERS:
        yield _markdown(text, code_theme)
    else:
        yield text or plain(summarise(row).text)
    if not isinstance(row.partner, RESULTS) or row.partner is row.event:
        return
    yield Rule(Text(_("result")), style="dim")
    yield printable(full_text(row.kind, row.partner))
    changes = parse(row.partner.data.meta, _Changes) if isinstance(row.partner, events.ToolResult) else None
    for diff in changes.diffs if changes else ():
        yield _diff(diff, code_theme)


def _arguments(call: Call, theme: str) -> list[RenderableType]:
    parts: list[RenderableType] = []
    fields = call.fields
    path = str(fields.get("file_path") or fields.get("path") or "")
    old, new = fields.get("old_string"), fields.get("new_string")
    edits = isinstance(old, str) and isinstance(new, str)
    for key, value in fields.items():
        if edits and key in ("old_string", "new_string"):
            continue
        name = Text(printable(key) + ": ", "dim")
        if not isinstance(value, str):
            parts += [name, _code(json.dumps(value, ensure_ascii=False, indent=2), "json", theme)]
        elif key == "plan":
            parts.append(_markdown(printable(value), theme))
        elif lexer := Syntax.guess_lexer(path) if key == "content" else _CODE.get(key):
            parts += [name, _code(value, lexer, theme)]
        else:
            parts.append(name + Text(printable(value), "not dim"))
    return [*parts, _diff(Diff(path, old, new), theme)] if edits else parts


def _markdown(text: str, theme: str) -> Markdown:
    markdown = Markdown("", code_theme=theme, hyperlinks=False)
    # Rich drops whatever looks like HTML, such as the end of `List<String>`.
    markdown.parsed = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).parse(text)
    return markdown


def _diff(diff: Diff, theme: str) -> RenderableType:
    old, new = (diff.old_text or "").splitlines(), (diff.new_text or "").splitlines()
    return _code("\n".join(difflib.unified_diff(old, new, diff.path, diff.path, lineterm="")), "diff", theme)


def _code(code: str, lexer: str, theme: str) -> RenderableType:
    code = printable(code)
    return Syntax(code, lexer, theme=theme, word_wrap=True) if len(code) < _RENDERED_CHARACTERS else code
