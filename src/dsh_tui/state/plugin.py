"""What our own plugin's records say of a session, apart from its task."""

from typing import Literal

from msgspec import Struct

from dsh_tui.log.decode import parse
from dsh_tui.log.shapes import Record, Shape

NAMESPACE = "dsh-tui"
PauseMode = Literal["safe-wait", "safe-stop", "force"]


class HeldCall(Shape):
    """A call that a pause deferred or, if it had `started`, interrupted."""

    session: str
    call_id: str
    name: str
    arguments: str
    started: bool


class HeldSubagent(Shape):
    id: str
    parent: str


class PluginPause(Shape):
    """The payload of a `pause` record. Each holds the whole pause, so the latest is enough."""

    # A fork or a subagent may have inherited the record.
    session: str
    # `resuming` lasts while calls are run again outside the turn that made them. `over` ends the pause.
    stage: Literal["pausing", "paused", "resuming", "over"]
    mode: PauseMode
    since: int
    # Empty if a person paused it.
    reason: str = ""
    calls: list[HeldCall] = []
    # What a restart of the host would end, and resuming must then start again.
    had_turn: bool = False
    had_goal: bool = False
    subagents: list[HeldSubagent] = []


class PluginState(Struct):
    pause: PluginPause | None = None

    def apply(self, record: Record, session_id: str) -> bool:
        """Fold a record. Return whether it could be read."""
        if record.kind == "pause":
            pause = parse(record.payload, PluginPause)
            if pause and pause.session == session_id:
                self.pause = None if pause.stage == "over" else pause
            return pause is not None
        return True
