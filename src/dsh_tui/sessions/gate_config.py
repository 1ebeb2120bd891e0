"""The gate's settings, from the host's config. Only the gate's own row is used, and no tag is evaluated."""

import re
from pathlib import Path

import msgspec

from dsh_tui.log.patches import PatchRow, names_plugin, patch_rows
from dsh_tui.state.gate_outlook import GateConfig
from dsh_tui.state.gate_settings import GateSettings

_GATE = "task-gate"
_DEFAULTS: dict[str, object] = vars(GateSettings())


def read_gate_config(home: Path) -> GateConfig:
    # The log does not name its profile. Only `web` takes commands, so it is the first choice.
    profiles = sorted(home.glob("profiles/*/cordis.patch.yml"), key=lambda path: (path.parent.name != "web", path))
    profile = next((path for path in profiles if any(names_plugin(row, _GATE) for row in patch_rows(path))), None)
    values: PatchRow = {}
    ids, disabled, source = [], False, None
    for path in filter(None, [home / "settings.yaml", profile, home / "cordis.patch.yml"]):
        for row in patch_rows(path):
            if not names_plugin(row, _GATE) and row.get("id", "") not in ids:
                continue
            ids.append(row.get("id"))  # later rows may patch it by this id alone
            if isinstance(row.get("config"), dict):
                values, source = values | row["config"], str(path)
            if isinstance(row.get("disabled"), bool):
                disabled, source = row["disabled"], str(path)
    renamed = {_snake_case(str(key)): value for key, value in values.items()}
    usable = {key: value for key, value in renamed.items() if _fits(key, value)}
    return GateConfig(msgspec.convert(usable | ({"enabled": False} if disabled else {}), GateSettings), source)


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def _fits(key: str, value: object) -> bool:
    """As in the plugin, a value that makes no sense leaves the default in force."""
    default = _DEFAULTS.get(key)
    if default is None or isinstance(default, bool | str):
        return default is not None and type(value) is type(default)
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9
