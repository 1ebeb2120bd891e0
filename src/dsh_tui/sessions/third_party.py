"""The files of third parties' plugins: which are installed, task-control's state, and the gate's settings."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from dsh_tui.log.decode import parse
from dsh_tui.log.home import Home
from dsh_tui.log.patches import PatchRow, names_plugin, patch_rows
from dsh_tui.log.shapes import Shape
from dsh_tui.state.gate import GateSettings
from dsh_tui.state.gate_outlook import GateConfig
from dsh_tui.state.pause import ControlPause
from dsh_tui.state.session import Call, CutCall

_GATE = "task-gate"
_GATE_DEFAULTS: dict[str, object] = msgspec.structs.asdict(GateSettings())


class Installed(NamedTuple):
    """One profile's copy of a plugin."""

    profile: str
    version: str


class _ControlTool(Shape):
    name: str
    call_id: str = ""
    arguments: str = "{}"


class _ControlRecord(Shape):
    """task-control's state file, which exists only while a session is paused."""

    paused: bool
    forced: bool = False
    interrupted_tool: _ControlTool | None = None
    deferred_tools: list[_ControlTool] | None = None
    updated_at: int = 0


def installed(home: Home, plugin: str) -> list[Installed]:
    """What is installed decides; failing that, what the profile asks for."""
    found = []
    for profile in sorted(home.path.glob("profiles/*")):
        name = plugin
        version = None
        match _read_json(profile / "package.json"):
            case {"dependencies": dict(wanted)}:
                name = next((each for each in wanted if each.rpartition("/")[2] == plugin), plugin)
                version = wanted.get(name)
        match _read_json(profile / "node_modules" / name / "package.json"):
            case {"version": str(actual)}:
                version = actual
        if isinstance(version, str):
            found.append(Installed(profile.name, version.lstrip("^~=")))
    return found


def control_dir() -> Path:
    """Where task-control keeps its files. It ignores DSH_HOME."""
    return Path(os.environ.get("DSH_TASK_CONTROL_STATE_DIR") or Path.home() / ".dsh" / "task-control")


def read_control_settings() -> object:
    return _read_json(control_dir() / "settings.json")


def read_control_pause(session_id: str) -> ControlPause | None:
    """Raises OSError or ValueError if there is a file that cannot be understood."""
    name = re.sub(r"[^A-Za-z0-9._-]", "_", session_id)[:250]
    try:
        content = (control_dir() / f"{name}.json").read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    record = parse(content, _ControlRecord)
    if record is None:
        raise ValueError(name)
    if not record.paused:
        return None
    # These are the tools that make `/resume` ask for `confirm`.
    tools = [record.interrupted_tool] if record.forced else record.deferred_tools or []
    cut = [CutCall(Call(tool.call_id, tool.name, tool.arguments), started=record.forced) for tool in tools if tool]
    return ControlPause(record.forced, cut, record.updated_at)


def read_gate_config(home: Path) -> GateConfig:
    """The gate's settings, from its own rows in the host's config. A later file overrides an earlier one."""
    # The log does not name its profile. Only `web` takes commands, so it is the first choice.
    profiles = sorted(home.glob("profiles/*/cordis.patch.yml"), key=lambda path: (path.parent.name != "web", path))
    profile = next((path for path in profiles if any(names_plugin(row, _GATE) for row in patch_rows(path))), None)
    values: PatchRow = {}
    ids = []
    disabled = False
    source = None
    for path in filter(None, [home / "settings.yaml", profile, home / "cordis.patch.yml"]):
        for row in patch_rows(path):
            if not names_plugin(row, _GATE) and row.get("id", "") not in ids:
                continue
            ids.append(row.get("id"))  # later rows may patch it by this id alone
            if isinstance(row.get("config"), dict):
                values |= row["config"]
                source = str(path)
            if isinstance(row.get("disabled"), bool):
                disabled = row["disabled"]
                source = str(path)
    renamed = {_snake_case(str(key)): value for key, value in values.items()}
    usable = {key: value for key, value in renamed.items() if _fits_gate(key, value)}
    if disabled:
        usable["enabled"] = False
    return GateConfig(msgspec.convert(usable, GateSettings), source)


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def _fits_gate(key: str, value: object) -> bool:
    """As in the plugin, a value that makes no sense leaves the default in force."""
    default = _GATE_DEFAULTS.get(key)
    if default is None:
        return False
    if isinstance(default, bool | str):
        return type(value) is type(default)
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9


def has_first_task_control(home: Home | None) -> bool:
    return home is not None and any(copy.version == "0.1.0" for copy in installed(home, "dsh-task-control"))


def _read_json(path: Path) -> object:
    """None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
