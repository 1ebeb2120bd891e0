"""Putting the bridge into a DSH home, and taking it out.

The bridge is a bundle in `profiles/node_modules`, where every profile finds it, and is named in the `package.json`
of two profiles. Its name ends in a hash of its content. A running host caches code by name, so an upgrade is one
edit that swaps the old name for the new, and a pause is never without a bridge to hold it.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from dsh_tui import __version__
from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.store.folders import cache_dir, config_dir, state_dir
from dsh_tui.store.plugin_status import status_folder

BUNDLE_PREFIX = "dsh-tui-bridge-"
BRIDGE = Path(__file__).with_name("bridge.mjs")
# With the bundles that the host gives each when it first runs.
PROFILES = {
    "web": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"],
    "headless": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"],
}
# The host writes these only beside a package.json of its own making.
_PROFILE_FILES = {
    "cordis.patch.yml": "[]\n",
    "pnpm-workspace.yaml": "packages: [.]\nnodeLinker: hoisted\nautoInstallPeers: false\n",
}
_INHERITED = ("HOME", "PYTHONPATH", "TZ", "LANG", "LANGUAGE")
_NOTE = "install.json"


class BridgeConfig(Struct, rename="camel"):
    """What the bridge needs to start the process."""

    command: list[str]
    # All that the process gets of any environment.
    env: dict[str, str]
    status_folder: str
    # The bundle's name.
    install: str = ""


class InstallNote(Struct):
    """Kept in the bundle, so that removing it can leave the home as it was."""

    config: BridgeConfig
    version: str
    # By profile: its package.json before the first install, or None if it had none.
    originals: dict[str, str | None] = {}
    # The folders that did not exist, relative to the home.
    folders: list[str] = []
    format: int = 1


def bridge_config(home: Path, command: Sequence[str] = (), environment: Mapping[str, str] = {}) -> BridgeConfig:
    """For this interpreter and this user's folders, unless others are given."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    folders = {
        "DSHMON_CONFIG_DIR": str(config_dir().absolute()),
        "DSHMON_STATE_DIR": str(state_dir().absolute()),
        "DSHMON_CACHE_DIR": str(cache_dir().absolute()),
    }
    env = inherited | {"PYTHONUTF8": "1"} | folders | dict(environment)
    program = command or [sys.executable, "-P", "-m", "dsh_tui.plugin"]
    config = BridgeConfig([*program, str(home)], env, str(status_folder(home, Path(env["DSHMON_STATE_DIR"]))))
    content = BRIDGE.read_bytes() + msgspec.json.encode([config, __version__])
    config.install = BUNDLE_PREFIX + hashlib.sha256(content).hexdigest()[:12]
    return config


def bundle_folder(home: Path, name: str) -> Path:
    return home / "profiles" / "node_modules" / name


def manifest_path(home: Path, profile: str) -> Path:
    return home / "profiles" / profile / "package.json"


def bundle_folders(home: Path) -> list[Path]:
    return sorted(bundle_folder(home, "").glob(f"{BUNDLE_PREFIX}*"))


def read_note(home: Path) -> InstallNote | None:
    for folder in bundle_folders(home):
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((folder / _NOTE).read_bytes(), type=InstallNote)
    return None


def listed_bundles(home: Path, profile: str) -> list[str]:
    """Those of ours that a profile names."""
    text = _read_manifest(home, profile)
    if not text:
        return []
    return [name for name in _bundles(json.loads(text)) if _is_ours(name)]


def paths_to_write(home: Path, config: BridgeConfig) -> list[Path]:
    """Also checks that each profile can be read, before anything is written."""
    paths = [bundle_folder(home, config.install)]
    for profile in PROFILES:
        manifest = manifest_path(home, profile)
        paths.append(manifest)
        if _read_manifest(home, profile) is None:
            paths += [manifest.with_name(name) for name in _PROFILE_FILES if not manifest.with_name(name).exists()]
    return paths


def install(home: Path, config: BridgeConfig) -> None:
    """Install or upgrade. The bundle is whole before any profile names it."""
    manifests = {profile: _read_manifest(home, profile) for profile in PROFILES}
    folder = bundle_folder(home, config.install)
    note = read_note(home)
    if note is None:
        needed = [*(manifest_path(home, profile).parent for profile in PROFILES), folder.parent, folder.parent.parent]
        note = InstallNote(config, "", manifests, [str(path.relative_to(home)) for path in needed if not path.exists()])
    note.config = config
    note.version = __version__

    folder.mkdir(parents=True, exist_ok=True)
    package = {"name": config.install, "version": __version__, "dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}
    row = {"id": config.install, "name": "./bridge.mjs", "config": config}
    _replace(folder / "bridge.mjs", BRIDGE.read_bytes())
    _replace(folder / "package.json", msgspec.json.encode(package))
    _replace(folder / "cordis.patch.yml", msgspec.json.encode([{"insert": [row]}]))
    _replace(folder / _NOTE, msgspec.json.encode(note))

    for profile, text in manifests.items():
        path = manifest_path(home, profile)
        if text is None:
            path.parent.mkdir(exist_ok=True)
            for name, content in _PROFILE_FILES.items():
                if not path.with_name(name).exists():
                    path.with_name(name).write_text(content)
        manifest = _without_ours(text) if text else _new_manifest(profile)
        _bundles(manifest).append(config.install)
        _replace(path, _manifest_text(manifest).encode())
    for old in bundle_folders(home):
        if old != folder:
            shutil.rmtree(old)


def remove(home: Path) -> None:
    """Take the bridge out. What the user or the host has changed since the install stays."""
    note = read_note(home)
    for profile in PROFILES:
        if not listed_bundles(home, profile):
            continue
        path = manifest_path(home, profile)
        manifest = _without_ours(_read_manifest(home, profile) or "")
        original = note.originals.get(profile) if note else None
        if original and json.loads(original) == manifest:
            _replace(path, original.encode())
        elif note and original is None and _was_never_used(path.parent, manifest):
            for name in (path.name, *_PROFILE_FILES):
                path.with_name(name).unlink()
        else:
            _replace(path, _manifest_text(manifest).encode())
    for folder in bundle_folders(home):
        shutil.rmtree(folder)
    if note is None:
        return
    for name in note.folders:
        with suppress(OSError):  # it is in use by now
            (home / name).rmdir()


def _read_manifest(home: Path, profile: str) -> str | None:
    path = manifest_path(home, profile)
    try:
        text = path.read_bytes().decode()
        if isinstance(_bundles(json.loads(text)), list):
            return text
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        pass
    raise Problem(_("{path} is not a DSH profile: it has no list at dsh.profile.bundles.").format(path=path))


def _bundles(manifest: Any) -> Any:
    return manifest["dsh"]["profile"]["bundles"]


def _is_ours(name: object) -> bool:
    return str(name).startswith(BUNDLE_PREFIX)


def _without_ours(text: str) -> Any:
    manifest = json.loads(text)
    _bundles(manifest)[:] = [name for name in _bundles(manifest) if not _is_ours(name)]
    return manifest


def _new_manifest(profile: str) -> Any:
    bundles = {"profile": {"bundles": list(PROFILES[profile])}}
    return {"name": f"dsh-profile-{profile}", "private": True, "dependencies": {}, "dsh": bundles}


def _manifest_text(manifest: object) -> str:
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def _was_never_used(profile: Path, manifest: object) -> bool:
    """Whether a profile that the install made holds only what it wrote."""
    others = [path for path in profile.iterdir() if path.name != "package.json"]
    files = {path.name: path.is_file() and path.read_text(errors="replace") for path in others}
    return files == _PROFILE_FILES and manifest == _new_manifest(profile.name)


def _replace(path: Path, content: bytes) -> None:
    """In one step, since a running host reads it at once. A link stays a link, and the mode is kept."""
    target = path.resolve()
    if target.exists() and target.read_bytes() == content:
        return
    draft = target.with_name(f".{target.name}.dsh-tui")
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
