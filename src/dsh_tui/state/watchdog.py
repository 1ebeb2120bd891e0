"""A subagent's recovery from its token limit, from its own log and its parent's."""

from typing import Literal

from msgspec import Struct

from dsh_tui.log.shapes import Message
from dsh_tui.state.messages import BY_HAND, GUARD_CONTINUE

WatchdogState = Literal[
    "not-delivered",
    "relay-queued",
    "continuing",
    "failed-again",
    "recovered",
    "stopped",
    "one-shot",
    "unverifiable",
    "not-continued",
    "continued-by-hand",
    "not-needed",
]
Relayer = Literal["plugin", "guard", "person"]
_FAILURES = ("max-tokens", "error")


class Recovery(Struct):
    """What a child's own events say. History inherited from its parent does not count."""

    mode: str | None = None
    label: str = ""
    relay: Literal["queued", "received"] | None = None
    relayed_by: Relayer | None = None
    end_after_relay: str | None = None
    at_limit: bool = False
    went_on_after_limit: bool = False

    @property
    def cut_short(self) -> bool:
        """Its latest turn hit the limit, or failed after a continuation."""
        return self.at_limit or self.end_after_relay in _FAILURES

    @property
    def is_under_way(self) -> bool:
        """A continuation is queued or running."""
        return self.relay is not None and self.end_after_relay is None

    def on_relay(self, message: Message, *, delivered: bool) -> None:
        request_id = message.source.rpc_id
        self.relay = "received" if delivered else "queued"
        self.end_after_relay = None
        if request_id.startswith(GUARD_CONTINUE):
            self.relayed_by = "person" if request_id.endswith(BY_HAND) else "guard"
        else:
            self.relayed_by = "plugin"

    def start_turn(self) -> None:
        self.went_on_after_limit |= self.at_limit
        self.at_limit = False

    def end_turn(self, kind: str) -> None:
        self.at_limit = kind == "max-tokens"
        if self.relay:
            self.end_after_relay = kind


class ChildNotes(Struct):
    """What a parent's log says of one child."""

    undelivered: bool = False
    failure_reported: bool = False
    # When the host last told the parent that it had ended.
    reported_at: int = 0

    def on_notice(self, message: Message) -> None:
        first_line = message.text.partition("\n")[0]
        if "could not be delivered" in first_line or "durability checkpoint failed" in first_line:
            self.undelivered = True
        else:
            self.failure_reported = True


def watchdog_state(child: Recovery, notes: ChildNotes) -> WatchdogState:
    if child.relay:
        if child.end_after_relay is None:
            return "relay-queued" if child.relay == "queued" else "continuing"
        if child.end_after_relay in _FAILURES:
            return "failed-again"
        return "recovered" if child.end_after_relay == "completed" else "stopped"
    if notes.undelivered:
        return "not-delivered"
    if child.mode == "one-shot":
        return "one-shot"
    if child.mode != "continuable":
        return "unverifiable"
    if child.at_limit:
        return "not-continued"
    if child.went_on_after_limit:
        return "continued-by-hand"
    return "not-needed"
