"""The timeline: what kind each row is and where its events lie, but not their content."""

from array import array
from bisect import bisect_left
from collections.abc import Collection
from enum import IntEnum
from itertools import compress, pairwise

from dsh_tui.log import events
from dsh_tui.log.endings import ending_of
from dsh_tui.state.fold import News
from dsh_tui.state.messages import Sender
from dsh_tui.state.task.history import Change


class Kind(IntEnum):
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


_FAILED = 0x80
_EDITING_TOOLS = {"edit", "write", "multi_edit", "str_replace_editor", "apply_patch"}
_BY_SENDER = {
    Sender.HUMAN: Kind.PROMPT,
    Sender.GATE: Kind.NUDGE,
    Sender.GUARD_NUDGE: Kind.NUDGE,
    Sender.RELAY: Kind.RECOVERY,
    Sender.GUARD_RELAY: Kind.RECOVERY,
    Sender.WATCHDOG_NOTICE: Kind.RECOVERY,
    Sender.GUARD_NOTICE: Kind.RECOVERY,
}
_ON_THEIR_OWN: dict[type[events.Event], int] = {
    events.Retry: Kind.RETRY | _FAILED,
    events.GoalChange: Kind.GOAL,
    events.CompactionEnd: Kind.COMPACTION,
    events.Damage: Kind.DAMAGE | _FAILED,
    events.Other: Kind.OTHER,
}


class Rows:
    """Grows in one thread while others read the rows that it has announced."""

    def __init__(self) -> None:
        self.positions = array("Q")
        # The event that settled the row (a result, a decision), or 0 while it is open or needs none.
        self.partners = array("Q")
        self.seconds = array("I")
        self.codes = bytearray()
        self.changes: dict[int, Change] = {}
        # Rows that wait for a partner, by the id that it will name.
        self.open: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.codes)

    def kind(self, row: int) -> Kind:
        return Kind(self.codes[row] & ~_FAILED)

    def failed(self, row: int) -> bool:
        return self.codes[row] >= _FAILED

    def matching(self, kinds: Collection[Kind], start: int, end: int, *, failures: bool = False) -> "array[int]":
        """The rows of those kinds and, with `failures`, those of any kind that failed."""
        table = bytes(code & ~_FAILED in kinds or (failures and code >= _FAILED) for code in range(256))
        return array("I", compress(range(start, end), self.codes[start:end].translate(table)))

    def at_time(self, second: float, end: int) -> int:
        """The first row from that time on, or `end`."""
        return bisect_left(self.seconds, second, hi=end)

    def at_position(self, position: int, end: int) -> int:
        return min(bisect_left(self.positions, position, hi=end), end - 1)

    def activity(self, end: int, stretches: int) -> list[int]:
        """How many of the first `end` rows fall in each equal stretch of their time."""
        if not end:
            return []
        first, span = self.seconds[0], self.seconds[end - 1] - self.seconds[0] + 1
        edges = [self.at_time(first + span * index / stretches, end) for index in range(stretches + 1)]
        return [max(after - before, 0) for before, after in pairwise(edges)]

    def add(self, event: events.Event, news: News) -> None:
        match event:
            case events.Quiet():
                return
            case events.Reply():
                blocks = {block.type for block in event.data.message.content if block.text and not block.text.isspace()}
                if "reasoning" in blocks:
                    self._append(Kind.REASONING, event)
                if "text" in blocks:
                    self._append(Kind.REPLY, event)
            case events.ToolCall():
                kind = Kind.EDIT if event.data.name in _EDITING_TOOLS else Kind.TOOL
                self.open[event.data.call_id] = self._append(kind, event)
            case events.ToolResult():
                result = event.data.message
                self._settle(result.tool_call_id, Kind.TOOL, event, failed=ending_of("bash", event).failed)
            case events.CommandRun():
                self.open[event.data.command_id] = self._append(Kind.COMMAND, event)
            case events.CommandDone():
                self._settle(event.data.command_id, Kind.COMMAND, event, failed=event.data.kind != "success")
            case events.ApprovalAsked():
                self.open[event.data.id] = self._append(Kind.APPROVAL, event)
            case events.ApprovalDecided():
                self._settle(event.data.id, Kind.APPROVAL, event, failed=False)
            case events.TurnEnd():
                self._abandon(event, keep=Kind.COMMAND)
                failed = event.data.reason.kind in ("error", "max-tokens", "interrupted")
                self._append(Kind.TURN_END | (_FAILED if failed else 0), event)
            case events.SeedEnd():
                self._abandon(event, keep=None)
                self._append(Kind.RELOAD, event)
            case _ if (code := _ON_THEIR_OWN.get(type(event))) is not None:
                self._append(code, event)
        if news:
            self._add_news(event, news)

    def _add_news(self, event: events.Event, news: Collection[Sender | Change]) -> None:
        for item in news:
            if isinstance(item, Sender):
                self._append(_BY_SENDER.get(item, Kind.NOTICE), event)
                return  # one row shows all of an event's messages
            self.changes[len(self)] = item
            code = {"review": Kind.REVIEW, "fault": Kind.REVIEW | _FAILED}.get(item.kind, Kind.TASK)
            self._append(code, event)

    def _append(self, code: int, event: events.Event) -> int:
        self.positions.append(event.position)
        self.partners.append(0)
        self.seconds.append(min(event.time // 1000, 0xFFFFFFFF) or (self.seconds[-1] if self.seconds else 0))
        self.codes.append(code)
        return len(self.codes) - 1

    def _settle(self, key: str, kind: Kind, event: events.Event, *, failed: bool) -> None:
        if (row := self.open.pop(key, None)) is None:  # its opening was lost
            row = self._append(kind, event)
        self.partners[row] = event.position
        if failed:
            self.codes[row] |= _FAILED

    def _abandon(self, event: events.Event, keep: Kind | None) -> None:
        for key, row in list(self.open.items()):
            if self.kind(row) is not keep:
                self._settle(key, self.kind(row), event, failed=False)
