"""Going back to events by their position, so that their content need not be kept."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from dsh_tui.log.decode import decode
from dsh_tui.log.events import Event
from dsh_tui.log.frames import pieces
from dsh_tui.log.lines import EventSplitter
from dsh_tui.log.tail import open_log

_SPACING = 1 << 17


class SeekTable:
    """Positions in the content, each with the file offset that it is read from."""

    def __init__(self) -> None:
        self.offsets = array("Q", [0])
        self.positions = array("Q", [0])

    def note(self, position: int, offset: int) -> None:
        if position - self.positions[-1] >= _SPACING:
            self.offsets.append(offset)  # first, since other threads search the positions
            self.positions.append(position)

    def before(self, position: int) -> tuple[int, int]:
        index = bisect_right(self.positions, position) - 1
        return self.positions[index], self.offsets[index]


def content_from(path: Path, table: SeekTable, start: int) -> Iterator[bytes]:
    position, offset = table.before(start)
    with open_log(path) as file:
        for piece in pieces(file, offset):
            if position + len(piece.content) > start:
                yield piece.content[max(start - position, 0) :]
            position += len(piece.content)


def lines_from(path: Path, table: SeekTable, start: int) -> Iterator[tuple[int, bytes]]:
    splitter = EventSplitter(start)
    for content in content_from(path, table, start):
        yield from splitter.feed(content)
    yield from splitter.finish()


class Rereader:
    """Fetches events by position. It keeps its place, since a log in one frame can only be read forward."""

    def __init__(self, path: Path, table: SeekTable, known: Mapping[int, bytes] | None = None) -> None:
        """`known` are lines that need not be read again, by position."""
        self._known = known or {}
        self._path = path
        self._table = table
        self._lines: Iterator[tuple[int, bytes]] = iter(())
        self._reached = -1

    def events_at(self, positions: Iterable[int]) -> dict[int, Event]:
        """Those that are missing from the answer are no longer in the file."""
        found = {}
        for position in sorted(set(positions)):
            # A place kept from earlier may have seen the end of a file that has grown since.
            if line := self._known.get(position) or self._onward_to(position) or self._restart_at(position):
                found[position] = decode(line, position)
        return found

    def _onward_to(self, wanted: int) -> bytes | None:
        if self._table.before(wanted)[0] <= self._reached < wanted:
            for position, line in self._lines:
                self._reached = position
                if position >= wanted:
                    return line if position == wanted else None
        return None

    def _restart_at(self, wanted: int) -> bytes | None:
        self._lines = lines_from(self._path, self._table, wanted)
        self._reached, line = next(self._lines, (-1, None))
        return line
