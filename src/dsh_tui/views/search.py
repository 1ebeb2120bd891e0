"""What a search of many sessions found."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from dsh_tui.i18n import _, ngettext
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.units import clock
from dsh_tui.views.document import Document, Link, ToRow
from dsh_tui.views.fit import fit

if TYPE_CHECKING:
    from dsh_tui.fleet.search import MachineMatches

_LABEL = 10


def excerpt_line(excerpt: str, text: str) -> Line:
    """An excerpt with the text that was searched for marked."""
    parts = re.split(f"({re.escape(text)})", one_line(excerpt), flags=re.IGNORECASE)
    return [(part, "warn" if index % 2 else "") for index, part in enumerate(parts)]


def matches_document(machines: "Sequence[MachineMatches]", text: str) -> Document:
    document: Document = []
    for machine in machines:
        document += [[(_("Not searched: {reason}").format(reason=one_line(why)), "warn")] for why in machine.left_out]
    for machine in machines:
        for session_id, group in groupby(machine.matches, key=lambda match: match.id):
            matches = list(group)
            count = ngettext("{count} match", "{count} matches", matches[0].matches).format(count=matches[0].matches)
            place = one_line(machine.machine) if len(machines) > 1 else ""
            if document:
                document.append([])
            document.append(dotted((one_line(matches[0].title or session_id), "bold"), place, (count, "dim")))
            for match in matches:
                start: Line = [(clock(match.time or 0, "%m-%d %H:%M") + " ", "dim")]
                label = fit([(one_line(match.label), "dim")], _LABEL)
                line: Line = [*start, *label, (" ", ""), *excerpt_line(match.excerpt, text)]
                document.append(Link(line, ToRow(match.row, session_id, machine.machine)))
    if not any(machine.matches for machine in machines):
        document.append([(_("No row has that text."), "")])
    return document
