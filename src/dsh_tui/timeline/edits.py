"""What a call of an editing tool did to a file, as far as the log tells."""

import difflib
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from dsh_tui.log.decode import parse
from dsh_tui.log.events import ToolCall, ToolResult
from dsh_tui.log.shapes import Diff, Shape
from dsh_tui.text import Line

_EDITING_TOOLS = frozenset({"edit", "write", "multi_edit", "apply_patch"})
# The one editor of the minimal presets also reads files.
_EDITOR = "str_replace_editor"
# difflib takes quadratic time. Past this many pairs of lines, the old text is shown as replaced whole.
_COMPARED_PAIRS = 1_000_000


class Hunk(Struct, omit_defaults=True):
    """A stretch of a diff. Each line starts with `+`, `-` or a space."""

    lines: list[str]
    # The log does not say where in a file an edit lies, so these may be unknown.
    old_start: int | None = None
    new_start: int | None = None
    # The function or class that the stretch is in.
    heading: str = ""

    def marked(self, sign: str) -> Iterator[str]:
        """The text of the added (`+`) or the removed (`-`) lines."""
        return (line[1:] for line in self.lines if line.startswith(sign))


class FileEdit(Struct):
    """One call's change to one file."""

    path: str
    hunks: list[Hunk]
    created: bool = False


class _Meta(Shape):
    """What the host adds to an edit's result."""

    diffs: list[Diff] = []
    operation: str = ""


def count_lines(hunks: list[Hunk], sign: str) -> int:
    return sum(line.startswith(sign) for hunk in hunks for line in hunk.lines)


def counts(added: int, removed: int) -> Line:
    """Such as `+41 −12`, without a count that is zero."""
    line: Line = []
    if added:
        line.append((f"+{added}", "good"))
    if removed:
        gap = " " if added else ""
        line.append((f"{gap}−{removed}", "bad"))
    return line


def is_edit(call: ToolCall.Data) -> bool:
    if call.name == _EDITOR:
        return _arguments(call).get("command") != "view"
    return call.name in _EDITING_TOOLS


def edit_of(call: ToolCall.Data, result: ToolResult | None) -> FileEdit | None:
    """The edit as the host reported it or, failing that, as it was asked for. None if the call is no edit."""
    if not is_edit(call):
        return None
    arguments = _arguments(call)
    path = _first_text(arguments, "file_path", "path")
    if not path:
        return None
    meta = _Meta()
    if result:
        meta = parse(result.data.meta, _Meta) or meta
    if meta.diffs:
        return FileEdit(path, [hunk for diff in meta.diffs for hunk in _compare(diff.old_text, diff.new_text)])
    content = _first_text(arguments, "content", "file_text")
    if content is None:
        old = _first_text(arguments, "old_string", "old_str")
        new = _first_text(arguments, "new_string", "new_str")
        return FileEdit(path, _compare(old, new))
    if meta.operation == "update":  # written again as it was
        return FileEdit(path, [])
    hunks = []
    if lines := ["+" + line for line in _lines(content)]:
        hunks.append(Hunk(lines, old_start=0, new_start=1))
    overwrote = result is not None and "Updated file" in result.data.message.text
    return FileEdit(path, hunks, created=not overwrote)


def _arguments(call: ToolCall.Data) -> dict[str, Any]:
    return parse(call.arguments, dict[str, Any]) or {}


def _first_text(arguments: dict[str, Any], *keys: str) -> str | None:
    for key in keys:
        value = arguments.get(key)
        if isinstance(value, str):
            return value
    return None


def _lines(text: str | None) -> list[str]:
    """Split as git does, at line feeds only."""
    if not text:
        return []
    return text.removesuffix("\n").split("\n")


def _compare(old_text: str | None, new_text: str | None) -> list[Hunk]:
    old = _lines(old_text)
    new = _lines(new_text)
    if len(old) * len(new) > _COMPARED_PAIRS:
        return [Hunk(["-" + line for line in old] + ["+" + line for line in new])]
    hunks: list[Hunk] = []
    for line in difflib.unified_diff(old, new, lineterm=""):
        if line.startswith("@@"):
            hunks.append(Hunk([]))
        elif hunks:  # the two lines that name the files come before the first hunk
            hunks[-1].lines.append(line)
    return hunks
