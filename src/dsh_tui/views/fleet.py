"""The fleet in words: one session's name and status, the counts, and how each machine stands."""

from collections import Counter
from collections.abc import Sequence

from dsh_tui.fleet.entry import HERE, Entry
from dsh_tui.fleet.model import Fleet, MachineStatus
from dsh_tui.fleet.order import Family, Group
from dsh_tui.i18n import _, ngettext
from dsh_tui.text import Line, Span, dotted, one_line
from dsh_tui.units import age, clock
from dsh_tui.views.fit import spread, width_of
from dsh_tui.views.status import STATUSES, badge, short_path


def name_of(entry: Entry) -> str:
    return one_line(entry.title, 200) or one_line(entry.id)


def full_name(entry: Entry) -> str:
    return name_of(entry) if entry.machine == HERE else f"{one_line(entry.machine)}: {name_of(entry)}"


def short_id(entry: Entry) -> str:
    """Enough for a command's SESSION. Ids that are not random from the start are given whole."""
    rest = entry.id.removeprefix("session-")
    return one_line(rest[:8] if rest[8:9] == "-" and len(rest) == 36 else entry.id)


def place_of(entry: Entry) -> str:
    return short_path(entry.cwd) if entry.machine == HERE else one_line(entry.cwd or "")


def badge_of(entry: Entry) -> Span:
    if entry.gone:
        return "× " + _("removed").upper(), "dim"
    return ("○ " + _("loading").upper(), "dim") if entry.loading else badge(entry.status)


def reason_of(family: Family) -> str:
    reason = one_line(family.lead.reason)
    return reason if family.lead is family.entry else f"{name_of(family.lead)}: {reason}"


def call_line(entry: Entry) -> Line:
    return [
        badge_of(entry),
        ("  ", ""),
        *dotted((full_name(entry), "bold"), "" if entry.gone else one_line(entry.reason)),
    ]


def change_line(entry: Entry, now: int) -> Line:
    return [(f"{clock(now)}  {short_id(entry)}  ", "dim"), *call_line(entry)]


def searchable(family: Family) -> str:
    entry, lead = family.entry, family.lead
    words = (
        entry.title,
        entry.id,
        entry.cwd or "",
        entry.machine,
        lead.status,
        _(STATUSES[lead.status][2]),
        lead.reason,
    )
    return " ".join(words).casefold()


def counts(roots: Sequence[Family], *, brief: bool = False) -> Line:
    found = Counter(family.group for family in roots)
    needing = ngettext("{count} needs you", "{count} need you", found[Group.NEEDS_YOU])
    parts: dict[Group, Span] = {
        Group.NEEDS_YOU: ("◆ " + needing, "warn"),
        Group.TROUBLE: ("✗ " + ("{count}" if brief else _("{count} in trouble")), "bad"),
        Group.RUNNING: ("● " + ("{count}" if brief else _("{count} running")), "accent"),
    }
    return dotted(*((text.format(count=found[group]), tone) for group, (text, tone) in parts.items() if found[group]))


def header_line(roots: Sequence[Family], places: str, tags: Sequence[str], width: int) -> Line:
    """The counts always show. The rest gives way, from the least telling."""
    labels: Line = [(f" {tag.upper()}", "warn") for tag in tags]
    name: Line = [("dsh-tui  ", "bold")]
    full = counts(roots)
    where: Line = [(places, "dim"), *labels]
    for left, right in ((name + full, where), (name + full, labels), (full, labels)):
        if width_of(left) + width_of(right) < width:
            return spread(left, right, width)
    return spread(counts(roots, brief=True), labels, width)


def machine_notices(fleet: Fleet, now: int) -> list[Line]:
    """A line for each machine that is not current, the lost ones first."""
    behind = sorted(fleet.machines.items(), key=lambda machine: machine[1].state != "lost")
    return [_notice(name, reach, name in fleet.listed, now) for name, reach in behind if reach.state != "live"]


def _notice(name: str, reach: MachineStatus, was_listed: bool, now: int) -> Line:
    fields = {"machine": one_line(name), "done": reach.done, "total": reach.total, "age": age(now - reach.lost_at)}
    if reach.state == "lost":
        lead = _("{machine} has been stale for {age}, reconnecting") if was_listed else _("{machine} cannot be listed")
        return dotted(("✗ " + lead.format(**fields), "bad"), reach.problem)
    if name == HERE:
        text = _("Reading logs: {done} of {total}") if reach.total else _("Looking for sessions…")
    else:
        text = _("{machine}: {done} sessions so far") if reach.done else _("Waiting for {machine}…")
    return [("◐ " + text.format(**fields), "accent")]
