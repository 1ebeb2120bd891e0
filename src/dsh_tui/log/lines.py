"""Content to events' lines, however it was cut into pieces or laid out."""

from collections.abc import Iterator
from io import BytesIO

import msgspec

from dsh_tui.log.frames import damage_line
from dsh_tui.log.limits import EVENT_BYTES

_OPENING = (b"{\n", b"{\r\n", b"\xef\xbb\xbf{\n", b"\xef\xbb\xbf{\r\n")


class Splitter(msgspec.Struct):
    """Holds the start of an event until its end arrives."""

    position: int = 0
    held: bytearray = bytearray()
    # The held event is spread over lines, as `jq .` prints it.
    spread: bool = False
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
        if self.spread and self.held.endswith(b"\n") and line.startswith(b"{"):
            yield self._release(start)  # its closing brace is missing
        self.held += line
        if len(self.held) > EVENT_BYTES:
            self.dropping = not ended
            yield self._release(self.position)[0], damage_line("size")
        elif ended and self.held in _OPENING:
            self.spread = True
        elif ended and (not self.spread or self.held.endswith((b"\n}\n", b"\n}\r\n"))):
            position, text = self._release(self.position)
            if not text.isspace():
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
        self.held, self.spread = bytearray(), False
        return end - len(text), text
