"""The fleet as a table, with the columns that the width allows."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from dsh_tui.fleet.entry import HERE, Entry
from dsh_tui.fleet.model import Fleet
from dsh_tui.fleet.order import FleetRow, Group, Project
from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.state.status_object import ProgressJson
from dsh_tui.text import Line, Span, Tone, dotted, if_any, one_line
from dsh_tui.timeline.edits import counts
from dsh_tui.units import age, amount
from dsh_tui.views.fit import fit, spread, width_of
from dsh_tui.views.fleet import badge_of, folder_text, name_of, reason_of, short_id, sum_of_costs
from dsh_tui.views.status import cost_if_any

_BAR = 5
# The titles' width goes by the first rows, so that a long list costs no more.
_TITLES_MEASURED = 100
_MOST_FOR_TITLES = 0.55


class Cell(NamedTuple):
    """What a column draws from."""

    row: FleetRow
    now: int
    # Its machine has been lost.
    stale: bool

    @property
    def is_faded(self) -> bool:
        return self.stale or self.row.family.dismissed or self.row.family.group is Group.ASIDE


class Column(NamedTuple):
    """One column: its heading, its room, and how to draw a cell of it."""

    title: str
    width: int
    draw: Callable[[Cell], Line]
    # The narrowest table that has this column.
    needs: int = 0
    # From this width on, a fuller column takes its place.
    until: float = math.inf
    # It takes its part of the room that the others leave.
    stretches: bool = False
    right: bool = False


def _status(cell: Cell) -> Line:
    text, tone = badge_of(cell.row.family.lead)
    return [(text, "dim" if cell.is_faded else tone)]


def _status_glyph(cell: Cell) -> Line:
    return [(text[0], tone) for text, tone in _status(cell)]


def _age(cell: Cell) -> Line:
    """No seconds, or an idle screen would be repainted for a minute."""
    lead = cell.row.family.lead
    moment = lead.since or lead.updated
    if not moment:
        return []
    if cell.now - moment < 60_000:
        return [(_("now"), "dim")]
    return [(age(cell.now - moment), "dim")]


def _title(cell: Cell) -> Line:
    family, depth, unfolded = cell.row
    line: Line = []
    if depth:
        line.append(("  " * (depth - 1) + "└ ", "dim"))
    notes = {
        N_("stale"): cell.stale,
        N_("dismissed"): family.dismissed,
        N_("archived"): family.entry.archived,
        N_("blank"): family.entry.blank,
        N_("subagent"): family.orphaned,
    }
    line += [(f"({_(note)}) ", "dim") for note, applies in notes.items() if applies]
    if family.children:
        line.append((f"{'▾' if unfolded else '+'}{len(family.children)} ", "accent"))
    tone: Tone = ""
    if cell.is_faded:
        tone = "dim"
    elif family.unread:
        tone = "bold"
    line.append((name_of(family.entry), tone))
    return line


def _reason(cell: Cell) -> Line:
    family = cell.row.family
    tone: Tone = ""
    if family.lead.is_concerning and not cell.is_faded:
        tone = "warn"
    elif cell.is_faded or (family.lead.status == "done" and not family.unread):
        tone = "dim"
    warning: Span | None = ("!", "warn") if family.entry.warnings else None
    return dotted(warning, (reason_of(family), tone), (one_line(_call_in_question(family.lead)), "dim"))


def _call_in_question(entry: Entry) -> str:
    """The command or path that awaits approval, or that is running."""
    if entry.status == "needs-you":
        asked = [need.expect for need in entry.needs[:1] if need.kind == "approval"]
        return next((call.gist for call in entry.running if call.call_id in asked), "")
    if entry.status == "working" and entry.running:
        return entry.running[-1].gist
    return ""


def plan_bar(progress: ProgressJson | None) -> Line:
    if not progress or progress.total < 1:
        return []
    filled = min(max(_BAR * progress.done // progress.total, 0), _BAR)
    return [("━" * filled, "good"), ("─" * (_BAR - filled), "dim"), (f" {progress.done}/{progress.total}", "")]


def _steps(cell: Cell) -> Line:
    if progress := cell.row.family.entry.progress:
        return [(f"{progress.done}/{progress.total}", "")]
    return []


def _changes(cell: Cell) -> Line:
    if changes := cell.row.family.entry.changes:
        return counts(changes.added, changes.removed)
    return []


def _tokens(cell: Cell) -> Line:
    if total := cell.row.family.entry.fresh_tokens:
        return [(amount(total), "dim")]
    return []


def _cost(cell: Cell) -> Line:
    return [(cost_if_any(cell.row.family.entry.spent.total), "")]


def _project(cell: Cell) -> Line:
    return [(one_line(PurePosixPath(cell.row.family.entry.cwd or "").name), "dim")]


_ID = Column(N_("ID"), 8, lambda cell: [(short_id(cell.row.family.entry), "dim")])
_MACHINE = Column(N_("MACHINE"), 8, lambda cell: [(one_line(cell.row.family.entry.machine), "")], needs=50)
_TITLE = Column(N_("TITLE"), 0, _title, stretches=True)
_PROJECT = Column(N_("PROJECT"), 10, _project, needs=104)
_CHANGES = Column(N_("CHANGES"), 11, _changes, needs=90, right=True)
_COLUMNS = (
    # Where the word does not fit, the preview has it.
    Column("", 1, _status_glyph, until=48),
    Column(N_("STATUS"), 11, _status, needs=48),
    Column(N_("AGE"), 4, _age, right=True),
    _MACHINE,
    _TITLE,
    Column(N_("REASON"), 0, _reason, needs=64, stretches=True),
    _PROJECT,
    Column(N_("PLAN"), 11, lambda cell: plan_bar(cell.row.family.entry.progress), needs=140),
    Column(N_("PLAN"), 5, _steps, needs=104, until=140, right=True),
    _CHANGES,
    Column(N_("TOKENS"), 6, _tokens, needs=140, right=True),
    Column(N_("COST"), 8, _cost, needs=70, right=True),
)


def columns_for(rows: Sequence[FleetRow], fleet: Fleet, width: int, *, grouped: bool = False) -> list[Column]:
    """For the screen. Where the rows are grouped, their headings name the project and the machine."""
    return _sized(_wanted(fleet, width, without=[_PROJECT, _MACHINE] if grouped else []), rows, fleet, width)


def heading_line(columns: Sequence[Column]) -> Line:
    return _joined(columns, [[(column.title and _(column.title), "dim")] for column in columns])


def row_line(columns: Sequence[Column], row: FleetRow, fleet: Fleet, now: int) -> Line:
    cell = _cell(row, fleet, now)
    return _joined(columns, [column.draw(cell) for column in columns])


def project_line(project: Project, width: int) -> Line:
    """The heading over one project's rows."""
    name = one_line(PurePosixPath(project.cwd).name) or _("no folder")
    if project.machine != HERE:
        name = f"{one_line(project.machine)}: {name}"
    count = len(project.families)
    sessions = ngettext("{count} session", "{count} sessions", count).format(count=count)
    cost = cost_if_any(sum_of_costs([family.entry.spent.total for family in project.families]))
    right: Line = [(if_any(" {}", cost), "bold")]
    about = dotted((sessions, "dim"), (folder_text(project.cwd, project.machine), "dim"))
    left: Line = [(name, "accent"), ("  ", ""), *about, (" ", "")]
    return spread([*left, ("─" * (width - width_of(left) - width_of(right)), "dim")], right, width)


def listing(rows: Sequence[FleetRow], fleet: Fleet, width: int | None, now: int) -> Iterator[Line]:
    """For `ls`, which reads no repository. In a pipe, where `width` is None, nothing is cut."""
    if width:
        room = width - _ID.width - 1
        columns = [_ID, *_sized(_wanted(fleet, room, without=[_CHANGES]), rows, fleet, room)]
    else:
        columns = [_ID, *_wanted(fleet, sys.maxsize, without=[_CHANGES])]
    cells = [_cell(row, fleet, now) for row in rows]
    drawn = [[column.draw(cell) for cell in cells] for column in columns]
    if not width:
        columns = list(map(_measured, columns, drawn))
    yield heading_line(columns)
    yield from (_joined(columns, row) for row in zip(*drawn, strict=True))


def _wanted(fleet: Fleet, width: int, without: list[Column]) -> list[Column]:
    if list(fleet.machines) == [HERE]:
        without = [*without, _MACHINE]
    return [column for column in _COLUMNS if column.needs <= width < column.until and column not in without]


def _sized(columns: list[Column], rows: Sequence[FleetRow], fleet: Fleet, width: int) -> list[Column]:
    """Of what the fixed columns leave, the titles get what they need, within limits, and the reasons the rest."""
    spare = max(width - sum(column.width + 1 for column in columns) + 1, 0)
    for_titles = spare
    if sum(column.stretches for column in columns) > 1:
        needed = _measured(_TITLE, [_title(_cell(row, fleet, 0)) for row in rows[:_TITLES_MEASURED]]).width
        for_titles = min(needed, round(spare * _MOST_FOR_TITLES))
    sized = []
    for column in columns:
        if column.stretches:
            column = column._replace(width=for_titles if column is _TITLE else spare - for_titles)
        sized.append(column)
    return sized


def _measured(column: Column, cells: list[Line]) -> Column:
    """As wide as its widest cell."""
    heading: Line = [(_(column.title), "")]
    widest = max(map(width_of, [heading, *cells]))
    return column._replace(width=widest + 1 if column.stretches else widest)


def _cell(row: FleetRow, fleet: Fleet, now: int) -> Cell:
    return Cell(row, now, fleet.machines[row.family.entry.machine].state == "lost")


def _joined(columns: Sequence[Column], cells: Sequence[Line]) -> Line:
    line: Line = []
    for column, cell in zip(columns, cells, strict=True):
        # Running text gets a wider gap after it.
        gap = 1 if column.stretches and column is not columns[-1] else 0
        if column.right and (spare := column.width - width_of(cell)) >= 0:
            line += [(" " * spare, ""), *cell]
        else:
            line += fit(cell, column.width - gap)
        line.append((" " * (gap + 1), ""))
    return line[:-1]
