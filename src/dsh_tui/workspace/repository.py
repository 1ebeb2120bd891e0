"""A git repository, read through libgit2.

The agent controls the repository, and we run outside its sandbox. git itself would run the hooks, filters and
fsmonitor that the repository names, and would refresh the index. libgit2 does none of that.
"""

import hashlib
import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

import pygit2
from pygit2.enums import DeltaStatus, DiffFind, DiffOption, FileMode, RepositoryOpenFlag, SortMode

from dsh_tui.timeline.edits import Hunk
from dsh_tui.workspace.model import ChangeType, Commit, FileChange, Omission

FILE_BYTES = 2 << 20
TOTAL_BYTES = 32 << 20
COMMITS = 1000
# What libgit2 raises for a repository that is damaged, foreign or of a kind that it does not know.
ERRORS = (pygit2.GitError, OSError, KeyError, ValueError)

# git knows the empty tree without storing it.
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_LFS_POINTER = re.compile(rb"version \S+git-lfs\S+\noid sha256:(?P<digest>[0-9a-f]{64})\nsize (?P<size>\d+)\n")
_LFS_POINTER_BYTES = 200
_ON_DISK = (
    DiffOption.INCLUDE_UNTRACKED
    | DiffOption.RECURSE_UNTRACKED_DIRS
    | DiffOption.SHOW_UNTRACKED_CONTENT
    | DiffOption.INCLUDE_TYPECHANGE
)
_TYPES: dict[DeltaStatus, ChangeType] = {
    DeltaStatus.ADDED: "added",
    DeltaStatus.UNTRACKED: "added",
    DeltaStatus.DELETED: "deleted",
    DeltaStatus.RENAMED: "renamed",
}


def repository_root(workspace: str) -> Path | None:
    if not os.path.isdir(workspace):  # noqa: PTH112 (it never raises)
        return None
    folder = Path(workspace).resolve()
    # The host's sandbox can leave an empty `.git` folder, which is no repository.
    for root in (folder, *folder.parents):
        if os.path.isfile(root / ".git") or os.path.isfile(root / ".git" / "HEAD"):  # noqa: PTH113
            return root
    return None


class GitRepository:
    """The repository whose `.git` lies in `root`. Times are epoch milliseconds."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._git = pygit2.Repository(root, RepositoryOpenFlag.NO_SEARCH)
        # `core.worktree` could otherwise have us list and show any folder of the user's.
        if not self._git.workdir or Path(self._git.workdir).resolve() != root:
            raise ValueError("its work tree is elsewhere")
        self._walk: Future[pygit2.Diff] | None = None

    def begin_walk(self) -> Future[pygit2.Diff]:
        """Start comparing the disk with the index, in a thread. libgit2 lets go of the interpreter's lock for that."""
        if self._walk is None:
            thread = ThreadPoolExecutor(1)
            self._walk = thread.submit(lambda: self._git.index.diff_to_workdir(_ON_DISK))
            thread.shutdown(wait=False)
        return self._walk

    @property
    def branch(self) -> str | None:
        if self._git.head_is_unborn or self._git.head_is_detached:
            return None
        return self._git.head.shorthand

    @property
    def is_sparse(self) -> bool:
        config = self._git.config
        return "core.sparseCheckout" in config and config["core.sparseCheckout"] == "true"

    def ignores(self, path: str) -> bool:
        return self._git.path_is_ignored(path)

    def commit_at(self, time: int) -> str | None:
        """The commit that HEAD was on at that time, or None if there was none yet."""
        if self._git.head_is_unborn:
            return None
        # The reflog knows of resets, rebases and changes of branch. The commits' own dates do not.
        earlier = None
        for entry in self._git.references["HEAD"].log():
            if self._was_there(entry.oid_new, entry.committer.time, time):
                earlier = entry.oid_new
                break
            earlier = entry.oid_old
        if earlier is not None and earlier in self._git:
            return str(earlier)
        history = self._git.walk(self._git.head.target, SortMode.NONE)
        history.simplify_first_parent()
        return next(
            (str(commit.id) for commit in history if self._was_there(commit.id, commit.commit_time, time)), None
        )

    def _was_there(self, commit: pygit2.Oid, its_second: int, time: int) -> bool:
        """git keeps only seconds. Within one, the commit's own file tells, unless it has been packed."""
        if its_second != time // 1000:
            return its_second < time // 1000
        name = str(commit)
        with suppress(OSError):
            return Path(self._git.path, "objects", name[:2], name[2:]).stat().st_mtime_ns // 1_000_000 <= time
        return True

    def commits_since(self, base: str | None) -> list[Commit]:
        """The newest commits that HEAD has and `base` has not, oldest first."""
        if self._git.head_is_unborn:
            return []
        history = self._git.walk(self._git.head.target, SortMode.NONE)
        if base:
            history.hide(base)
        commits = []
        for commit in islice(history, COMMITS):
            subject = commit.raw_message.strip().partition(b"\n")[0].decode(errors="replace")
            commits.append(Commit(str(commit.id), subject, commit.commit_time * 1000))
        return commits[::-1]

    def files_changed_since(self, base: str | None) -> list[FileChange]:
        """How the files on disk differ from a commit, with those that are untracked but not ignored."""
        return files_in(self._git, self._diff(base))

    def _diff(self, base: str | None) -> pygit2.Diff:
        tree = self._git[base or _EMPTY_TREE].peel(pygit2.Tree)
        # Going by way of the index spares reading unchanged files.
        index = self._git.index
        on_disk = self.begin_walk()
        self._walk = None  # the next comparison must look again
        diff: pygit2.Diff = index.diff_to_tree(tree, _ON_DISK)
        diff.merge(on_disk.result())
        return diff


def files_in(git: pygit2.Repository, diff: pygit2.Diff) -> list[FileChange]:
    """The files of one of a repository's diffs, with the lines of those that can be shown."""
    if any(delta.status == DeltaStatus.DELETED for delta in diff.deltas):
        with suppress(*ERRORS):  # a rename then shows as two files
            diff.find_similar(DiffFind.FIND_RENAMES | DiffFind.FIND_FOR_UNTRACKED)
    deltas = list(diff.deltas)
    files = [_named(delta) for delta in deltas]
    allowance = TOTAL_BYTES
    # Tracked files first, so that a forgotten folder of dependencies cannot use up their share.
    for index in sorted(range(len(deltas)), key=lambda at: deltas[at].status == DeltaStatus.UNTRACKED):
        file = files[index]
        try:
            size = max(_size(git, deltas[index].old_file), _size(git, deltas[index].new_file))
            file.omitted = _reason_to_omit(git, deltas[index], size, allowance)
            if not file.omitted:
                allowance -= size
                _fill(file, diff[index])
        except ERRORS:  # the agent may be at work on it
            file.omitted = "unreadable"
    return [file for file, delta in zip(files, deltas, strict=True) if _differs(git, file, delta)]


def _size(git: pygit2.Repository, side: pygit2.DiffFile) -> int:
    """Found without reading the content. A diff knows the size only of what is on disk."""
    if side.size or side.id not in git:
        return side.size
    _type, size = git.odb.read_header(side.id)
    return size


def _reason_to_omit(git: pygit2.Repository, delta: pygit2.DiffDelta, size: int, allowance: int) -> Omission | None:
    new = delta.new_file
    if FileMode.COMMIT in (delta.old_file.mode, new.mode) or new.mode == FileMode.TREE:
        return "repository"
    if size > FILE_BYTES:
        return "huge"
    if size > allowance:
        return "too-many"
    if git.workdir and delta.status != DeltaStatus.DELETED:
        # A doctored index can name a file behind a link to a folder elsewhere.
        folder = Path(git.workdir, os.fsdecode(new.raw_path)).parent
        if not Path(os.path.realpath(folder)).is_relative_to(git.workdir):
            return "unreadable"
    return None


def _named(delta: pygit2.DiffDelta) -> FileChange:
    file = FileChange(delta.new_file.raw_path.decode(errors="replace"), _TYPES.get(delta.status, "modified"))
    if file.change == "renamed":
        file.old_path = delta.old_file.raw_path.decode(errors="replace")
    return file


def _fill(file: FileChange, patch: pygit2.Patch | None) -> None:
    if patch is None:
        return
    if patch.delta.is_binary:
        file.omitted = "binary"
        return
    file.set_hunks([_hunk(hunk) for hunk in patch.hunks])


def _hunk(hunk: pygit2.DiffHunk) -> Hunk:
    # The other origins are remarks, such as that a file ends without a newline.
    lines = [
        line.origin + line.raw_content.decode(errors="replace").removesuffix("\n")
        for line in hunk.lines
        if line.origin in "+- "
    ]
    heading = hunk.header.partition(" @@")[2].strip()
    return Hunk(lines, hunk.old_start, hunk.new_start, heading)


def _differs(git: pygit2.Repository, file: FileChange, delta: pygit2.DiffDelta) -> bool:
    """A file can differ from the index, and the index from the commit, while the file is as it was."""
    if file.change != "modified" or delta.old_file.mode != delta.new_file.mode:
        return True
    if not (file.hunks or file.omitted):
        return False
    with suppress(*ERRORS):
        return not _matches_its_lfs_pointer(git, delta)
    return True


def _matches_its_lfs_pointer(git: pygit2.Repository, delta: pygit2.DiffDelta) -> bool:
    """Git LFS commits a pointer in place of the content. No filter runs here, so a file that was touched differs."""
    if not git.workdir or _size(git, delta.old_file) > _LFS_POINTER_BYTES:
        return False
    pointer = _LFS_POINTER.fullmatch(git[delta.old_file.id].read_raw())
    if not pointer:
        return False
    path = Path(os.path.realpath(Path(git.workdir, os.fsdecode(delta.new_file.raw_path))))
    if not (path.is_relative_to(git.workdir) and path.is_file()):
        return False
    stat = path.stat()
    return stat.st_size == int(pointer["size"]) and _sha256(path, stat.st_ctime_ns) == pointer["digest"].decode()


@lru_cache(maxsize=1024)  # such files are large, and a running session's changes are read again and again
def _sha256(path: Path, _changed_at: int) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
