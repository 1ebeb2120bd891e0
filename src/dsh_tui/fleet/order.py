"""The fleet as rows: children under their parents, the most pressing first."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from dsh_tui.fleet.entry import Entry, Key

# Deeper descendants than this are shown as sessions of their own.
_DEEPEST = 32


class Group(IntEnum):
    NEEDS_YOU = 0
    TROUBLE = 1
    RUNNING = 2
    REST = 3


_GROUPS = {
    "needs-you": Group.NEEDS_YOU,
    **dict.fromkeys(("crashed", "failed", "unreadable"), Group.TROUBLE),
    **dict.fromkeys(("working", "waiting", "unknown"), Group.RUNNING),
}


class Family(NamedTuple):
    entry: Entry
    children: "Sequence[Family]"
    # Whose status the row shows: its own, or that of a descendant that needs you.
    lead: Entry
    dismissed: bool
    group: Group

    @property
    def updated(self) -> int:
        """When any of its logs last changed."""
        return max([self.entry.updated or 0, *(child.updated for child in self.children)])

    @property
    def token(self) -> str:
        return _token(self.entry, self.lead)


class Row(NamedTuple):
    family: Family
    depth: int = 0
    unfolded: bool = False

    @property
    def key(self) -> Key:
        return self.family.entry.key


def _token(entry: Entry, lead: Entry) -> str:
    """What a dismissal holds on to. It lapses when this changes."""
    return f"{lead.status}:{entry.events}:{lead.events}"


def families(entries: Mapping[Key, Entry], dismissed: Mapping[tuple[str, str], str]) -> list[Family]:
    below: dict[Key | None, list[Key]] = defaultdict(list)
    for key, entry in entries.items():
        under = entry.under
        below[under if under in entries else None].append(key)
    left = dict(entries)

    def gather(key: Key, depth: int) -> Family:
        entry = lead = left.pop(key)
        keys = below.get(key, ()) if depth < _DEEPEST else ()
        children = sorted((gather(child, depth + 1) for child in keys if child in left), key=_rank) if keys else ()
        if entry.status != "needs-you" and children and children[0].group is Group.NEEDS_YOU:
            lead = children[0].lead
        is_dismissed = key in dismissed and dismissed[key] == _token(entry, lead)
        group = Group.REST if is_dismissed or lead.loading else _GROUPS.get(lead.status, Group.REST)
        return Family(entry, children, lead, is_dismissed, group)

    roots = [gather(key, 0) for key in below[None]]
    while left:  # parents that form a loop
        roots.append(gather(next(iter(left)), 0))
    return sorted(roots, key=_rank)


def _rank(family: Family) -> tuple[Group, int, str]:
    # Running sessions change all the time, and would keep trading places.
    moment = family.lead.created if family.group is Group.RUNNING else family.lead.updated
    return family.group, -(moment or 0), family.entry.id


def rows(roots: Sequence[Family], unfolded: Container[Key] | None, depth: int = 0) -> Iterator[Row]:
    """With `unfolded` None, every descendant."""
    for family in roots:
        is_open = bool(family.children) and (unfolded is None or family.entry.key in unfolded)
        yield Row(family, depth, is_open)
        if is_open:
            yield from rows(family.children, unfolded, depth + 1)


def matching(roots: Sequence[Family], matches: Callable[[Family], bool], depth: int = 0) -> Iterator[Row]:
    """The rows that match, each under its ancestors."""
    for family in roots:
        inner = list(matching(family.children, matches, depth + 1)) if family.children else []
        if inner or matches(family):
            yield Row(family, depth, bool(inner))
            yield from inner
