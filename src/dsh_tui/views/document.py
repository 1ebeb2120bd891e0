"""What views are given, and what they return: lines, some of which lead somewhere."""

from collections.abc import Sequence
from typing import NamedTuple

from dsh_tui.actions.context import Setup
from dsh_tui.host.link_state import LinkState
from dsh_tui.state.report import Report
from dsh_tui.text import Line, Tone, printable


class ViewContext(NamedTuple):
    report: Report
    now: int
    # None where no host is asked: in a shell command, and in the past.
    link: LinkState | None = None
    # How many rows each equal stretch of the session's life added.
    activity: Sequence[int] = ()
    setup: Setup = Setup()

    @property
    def work_until(self) -> int:
        """How far unfinished work is counted: with no host, only to the last event."""
        return self.now if self.report.live else self.report.state.last_time


class ToSession(NamedTuple):
    id: str


class ToEvent(NamedTuple):
    position: int


class ToTask(NamedTuple):
    id: str


class Choice(NamedTuple):
    value: str


Target = ToSession | ToEvent | ToTask | Choice


class Link(NamedTuple):
    line: Line
    target: Target


Document = list[Line | Link]


def lines_of(document: Document) -> list[Line]:
    return [item.line if isinstance(item, Link) else item for item in document]


def heading(text: str) -> Document:
    return [[], [(text, "bold")]]


def paragraph(text: str, tone: Tone = "", indent: str = "  ") -> Document:
    return [[(indent + line, tone)] for line in printable(text).strip().splitlines()]
