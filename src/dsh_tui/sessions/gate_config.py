"""The gate's settings, from the host's config. Only the gate's own row is used, and no tag is evaluated."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from dsh_tui.state.gate_outlook import GateConfig, GateSettings

_GATE = "task-gate"
_DEFAULTS: dict[str, object] = msgspec.to_builtins(GateSettings())
Row = dict[Any, Any]


def read_gate_config(home: Path) -> GateConfig:
    # The log does not name its profile. Only `web` takes commands, so it is the first choice.
    profiles = sorted(home.glob("profiles/*/cordis.patch.yml"), key=lambda path: (path.parent.name != "web", path))
    profile = next((path for path in profiles if any(map(_names_gate, _rows_in(path)))), None)
    values: Row = {}
    ids, disabled, source = [], False, None
    for path in filter(None, [home / "settings.yaml", profile, home / "cordis.patch.yml"]):
        for row in _rows_in(path):
            if not _names_gate(row) and row.get("id", "") not in ids:
                continue
            ids.append(row.get("id"))  # later rows may patch it by this id alone
            if isinstance(row.get("config"), dict):
                values, source = values | row["config"], str(path)
            if isinstance(row.get("disabled"), bool):
                disabled, source = row["disabled"], str(path)
    usable = {key: value for key, value in values.items() if _fits(key, value)}
    return GateConfig(msgspec.convert(usable | ({"enabled": False} if disabled else {}), GateSettings), source)


def _rows_in(path: Path) -> list[Row]:
    try:
        content = path.read_bytes()
    except OSError:
        return []
    import yaml

    class TagBlind(yaml.SafeLoader):
        """Reads a value under an unknown tag, such as `!!js`, as nothing."""

    TagBlind.add_multi_constructor("", lambda *_node: None)
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        return list(_rows(yaml.load(content, TagBlind)))
    return []


def _rows(document: object) -> Iterator[Row]:
    if isinstance(document, dict):  # settings.yaml: one section per plugin
        yield from ({"id": name, "config": section} for name, section in document.items())
    for row in document if isinstance(document, list) else ():
        if isinstance(row, dict):
            yield from _rows(row["insert"]) if isinstance(row.get("insert"), list) else [row]


def _names_gate(row: Row) -> bool:
    return any(isinstance(row.get(key), str) and _GATE in row[key] for key in ("id", "name"))


def _fits(key: str, value: object) -> bool:
    """As in the plugin, a value that makes no sense leaves the default in force."""
    default = _DEFAULTS.get(key)
    if default is None or isinstance(default, bool | str):
        return default is not None and type(value) is type(default)
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9
