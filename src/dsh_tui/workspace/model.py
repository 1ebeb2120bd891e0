"""A session's changes as plain data. `diff --json` prints them as they are."""

from typing import Literal

from msgspec import Struct

from dsh_tui.timeline.edits import Hunk, count_lines

ChangeType = Literal["added", "modified", "deleted", "renamed"]
Origin = Literal[
    "session",  # the calls of the session and its subagents account for it
    "mixed",  # they account for part of it
    "before",  # it differed before the session began
    "other",  # no call accounts for it
]
# Why a file is only named.
Omission = Literal["binary", "huge", "too-many", "repository", "unreadable"]
Source = Literal["git", "host", "log"]


class CallPlace(Struct):
    """Where a call that touched a file lies in a session's log."""

    session: str
    position: int
    time: int
    tool: str
    # A shell's command. An edit has none.
    command: str = ""


class FileChange(Struct):
    """One file that differs."""

    path: str
    change: ChangeType
    added: int = 0
    removed: int = 0
    by_session: bool = True
    origin: Origin = "session"
    # False if the origin is only inferred from what ran when the file was written.
    certain: bool = True
    source: Source = "git"
    old_path: str | None = None
    omitted: Omission | None = None
    # In a narrowed view: the file was also changed at other times, and its diff cannot be split.
    wider: bool = False
    hunks: list[Hunk] = []
    calls: list[CallPlace] = []

    @property
    def paths(self) -> list[str]:
        """Its path and, if it was renamed, the old one."""
        return [self.path, self.old_path] if self.old_path else [self.path]

    def set_hunks(self, hunks: list[Hunk]) -> None:
        self.hunks = hunks
        self.added = count_lines(hunks, "+")
        self.removed = count_lines(hunks, "-")

    def set_origin(self, origin: Origin, *, certain: bool) -> None:
        self.origin = origin
        self.certain = certain
        self.by_session = origin in ("session", "mixed")


class Commit(Struct):
    """A commit made since the session began."""

    id: str
    subject: str
    time: int
    by_session: bool = True
    certain: bool = True


class WeakenedTest(Struct):
    """A test that was skipped, deleted or lost assertions."""

    kind: Literal["tests-weakened"]
    detail: str
    path: str
    how: Literal["skipped", "deleted", "assertions"]


class Changes(Struct):
    """Everything that differs in a workspace, since the session began or within a part of it."""

    # The folder that the paths start from.
    root: str
    source: Source
    # The commit that the workspace was on when the session began.
    base: str | None = None
    branch: str | None = None
    files: list[FileChange] = []
    commits: list[Commit] = []
    concerns: list[WeakenedTest] = []
    # What a reader must know about how these were found.
    notes: list[str] = []
    # The numbers of the turns that ran something which can change a file.
    turns: list[int] = []

    @property
    def own_files(self) -> list[FileChange]:
        """Those that the session's calls account for. The totals count only these."""
        return [file for file in self.files if file.by_session]

    @property
    def own_commits(self) -> list[Commit]:
        return [commit for commit in self.commits if commit.by_session]

    @property
    def own_concerns(self) -> list[WeakenedTest]:
        """Those in files that the session changed, or may have. Doubt is no reason to hide one."""
        paths = {file.path for file in self.files if file.by_session or not file.certain}
        return [concern for concern in self.concerns if concern.path in paths]

    @property
    def added(self) -> int:
        return sum(file.added for file in self.own_files)

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.own_files)
