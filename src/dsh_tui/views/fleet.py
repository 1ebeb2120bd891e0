"""The fleet in words: one session's name and status, the counts, and how each machine stands."""

from collections import Counter
from collections.abc import Iterable, Sequence

from dsh_tui.fleet.entry import HERE, Entry
from dsh_tui.fleet.model import Fleet, MachineStatus
from dsh_tui.fleet.order import Family, Group
from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.state.status_object import SpendJson
from dsh_tui.text import Line, Span, Tone, dotted, if_any, one_line
from dsh_tui.units import age, clock
from dsh_tui.views.fit import spread, width_of
from dsh_tui.views.status import STATUSES, badge, cost_if_any, short_path

UNREAD = "▍"


def name_of(entry: Entry) -> str:
    return one_line(entry.title, 200) or one_line(entry.id)


def full_name(entry: Entry) -> str:
    if entry.machine == HERE:
        return name_of(entry)
    return f"{one_line(entry.machine)}: {name_of(entry)}"


def short_id(entry: Entry) -> str:
    """Enough for a command's SESSION. Ids that are not random from the start are given whole."""
    rest = entry.id.removeprefix("session-")
    is_uuid = len(rest) == 36 and rest[8] == "-"
    if is_uuid:
        return one_line(rest[:8])
    return one_line(entry.id)


def folder_text(cwd: str | None, machine: str) -> str:
    """`~` would mislead for another machine."""
    if machine == HERE:
        return short_path(cwd)
    return one_line(cwd or "")


def badge_of(entry: Entry) -> Span:
    if entry.gone:
        return "× " + _("removed").upper(), "dim"
    if entry.loading:
        return "○ " + _("loading").upper(), "dim"
    return badge(entry.status, concerned=entry.is_concerning)


def reason_of(family: Family) -> str:
    parts = [*family.lead.weakened_tests[:1], family.lead.reason]
    if family.orphaned:
        parts.insert(0, _("its parent is missing"))
    reason = one_line(" · ".join(parts))
    if family.lead is family.entry:
        return reason
    return f"{name_of(family.lead)}: {reason}"


def sum_of_costs(spends: Sequence[SpendJson]) -> SpendJson:
    known = sum(spend.known_cost for spend in spends)
    if any(spend.cost is None for spend in spends):
        return SpendJson(cost=None, known_cost=known)
    return SpendJson(cost=known, known_cost=known)


def call_line(entry: Entry) -> Line:
    parts: list[Span | str] = [(full_name(entry), "bold")]
    if not entry.gone:
        parts.append(one_line(entry.reason))
    return [badge_of(entry), ("  ", ""), *dotted(*parts)]


def change_line(entry: Entry, now: int) -> Line:
    return [(f"{clock(now)}  {short_id(entry)}  ", "dim"), *call_line(entry)]


def searchable(family: Family) -> str:
    """All that the filter looks in."""
    entry = family.entry
    lead = family.lead
    marks = {N_("unread"): family.unread, N_("archived"): entry.archived, N_("blank"): entry.blank}
    words = [entry.title, entry.id, entry.cwd or "", entry.machine, lead.status, _(STATUSES[lead.status][2])]
    words += [lead.reason, *(_(mark) for mark, applies in marks.items() if applies)]
    return " ".join(words).casefold()


def counts(roots: Sequence[Family], *, brief: bool = False) -> Line:
    found = Counter(family.group for family in roots)
    needing = found[Group.NEEDS_YOU]
    parts: list[tuple[int, str, str, Tone]] = [
        (found[Group.TROUBLE], "✗ ", _("{count} in trouble"), "bad"),
        (found[Group.RUNNING], "● ", _("{count} running"), "accent"),
        (sum(family.unread for family in roots), UNREAD, _("{count} unread"), "bold"),
    ]
    if brief:
        parts = [(count, glyph, "{count}", tone) for count, glyph, _text, tone in parts]
    parts.insert(0, (needing, "◆ ", ngettext("{count} needs you", "{count} need you", needing), "warn"))
    return dotted(*((if_any(glyph + text, count=count), tone) for count, glyph, text, tone in parts))


def today_totals(entries: Iterable[Entry], midnight: int) -> tuple[str, str]:
    """How many sessions have been active since midnight, and what that has cost. Either may be empty."""
    # By id, so that a copy of a log does not count twice.
    active = {(entry.machine, entry.id): entry for entry in entries if (entry.updated or 0) >= midnight}.values()
    count = sum(not (entry.under or entry.blank) for entry in active)
    costs = [cost for entry in active for start, cost in entry.recent_costs if start >= midnight]
    total = sum_of_costs([SpendJson(cost=cost, known_cost=cost or 0) for cost in costs])
    sessions = if_any(ngettext("{count} session", "{count} sessions", count), count=count)
    return sessions, cost_if_any(total)


def header_line(roots: Sequence[Family], today: tuple[str, str], places: str, tags: Sequence[str], width: int) -> Line:
    """The counts always show. The rest gives way, from the least telling."""
    name: Line = [("dsh-tui  ", "bold")]
    full = counts(roots)
    brief = counts(roots, brief=True)
    labels: Line = [(f" {tag.upper()}", "warn") for tag in tags]
    sessions, cost = today
    lead: Line = [(_("today") + " ", "dim")]
    totals: Line = []
    money: Line = []
    if sessions or cost:
        totals = [*lead, *dotted(sessions, (cost, "bold"))]
    if cost:
        money = [*lead, (cost, "bold")]
    where: Line = [("  " + places, "dim")]
    choices = [
        (name + full, totals + where),
        (name + full, totals),
        (full, totals),
        (full, money),
        (brief, money),
        (full, []),
    ]
    for left, right in choices:
        if width_of(left + right + labels) < width:
            return spread(left, right + labels, width)
    return spread(brief, labels, width)


def machine_notices(fleet: Fleet, now: int) -> list[Line]:
    """A line for each machine that is not current, the lost ones first."""
    behind = sorted(fleet.machines.items(), key=lambda machine: machine[1].state != "lost")
    troubled = [
        (name, machine_status)
        for name, machine_status in behind
        if machine_status.state != "live" or machine_status.problem
    ]
    return [_notice(name, machine_status, name in fleet.listed, now) for name, machine_status in troubled]


def _notice(name: str, machine_status: MachineStatus, was_listed: bool, now: int) -> Line:
    fields = {
        "machine": one_line(name),
        "done": machine_status.done,
        "total": machine_status.total,
        "age": age(now - machine_status.lost_at),
    }
    if machine_status.state == "lost":
        lead = _("{machine} cannot be listed")
        if was_listed:
            lead = _("{machine} has been stale for {age}, reconnecting")
        return dotted(("✗ " + lead.format(**fields), "bad"), machine_status.problem)
    if machine_status.state == "live":
        return [("◆ " + one_line(machine_status.problem), "warn")]
    if name == HERE and machine_status.total:
        text = _("Reading logs: {done} of {total}")
    elif name == HERE:
        text = _("Looking for sessions…")
    elif machine_status.done:
        text = _("{machine}: {done} sessions so far")
    else:
        text = _("Waiting for {machine}…")
    return [("◐ " + text.format(**fields), "accent")]
