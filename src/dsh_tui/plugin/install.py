"""Putting the bridge into a DSH home, and taking it out. Only these functions ever write there."""

import hashlib
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from dsh_tui import __version__
from dsh_tui.store.folders import cache_dir, config_dir, state_dir
from dsh_tui.store.plugin_status import status_folder

BUNDLE = "dsh-tui-bridge"
BRIDGE = Path(__file__).with_name("bridge.mjs")
PROFILES = {
    "web": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"],
    "headless": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"],
}


def process_environment() -> dict[str, str]:
    """All that the process gets of any environment."""
    inherited = {name: os.environ[name] for name in ("HOME", "PYTHONPATH", "TZ") if name in os.environ}
    return inherited | {
        "PYTHONUTF8": "1",
        "DSHMON_CONFIG_DIR": str(config_dir().absolute()),
        "DSHMON_STATE_DIR": str(state_dir().absolute()),
        "DSHMON_CACHE_DIR": str(cache_dir().absolute()),
    }


def bundle_files(home: Path, command: Sequence[str] = (), environment: Mapping[str, str] = {}) -> dict[str, bytes]:
    env = process_environment() | dict(environment)
    config = {
        "command": [*(command or [sys.executable, "-P", "-m", "dsh_tui.plugin"]), str(home)],
        "env": env,
        "statusFolder": str(status_folder(home, Path(env["DSHMON_STATE_DIR"]))),
    }
    code = BRIDGE.read_bytes()
    stamp = hashlib.sha256(code + json.dumps([config, __version__]).encode()).hexdigest()[:12]
    # The host caches code by its file's name.
    code_name = f"bridge-{stamp}.mjs"
    package = {"name": BUNDLE, "version": __version__, "dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}
    patch = [{"insert": [{"id": BUNDLE, "name": f"./{code_name}", "config": config | {"install": stamp}}]}]
    return {
        code_name: code,
        "package.json": json.dumps(package).encode(),
        "cordis.patch.yml": json.dumps(patch).encode(),
    }


def install(home: Path, files: Mapping[str, bytes]) -> None:
    folder = home / "profiles" / "node_modules" / BUNDLE
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    for profile, bundles in PROFILES.items():
        path = home / "profiles" / profile / "package.json"
        path.parent.mkdir(exist_ok=True)
        manifest = {"name": f"dsh-profile-{profile}", "private": True, "dependencies": {}}
        path.write_text(json.dumps(manifest | {"dsh": {"profile": {"bundles": [*bundles, BUNDLE]}}}, indent=2) + "\n")
