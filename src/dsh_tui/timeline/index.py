"""A log's rows, with what it takes to go back to any of them: a seek table and checkpoints of the state."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import zstandard
from msgspec import Struct

from dsh_tui.log.decode import decode
from dsh_tui.log.events import Event
from dsh_tui.log.seek import Rereader, SeekTable, lines_from
from dsh_tui.state.fold import apply
from dsh_tui.state.session import SessionState, pack_state, unpack_state
from dsh_tui.state.task.history import Change
from dsh_tui.timeline.rows import Kind, Rows

_CHECKPOINT_SPACING = 1 << 20
_CHECKPOINT_BUDGET = 4 << 20


class Row(NamedTuple):
    """A row with its content, read back from the log."""

    number: int
    kind: Kind
    failed: bool
    # None if the log no longer has it.
    event: Event | None
    partner: Event | None
    change: Change | None


class _Checkpoint(NamedTuple):
    """The state just before the event at `position`."""

    position: int
    state: bytes


class PackedTimeline(Struct):
    arrays: list[bytes]
    changes: dict[int, Change]
    open: dict[str, int]
    checkpoints: list[_Checkpoint]
    spacing: int


class Timeline:
    def __init__(self, path: Path, packed: PackedTimeline | None = None) -> None:
        self.path = path
        self.rows, self.table = Rows(), SeekTable()
        self._checkpoints = [_checkpoint(0, SessionState())]
        self._spacing = _CHECKPOINT_SPACING
        if packed:
            del self.table.positions[:], self.table.offsets[:]
            *numbers, codes = packed.arrays
            for column, content in zip(self._columns(), numbers, strict=True):
                column.frombytes(content)
            self.rows.codes, self.rows.changes, self.rows.open = bytearray(codes), packed.changes, packed.open
            self._checkpoints, self._spacing = packed.checkpoints, packed.spacing

    def _columns(self) -> "list[array[int]]":
        return [self.table.positions, self.table.offsets, self.rows.positions, self.rows.partners, self.rows.seconds]

    def pack(self) -> PackedTimeline:
        arrays = [*map(bytes, self._columns()), bytes(self.rows.codes)]
        return PackedTimeline(arrays, self.rows.changes, self.rows.open, self._checkpoints, self._spacing)

    def fold(self, state: SessionState, event: Event) -> None:
        if event.position - self._checkpoints[-1].position >= self._spacing:
            self._checkpoints.append(_checkpoint(event.position, state))
            if sum(len(checkpoint.state) for checkpoint in self._checkpoints) > _CHECKPOINT_BUDGET:
                self._checkpoints, self._spacing = self._checkpoints[::2], 2 * self._spacing
        self.rows.add(event, apply(state, event))

    def reader(self) -> Rereader:
        return Rereader(self.path, self.table)

    def read(self, numbers: Iterable[int], reader: Rereader | None = None) -> list[Row]:
        rows = self.rows
        places = [(number, rows.positions[number], rows.partners[number]) for number in numbers]
        wanted = [position for _number, *positions in places for position in positions[: 2 if positions[1] else 1]]
        try:
            found = (reader or self.reader()).events_at(wanted)
        except OSError:
            found = {}
        return [
            Row(
                number,
                rows.kind(number),
                rows.failed(number),
                found.get(own),
                found.get(partner or -1),
                rows.changes.get(number),
            )
            for number, own, partner in places
        ]

    def state_at(self, position: int) -> SessionState:
        """The state just after the event at `position`."""
        checkpoints = self._checkpoints
        start = checkpoints[bisect_right(checkpoints, position, key=lambda checkpoint: checkpoint.position) - 1]
        state = unpack_state(zstandard.decompress(start.state))
        for at, line in lines_from(self.path, self.table, start.position):
            if at > position:
                break
            apply(state, decode(line, at))
        return state


def _checkpoint(position: int, state: SessionState) -> _Checkpoint:
    # Copied, because zstandard leaves its result in a buffer as large as the input.
    return _Checkpoint(position, bytes(memoryview(zstandard.compress(pack_state(state), 1))))
