"""Which calls account for a changed file.

An edit names its file. A command does not, so it is judged by when it ran and by what it mentions.
"""

import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import Path, PurePosixPath

from dsh_tui.timeline.edits import Hunk
from dsh_tui.workspace.calls import WritingCall
from dsh_tui.workspace.model import Commit, FileChange, Origin

# The kernel stamps files from a clock that lags by up to a tick.
_CLOCK_LAG_MS = 20
_STATEMENTS = re.compile(r"[;\n]|&&|\|\|")
_WORD = re.compile(r"[^\s'\"`;|&<>(),=]+")
_REMOVES = re.compile(r"\b(rm|rmdir|rmtree|mv|unlink|delete|remove|clean|checkout|restore|reset|stash)\b", re.I)
_WRITES = re.compile(r"\b(cp|tee|touch|truncate|patch|write\w*|format)\b|\b(sed|perl)\b.* -\w*i|--fix", re.I)
_COMMIT_MESSAGE = re.compile(r"""-\w*m\s*("[^"]*"|'[^']*')""")
_REDIRECTED_TO = re.compile(r">\s*['\"]?([^\s'\";|&<>()]+)")


class Attribution:
    """Judges the files under `root` against a session's calls."""

    def __init__(self, root: Path, workspace: str, began: int, calls: list[WritingCall]) -> None:
        self._root = root
        self._began = began
        self.edits: dict[str, list[WritingCall]] = defaultdict(list)
        self._commands = [call for call in calls if call.edit is None]
        # The latest end among the commands so far, so that those running at a time are found without a scan.
        self._latest_end = list(accumulate((command.ended for command in self._commands), max))
        self._commit_commands = [call.place.command for call in self._commands if "commit" in call.place.command]
        self._real_folders: dict[str, str] = {}
        self._by_word: dict[str, list[WritingCall]] = defaultdict(list)
        for call in calls:
            if call.edit:
                self.edits[self.relative(call.edit.path)].append(call)
            else:
                for word in _written_words(call.place.command):
                    self._by_word[self.relative(os.path.join(workspace, word))].append(call)  # noqa: PTH118
        self._patterns = [word for word in self._by_word if "*" in word]

    def judge(self, file: FileChange) -> tuple[Origin, list[WritingCall]]:
        """Where the file's difference comes from, and the calls that touched it, in order of time."""
        paths = [file.path]
        if file.old_path:
            paths.append(file.old_path)
        edits = [call for path in paths for call in self.edits.get(path, [])]
        naming = [call for path in paths for call in self._naming(path)]
        written, running = self._last_write(file)
        if written < self._began and not running and not edits:
            return "before", []
        if file.change == "deleted":
            # Only its folder has a time, which any other file's coming or going moves.
            running = naming or [call for call in running if _REMOVES.search(call.place.command)]
        by_place = {(call.place.session, call.place.position): call for call in edits + naming + running}
        calls = sorted(by_place.values(), key=lambda call: call.started)
        if running or (edits and (naming or _explained(file, edits))):
            return "session", calls
        if calls:
            return "mixed", calls
        return "other", []

    def made(self, commit: Commit) -> bool:
        """Whether a command was running in the commit's second, or gives its subject, which outlasts a rebase."""
        if self._running_during(commit.time, commit.time + 999):
            return True
        return bool(commit.subject) and any(commit.subject in command for command in self._commit_commands)

    def relative(self, absolute: str) -> str:
        """A path from the root, or else whole. The session may know its workspace through a link."""
        folder, name = os.path.split(os.path.normpath(absolute.replace("\0", "")))
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        path = os.path.join(self._real_folders[folder], name)  # noqa: PTH118
        return path.removeprefix(str(self._root).rstrip("/") + "/")

    def _naming(self, path: str) -> list[WritingCall]:
        """The commands that write to the file by its name, a folder's, or a pattern."""
        folders = [str(folder) for folder in PurePosixPath(path).parents[:-1]]
        patterns = [pattern for pattern in self._patterns if fnmatchcase(path, pattern)]
        return [call for word in (path, *folders, *patterns) for call in self._by_word.get(word, [])]

    def _last_write(self, file: FileChange) -> tuple[int, list[WritingCall]]:
        """When the file, or the nearest folder that is left of its path, was written, and what ran then."""
        path = self._root / file.path
        for nearest in (path, *path.parents):
            with suppress(OSError):
                status = nearest.lstat()
                written = status.st_mtime_ns // 1_000_000
                # Moving or unpacking a file keeps its time of writing, and changes only the other.
                moved = status.st_ctime_ns // 1_000_000
                return written, self._running_during(written, written) or self._running_during(moved, moved)
        return self._began, []

    def _running_during(self, start: int, end: int) -> list[WritingCall]:
        running = []
        index = bisect_right(self._commands, end + _CLOCK_LAG_MS, key=lambda command: command.started) - 1
        while index >= 0 and self._latest_end[index] >= start:
            if self._commands[index].ended >= start:
                running.append(self._commands[index])
            index -= 1
        return running


def _written_words(command: str) -> set[str]:
    """The words of a command that may name something that it writes or removes."""
    words = set(_REDIRECTED_TO.findall(command))
    for statement in _STATEMENTS.split(_COMMIT_MESSAGE.sub("", command)):
        if _REMOVES.search(statement) or _WRITES.search(statement):
            words.update(_WORD.findall(statement))
    return words


def _explained(file: FileChange, edits: list[WritingCall]) -> bool:
    """Whether the edits hold every line that the file gained or lost."""
    if file.change in ("deleted", "renamed"):
        return False
    hunks = [hunk for call in edits if call.edit for hunk in call.edit.hunks]
    for sign, opposite in (("+", "-"), ("-", "+")):
        changed = _net_lines(file.hunks, sign, opposite)
        edited = _net_lines(hunks, sign, opposite)
        # Some tools log only the part of a line that they replaced.
        parts = list(edited - changed)
        if not all(any(part in line for part in parts) for line in changed - edited):
            return False
    return True


def _net_lines(hunks: list[Hunk], sign: str, opposite: str) -> Counter[str]:
    """The lines gained, or lost, on balance. Two diffs of one change agree on these, however they pair lines."""

    def count(mark: str) -> Counter[str]:
        return Counter(line.strip() for hunk in hunks for line in hunk.marked(mark) if line.strip())

    return count(sign) - count(opposite)
