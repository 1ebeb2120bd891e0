"""Keys in words: the footer's hints and the help sheet."""

from typing import NamedTuple

from rich.cells import cell_len

from dsh_tui.text import Line
from dsh_tui.views.fit import fit, width_of
from dsh_tui.views.sheet import Sheet, heading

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


def help_sheet(groups: dict[str, list[KeyHelp]]) -> Sheet:
    column = max((cell_len(" ".join(entry.keys)) for group in groups.values() for entry in group), default=0) + 2
    sheet: Sheet = []
    for title, group in groups.items():
        sheet += heading(title)
        sheet += [[*fit([(" ".join(entry.keys), "accent")], column), (entry.description, "")] for entry in group]
    return sheet[1:]
