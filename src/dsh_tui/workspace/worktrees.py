"""A branch and a folder of its own for a new session. This is the only code that writes in a repository.

Agents control the repository, and we run outside their sandbox. `git worktree add` would run its hooks and
filters. libgit2 runs none.
"""

import re
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pygit2
from pygit2.enums import RepositoryOpenFlag

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.workspace.repository import ERRORS, repository_root

BRANCH_PREFIX = "dsh/"
_NAME_WORDS = 4
_NAME_CHARACTERS = 40


class Worktree(NamedTuple):
    """A worktree that is planned, or has been made. It lies beside its repository."""

    repository: Path
    name: str

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.name

    @property
    def folder(self) -> Path:
        return self.repository.with_name(f"{self.repository.name}-{self.name}")


def plan_worktree(folder: Path, prompt: str) -> Worktree:
    """A free name for a worktree of the folder's repository, from the first words of a prompt. Nothing is written."""
    root = repository_root(str(folder))
    if root is None:
        raise Problem(_("{path} is not in a git repository, so it cannot have a worktree.").format(path=folder))
    words = re.findall("[a-z0-9]+", prompt[:400].lower())
    stem = "-".join(words[:_NAME_WORDS])[:_NAME_CHARACTERS] or "session"
    try:
        git = _open(root)
        if git.head_is_unborn:
            raise Problem(_("The repository in {path} has no commit to branch from.").format(path=root))
        candidates = (Worktree(root, stem if number == 1 else f"{stem}-{number}") for number in count(1))
        return next(worktree for worktree in candidates if _is_free(git, worktree))
    except ERRORS as error:
        raise Problem(_("The git repository cannot be read: {error}.").format(error=error)) from None


def add_worktree(worktree: Worktree) -> None:
    """Make the branch at the repository's HEAD, and check it out in the new folder."""
    try:
        git = _open(worktree.repository)
        _require_no_links(git, worktree)
        branch = git.branches.local.create(worktree.branch, git.head.peel(pygit2.Commit))
        try:
            git.add_worktree(worktree.folder.name, str(worktree.folder), branch)
        except ERRORS:
            with suppress(*ERRORS):
                branch.delete()
            raise
    except ERRORS as error:
        raise Problem(_("The worktree cannot be made: {error}.").format(error=error)) from None


def remove_unused(worktree: Worktree) -> None:
    """Take back a worktree that was made a moment ago, and in which no agent has run."""
    with suppress(*ERRORS):
        git = _open(worktree.repository)
        shutil.rmtree(worktree.folder)
        git.lookup_worktree(worktree.folder.name).prune(True)
        git.branches.local.delete(worktree.branch)


def _open(root: Path) -> pygit2.Repository:
    return pygit2.Repository(root, RepositoryOpenFlag.NO_SEARCH)


def _is_free(git: pygit2.Repository, worktree: Worktree) -> bool:
    is_taken = worktree.folder.exists() or worktree.folder.is_symlink() or worktree.folder.name in git.list_worktrees()
    return not is_taken and worktree.branch not in git.branches.local


def _require_no_links(git: pygit2.Repository, worktree: Worktree) -> None:
    """A link in `.git` could have us write anywhere that the user can."""
    git_folder = Path(git.path).resolve()
    if git_folder.parent.name == "worktrees":  # we branch from a worktree, which shares its repository's refs
        git_folder = git_folder.parent.parent
    ref = f"refs/heads/{worktree.branch}"
    for written in (ref, f"logs/{ref}", f"worktrees/{worktree.folder.name}"):
        path = git_folder / written
        if path.resolve() != path:
            raise Problem(_("{path} leads through a symbolic link, so no worktree was made.").format(path=path))
