"""The plugins that a home's profiles have, and their versions."""

import json
from pathlib import Path
from typing import NamedTuple

from dsh_tui.log.home import Home


class Installed(NamedTuple):
    profile: str
    version: str


def installed(home: Home, plugin: str) -> list[Installed]:
    """What is installed decides; failing that, what the profile asks for."""
    found = []
    for profile in sorted(home.path.glob("profiles/*")):
        match read_json(profile / "package.json"):
            case {"dependencies": dict(wanted)}:
                name = next((name for name in wanted if name.rpartition("/")[2] == plugin), plugin)
                asked_for = wanted.get(name)
            case _:
                name, asked_for = plugin, None
        match read_json(profile / "node_modules" / name / "package.json"), asked_for:
            case ({"version": str(version)}, _) | (_, str(version)):
                found.append(Installed(profile.name, version.lstrip("^~=")))
    return found


def read_json(path: Path) -> object:
    """None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
