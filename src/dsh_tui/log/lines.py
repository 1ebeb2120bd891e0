"""Content to events' lines, however it was cut into pieces or laid out."""

import re
from collections.abc import Iterator
from io import BytesIO

import msgspec

from dsh_tui.log.frames import damage_line
from dsh_tui.log.limits import EVENT_BYTES

# `jq .` spreads each event over lines, and `jq -s .` also puts them in an array.
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?([ \t]{0,4})\{\r?\n")
_FILLER = re.compile(rb"(?:\xef\xbb\xbf)?[\s\[\],]*")


class Splitter(msgspec.Struct):
    """Holds the start of an event until its end arrives."""

    position: int = 0
    held: bytearray = bytearray()
    # The indent of the held event's braces, if it is spread over lines.
    indent: bytes | None = None
    # The held event is over the limit, and the rest of its line is dropped.
    dropping: bool = False

    def feed(self, content: bytes) -> Iterator[tuple[int, bytes]]:
        """Yield each finished event's position and text."""
        for line in BytesIO(content):
            start = self.position
            self.position = start + len(line)
            if not self.held and not self.dropping and 8 < len(line) <= EVENT_BYTES and line[-1] == 10:
                if not line.isspace():
                    yield start, line
            else:
                yield from self._gather(line, start)

    def _gather(self, line: bytes, start: int) -> Iterator[tuple[int, bytes]]:
        ended = line.endswith(b"\n")
        if self.dropping:
            self.dropping = not ended
            return
        if self.indent is not None and self.held.endswith(b"\n") and line.startswith((b"{", self.indent + b"{")):
            yield self._release(start)  # its closing brace is missing
        self.held += line
        if len(self.held) > EVENT_BYTES:
            self.dropping = not ended
            yield self._release(self.position)[0], damage_line("size")
        elif opening := _OPENING.fullmatch(self.held):
            self.indent = bytes(opening[1])
        elif ended and (self.indent is None or self.held[-12:].rstrip(b",\r\n").endswith(b"\n%b}" % self.indent)):
            position, text = self._release(self.position)
            if not _FILLER.fullmatch(text):
                yield position, text

    def finish(self) -> Iterator[tuple[int, bytes]]:
        """At the end of the file: an event that lacks only its newline is whole, as no part of one is valid JSON."""
        if self.held[-8:].rstrip().endswith(b"}"):
            try:
                msgspec.json.decode(self.held.removeprefix(b"\xef\xbb\xbf"), type=msgspec.Raw)
            except (ValueError, RecursionError):
                return
            yield self._release(self.position)

    def _release(self, end: int) -> tuple[int, bytes]:
        text = bytes(self.held)
        self.held, self.indent = bytearray(), None
        return end - len(text), text
