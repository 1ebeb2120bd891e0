"""What happened while the user was away. Reads the log, so it is built off the event loop."""

from collections.abc import Sequence

from dsh_tui.i18n import _
from dsh_tui.sessions.away import first_unseen_row
from dsh_tui.sessions.watch import Snapshot
from dsh_tui.store.visits import Visit
from dsh_tui.text import dotted, plain
from dsh_tui.timeline.index import Timeline
from dsh_tui.timeline.rows import Kind
from dsh_tui.timeline.summary import summarise
from dsh_tui.units import amount, date_and_clock, duration
from dsh_tui.views.document import Document, Link, ToEvent, heading
from dsh_tui.views.rows import row_line
from dsh_tui.views.watchdog import subagent_link

_SHOWN = 25
_EDITS_READ = 1000


def digest_document(snapshot: Snapshot, timeline: Timeline, visit: Visit | None, now: int, width: int) -> Document:
    rows, state = timeline.rows, snapshot.report.state
    start, end = first_unseen_row(snapshot, visit), snapshot.row_count
    since = visit.at if visit else state.header.created_at if state.header else 0
    opening = _("You left at {time}.") if visit else _("First visit. The session began at {time}.")
    document: Document = [[(opening.format(time=date_and_clock(since)), "dim")]]
    if start >= end:
        return [*document, [(_("Nothing has happened since."), "")]]

    def of_kind(*kinds: Kind) -> Sequence[int]:
        return rows.matching(kinds, start, end)

    def steps(*values: str) -> list[int]:
        return [
            row for row in of_kind(Kind.TASK) if rows.changes[row].kind == "node" and rows.changes[row].value in values
        ]

    tokens = state.tokens.input + state.tokens.output - (visit.tokens if visit else 0)
    document.append(
        dotted(
            (duration(now - since) if since else "", "bold"),
            _("turns: {count}").format(count=len(of_kind(Kind.TURN_END))),
            _("tool calls: {count}").format(count=len(of_kind(Kind.TOOL, Kind.EDIT))),
            _("{count} tokens").format(count=amount(max(tokens, 0))),
        )
    )
    sections = {
        _("Nodes passed"): steps("passed"),
        _("Nodes reworked"): steps("reworked"),
        _("Verdicts"): [row for row in of_kind(Kind.REVIEW) if not rows.failed(row)],
        _("Nudges"): of_kind(Kind.NUDGE),
        _("Recoveries"): of_kind(Kind.RECOVERY),
        _("Errors"): rows.matching((), start, end, failures=True),
        _("Files changed"): _last_edit_of_each_file(timeline, of_kind(Kind.EDIT)),
    }
    for title, numbers in sections.items():
        if numbers:
            document += [*heading(f"{title} ({len(numbers)})"), *_links(timeline, numbers, width)]
    return document + _recovered_children(snapshot, since)


def _last_edit_of_each_file(timeline: Timeline, edits: Sequence[int]) -> list[int]:
    done = [row for row in edits if timeline.rows.partners[row] and not timeline.rows.failed(row)]
    return sorted({plain(summarise(row).text): row.number for row in timeline.read(done[-_EDITS_READ:])}.values())


def _links(timeline: Timeline, numbers: Sequence[int], width: int) -> Document:
    earlier: Document = [[(_("{count} earlier rows are left out").format(count=len(numbers) - _SHOWN), "dim")]]
    links: Document = [
        Link(row_line(summarise(row), width - 2, None), ToEvent(timeline.rows.positions[row.number]))
        for row in timeline.read(numbers[-_SHOWN:])
    ]
    return earlier + links if len(numbers) > _SHOWN else links


def _recovered_children(snapshot: Snapshot, since: int) -> Document:
    """A recovery that works leaves nothing in the parent's log."""
    children = [child for child in snapshot.report.subagents() if child.report.state.recovery.relay]
    links: Document = [subagent_link(child) for child in children if child.report.state.last_time >= since]
    return [*heading(_("Subagents continued") + f" ({len(links)})"), *links] if links else []
