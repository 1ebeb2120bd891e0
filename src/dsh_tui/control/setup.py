"""Reading what a `Setup` holds from this machine's files."""

import json
from pathlib import Path

from dsh_tui.log.home import Home, Session
from dsh_tui.log.locks import LockTable
from dsh_tui.monitor.control_file import control_dir
from dsh_tui.monitor.ports import listening_ports
from dsh_tui.state.pause import Mode

_PLUGIN = "dsh-task-control"


def has_first_task_control(home: Home | None) -> bool:
    """What is installed decides; failing that, what the profile asks for."""
    for profile in home.path.glob("profiles/*") if home else ():
        match _read(profile / "node_modules" / _PLUGIN / "package.json"), _read(profile / "package.json"):
            case ({"version": str(version)}, _) | (_, {"dependencies": {"dsh-task-control": str(version)}}):
                if version.lstrip("^~=") == "0.1.0":
                    return True
    return False


def is_headless(session: Session) -> bool:
    """Only `dsh web` listens, and only a process that listens can be sent anything."""
    pid = LockTable().holder(session.folder)
    return pid is not None and listening_ports(pid) == []


def saved_default_mode() -> Mode:
    """For a task-control that does not serve its settings route."""
    return mode_of(_read(control_dir() / "settings.json"))


def mode_of(settings: object) -> Mode:
    match settings:
        case {"defaultMode": "force"}:
            return "force"
        case {"safeReasoning": "stop"}:
            return "safe-stop"
    return "safe-wait"


def _read(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
