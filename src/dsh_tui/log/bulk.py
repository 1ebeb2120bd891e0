"""Long stretches of sound frames, decompressed on another core while the caller decodes the stretch before.

zstandard takes the interpreter's lock back after every frame, and a frame is about 1 kB. cramjam does not.
"""

import mmap
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import cramjam
from zstandard import FRAME_HEADER

STRETCH = 1 << 18
# Content that expands more than this is left to be read frame by frame, where the limits are checked.
_EXPANSION = 32

_has_a_spare_core = True


def keep_to_one_core() -> None:
    """For one process of a pool. With every core busy, a second thread only adds switching."""
    global _has_a_spare_core
    _has_a_spare_core = False


class _Stretch(threading.Thread):
    """A thread that decompresses a run of frames into a buffer."""

    def __init__(self, compressed: bytes, end: int, buffer: mmap.mmap) -> None:
        super().__init__(name="decompress")
        self._compressed = compressed
        self._buffer = buffer
        self.end = end
        self.size: int | None = None
        if _has_a_spare_core:
            self.start()
        else:
            self.run()

    def run(self) -> None:
        with suppress(cramjam.DecompressionError):
            self.size = cramjam.zstd.decompress_into(self._compressed, self._buffer)


def sound_stretches(file: BinaryIO, offset: int) -> Iterator[tuple[bytes, int]]:
    """Yield content and the offset after it. Stop short of the file's end, and of anything unusual."""

    def begin(start: int) -> _Stretch | None:
        file.seek(start)
        block = file.read(STRETCH)
        # If this is no frame's start, the stretch ends inside a frame and fails.
        length = block.rfind(FRAME_HEADER)
        if length <= STRETCH // 8:
            return None
        return _Stretch(block[:length], start + length, buffer)

    buffer = mmap.mmap(-1, _EXPANSION * STRETCH, access=mmap.ACCESS_COPY)  # only what is written to takes memory
    stretch = begin(offset)
    while stretch:
        if _has_a_spare_core:
            stretch.join()
        if stretch.size is None:
            return
        content = buffer[: stretch.size]
        end = stretch.end
        stretch = begin(end)
        yield content, end
