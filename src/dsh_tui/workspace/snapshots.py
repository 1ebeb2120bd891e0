"""Named snapshots of a workspace, to tell exactly what changed since one of them.

They are trees in a bare repository of our own. So the workspace needs no repository, and nothing is written in it.
"""

import os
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

    Its methods block, and raise one of `repository.ERRORS` if the workspace cannot be read or is too large.
    """

    def __init__(self, store: Path, workspace: Path) -> None:
        self._workspace = workspace
        # An earlier process may have been killed while it wrote.
        for lock in [*store.glob("*.lock"), *store.glob("refs/snapshots/*.lock")]:
            lock.unlink()
        pygit2.init_repository(store, bare=True)
        (store / "info" / "exclude").write_text(_IGNORED)
        self._git = pygit2.Repository(store, RepositoryOpenFlag.NO_SEARCH)
        self._git.workdir = str(workspace)

    def has(self, name: str) -> bool:
        return _reference(name) in self._git.references

    def keep(self, name: str) -> None:
        """Take a snapshot, unless there is one of that name."""
        if not self.has(name):
            self._git.references.create(_reference(name), self._write_tree())

    def changes_since(self, name: str) -> list[FileChange]:
        before = self._git.references[_reference(name)].peel(pygit2.Tree)
        now = self._git[self._write_tree()].peel(pygit2.Tree)
        return files_in(self._git, before.diff_to_tree(now))

    def _write_tree(self) -> pygit2.Oid:
        """The index remembers each file's size and time, so only what has changed is read."""
        index = self._git.index
        deltas = list(index.diff_to_workdir(_ON_DISK).deltas)
        if len(deltas) > MOST_FILES or sum(min(delta.new_file.size, FILE_BYTES) for delta in deltas) > MOST_BYTES:
            raise ValueError(f"it has more than {MOST_FILES:,} files or {MOST_BYTES >> 30} GiB that are not ignored")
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
            stand_in = self._git.create_blob(f"A file of {file.size:,} bytes.\n".encode())
            index.add(pygit2.IndexEntry(path, stand_in, FileMode.BLOB))
        else:
            try:
                index.add(path)
            except (OSError, KeyError):
                # A worker may just have replaced it, and a file that nobody can read is nobody's work.
                if os.access(self._workspace / path, os.R_OK):
                    index.add(path)


def _reference(name: str) -> str:
    return f"refs/snapshots/x{name.encode().hex()[:200]}"
