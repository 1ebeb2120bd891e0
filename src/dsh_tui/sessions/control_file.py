"""dsh-task-control's state file, which exists only while a session is paused."""

import json
import os
import re
from pathlib import Path

from dsh_tui.state.pause import ControlPause


def control_dir() -> Path:
    """The plugin ignores DSH_HOME."""
    return Path(os.environ.get("DSH_TASK_CONTROL_STATE_DIR") or Path.home() / ".dsh" / "task-control")


def read_control_pause(session_id: str) -> ControlPause | None:
    """Raises OSError or ValueError if there is a file that cannot be understood."""
    try:
        content = (control_dir() / f"{re.sub(r'[^A-Za-z0-9._-]', '_', session_id)[:250]}.json").read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    from dsh_tui.sessions.control_record import ControlRecord  # pydantic is slow to import, and most sessions run

    return ControlRecord.model_validate(json.loads(content)).pause()
