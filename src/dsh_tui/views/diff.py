"""The review screen's diff: every file's lines in one list, with the reader's comments among them."""

from collections import defaultdict
from functools import lru_cache
from pathlib import PurePath
from typing import Literal, NamedTuple

from dsh_tui.i18n import _
from dsh_tui.text import Line, Tone, one_line, printable
from dsh_tui.timeline.edits import Hunk
from dsh_tui.units import date_and_clock
from dsh_tui.views.changes import file_heading, hunk_header
from dsh_tui.views.document import Document, Link, ToEvent
from dsh_tui.views.markdown import code_lines
from dsh_tui.workspace.comments import Anchor, Comment
from dsh_tui.workspace.model import Changes, FileChange

_SIGN_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}
# Below this width there is room for one line number only.
_TWO_NUMBERS = 70
# Of a longer line, only the part in sight is looked at.
_LONG_LINE = 300


class DiffEntry(NamedTuple):
    """One line of the list. `file` is an index into the changes' files."""

    kind: Literal["file", "hunk", "code", "comment", "gap"]
    file: int
    text: str = ""
    old_number: int | None = None
    new_number: int | None = None
    # Of a comment.
    anchor: Anchor | None = None


class DiffListing:
    """The entries of a diff, and where each file and hunk starts. Slow to make for a large diff, quick to draw."""

    def __init__(self, changes: Changes, comments: list[Comment]) -> None:
        self.changes = changes
        self._suffixes = [PurePath(file.path).suffix for file in changes.files]
        self.entries: list[DiffEntry] = []
        self.file_starts: list[int] = []
        self.hunk_starts: list[int] = []
        by_path: dict[str, dict[Anchor, str]] = defaultdict(dict)
        for comment in comments:
            by_path[comment.anchor.path][comment.anchor] = comment.text
        for index, file in enumerate(changes.files):
            self._add_file(index, file, by_path.get(file.path, {}))
        highest = max((max(entry.old_number or 0, entry.new_number or 0) for entry in self.entries), default=0)
        self._digits = len(str(highest)) if highest else 0
        # A language's lexer is slow to load, and that must not fall on a key press.
        for suffix in {suffix for suffix, file in zip(self._suffixes, changes.files, strict=True) if file.hunks}:
            _coloured("0", suffix)

    def anchor_at(self, index: int) -> Anchor:
        """What a comment written on this line is about."""
        entry = self.entries[index]
        path = self.changes.files[entry.file].path
        if entry.kind == "code":
            return Anchor(path, entry.text, entry.new_number or entry.old_number)
        return entry.anchor or Anchor(path)

    def line_at(self, index: int, width: int, pan: int) -> Line:
        """`pan` is how many characters of code are out of sight to the left."""
        entry = self.entries[index]
        file = self.changes.files[entry.file]
        match entry.kind:
            case "file":
                return file_heading(self.changes, file)
            case "hunk":
                return [(one_line(entry.text), "accent")]
            case "comment":
                return [("┃ ", "warn"), (one_line(entry.text, width), "bold")]
            case "code":
                sign = entry.text[:1]
                code = _code_in_sight(entry.text, self._suffixes[entry.file], width, pan)
                return [(self._numbers(entry, width), "dim"), (sign + " ", _SIGN_TONES.get(sign, "")), *code]
        return []

    def _numbers(self, entry: DiffEntry, width: int) -> str:
        if not self._digits:
            return ""
        numbers = [entry.old_number, entry.new_number]
        if width < _TWO_NUMBERS:
            numbers = [entry.new_number or entry.old_number]
        return "".join(str(number or "").rjust(self._digits) + " " for number in numbers)

    def _add_file(self, index: int, file: FileChange, comments: dict[Anchor, str]) -> None:
        if self.entries:
            self.entries.append(DiffEntry("gap", index - 1))
        self.file_starts.append(len(self.entries))
        self.entries.append(DiffEntry("file", index))
        for hunk in file.hunks:
            self.hunk_starts.append(len(self.entries))
            self.entries.append(DiffEntry("hunk", index, hunk_header(hunk)))
            self._add_hunk(index, hunk, comments)
        # Those on the whole file, and those whose line has changed since.
        self.entries += [DiffEntry("comment", index, text, anchor=anchor) for anchor, text in comments.items()]

    def _add_hunk(self, index: int, hunk: Hunk, comments: dict[Anchor, str]) -> None:
        old = hunk.old_start
        new = hunk.new_start
        for line in hunk.lines:
            in_old = not line.startswith("+")
            in_new = not line.startswith("-")
            self.entries.append(DiffEntry("code", index, line, old if in_old else None, new if in_new else None))
            if old is not None and in_old:
                old += 1
            if new is not None and in_new:
                new += 1
            if comments and (anchor := self.anchor_at(-1)) in comments:
                self.entries.append(DiffEntry("comment", index, comments.pop(anchor), anchor=anchor))


def _code_in_sight(line: str, suffix: str, width: int, pan: int) -> Line:
    if len(line) > _LONG_LINE:
        return [(printable(line[1 + pan : 2 + pan + width]), "")]
    in_sight: Line = []
    for text, tone in _coloured(line[1:].removesuffix("\r"), suffix):
        in_sight.append((text[pan:], tone))
        pan = max(pan - len(text), 0)
    return in_sight


@lru_cache(2000)
def _coloured(code: str, suffix: str) -> Line:
    """Each line by itself: a hunk can begin inside a string, which would turn every colour after it inside out."""
    return code_lines(code.replace("\r", "\N{REPLACEMENT CHARACTER}"), path="file" + suffix)[0]


def calls_document(file: FileChange, session_id: str, subagent_names: dict[str, str]) -> Document:
    """The calls that touched a file, each leading to its row."""
    if not file.calls:
        return [[(_("No call of this session or its subagents is known to have touched this file."), "")]]
    document: Document = []
    for call in file.calls:
        line: Line = [(date_and_clock(call.time) + " ", "dim"), (one_line(call.tool) + " ", "bold")]
        if call.session != session_id:
            line.append((f"({one_line(subagent_names.get(call.session) or call.session, 30)}) ", "accent"))
        document.append(Link([*line, (one_line(call.command), "")], ToEvent(call.position, call.session)))
    return document
