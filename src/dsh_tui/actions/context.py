"""All that the table of actions may look at."""

from typing import NamedTuple

from dsh_tui.host.link_state import LinkState
from dsh_tui.sessions.live import HostSetup
from dsh_tui.state.pause import Mechanism
from dsh_tui.state.plugin import COMMAND_MARK
from dsh_tui.state.report import Report
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.status import TaskStatus


class ActionContext(NamedTuple):
    """How things stand with one session, at one moment."""

    report: Report
    link: LinkState
    setup: HostSetup = HostSetup()
    now: int = 0

    @property
    def state(self) -> SessionState:
        return self.report.state

    @property
    def cold(self) -> bool:
        """No connected host has the session open."""
        return self.link.commands is None

    @property
    def running(self) -> bool:
        return not self.cold and (self.link.running or self.state.turn_open)

    @property
    def goal_phase(self) -> str | None:
        return self.state.goal.phase if self.state.goal else None

    @property
    def unsafe_task_control(self) -> bool:
        """That version cannot pause a turn on this host, and its /resume stops the log for good."""
        if self.has_own_command("resume"):
            return False  # our plugin has taken its place
        return self.setup.first_task_control and not self.link.abilities.runs_first_task_control

    @property
    def supervised(self) -> TaskStatus | None:
        """The task, while the supervisor is in charge of it."""
        task_status = self.report.task
        if task_status is None or not self.may_have("task"):
            return None
        if not task_status.task.enabled or task_status.task.finished:
            return None
        return task_status

    @property
    def mechanism(self) -> Mechanism:
        """What a pause would use. A plugin that has paused already does not stop a turn that began since."""
        task = self.supervised.task if self.supervised else None
        # Our own task stands still under our pause. A third party's would take a held reviewer for a failed one.
        if task and task.phase != "paused" and not (task.is_ours and self.has_own_command("pause")):
            return "supervisor"
        if self.has_own_command("pause"):
            return "plugin"
        if self.may_have("pause") and not self.unsafe_task_control and not self.report.surroundings.control:
            return "task-control"
        if self.goal_phase == "active":
            return "goal"
        return "own"

    def has_own_command(self, name: str) -> bool:
        """Whether it is our own plugin that answers the command."""
        commands = self.link.commands or ()
        return any(command.name == name and command.description.endswith(COMMAND_MARK) for command in commands)

    def may_have(self, command: str) -> bool:
        """Nothing is ruled out until the host has loaded the session and listed its commands."""
        return self.cold or self.link.has_command(command)
