"""Whether a session is paused, and by which of the five mechanisms."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.state.plugin import HeldCall, PauseMode, PluginPause
from dsh_tui.state.plugin import PauseCause as PauseCause
from dsh_tui.state.session import Call, CutCall, SessionState

Mechanism = Literal["plugin", "supervisor", "task-control", "goal", "own"]
Mode = PauseMode
OwnStage = Literal[
    "pending",  # a process of ours waits for the safe point
    "holding",  # it has stopped the agent, and stays to do so again if something wakes it
    "sent",  # the agent was stopped, and that process is gone
    "parked",  # the agent already stood still, and must not be nudged
    "lost",  # it was pending, and came to nothing
]


class ControlPause(Struct, frozen=True):
    """dsh-task-control's state file."""

    forced: bool
    tools: list[CutCall]
    since: int


class OwnPause(Struct, frozen=True):
    """A pause that we made through the host's own calls."""

    # The latest turn that it covers.
    turn: int
    mode: Mode
    since: int
    stage: OwnStage
    # Cut short by it. They are kept here because the agent may be woken, and stopped again in a later turn.
    cut: list[CutCall] = []
    # The subagents that it stopped, which resuming must continue.
    subagents: list[str] = []
    cause: PauseCause = ""

    @property
    def is_attended(self) -> bool:
        """Whether a process of ours stands ready to stop the agent."""
        return self.stage in ("pending", "holding")


class Pause(Struct, frozen=True):
    """Whether a session is paused, by which means, and what that cut short."""

    state: Literal["none", "pausing", "paused"] = "none"
    by: Mechanism | None = None
    # `safe` where the evidence does not tell waiting from stopping.
    mode: Mode | Literal["safe"] | None = None
    since: int = 0
    # Cut short by the pause. Resuming must say whether to rerun or skip them.
    tools: list[CutCall] = []
    did_not_land: bool = False
    cause: PauseCause = ""
    # The subagents and jobs that will wake the agent when they end.
    wakers: list[str] = []
    # Nothing stands ready to stop it again when they do.
    unattended: bool = False


_NO_PAUSE = Pause()


def logged_control_pause(state: SessionState) -> ControlPause | None:
    """The state file as it must have been, for looking at the past."""
    if state.control != "paused" or not state.control_command:
        return None
    forced = state.control_command.text.startswith("task force-paused")
    return ControlPause(forced, state.turn.cut if state.turn else [], state.control_command.time)


def pause_of(
    state: SessionState, control: ControlPause | None, own: OwnPause | None, live: bool | None, wakers: list[str]
) -> Pause:
    """The pause in force. `wakers` names what is still at work and will wake the agent."""
    # A subagent's record tells only why its turn stands still, and that turn died with the host.
    if state.plugin.pause and not (state.is_subagent and live is False):
        return _plugin_pause(state.plugin.pause, live)
    history = state.supervisor.current
    if history and history.task.phase == "paused":
        return Pause("paused", "supervisor", since=history.updated)
    if control:
        return Pause("paused", "task-control", "force" if control.forced else "safe", control.since, control.tools)
    if state.turn_open and state.control == "pausing" and state.control_command:
        if live is False:
            return Pause(did_not_land=True)
        return Pause("pausing", "task-control", "safe", state.control_command.time)

    ours = _own_pause(state, own, live, wakers) if own else _NO_PAUSE
    goal_is_paused = state.goal is not None and state.goal.phase == "paused"
    if not goal_is_paused or ours.state == "pausing":
        return ours
    if ours.state == "paused":
        return replace(ours, by="goal", since=state.goal_changed)
    if state.turn and state.turn.end == "aborted":
        return Pause("paused", "goal", since=state.goal_changed, tools=state.cut_calls)
    return Pause("paused", "goal", since=state.goal_changed)


def held_call(held: HeldCall) -> Call:
    return Call(held.call_id, held.name, held.arguments)


def _plugin_pause(pause: PluginPause, live: bool | None) -> Pause:
    """It outlasts its host, so with none it has landed."""
    if pause.stage == "resuming" and live is not False:
        return Pause()
    is_landing = pause.stage == "pausing" and live is not False
    tools = [CutCall(held_call(call), call.started) for call in pause.calls]
    return Pause("pausing" if is_landing else "paused", "plugin", pause.mode, pause.since, tools, cause=pause.cause)


def _own_pause(state: SessionState, own: OwnPause, live: bool | None, wakers: list[str]) -> Pause:
    turn = state.turn
    pause = Pause("pausing", "own", own.mode, own.since, cut_by(own, state), cause=own.cause)
    if own.is_attended and live is not False:
        return replace(pause, wakers=wakers)
    if turn is None or turn.number != own.turn:
        return Pause()
    was_stopped = own.stage != "lost" and turn.end == "aborted"
    if not was_stopped and own.stage != "parked":
        return Pause(did_not_land=True)
    if wakers and live is not False:
        return replace(pause, wakers=wakers, unattended=True)
    return replace(pause, state="paused", since=max(turn.ended, own.since))


def cut_by(own: OwnPause, state: SessionState) -> list[CutCall]:
    """Every call that a pause of ours has cut short, in the last turn or before."""
    latest = state.cut_calls
    # A job can wake the agent so soon that the note never saw the stopped turn end.
    if own.stage == "holding" and state.turn and state.turn.number > own.turn:
        latest = [*state.turn.cut_before, *latest]
    return [*own.cut, *(cut for cut in latest if cut not in own.cut)]
