"""What views are given, and what they return: lines, some of which lead somewhere."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

from dsh_tui.host.link_state import LinkState
from dsh_tui.log.home import Session
from dsh_tui.sessions.live import HostSetup
from dsh_tui.state.report import Report
from dsh_tui.text import Line, Tone, printable
from dsh_tui.timeline.index import Timeline
from dsh_tui.views.fit import wrap


class ViewContext(NamedTuple):
    """All that a view may look at."""

    report: Report
    now: int
    # None where no host is asked: in a shell command, and in the past.
    link: LinkState | None = None
    # How many rows each equal stretch of the session's life added.
    activity: Sequence[int] = ()
    setup: HostSetup = HostSetup()
    # For views that are built in a thread. Only the first `row_count` rows belong to `report`.
    session: Session | None = None
    timeline: Timeline | None = None
    row_count: int = 0

    @property
    def work_until(self) -> int:
        """How far unfinished work is counted: with no host, only to the last event."""
        return self.now if self.report.live else self.report.state.last_time


class ToSession(NamedTuple):
    """A link's way to another session."""

    id: str


class ToEvent(NamedTuple):
    """A place in a log: that of the session named, or else of the one on the screen."""

    position: int
    session: str = ""


class ToRow(NamedTuple):
    """A row of a session's timeline, by its number."""

    row: int
    session: str = ""
    machine: str = ""


class ToFile(NamedTuple):
    """The review of a session's changes, at this file or else at the first."""

    path: str = ""


class ToTask(NamedTuple):
    """A link's way to one of the session's tasks."""

    id: str


class Subject(NamedTuple):
    """Something that actions apply to, such as a queued message. Choosing it starts the action or menu named."""

    id: str
    action: str


class PickedValue(NamedTuple):
    """One value to pick from a list in a window."""

    value: str


Target = Subject | ToSession | ToEvent | ToRow | ToFile | ToTask | PickedValue


class Link(NamedTuple):
    """A line that leads somewhere."""

    line: Line
    target: Target


class Markdown(NamedTuple):
    """Text to be rendered once the width is known."""

    text: str


class Deferred(NamedTuple):
    """Lines that take time to work out, which is done only if they are shown."""

    build: Callable[[], "Document"]


Document = list[Line | Link | Markdown | Deferred]


class Room(IntEnum):
    """How much of the session screen a pane asks for. It gets less where the screen is small."""

    NONE = 0
    # Its title and summary, on the line that the quiet panes share.
    WORD = 1
    # A frame as tall as its document.
    SMALL = 2
    # The same, and it may take the main column.
    LARGE = 3


class PaneContent(NamedTuple):
    """What a pane has to say just now."""

    room: Room
    # A few words that follow the pane's title, with or without a frame.
    summary: Line
    # Shown in the frame, and when the pane is opened. An empty pane says here what would fill it.
    document: Document
    # More, for the window that Enter opens and for `status`.
    details: Document = []
    # A reason to look twice that only this pane knows of. The header says it.
    concern: str = ""

    @property
    def in_frame(self) -> Document:
        """The document without an opening that only repeats the summary, which the frame's title has."""
        first = self.document[0] if self.document else None
        if not (self.summary and isinstance(first, list) and first[: len(self.summary)] == self.summary):
            return self.document
        if after_dot := first[len(self.summary) + 1 :]:
            return [after_dot, *self.document[1:]]
        return self.document[1:] or self.document

    @property
    def in_full(self) -> Document:
        return [*self.document, *self.details]


NO_CONTENT = PaneContent(Room.NONE, [], [])
# Longer lines are hard to read.
PROSE_WIDTH = 110


def lay_out(document: Document, width: int, *, wraps: bool = True) -> list[Line | Link]:
    """The document with one item to a row: its Markdown rendered, and its lines wrapped."""
    rows: list[Line | Link] = []
    for item in document:
        if isinstance(item, Markdown):
            from dsh_tui.views.markdown import markdown_lines  # slow to import

            rows += markdown_lines(item.text, min(width, PROSE_WIDTH))
        elif isinstance(item, Deferred):
            rows += lay_out(item.build(), width, wraps=wraps)
        elif wraps and not isinstance(item, Link):
            rows += wrap(item, width)
        else:
            rows.append(item)
    return rows


def lines_of(document: Document, width: int = 80) -> list[Line]:
    """For where there is no cursor. Only Markdown is fitted to the width."""
    return [row.line if isinstance(row, Link) else row for row in lay_out(document, width, wraps=False)]


def heading(text: str) -> Document:
    return [[], [(text, "bold")]]


def paragraph(text: str, tone: Tone = "", indent: str = "  ") -> Document:
    return [[(indent + line, tone)] for line in printable(text).strip().splitlines()]
