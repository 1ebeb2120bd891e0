"""Slash commands, and what their replies tell of the plugins that answer them."""

from dsh_tui.log import events
from dsh_tui.state.recent import EXCERPT, remember
from dsh_tui.state.session import LoggedCommand, SessionState

_RECENT = 32


def run(state: SessionState, event: events.CommandRun) -> None:
    command = LoggedCommand(event.data.name, event.data.args.strip()[:EXCERPT], event.time)
    remember(state.commands, event.data.command_id, command, _RECENT)


def done(state: SessionState, event: events.CommandDone) -> None:
    command = state.commands.get(event.data.command_id)
    if command is None:
        return
    command.kind = event.data.kind
    command.text = event.data.text[:EXCERPT]
    if command.kind != "success":
        return
    if command.name == "resume" or command.args.startswith("resume"):
        state.loops.on_person()
    if command.name == "pause" and state.plugin.pause:
        return  # our own plugin answered, and its records say more
    if command.name == "pause" and not command.text.startswith("task is already"):
        state.control = "pausing" if command.text.startswith("task pausing") else "paused"
        state.control_command = command
    elif command.name in ("resume", "cancel"):
        state.control = "none"
    elif command.name == "task" and command.text.startswith(("Task resumed", "Supervisor already running")):
        state.supervisor.armed = True
