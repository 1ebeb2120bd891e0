"""Named snapshots of a workspace, to tell exactly what changed since one of them.

They are trees in a bare repository of our own. So the workspace needs no repository, and nothing is written in it.
"""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pygit2
from pygit2.enums import DeltaStatus, DiffOption, FileMode, RepositoryOpenFlag

from dsh_tui.workspace.model import FileChange
from dsh_tui.workspace.repository import FILE_BYTES, files_in

MOST_FILES = 100_000
MOST_BYTES = 1 << 30
# Left out besides what `.gitignore` names, since a workspace may have none.
_IGNORED = "__pycache__/\nnode_modules/\n.venv/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n"
_ON_DISK = DiffOption.INCLUDE_UNTRACKED | DiffOption.RECURSE_UNTRACKED_DIRS | DiffOption.INCLUDE_TYPECHANGE


class WorkspaceSnapshots:
    """Named copies of a workspace's files, to compare with later.

    A snapshot is of everything or, with `only`, of those files and folders. Then its cost does not depend on the rest
    of the workspace, and the same paths are needed to find it again.

    Its methods block, and raise one of `repository.ERRORS` if the workspace cannot be read or is too large.
    """

    def __init__(self, store: Path, workspace: Path) -> None:
        self._workspace = Path(os.path.realpath(workspace))
        # An earlier process may have been killed while it wrote.
        for lock in [*store.glob("*.lock"), *store.glob("refs/snapshots/*.lock")]:
            lock.unlink()
        pygit2.init_repository(store, bare=True)
        (store / "info" / "exclude").write_text(_IGNORED)
        self._git = pygit2.Repository(store, RepositoryOpenFlag.NO_SEARCH)
        self._git.workdir = str(workspace)

    def has(self, name: str, only: Sequence[str] = ()) -> bool:
        return _reference(name, only) in self._git.references

    def keep(self, name: str, only: Sequence[str] = ()) -> None:
        """Take a snapshot, unless there is one of that name."""
        if not self.has(name, only):
            self._git.references.create(_reference(name, only), self._write_tree(only))

    def copy(self, name: str, new_name: str) -> None:
        self._git.references.create(_reference(new_name), self._git.references[_reference(name)].target)

    def changes_since(self, name: str, only: Sequence[str] = ()) -> list[FileChange]:
        before = self._git.references[_reference(name, only)].peel(pygit2.Tree)
        now = self._git[self._write_tree(only)].peel(pygit2.Tree)
        return files_in(self._git, before.diff_to_tree(now))

    def _write_tree(self, only: Sequence[str]) -> pygit2.Oid:
        if only:
            return self._write_some(only)
        return self._write_all()

    def _write_some(self, paths: Sequence[str]) -> pygit2.Oid:
        files: dict[str, os.stat_result] = {}
        for path in paths:
            folder = (self._workspace / path).parent
            # What lies behind a link is not in the workspace under this name.
            if os.path.realpath(folder) == str(folder):
                files.update(self._files_at(path))
        _require_within_limits([status.st_size for status in files.values()])
        index = pygit2.Index()
        for path, status in files.items():
            with suppress(FileNotFoundError, PermissionError):
                index.add(self._entry(path, status))
        tree: pygit2.Oid = index.write_tree(self._git)
        return tree

    def _files_at(self, path: str) -> Iterator[tuple[str, os.stat_result]]:
        """The file or the link at a path or, for a folder, those inside it that are not ignored."""
        on_disk = self._workspace / path
        with suppress(OSError):
            status = on_disk.lstat()
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                yield path, status
            elif stat.S_ISDIR(status.st_mode):
                for entry in on_disk.iterdir():
                    inner = f"{path}/{entry.name}"
                    if not self._git.path_is_ignored(inner):  # which `.git` always is
                        yield from self._files_at(inner)

    def _entry(self, path: str, status: os.stat_result) -> pygit2.IndexEntry:
        on_disk = self._workspace / path
        if stat.S_ISLNK(status.st_mode):
            return pygit2.IndexEntry(path, self._git.create_blob(os.fsencode(on_disk.readlink())), FileMode.LINK)
        if status.st_size > FILE_BYTES:
            return self._stand_in(path, status.st_size)
        return pygit2.IndexEntry(path, self._git.create_blob(on_disk.read_bytes()), FileMode.BLOB)

    def _stand_in(self, path: str, size: int) -> pygit2.IndexEntry:
        return pygit2.IndexEntry(path, self._git.create_blob(f"A file of {size:,} bytes.\n".encode()), FileMode.BLOB)

    def _write_all(self) -> pygit2.Oid:
        """The index remembers each file's size and time, so only what has changed is read."""
        index = self._git.index
        deltas = list(index.diff_to_workdir(_ON_DISK).deltas)
        _require_within_limits([delta.new_file.size for delta in deltas])
        for delta in deltas:
            self._add(index, delta)
        tree: pygit2.Oid = index.write_tree()
        index.write()
        return tree

    def _add(self, index: pygit2.Index, delta: pygit2.DiffDelta) -> None:
        file = delta.new_file
        path = os.fsdecode(file.raw_path)
        if delta.status == DeltaStatus.DELETED:
            index.remove(path)
        elif path.endswith("/"):
            return  # a repository inside the workspace
        elif file.size > FILE_BYTES:
            index.add(self._stand_in(path, file.size))
        else:
            try:
                index.add(path)
            except (OSError, KeyError):
                # A worker may just have replaced it, and a file that nobody can read is nobody's work.
                if os.access(self._workspace / path, os.R_OK):
                    index.add(path)


def _require_within_limits(sizes: list[int]) -> None:
    if len(sizes) > MOST_FILES or sum(min(size, FILE_BYTES) for size in sizes) > MOST_BYTES:
        raise ValueError(f"it has more than {MOST_FILES:,} files or {MOST_BYTES >> 30} GiB that are not ignored")


def _reference(name: str, only: Sequence[str] = ()) -> str:
    if only:
        name = hashlib.sha256(repr([name, *only]).encode()).hexdigest()
    return f"refs/snapshots/x{name.encode().hex()[:200]}"
