"""Whether a session is paused, and by which of the four mechanisms."""

from typing import Literal

from msgspec import Struct

from dsh_tui.state.session import CutCall, SessionState

Mechanism = Literal["supervisor", "task-control", "goal", "own"]
Mode = Literal["safe-wait", "safe-stop", "force"]


class ControlPause(Struct, frozen=True):
    """dsh-task-control's state file."""

    forced: bool
    tools: list[CutCall]
    since: int


class OwnPause(Struct, frozen=True):
    """A pause that we made through the host's own calls."""

    turn: int
    mode: Mode
    since: int
    # `pending`: a process of ours waits for the safe point. `lost`: it was pending, and that process is gone.
    stage: Literal["pending", "sent", "lost"]


class Pause(Struct, frozen=True):
    state: Literal["none", "pausing", "paused"] = "none"
    by: Mechanism | None = None
    # `safe` where the evidence does not tell waiting from stopping.
    mode: Mode | Literal["safe"] | None = None
    since: int = 0
    # Cut short by the pause. Resuming must say whether to rerun or skip them.
    tools: list[CutCall] = []
    did_not_land: bool = False


def logged_control_pause(state: SessionState) -> ControlPause | None:
    """The state file as it must have been, for looking at the past."""
    if state.control != "paused" or not state.control_command:
        return None
    forced = state.control_command.text.startswith("task force-paused")
    return ControlPause(forced, state.turn.cut if state.turn else [], state.control_command.time)


def pause_of(state: SessionState, control: ControlPause | None, own: OwnPause | None, live: bool | None) -> Pause:
    turn, history = state.turn, state.supervisor.current
    if history and history.task.phase == "paused":
        return Pause("paused", "supervisor", since=history.updated)
    if control:
        return Pause("paused", "task-control", "force" if control.forced else "safe", control.since, control.tools)
    if own and (turn is None or turn.number != own.turn):
        own = None
    landed = own is not None and own.stage != "lost" and turn is not None and turn.end == "aborted"
    if state.goal and state.goal.phase == "paused":
        cut = turn.cut if turn and turn.end == "aborted" else []
        return Pause("paused", "goal", own.mode if own else None, state.goal_changed, cut)
    if own and turn and landed:
        return Pause("paused", "own", own.mode, turn.ended, turn.cut)
    if state.turn_open and state.control == "pausing" and state.control_command:
        if live is False:
            return Pause(did_not_land=True)
        return Pause("pausing", "task-control", "safe", state.control_command.time)
    if own and state.turn_open and own.stage != "lost" and live is not False:
        return Pause("pausing", "own", own.mode, own.since)
    return Pause(did_not_land=own is not None)
