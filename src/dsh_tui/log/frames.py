"""A log file's content, piece by piece: only whole zstd frames, and onward past damaged ones."""

import codecs
from collections.abc import Generator, Iterator
from typing import BinaryIO, NamedTuple

import zstandard

from dsh_tui.log import bulk
from dsh_tui.log.events import DamageKind
from dsh_tui.log.limits import EVENT_BYTES, EXPANSION

MAGIC = zstandard.FRAME_HEADER
# zstandard copies whatever it is fed beyond a frame's end, so large windows make reading quadratic.
_WINDOW = 4096
_BLOCK = 1 << 16
_HEAD = 1 << 14
_MANY_LINES = 500


class Piece(NamedTuple):
    """Some of a log's content, and the offset in the file from which reading could go on."""

    content: bytes
    # Where reading can be taken up again; None inside a frame.
    resume_at: int | None
    # Damage was just reported, and no frame has been found since.
    lost: bool = False


class _Torn(Exception):
    """The file ends inside the frame."""


class _Bomb(Exception):
    """The frame expands beyond the limit."""


def damage_line(kind: DamageKind) -> bytes:
    """Damage travels as a line of the content, so that it has a position like any event."""
    return b'{"type":"dshmon/damage","kind":"%b"}\n' % kind.encode()


def pieces(file: BinaryIO, offset: int) -> Iterator[Piece]:
    file.seek(0)
    start = file.read(_BLOCK)
    if len(start) < len(MAGIC):
        return iter(())
    if _is_compressed(start, file.name):
        return _frames(file, offset)
    return _blocks(file, offset)


def _is_compressed(start: bytes, name: str) -> bool:
    """People decompress and recompress logs without renaming them, and the first bytes may be damaged."""
    if start[:64].removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"[")):
        return False
    return MAGIC in start or (name.endswith((".zstd", ".zst")) and start.count(b'}\n{"type":"') < 3)


def _blocks(file: BinaryIO, offset: int) -> Iterator[Piece]:
    file.seek(offset)
    while block := file.read(_BLOCK):
        offset += len(block)
        yield Piece(block, offset)


def _frames(file: BinaryIO, offset: int) -> Iterator[Piece]:
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 28)
    # A reader that wants only the head, or a row or two, is done before stretches would pay.
    careful_until = offset + (bulk.STRETCH if offset else _HEAD)
    lost = False
    while True:
        if lost:
            offset = _next_magic(file, offset)
        elif offset > careful_until:
            for content, offset in bulk.sound_stretches(file, offset):  # noqa: B020
                yield Piece(content, offset)
            careful_until = offset + bulk.STRETCH
        try:
            offset = yield from _frame(decompressor, file, offset)
            lost = False
            continue
        except _Torn:
            # A damaged length also looks like a frame in the making, but then whole frames follow it.
            if not _whole_frame_after(decompressor, file, offset):
                return
            kind: DamageKind = "frame"
        except zstandard.ZstdError:
            file.seek(offset)
            kind = "frame" if file.read(len(MAGIC)) == MAGIC else "junk"
        except _Bomb:
            kind = "expansion"
        offset += 1
        if not lost:
            yield Piece(b"\n" + damage_line(kind), offset, lost=True)
        lost = True


def _frame(decompressor: zstandard.ZstdDecompressor, file: BinaryIO, start: int) -> Generator[Piece, None, int]:
    """Yield one frame's content once its checksum is in, and return where it ends."""
    frame = decompressor.decompressobj()
    held: list[bytes] = []
    offset = start
    size = 0
    lines = 0
    file.seek(start)
    while True:
        if not (window := file.read(_WINDOW)):
            raise _Torn
        part = frame.decompress(window)
        used = len(window) - len(frame.unused_data)
        offset += used
        size += len(part)
        expands = len(part) > 100 * used
        if expands or not frame.eof:
            lines += part.count(b"\n")
        if expands and (size > EVENT_BYTES + EXPANSION * (offset - start) or lines > EXPANSION + offset - start):
            raise _Bomb
        held.append(part)
        if frame.eof:
            yield Piece(b"".join(held), offset)
            return offset
        # The host's first frame is one short line, and its others hold a few. This one is too large to hold back.
        if start == 0 or lines > _MANY_LINES or size > 2 * EVENT_BYTES:
            yield from (Piece(content, None) for content in held if content)
            held = []


def _next_magic(file: BinaryIO, offset: int) -> int:
    """The next place where a frame may start, or the end of the file."""
    while True:
        file.seek(offset)
        block = file.read(_WINDOW)
        if (found := block.find(MAGIC)) >= 0:
            return offset + found
        if len(block) < _WINDOW:
            return offset + len(block)
        offset += len(block) - len(MAGIC)


def _whole_frame_after(decompressor: zstandard.ZstdDecompressor, file: BinaryIO, offset: int) -> bool:
    end = file.seek(0, 2)
    while (offset := _next_magic(file, offset + 1)) < end:
        try:
            return any(piece.resume_at for piece in _frame(decompressor, file, offset))
        except (_Torn, _Bomb, zstandard.ZstdError):
            continue
    return False
