"""Where our own files live, and how they are written. Nothing here is ever inside a DSH home."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

import platformdirs

# Three other programs already use folders named dsh-tui.
NAME = "dshmon"


def config_dir() -> Path:
    return Path(os.environ.get("DSHMON_CONFIG_DIR") or platformdirs.user_config_dir(NAME))


def state_dir() -> Path:
    return Path(os.environ.get("DSHMON_STATE_DIR") or platformdirs.user_state_dir(NAME))


def cache_dir() -> Path:
    return _cache_dir_for(os.environ.get("DSHMON_CACHE_DIR"))


@cache  # a listing asks for every session, and working it out takes as long as reading the session's entry
def _cache_dir_for(chosen: str | None) -> Path:
    return Path(chosen or platformdirs.user_cache_dir(NAME))


def note_path(folder: str, name: str, suffix: str = ".json") -> Path:
    """A file of ours about a session. The name comes from a log, so it is quoted."""
    return state_dir() / folder / (quote(name, safe="")[-200:] + suffix)


def make_private(folder: Path) -> Path:
    """Create a folder, and any missing above it, for this user alone."""
    if not folder.parent.exists():
        make_private(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(path: Path, content: bytes) -> None:
    """Replace a file in one step, with mode 0600. A failed write leaves the old file whole."""
    draft = make_private(path.parent) / f".{os.urandom(8).hex()}.tmp"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
