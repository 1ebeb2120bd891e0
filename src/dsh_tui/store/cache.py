"""A disposable, bounded cache. Any trouble with it only costs time."""

# A listing opens two entries for each session, and making a Path costs more than opening a file.
# ruff: noqa: PTH123, PTH207

import glob
import hashlib
import os
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
import zstandard

from dsh_tui.store.folders import cache_dir, write_private

T = TypeVar("T")
_KINDS = ("spending", "state", "timeline", "calls", "plan")
LIMIT_BYTES = 256 << 20
_FOLDING_CODE = (
    "log/*.py",
    "state/**/*.py",
    "timeline/*.py",
    "sessions/follower.py",
    "workspace/calls.py",
    "workspace/reach.py",
)

# Bytes written since the folder was last measured. It starts full, so that every writing process measures once.
_unmeasured = LIMIT_BYTES


@cache
def _fold_version() -> bytes:
    """A change to the code that folds makes every entry stale, with no number to remember to raise."""
    package = Path(__file__).parents[1]
    checksum = 0
    for pattern in _FOLDING_CODE:
        for source in sorted(glob.glob(pattern, root_dir=package, recursive=True)):
            checksum = zlib.crc32(_read(f"{package}/{source}"), checksum)
    return checksum.to_bytes(4)


def _read(path: str, size: int = -1) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(size)


def _path(log: Path, kind: str) -> str:
    return f"{cache_dir()}/{hashlib.sha256(os.fsencode(log)).hexdigest()[:32]}.{kind}"


def has(log: Path, kind: str) -> bool:
    with suppress(OSError):
        return _read(_path(log, kind), 4) == _fold_version()
    return False


def load(log: Path, kind: str, shape: type[T]) -> T | None:
    with suppress(OSError, zstandard.ZstdError, msgspec.DecodeError):
        content = _read(_path(log, kind))
        if content.startswith(_fold_version()):
            return msgspec.msgpack.decode(zstandard.decompress(content[4:]), type=shape)
    return None


def save(log: Path, kind: str, entry: object) -> None:
    global _unmeasured
    packed = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(msgspec.msgpack.encode(entry))
    with suppress(OSError):
        write_private(Path(_path(log, kind)), _fold_version() + packed)
        _unmeasured += len(packed)
        if _unmeasured > LIMIT_BYTES // 16:
            _unmeasured = 0
            _drop_oldest()


def _drop_oldest() -> None:
    ours = [path for kind in _KINDS for path in cache_dir().glob(f"{'[0-9a-f]' * 32}.{kind}")]
    room = LIMIT_BYTES
    for path, stat in sorted(((path, path.stat()) for path in ours), key=lambda entry: -entry[1].st_mtime_ns):
        room -= stat.st_size
        if room < 0:
            path.unlink(missing_ok=True)
