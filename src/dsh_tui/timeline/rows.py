"""The timeline's rows: what kind each is and where its events lie in the log, but not their content."""

from array import array
from bisect import bisect_left
from collections.abc import Collection
from enum import IntEnum
from itertools import compress, pairwise

from msgspec import Struct, structs

from dsh_tui.log.endings import Ending
from dsh_tui.log.events import Event
from dsh_tui.state.inbox import MessageDelivery
from dsh_tui.state.task.history import Change


class Kind(IntEnum):
    """What a row of the timeline stands for."""

    PROMPT = 0
    REASONING = 1
    REPLY = 2
    TOOL = 3
    EDIT = 4
    COMMAND = 5
    APPROVAL = 6
    RETRY = 7
    TURN_END = 8
    NOTICE = 9
    NUDGE = 10
    RECOVERY = 11
    TASK = 12
    REVIEW = 13
    GOAL = 14
    COMPACTION = 15
    RELOAD = 16
    DAMAGE = 17
    OTHER = 18


# Rows of the other kinds leave the plan and the panes as they were.
STATE_CHANGES = frozenset(Kind) - {
    Kind.REASONING,
    Kind.REPLY,
    Kind.TOOL,
    Kind.EDIT,
    Kind.RETRY,
    Kind.NOTICE,
    Kind.COMPACTION,
    Kind.OTHER,
}
# A row's code is its kind, with this bit set if it failed.
_FAILED = 0x80
_LATEST_SECOND = 0xFFFFFFFF


class RowFacts(Struct, frozen=True, omit_defaults=True, gc=False):
    """What other events than its own two say of a row. Most rows have nothing here."""

    # Of a message: which of its event's messages it is, and how far it got.
    message_id: str = ""
    delivery: MessageDelivery | None = None
    # Of a call that needed approval: `asked`, or else the decision, and when that was made.
    approval: str = ""
    decided_at: int = 0
    # Of a call whose work went on as a job: `background` while that runs, and `cut` if its host went away.
    job: Ending | None = None
    job_ended_at: int = 0
    # Of a call that writes the todos: the position of the list that it replaces.
    earlier: int = 0


NO_FACTS = RowFacts()
# Whatever can still change about a row. Its line must be worked out again when this does.
RowVersion = tuple[int, RowFacts]


class Rows:
    """Columns with an entry for each row. They grow in one thread while others read the rows announced so far."""

    def __init__(self) -> None:
        self.positions = array("Q")
        # The event that settled the row (a result, a decision, a delivery), or 0 while it is open or needs none.
        self.partners = array("Q")
        self.seconds = array("I")
        self.codes = bytearray()
        self.changes: dict[int, Change] = {}
        self.facts: dict[int, RowFacts] = {}

    def __len__(self) -> int:
        return len(self.codes)

    def kind(self, row: int) -> Kind:
        return Kind(self.codes[row] & ~_FAILED)

    def failed(self, row: int) -> bool:
        return self.codes[row] >= _FAILED

    def version(self, row: int) -> RowVersion:
        return self.partners[row], self.facts.get(row, NO_FACTS)

    def matching(self, kinds: Collection[Kind], start: int, end: int, *, failures: bool = False) -> "array[int]":
        """The rows of those kinds and, with `failures`, those of any kind that failed."""
        wanted = bytearray(256)
        for kind in Kind:
            wanted[kind] = kind in kinds
            wanted[kind | _FAILED] = failures or kind in kinds
        return array("I", compress(range(start, end), self.codes[start:end].translate(wanted)))

    def at_time(self, second: float, end: int) -> int:
        """The first row from that time on, or `end`."""
        return bisect_left(self.seconds, second, hi=end)

    def at_position(self, position: int, end: int) -> int:
        """The first row from that place in the log on, or else the last."""
        return min(bisect_left(self.positions, position, hi=end), end - 1)

    def activity(self, end: int, stretches: int) -> list[int]:
        """How many of the first `end` rows fall in each equal stretch of their time."""
        if not end:
            return []
        first = self.seconds[0]
        span = self.seconds[end - 1] - first + 1
        edges = [self.at_time(first + span * index / stretches, end) for index in range(stretches + 1)]
        return [max(after - before, 0) for before, after in pairwise(edges)]

    def append(self, kind: Kind, event: Event, *, failed: bool = False) -> int:
        """Add a row for an event, and return its number."""
        second = min(event.time // 1000, _LATEST_SECOND)
        if not second and self.seconds:  # damage has no time of its own
            second = self.seconds[-1]
        self.positions.append(event.position)
        self.partners.append(0)
        self.seconds.append(second)
        # Last, since its length is the number of rows.
        self.codes.append(kind | _FAILED if failed else kind)
        return len(self.codes) - 1

    def set_failed(self, row: int, failed: bool) -> None:
        self.codes[row] &= ~_FAILED
        if failed:
            self.codes[row] |= _FAILED

    def note(self, row: int, **facts: object) -> None:
        self.facts[row] = structs.replace(self.facts.get(row, NO_FACTS), **facts)
