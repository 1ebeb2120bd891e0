"""What our own plugin's records say of a session, apart from its task."""

from typing import Literal

from msgspec import Struct

from dsh_tui.i18n import N_
from dsh_tui.log.shapes import Shape
from dsh_tui.state.gate import GateSettings

NAMESPACE = "dsh-tui"
# Ends the description of our commands, which tells them from a third party's of the same name.
COMMAND_MARK = " (dsh-tui)"
PauseMode = Literal["safe-wait", "safe-stop", "force"]
# Empty where a person paused it.
PauseCause = Literal["", "budget", "loop"]
PAUSE_CAUSES = {"budget": N_("at its budget"), "loop": N_("for going round in a loop")}


class HeldCall(Shape):
    """A call that a pause deferred or, if it had `started`, interrupted."""

    session: str
    call_id: str
    name: str
    arguments: str
    started: bool


class HeldSubagent(Shape):
    """A subagent that a pause holds."""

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
    cause: PauseCause = ""
    calls: list[HeldCall] = []
    # What a stop or a restart would end, and resuming must then start again.
    had_goal: bool = False
    subagents: list[HeldSubagent] = []

    @property
    def needs_choice(self) -> bool:
        """Whether resuming must say to rerun or to skip. A pause that has not landed can simply be withdrawn."""
        if self.stage == "pausing":
            return any(call.started for call in self.calls)
        return bool(self.calls)


class GateRecord(Shape):
    """The payload of a `gate` record: the settings in force, or None once our gate stands aside."""

    settings: GateSettings | None


class Nudging(Shape):
    """The payload of a `nudging` record: a person has stopped or started the gate's reminders."""

    on: bool


class PluginState(Struct):
    """What our plugin's records say of a session."""

    pause: PluginPause | None = None
    # When the latest record of that pause was written.
    recorded_at: int = 0
    # How many turns had begun when it was paused.
    paused_after: int = 0
    # It went on while the plugin was away, so the hold that the log still asks for is void.
    has_void_hold: bool = False
    gate: GateSettings | None = None
    # When a person last ended a pause, or switched the reminders on. The gate's timer starts afresh then.
    let_go_at: int = 0
