"""What the workspace looked like before a task and before each node, and the changes since, for a reviewer."""

from __future__ import annotations

import asyncio
import shutil
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from dsh_tui.rules.task.plans import covers
from dsh_tui.store.folders import make_private, note_path
from dsh_tui.workspace.model import FileChange
from dsh_tui.workspace.weakening import weakened_tests

if TYPE_CHECKING:
    from dsh_tui.workspace.snapshots import WorkspaceSnapshots

T = TypeVar("T")

# The baselines that are not a node's. No node's id has a space.
WHOLE_TASK = "the task"
FINISH = "the finish"
# Kept where the first baseline came after some of the work, as in a fork.
_LATE = "a late start"
_MOST_DOUBTS = 50
_MOST_FILES = 200
_FILE_CHARACTERS = 8000
_DIFF_CHARACTERS = 40_000


class SeenChanges(NamedTuple):
    """What changed in the workspace, in words for a reviewer, and the tests that it weakened."""

    text: str
    # Reasons why the work must not pass without a reviewer.
    doubts: list[str]


class Baselines:
    """Snapshots of the workspace from before a task and each of its nodes.

    They are kept on disk until the task ends, so they outlast a restart.

    A node's baseline is from before its first attempt: a test that one attempt weakened still shows in the next.
    """

    def __init__(self, session_id: str, task_id: str, workspace: str, *, work_has_begun: bool) -> None:
        self._work_has_begun = work_has_begun
        self._began_late = False
        self.task_id = task_id
        self._store = note_path("task-snapshots", f"{task_id}-{session_id}", ".git")
        self._workspace = Path(workspace)
        self._snapshots: WorkspaceSnapshots | None = None
        self._kept: set[str] = set()
        self._trouble = ""
        # A thread goes on when its caller is cancelled, so an asyncio lock would not do.
        self._lock = threading.Lock()

    async def keep(self, name: str, only: Sequence[str] = ()) -> None:
        """Take a baseline unless there is one, and never before the whole task's. `only` is a worker's files."""
        if name != WHOLE_TASK:
            await self.keep(WHOLE_TASK)
        if name not in self._kept:
            await asyncio.to_thread(self._with_snapshots, partial(_keep, name=name, only=only))
            self._kept.add(name)

    async def changes(self, name: str, only: Sequence[str] = ()) -> SeenChanges:
        """`only` narrows them to a worker's files, since other workers write meanwhile."""
        files = await asyncio.to_thread(self._with_snapshots, partial(_compare, name=name, only=only))
        if files is None:
            return SeenChanges("", [f"The changes cannot be shown, so look at the tests yourself: {self._trouble}"])
        weakened = weakened_tests(files)
        doubts = [f"{test.path}: {test.detail}" for test in weakened[:_MOST_DOUBTS]]
        if self._began_late:
            doubts.append("Earlier changes of this task are missing from those shown, so look at the tests yourself.")
        return SeenChanges(_as_text(files, {test.path for test in weakened}), doubts)

    async def all_changes(self) -> SeenChanges:
        """Those since the task began, with doubts also about tests that it added, and weakened after its last node."""
        whole = await self.changes(WHOLE_TASK)
        late = await self.changes(FINISH)
        return SeenChanges(whole.text, list(dict.fromkeys([*late.doubts, *whole.doubts])))

    async def discard(self) -> None:
        def remove() -> None:
            with self._lock:
                shutil.rmtree(self._store, ignore_errors=True)

        await asyncio.to_thread(remove)

    def _with_snapshots(self, use: Callable[[WorkspaceSnapshots], T]) -> T | None:
        """None if the workspace cannot be read."""
        # pygit2 takes a while to load, and a host with no task never needs it.
        from dsh_tui.workspace.repository import ERRORS
        from dsh_tui.workspace.snapshots import WorkspaceSnapshots

        with self._lock:
            try:
                self._snapshots = self._snapshots or WorkspaceSnapshots(make_private(self._store), self._workspace)
                if self._work_has_begun and not self._snapshots.has(WHOLE_TASK):
                    self._snapshots.keep(_LATE)
                self._began_late = self._snapshots.has(_LATE)
                return use(self._snapshots)
            except ERRORS as error:
                self._trouble = f"the workspace has no snapshot ({error})"
                return None


def _keep(snapshots: WorkspaceSnapshots, name: str, only: Sequence[str]) -> None:
    if snapshots.has(name):
        return
    snapshots.keep(name, only)
    if only and snapshots.has(WHOLE_TASK):
        # A later attempt may be the main agent's, or have other files. It must not start from what this one leaves.
        snapshots.copy(WHOLE_TASK, name)


def _compare(snapshots: WorkspaceSnapshots, name: str, only: Sequence[str]) -> list[FileChange]:
    if snapshots.has(name, only):
        return snapshots.changes_since(name, only)
    if not snapshots.has(name):
        name = WHOLE_TASK  # a node that was reported without being started has no baseline of its own
    files = snapshots.changes_since(name)
    if only:
        return [file for file in files if covers(only, file.path) or covers(only, file.old_path or "")]
    return files


def _as_text(files: list[FileChange], suspect: set[str]) -> str:
    """A diff of bounded length. Weakened tests come first, so that nothing can push them out."""
    parts = []
    room = _DIFF_CHARACTERS
    for file in sorted(files, key=lambda file: file.path not in suspect)[:_MOST_FILES]:
        diff = "\n".join(line for hunk in file.hunks for line in (f"@@ line {hunk.new_start}", *hunk.lines))
        shown = diff[: min(room, _FILE_CHARACTERS)]
        room -= len(shown)
        parts += [f"=== {file.path}: {file.change}, +{file.added} -{file.removed}", shown]
        if file.omitted or shown != diff:
            parts.append("[not shown in full: read the file]")
    if len(files) > _MOST_FILES:
        parts.append(f"[and {len(files) - _MOST_FILES} more files]")
    return "\n".join(filter(None, parts)) or "No file has changed."
