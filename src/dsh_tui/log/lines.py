"""Content to events' lines, however it was cut into pieces or laid out."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import accumulate
from operator import itemgetter

import msgspec

from dsh_tui.log.frames import damage_line
from dsh_tui.log.limits import EVENT_BYTES

# `jq .` spreads each event over lines, and `jq -s .` also puts them in an array.
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?([ \t]{0,8})\{\r?\n")
_FILLER = re.compile(rb"(?:\xef\xbb\xbf)?[\s\[\],]*")
_SHORTEST_EVENT = 17
_last_two_bytes = itemgetter(slice(-2, None))


def _are_whole_events(lines: list[bytes]) -> bool:
    if set(map(_last_two_bytes, lines)) != {b"}\n"}:
        return False
    lengths = list(map(len, lines))
    return min(lengths) >= _SHORTEST_EVENT and max(lengths) <= EVENT_BYTES


class EventSplitter(msgspec.Struct, gc=False):
    """Cuts a log's content into events. It holds the start of one until its end arrives."""

    position: int = 0
    held: bytearray = bytearray()
    # The indent of the held event's braces, if it is spread over lines.
    indent: bytes | None = None
    # The held event is over the limit, and the rest of its line is dropped.
    dropping: bool = False

    @property
    def is_between_events(self) -> bool:
        return not self.held and not self.dropping

    def feed(self, content: bytes) -> Iterator[tuple[int, bytes]]:
        """Each finished event's position and text."""
        lines = BytesIO(content).readlines()
        if not (self.is_between_events and _are_whole_events(lines)):
            return self._feed_each(lines)
        # As the host writes them, which needs no step of ours for each line.
        starts = accumulate(map(len, lines), initial=self.position)
        self.position += len(content)
        return zip(starts, lines, strict=False)

    def _feed_each(self, lines: list[bytes]) -> Iterator[tuple[int, bytes]]:
        for line in lines:
            start = self.position
            self.position = start + len(line)
            if self.is_between_events and _are_whole_events([line]):
                yield start, line
            else:
                yield from self._gather(line)

    def _gather(self, part: bytes) -> Iterator[tuple[int, bytes]]:
        ended = part.endswith(b"\n")
        if self.dropping:
            self.dropping = not ended
            return
        self.held += part
        if len(self.held) > EVENT_BYTES:
            self.dropping = not ended
            yield self._release(len(self.held))[0], damage_line("size")
        elif ended:
            yield from self._end_line()

    def _end_line(self) -> Iterator[tuple[int, bytes]]:
        if self.indent is not None:
            line = self.held[self.held.rfind(b"\n", 0, -1) + 1 :]
            if line.rstrip(b",\r\n") == self.indent + b"}":
                yield self._release(len(self.held))
                return
            if not line.startswith((b"{", self.indent + b"{")):
                return
            yield self._release(len(self.held) - len(line))  # its closing brace is missing
        if opening := _OPENING.fullmatch(self.held):
            self.indent = bytes(opening[1])
        elif _FILLER.fullmatch(self.held):
            self.held.clear()
        else:
            yield self._release(len(self.held))

    def finish(self) -> Iterator[tuple[int, bytes]]:
        """At the end of the file: an event that lacks only its newline is whole, as no part of one is valid JSON."""
        if self.held[-8:].rstrip().endswith((b"}", b"}]")):
            try:
                msgspec.json.decode(self.held.removeprefix(b"\xef\xbb\xbf").rstrip(b"] "), type=msgspec.Raw)
            except (ValueError, RecursionError):
                return
            yield self._release(len(self.held))

    def _release(self, length: int) -> tuple[int, bytes]:
        """Give up the first `length` bytes that are held."""
        position = self.position - len(self.held)
        text = bytes(self.held[:length])
        self.held = self.held[length:]
        self.indent = None
        return position, text
