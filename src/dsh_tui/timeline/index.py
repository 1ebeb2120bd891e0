"""A log's rows, with what it takes to go back to any of them: a seek table and checkpoints of the state."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import zstandard
from msgspec import Raw, Struct, msgpack

from dsh_tui.log.decode import decode
from dsh_tui.log.events import Event
from dsh_tui.log.seek import Rereader, SeekTable, lines_from
from dsh_tui.log.shapes import Message
from dsh_tui.state.fold import apply
from dsh_tui.state.report import Report
from dsh_tui.state.session import SessionState, pack_state, unpack_state
from dsh_tui.state.task.history import Change
from dsh_tui.timeline.builder import RowBuilder
from dsh_tui.timeline.messages import messages_of
from dsh_tui.timeline.rows import NO_FACTS, Kind, RowFacts, Rows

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
    facts: RowFacts = NO_FACTS
    # The event that `facts.earlier` names.
    earlier: Event | None = None
    # The session's workspace.
    folder: str = ""

    @property
    def message(self) -> Message | None:
        """The message of a message's row, as it was last edited."""
        return self._message_in(self.partner) or self.first_message

    @property
    def first_message(self) -> Message | None:
        return self._message_in(self.event)

    def _message_in(self, event: Event | None) -> Message | None:
        return next((message for message in messages_of(event) if message.id == self.facts.message_id), None)


class _Checkpoint(NamedTuple):
    """The state just before the event at `position`."""

    position: int
    state: bytes


class _PackedTimeline(Struct):
    """A timeline as the cache keeps it."""

    columns: list[bytes]
    codes: bytes
    changes: dict[int, Change]
    facts: dict[int, RowFacts]
    builder: RowBuilder
    checkpoints: list[_Checkpoint]
    spacing: int


class Timeline:
    """The rows of one log. It grows by `fold`, and reads a row's content back from the log when asked."""

    def __init__(self, path: Path, packed: Raw | None = None) -> None:
        self.path = path
        self.rows = Rows()
        self.table = SeekTable()
        self._builder = RowBuilder()
        self._checkpoints = [_checkpoint(0, SessionState())]
        self._spacing = _CHECKPOINT_SPACING
        if packed:
            self._unpack(msgpack.decode(packed, type=_PackedTimeline))

    def _columns(self) -> "list[array[int]]":
        return [self.table.positions, self.table.offsets, self.rows.positions, self.rows.partners, self.rows.seconds]

    def pack(self) -> Raw:
        rows = self.rows
        columns = [bytes(column) for column in self._columns()]
        packed = _PackedTimeline(
            columns, bytes(rows.codes), rows.changes, rows.facts, self._builder, self._checkpoints, self._spacing
        )
        return Raw(msgpack.encode(packed))

    def _unpack(self, packed: _PackedTimeline) -> None:
        for column, content in zip(self._columns(), packed.columns, strict=True):
            del column[:]
            column.frombytes(content)
        self.rows.codes = bytearray(packed.codes)
        self.rows.changes = packed.changes
        self.rows.facts = packed.facts
        self._builder = packed.builder
        self._checkpoints = packed.checkpoints
        self._spacing = packed.spacing

    def fold(self, state: SessionState, event: Event) -> None:
        if event.position - self._checkpoints[-1].position >= self._spacing:
            self._checkpoints.append(_checkpoint(event.position, state))
            if sum(len(checkpoint.state) for checkpoint in self._checkpoints) > _CHECKPOINT_BUDGET:
                self._checkpoints = self._checkpoints[::2]
                self._spacing *= 2
        self._builder.fold(self.rows, state, event)

    def unsettled(self) -> set[int]:
        """The rows that may still change. Only the thread that folds may ask."""
        return self._builder.unsettled()

    def reader(self, known: Mapping[int, bytes] | None = None) -> Rereader:
        return Rereader(self.path, self.table, known)

    def read(self, numbers: Iterable[int], reader: Rereader | None = None) -> list[Row]:
        rows = self.rows
        # Taken once, since the rows may be settled in another thread meanwhile.
        versions = {number: rows.version(number) for number in numbers}
        wanted = [rows.positions[number] for number in versions]
        for partner, facts in versions.values():
            wanted += filter(None, (partner, facts.earlier))
        try:
            found = (reader or self.reader()).events_at(wanted)
        except OSError:
            found = {}
        return [
            Row(
                number,
                rows.kind(number),
                rows.failed(number),
                event=found.get(rows.positions[number]),
                partner=found.get(partner) if partner else None,
                change=rows.changes.get(number),
                facts=facts,
                earlier=found.get(facts.earlier) if facts.earlier else None,
                folder=self._builder.folder,
            )
            for number, (partner, facts) in versions.items()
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


class Snapshot(NamedTuple):
    """A session's report at one moment, with its timeline."""

    report: Report
    timeline: Timeline | None
    # The rows that belong to this report. The timeline may have grown since.
    row_count: int


def _checkpoint(position: int, state: SessionState) -> _Checkpoint:
    # Copied, because zstandard leaves its result in a buffer as large as the input.
    return _Checkpoint(position, bytes(memoryview(zstandard.compress(pack_state(state), 1))))
