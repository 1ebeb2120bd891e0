"""The gate's settings, from the host's config. Only the gate's own row is used, and no tag is evaluated."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from dsh_tui.state.gate_outlook import GateConfig, GateSettings

_GATE = "task-gate"
_DEFAULTS: dict[str, object] = msgspec.to_builtins(GateSettings())


def read_gate_config(home: Path) -> GateConfig:
    values: dict[str, object] = {}
    source = None
    # The log does not name its profile. Only `web` takes commands, so it has the last word among them.
    profiles = sorted(home.glob("profiles/*/cordis.patch.yml"), key=lambda path: (path.parent.name == "web", path))
    layers = {
        path: found for path in [home / "settings.yaml", *profiles, home / "cordis.patch.yml"] if (found := _read(path))
    }
    outvoted = [path for path in profiles if path in layers][:-1]
    for path, found in layers.items():
        if path not in outvoted:
            values, source = values | found, str(path)
    return GateConfig(msgspec.convert(values, GateSettings), source)


def _read(path: Path) -> dict[str, object]:
    try:
        content = path.read_bytes()
    except OSError:
        return {}
    if b"gate" not in content.replace(b"\0", b""):
        return {}
    import yaml

    class TagBlind(yaml.SafeLoader):
        """Reads a value under an unknown tag, such as `!!js`, as nothing."""

    TagBlind.add_multi_constructor("", lambda *_node: None)
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        rows = _gate_rows(yaml.load(content, TagBlind))
        return {key: value for row in rows for key, value in row.items() if _fits(key, value)}
    return {}


def _gate_rows(document: object) -> Iterator[dict[Any, Any]]:
    if isinstance(document, dict):  # settings.yaml: one section per plugin
        yield from (section for name, section in document.items() if _GATE in str(name) and isinstance(section, dict))
    for row in document if isinstance(document, list) else ():
        if not isinstance(row, dict):
            continue
        if isinstance(row.get("insert"), list):
            yield from _gate_rows(row["insert"])
        if any(isinstance(row.get(key), str) and _GATE in row[key] for key in ("id", "name")):
            yield row["config"] if isinstance(row.get("config"), dict) else {}
            if row.get("disabled") is True:
                yield {"enabled": False}


def _fits(key: str, value: object) -> bool:
    """As in the plugin, a value that makes no sense leaves the default in force."""
    default = _DEFAULTS.get(key)
    if default is None or isinstance(default, bool | str):
        return default is not None and type(value) is type(default)
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9
