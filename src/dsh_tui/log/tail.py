"""Reading a log onward from where we stopped, and noticing when what we read is no longer there."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
from zlib_ng.zlib_ng import crc32

from dsh_tui.log.decode import decode
from dsh_tui.log.events import Event
from dsh_tui.log.frames import pieces
from dsh_tui.log.lines import EventSplitter

_SEAL = 64
_BUFFER = 1 << 16
# Four lines in five.
_FREE_OF_COST = (b'{"type":"step/', b'{"type":"tool/call"', b'{"type":"tool/result"')


class Stamp(NamedTuple):
    """What tells that a file has changed, without reading it."""

    inode: int
    size: int
    changed_ns: int

    @classmethod
    def of(cls, stat: os.stat_result) -> "Stamp":
        return cls(stat.st_ino, stat.st_size, max(stat.st_mtime_ns, stat.st_ctime_ns))


class Cursor(msgspec.Struct):
    """How far a log has been read."""

    offset: int = 0
    splitter: EventSplitter = msgspec.field(default_factory=EventSplitter)
    # Ways in which what was read depends on the file ending where it does: it ends in damage, inside a frame that
    # events were taken from, or after an event but before its newline.
    lost: bool = False
    unfinished: bool = False
    unterminated: bool = False
    stamp: Stamp | None = None
    checksum: int = 0
    seal: bytes = b""


def open_log(path: Path) -> BinaryIO:
    return path.open("rb", buffering=_BUFFER)


def still_holds(file: BinaryIO, cursor: Cursor, *, thorough: bool) -> bool:
    """Whether the file still begins with what was read.

    A file that has only grown since a moment ago is checked at the seam alone, unless `thorough`.
    """
    now = Stamp.of(os.fstat(file.fileno()))
    before = cursor.stamp
    if cursor.lost or cursor.unfinished or now.size < cursor.offset:
        return False
    file.seek(cursor.offset)
    if cursor.unterminated and (onward := file.read(2)) and not onward.startswith((b"\n", b"\r\n")):
        return False
    if thorough or before is None or now.inode != before.inode or (now != before and now.size <= before.size):
        return _checksum(file, 0, cursor.offset, 0) == cursor.checksum
    return _seal(file, cursor.offset) == cursor.seal


def read_on(
    file: BinaryIO,
    cursor: Cursor,
    on_boundary: Callable[[int, int], None] | None = None,
    *,
    spending_only: bool = False,
) -> Iterator[Event]:
    """Yield the new events and move the cursor. `on_boundary` is given each place that reading could start from.

    With `spending_only`, most events that have no bearing on tokens are left out.
    """
    stamp = Stamp.of(os.fstat(file.fileno()))
    start = cursor.offset
    splitter = cursor.splitter
    for content, resume_at, lost in pieces(file, start):
        lines: Iterable[tuple[int, bytes]] = splitter.feed(content)
        if spending_only:
            lines = [(position, line) for position, line in lines if not line.startswith(_FREE_OF_COST)]
        # All at once: a processor is faster at one kind of work after another than at each in turn.
        yield from [decode(line, position) for position, line in lines]
        cursor.lost = lost
        cursor.unfinished = resume_at is None
        cursor.unterminated = False
        if resume_at is not None:
            cursor.offset = resume_at
            if on_boundary and not lost:
                on_boundary(splitter.position, resume_at)
            if resume_at >= stamp.size and not lost:
                break  # or a fast writer would keep us here for good
    for position, line in splitter.finish():
        cursor.unterminated = True
        yield decode(line, position)
    cursor.checksum = _checksum(file, start, cursor.offset, cursor.checksum)
    cursor.seal = _seal(file, cursor.offset)
    cursor.stamp = stamp


def _seal(file: BinaryIO, end: int) -> bytes:
    file.seek(max(end - _SEAL, 0))
    return file.read(min(end, _SEAL))


def _checksum(file: BinaryIO, start: int, end: int, checksum: int) -> int:
    file.seek(start)
    while start < end and (block := file.read(min(end - start, 4 * _BUFFER))):
        checksum = crc32(block, checksum)
        start += len(block)
    return checksum
