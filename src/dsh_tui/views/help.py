"""Keys in words: the footer's hints and the help document."""

from collections.abc import Collection, Iterable
from itertools import groupby, zip_longest
from typing import NamedTuple

from rich.cells import cell_len

from dsh_tui.i18n import N_, _
from dsh_tui.text import Line
from dsh_tui.views.document import Document
from dsh_tui.views.fit import fit, width_of, wrap
from dsh_tui.views.keys import ALWAYS_HINTED, Key, key_groups, key_label, key_labels

_COLUMN_WIDTH = 44
_GUTTER = 3
# What the key that opens a need does, by the need's kind, where that is not to approve something.
_NEED_HINTS = {
    **dict.fromkeys(("question", "decision", "gate-blocked"), N_("Answer")),
    **dict.fromkeys(("task-paused", "task-stalled", "goal-stalled", "goal-blocked", "gate-limit"), N_("Go on")),
    "review-fault": N_("Review again"),
    "loop": N_("Steer"),
    "budget": N_("Raise budget"),
}


class _Entry(NamedTuple):
    """One line of the help."""

    key: Key
    labels: list[str]


def _entries(keys: Iterable[Key]) -> list[_Entry]:
    """Neighbours that have one title, such as the panes' numbers, become one entry with a range of keys."""
    entries = []
    for _title, run in groupby(keys, lambda key: (key.title, key.scope)):
        first, *more = run
        labels = key_labels(first.name)
        if more:
            labels = [f"{key_label(first.name)}-{key_label(more[-1].name)}"]
        elif first.menu and not labels:
            labels = [key_label(first.menu) + " …"]
        entries.append(_Entry(first, labels))
    return entries


def hint_line(keys: Iterable[Key], width: int, need: str = "") -> Line:
    """The footer: as many of these keys as fit. `need` is the kind of the session's most pressing one."""
    hinted = sorted((key for key in keys if key.hint and key_labels(key.name)), key=lambda key: key.rank)
    optional: list[Line] = []
    always: Line = []
    for key, labels in _entries(hinted):
        words = key.hint
        if key.name == "action.approve":
            words = _NEED_HINTS.get(need, words)
        hint: Line = [(f" {labels[0]} ", "accent"), (_(words) + " ", "")]
        if key.rank >= ALWAYS_HINTED:
            always += hint
        else:
            optional.append(hint)
    line: Line = []
    for hint in optional:
        if width_of([*line, *hint, *always]) > width:
            break
        line += hint
    return line + always


def help_document(names: Collection[str], width: int) -> Document:
    """The named keys under their headings, in as many columns as fit."""
    column_count = max((width + _GUTTER) // (_COLUMN_WIDTH + _GUTTER), 1)
    column_width = (width + _GUTTER) // column_count - _GUTTER
    blocks = []
    for heading, group in key_groups().items():
        if entries := _entries(key for key in group if key.name in names):
            blocks.append(_block(_(heading), entries, column_width))
    columns = _share_out(blocks, column_count)
    document: Document = []
    for cells in zip_longest(*columns, fillvalue=[]):
        line: Line = []
        for cell in cells:
            line += [(" " * _GUTTER, ""), *fit(cell, column_width)]
        document.append(line[1:])
    return document[:-1]  # each column ends in a blank line


def _block(heading: str, entries: list[_Entry], width: int) -> list[Line]:
    labels = [" ".join(entry.labels[:2]) or key_label("palette") for entry in entries]
    margin = max(map(cell_len, labels)) + 2
    block: list[Line] = [[(heading, "bold")]]
    for label, entry in zip(labels, entries, strict=True):
        first, *more = wrap([(_(entry.key.title), "")], max(width - margin, 8))
        block.append([*fit([(label, "accent")], margin), *first])
        block += [[(" " * margin, ""), *line] for line in more]
    return [*block, []]


def _share_out(blocks: list[list[Line]], column_count: int) -> list[list[Line]]:
    """Whole blocks, in order, into columns of about the same height."""
    height = sum(map(len, blocks)) / column_count
    columns: list[list[Line]] = [[]]
    for block in blocks:
        is_full = columns[-1] and len(columns[-1]) + len(block) / 2 > height
        if is_full and len(columns) < column_count:
            columns.append([])
        columns[-1] += block
    return columns
