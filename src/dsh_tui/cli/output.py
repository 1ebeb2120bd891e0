"""Everything that the commands print goes through here, so that text from logs stays text."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TextIO

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.terminal.hangup import when_hung_up
from dsh_tui.text import ASCII, UNSAFE, Line, Tone, plain, printable

_SGR: dict[Tone, int] = {"dim": 2, "bold": 1, "good": 32, "warn": 33, "bad": 31, "accent": 36}
_TOKEN = re.compile(r"(?<=[?&]token=)[\w.~%-]+")


class Unwritable(Problem):
    """Standard output cannot be written."""


def speaks_utf8(stream: TextIO) -> bool:
    return stream.encoding.lower().replace("-", "") == "utf8"


class Output:
    """Standard output, with colour and symbols only where the terminal takes them."""

    def __init__(self, *, ascii_only: bool = False) -> None:
        on_terminal = sys.stdout.isatty()
        # None in a pipe, where nothing is cut to fit.
        self.width = shutil.get_terminal_size().columns if on_terminal else None
        self._coloured = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._ascii_only = ascii_only or not speaks_utf8(sys.stdout)

    def lines(self, lines: Iterable[Line]) -> None:
        text = "".join(self._text_of(line).rstrip(" ") + "\n" for line in lines)
        if self._ascii_only:
            text = text.translate(ASCII)
        _write(sys.stdout, text)

    def record(self, line: Line) -> None:
        """For commands whose work matters more than their output: a full disk does not stop them."""
        with suppress(Unwritable):
            self.lines([line])

    def say(self, text: str, tone: Tone = "") -> None:
        self.lines([(line, tone)] for line in text.split("\n"))

    def json(self, *values: object) -> None:
        """One per line. JSON escapes C0 controls by itself, but not the others that a terminal obeys."""
        encoder = json.JSONEncoder(ensure_ascii=not speaks_utf8(sys.stdout), check_circular=False)
        text = "".join(encoder.encode(value) + "\n" for value in values)
        _write(sys.stdout, UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))

    def on_reader_gone(self, callback: Callable[[], object]) -> None:
        """For commands that follow: `| head` must end them even if they have nothing more to print."""
        when_hung_up(sys.stdout, callback)

    def _text_of(self, line: Line) -> str:
        text = plain(line)
        if text.isprintable() and not self._coloured:
            return text
        return "".join(self._span(*span) for span in line)

    def _span(self, text: str, tone: Tone) -> str:
        text = printable(text).replace("\n", " ")
        if self._coloured and tone and text.strip():
            return f"\x1b[{_SGR[tone]}m{text}\x1b[0m"
        return text


def complain(message: str) -> None:
    """A message may quote an argument, and that may be a host's URL."""
    with suppress(Unwritable):
        _write(sys.stderr, _TOKEN.sub("…", printable(message)) + "\n")


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text.encode(stream.encoding, "replace").decode(stream.encoding))
        stream.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Unwritable(_("The output cannot be written: {reason}.").format(reason=error.strerror)) from None
