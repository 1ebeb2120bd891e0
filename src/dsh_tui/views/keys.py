"""Keys in words: the footer's hints and the help document."""

from typing import NamedTuple

from rich.cells import cell_len

from dsh_tui.text import Line
from dsh_tui.views.document import Document, heading
from dsh_tui.views.fit import fit, width_of

_ALWAYS_HINTED = 2


class KeyHelp(NamedTuple):
    keys: list[str]
    description: str


def hint_line(hints: list[KeyHelp], width: int) -> Line:
    """The last two, help and the way out, stay however narrow it gets."""
    lines: list[Line] = [[(f" {hint.keys[0]} ", "accent"), (hint.description + " ", "")] for hint in hints]
    while len(lines) > _ALWAYS_HINTED and sum(map(width_of, lines)) > width:
        del lines[-_ALWAYS_HINTED - 1]
    return [span for line in lines for span in line]


def help_document(groups: dict[str, list[KeyHelp]]) -> Document:
    column = max((cell_len(" ".join(entry.keys)) for group in groups.values() for entry in group), default=0) + 2
    document: Document = []
    for title, group in groups.items():
        document += heading(title)
        document += [[*fit([(" ".join(entry.keys), "accent")], column), (entry.description, "")] for entry in group]
    return document[1:]
