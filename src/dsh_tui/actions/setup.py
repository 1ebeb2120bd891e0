"""Reading what a `Setup` holds from this machine's files."""

from dsh_tui.log.home import Home, Session
from dsh_tui.log.locks import LockTable
from dsh_tui.sessions.control_file import control_dir
from dsh_tui.sessions.ports import listening_ports
from dsh_tui.sessions.profiles import installed, read_json
from dsh_tui.state.pause import Mode


def has_first_task_control(home: Home | None) -> bool:
    return home is not None and any(copy.version == "0.1.0" for copy in installed(home, "dsh-task-control"))


def is_headless(session: Session) -> bool:
    """Only `dsh web` listens, and only a process that listens can be sent anything."""
    pid = LockTable().holder(session.folder)
    return pid is not None and listening_ports(pid) == []


def saved_default_mode() -> Mode:
    """For a task-control that does not serve its settings route."""
    return mode_of(read_json(control_dir() / "settings.json"))


def mode_of(settings: object) -> Mode:
    match settings:
        case {"defaultMode": "force"}:
            return "force"
        case {"safeReasoning": "stop"}:
            return "safe-stop"
    return "safe-wait"
