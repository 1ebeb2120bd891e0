"""The fleet as a table, with the columns that the width allows."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from dsh_tui.fleet.entry import HERE
from dsh_tui.fleet.model import Fleet
from dsh_tui.fleet.order import Row
from dsh_tui.i18n import N_, _
from dsh_tui.state.status_object import ProgressJson
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.units import age, amount
from dsh_tui.views.fit import fit, spread, width_of
from dsh_tui.views.fleet import badge_of, name_of, reason_of, short_id

_BAR = 5


class Cell(NamedTuple):
    """What a column draws from."""

    row: Row
    now: int
    stale: bool


class Column(NamedTuple):
    title: str
    width: int
    draw: Callable[[Cell], Line]
    # The narrowest table that has this column.
    needs: int = 0
    # From this width on, a fuller column takes its place.
    until: float = math.inf
    # Its share of the room that is left over.
    share: int = 0
    right: bool = False


def _status(cell: Cell) -> Line:
    text, tone = badge_of(cell.row.family.lead)
    return [(text, "dim" if cell.stale or cell.row.family.dismissed else tone)]


def _age(cell: Cell) -> Line:
    """No seconds, or an idle screen would be repainted for a minute."""
    lead = cell.row.family.lead
    moment = lead.since or lead.updated
    return [("" if not moment else _("now") if cell.now - moment < 60_000 else age(cell.now - moment), "dim")]


def _title(cell: Cell) -> Line:
    family, depth, unfolded = cell.row
    branch = "  " * (depth - 1) + "└ " if depth else ""
    folded = f"{'▾' if unfolded else '+'}{len(family.children)} " if family.children else ""
    notes = [_("stale")] * cell.stale + [_("dismissed")] * family.dismissed
    name: Line = [(folded, "accent"), (name_of(family.entry), "dim" if notes else "")]
    return [(branch, "dim"), *((f"({note}) ", "dim") for note in notes), *name]


def _reason(cell: Cell) -> Line:
    family = cell.row.family
    at_rest = family.lead.status == "done" or family.dismissed or cell.stale
    return dotted(("!", "warn") if family.entry.warnings else None, (reason_of(family), "dim" if at_rest else ""))


def plan_bar(progress: ProgressJson | None) -> Line:
    if not progress or progress.total < 1:
        return []
    filled = min(max(_BAR * progress.done // progress.total, 0), _BAR)
    return [("━" * filled, "good"), ("─" * (_BAR - filled), "dim"), (f" {progress.done}/{progress.total}", "")]


def _steps(cell: Cell) -> Line:
    progress = cell.row.family.entry.progress
    return [(f"{progress.done}/{progress.total}", "")] if progress else []


def _tokens(cell: Cell) -> Line:
    tokens = cell.row.family.entry.tokens
    return [(amount(total), "dim")] if (total := tokens.input + tokens.output) else []


def _project(cell: Cell) -> Line:
    return [(one_line(PurePosixPath(cell.row.family.entry.cwd or "").name), "dim")]


_ID = Column(N_("ID"), 8, lambda cell: [(short_id(cell.row.family.entry), "dim")])
_MACHINE = Column(N_("MACHINE"), 8, lambda cell: [(one_line(cell.row.family.entry.machine), "")], needs=50)
_COLUMNS = (
    Column(N_("STATUS"), 12, _status),
    Column(N_("AGE"), 4, _age, right=True),
    _MACHINE,
    Column(N_("TITLE"), 0, _title, share=6),
    Column(N_("REASON"), 0, _reason, needs=64, share=5),
    Column(N_("PROJECT"), 10, _project, needs=100),
    Column(N_("PLAN"), 11, lambda cell: plan_bar(cell.row.family.entry.progress), needs=88),
    Column(N_("PLAN"), 5, _steps, needs=72, until=88, right=True),
    Column(N_("TOKENS"), 6, _tokens, needs=72, right=True),
)


def _wanted(fleet: Fleet, width: int) -> list[Column]:
    fitting = (column for column in _COLUMNS if column.needs <= width < column.until)
    return [column for column in fitting if column is not _MACHINE or list(fleet.machines) != [HERE]]


def columns_for(fleet: Fleet, width: int) -> list[Column]:
    kept = _wanted(fleet, width)
    spare = max(width - sum(column.width + 1 for column in kept) + 1, 0)
    shares = sum(column.share for column in kept)
    return [column._replace(width=column.width + spare * column.share // shares) for column in kept]


def heading_line(columns: Sequence[Column]) -> Line:
    return _joined(columns, [[(_(column.title), "bold")] for column in columns])


def row_line(columns: Sequence[Column], row: Row, fleet: Fleet, now: int) -> Line:
    cell = _cell(row, fleet, now)
    return _joined(columns, [column.draw(cell) for column in columns])


def listing(rows: Sequence[Row], fleet: Fleet, width: int | None, now: int) -> Iterator[Line]:
    """For `ls`. In a pipe, where `width` is None, nothing is cut."""
    cells = [_cell(row, fleet, now) for row in rows]

    def measured(column: Column) -> Column:
        widths = [width_of(column.draw(cell)) + bool(column.share) for cell in cells]
        return column._replace(width=max(width_of([(_(column.title), "")]) + bool(column.share), *widths))

    ids = _ID if width else measured(_ID)
    rest = columns_for(fleet, width - ids.width - 1) if width else list(map(measured, _wanted(fleet, sys.maxsize)))
    yield heading_line([ids, *rest])
    yield from (row_line([ids, *rest], row, fleet, now) for row in rows)


def _cell(row: Row, fleet: Fleet, now: int) -> Cell:
    return Cell(row, now, fleet.machines[row.family.entry.machine].state == "lost")


def _joined(columns: Sequence[Column], cells: Sequence[Line]) -> Line:
    line: Line = []
    for column, cell in zip(columns, cells, strict=True):
        # Running text gets a wider gap after it.
        gap = 1 if column.share and column is not columns[-1] else 0
        fits_right = column.right and width_of(cell) <= column.width
        line += spread([], cell, column.width) if fits_right else fit(cell, column.width - gap)
        line.append((" " * (gap + 1), ""))
    return line[:-1]
