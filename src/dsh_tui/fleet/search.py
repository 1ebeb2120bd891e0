"""Searching the sessions of every machine in the fleet."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec

from dsh_tui.errors import Problem
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.remote import RemoteSource
from dsh_tui.sessions.search import HomeSearch
from dsh_tui.timeline.search import Query

# Of each session's matches, the fleet lists the latest few. The session's own search finds the rest.
_EACH = 5


class Match(msgspec.Struct):
    """What the fleet needs of a line of `search --json`."""

    id: str
    title: str
    matches: int
    row: int
    time: int | None
    label: str
    excerpt: str


class MachineMatches(NamedTuple):
    """What a search found on one machine, and what it could not search."""

    machine: str
    matches: list[Match]
    # What could not be searched, and why.
    left_out: list[str]


def search_fleet(sources: Sequence[Source], text: str) -> list[MachineMatches]:
    with ThreadPoolExecutor(max(len(sources), 1), "search") as threads:
        return list(threads.map(partial(_search_machine, text), sources))


def _search_machine(text: str, source: Source) -> MachineMatches:
    found = MachineMatches(source.name, [], [])
    if isinstance(source, LocalSource):
        search = HomeSearch(source.home, text, limit=_EACH)
        for session in search:
            found.matches.extend(msgspec.convert(list(session.objects(Query(text))), list[Match]))
        found.left_out.extend(search.left_out)
    elif isinstance(source, RemoteSource):
        try:
            printed = source.remote.ask("search", "--json", f"--limit={_EACH}", "--", text)
        except Problem as problem:
            return MachineMatches(source.name, [], [f"{source.name}: {problem}"])
        for line in printed.splitlines():
            with suppress(msgspec.DecodeError):  # a login script may have printed something
                found.matches.append(msgspec.json.decode(line, type=Match))
    return found
