"""The fleet as rows: children under their parents, the most pressing first."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from dsh_tui.fleet.entry import Entry, SessionKey

# Deeper descendants than this are shown as sessions of their own.
_DEEPEST = 32


class Group(IntEnum):
    """The parts of the list, from the top."""

    NEEDS_YOU = 0
    TROUBLE = 1
    RUNNING = 2
    REST = 3
    # Archived and blank sessions, and subagents whose parent is missing.
    ASIDE = 4


_GROUPS = {
    "needs-you": Group.NEEDS_YOU,
    **dict.fromkeys(("crashed", "failed", "unreadable"), Group.TROUBLE),
    **dict.fromkeys(("working", "waiting", "unknown"), Group.RUNNING),
}


class Family(NamedTuple):
    """A session and its descendants."""

    entry: Entry
    children: "Sequence[Family]"
    # Whose status the row shows: its own, or that of a descendant that needs you.
    lead: Entry
    group: Group
    dismissed: bool = False
    unread: bool = False
    # It is a subagent whose parent is missing.
    orphaned: bool = False

    @property
    def updated(self) -> int:
        """When any of its logs last changed."""
        return max([self.entry.updated or 0, *(child.updated for child in self.children)])

    @property
    def is_hidden(self) -> bool:
        """Whether it takes a filter, or `ls --all`, to see it."""
        return self.lead.is_out_of_the_way

    @property
    def token(self) -> str:
        """What a dismissal holds on to. It lapses when this changes."""
        return _dismissal_token(self.entry, self.lead)

    @property
    def read_token(self) -> str:
        """Stored in a dismissal's place, it marks the session as read until it ends again."""
        return _read_token(self.entry)


class FleetRow(NamedTuple):
    """One session's line in the list."""

    family: Family
    depth: int = 0
    unfolded: bool = False

    @property
    def key(self) -> SessionKey:
        return self.family.entry.key


class Project(NamedTuple):
    """A folder on a machine, and the sessions in it. It heads their rows when the list is grouped."""

    machine: str
    cwd: str
    families: list[Family]

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.machine, "project:" + self.cwd)


def families(entries: Mapping[SessionKey, Entry], dismissed: Mapping[tuple[str, str], str]) -> list[Family]:
    """Every entry is in exactly one family. The most pressing come first."""
    below: dict[SessionKey | None, list[SessionKey]] = defaultdict(list)
    for key, entry in entries.items():
        under = entry.under
        below[under if under in entries else None].append(key)
    left = dict(entries)

    def gather(key: SessionKey, depth: int) -> Family:
        entry = left.pop(key)
        children = []
        if key in below and depth < _DEEPEST:
            children = sorted((gather(child, depth + 1) for child in below[key] if child in left), key=_rank)
        orphaned = entry.parent is not None and entry.under not in entries
        return _family(entry, children, dismissed.get(key), orphaned=orphaned)

    roots = [gather(key, 0) for key in below[None]]
    while left:  # too deep, or in a loop of parents
        roots.append(gather(next(iter(left)), 0))
    return sorted(roots, key=_rank)


def rows(roots: Sequence[Family], unfolded: Container[SessionKey] | None, depth: int = 0) -> Iterator[FleetRow]:
    """With `unfolded` None, every descendant."""
    for family in roots:
        is_open = bool(family.children) and (unfolded is None or family.entry.key in unfolded)
        yield FleetRow(family, depth, is_open)
        if is_open:
            yield from rows(family.children, unfolded, depth + 1)


def matching(roots: Sequence[Family], matches: Callable[[Family], bool], depth: int = 0) -> Iterator[FleetRow]:
    """The rows that match, each under its ancestors."""
    for family in roots:
        inner = []
        if family.children:
            inner = list(matching(family.children, matches, depth + 1))
        if inner or matches(family):
            yield FleetRow(family, depth, bool(inner))
            yield from inner


def by_project(listed: Iterable[FleetRow]) -> list[FleetRow | Project]:
    """The same rows under their projects. The project of the most pressing session comes first."""
    grouped: dict[tuple[str, str], list[FleetRow]] = {}
    current: list[FleetRow] = []
    for row in listed:
        if row.depth == 0:  # a subagent stays with its parent, wherever it works
            entry = row.family.entry
            current = grouped.setdefault((entry.machine, entry.cwd or ""), [])
        current.append(row)
    result: list[FleetRow | Project] = []
    for (machine, cwd), members in grouped.items():
        result += [Project(machine, cwd, [row.family for row in members if row.depth == 0]), *members]
    return result


def _family(entry: Entry, children: list[Family], stored: str | None, *, orphaned: bool) -> Family:
    """`stored` is the token of its dismissal, if it has had one."""
    lead = entry
    if entry.status != "needs-you" and children and children[0].group is Group.NEEDS_YOU:
        lead = children[0].lead
    dismissed = stored is not None and stored == _dismissal_token(entry, lead)
    is_marked_read = stored is not None and stored == _read_token(entry)

    if lead.is_out_of_the_way or (orphaned and lead.status not in ("needs-you", "working")):
        group = Group.ASIDE
    elif dismissed or lead.loading:
        group = Group.REST
    else:
        group = _GROUPS.get(lead.status, Group.REST)
    unread = entry.unread and not (dismissed or is_marked_read)
    return Family(entry, children, lead, group, dismissed, unread, orphaned)


def _dismissal_token(entry: Entry, lead: Entry) -> str:
    return f"{lead.status}:{entry.events}:{lead.events}"


def _read_token(entry: Entry) -> str:
    return f"read:{entry.since}"


def _rank(family: Family) -> tuple[Group, int, str]:
    # Running sessions change all the time, and would keep trading places.
    moment = family.lead.created if family.group is Group.RUNNING else family.lead.updated
    return family.group, -(moment or 0), family.entry.id
