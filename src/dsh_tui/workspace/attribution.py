"""Which calls account for a changed file.

An edit names its file. A command is judged by when it ran, by what it can write, and by what other sessions ran then.
"""

import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dsh_tui.timeline.edits import Hunk
from dsh_tui.workspace.calls import WritingCall
from dsh_tui.workspace.model import Commit, FileChange, Origin
from dsh_tui.workspace.reach import Chance

# The kernel stamps files from a clock that lags by up to a tick.
_CLOCK_LAG_MS = 20
_STATEMENTS = re.compile(r"[;\n]|&&|\|\|")
_WORD = re.compile(r"[^\s'\"`;|&<>(),=]+")
_REMOVES = re.compile(r"\b(rm|rmdir|rmtree|mv|unlink|delete|remove|clean|checkout|restore|reset|stash)\b", re.I)
_WRITES = re.compile(r"\b(cp|tee|touch|truncate|patch|write\w*|format)\b|\b(sed|perl)\b.* -\w*i|--fix", re.I)
_COMMIT_MESSAGE = re.compile(r"""-\w*m\s*("[^"]*"|'[^']*')""")
_REDIRECTED_TO = re.compile(r">\s*['\"]?([^\s'\";|&<>()]+)")
_COMMITS = re.compile(r"\bgit\b[^;|&\n]* (commit|merge|rebase|cherry-pick|revert|am|pull)\b")
# What a run of tests leaves behind.
_BY_PRODUCT = re.compile(r"cache|coverage|snap|\.(lock|log|out|pyc|sum|xml)$|(^|/)(build|dist|htmlcov|target)/")


class Verdict(NamedTuple):
    """Where a file's difference comes from, and the calls that touched it or may have, in order of time."""

    origin: Origin
    certain: bool
    calls: list[WritingCall]


class _Schedule:
    """Calls in order of time, for finding those that were running at some moment."""

    def __init__(self, calls: list[WritingCall]) -> None:
        # Kept apart, since each would make every later search go back to its start.
        self._long_jobs = [call for call in calls if call.is_long_job]
        self._calls = [call for call in calls if not call.is_long_job]
        # The latest end among the calls so far, which spares a scan.
        self._latest_end = list(accumulate((call.ended for call in self._calls), max))

    def during(self, start: int, end: int) -> list[WritingCall]:
        running = [job for job in self._long_jobs if job.started <= end + _CLOCK_LAG_MS and job.ended >= start]
        index = bisect_right(self._calls, end + _CLOCK_LAG_MS, key=lambda call: call.started) - 1
        while index >= 0 and self._latest_end[index] >= start:
            if self._calls[index].ended >= start:
                running.append(self._calls[index])
            index -= 1
        return running


class Attribution:
    """Judges the files under `root` against a session's calls.

    `read_rivals` gives the calls of other sessions there. It is called only if timing alone speaks for a change.
    """

    def __init__(
        self,
        root: Path,
        workspace: str,
        began: int,
        calls: list[WritingCall],
        read_rivals: Callable[[], list[WritingCall]],
    ) -> None:
        self._root = root
        self._workspace = workspace
        self._began = began
        self._read_rivals = read_rivals
        self.edits: dict[str, list[WritingCall]] = defaultdict(list)
        commands = [call for call in calls if call.edit is None]
        self._commands = _Schedule(commands)
        self._commit_commands = [call.place.command for call in commands if "commit" in call.place.command]
        self._real_folders: dict[str, str] = {}
        self._meanings: dict[str, set[str]] = {}
        self._by_word: dict[str, list[WritingCall]] = defaultdict(list)
        for call in calls:
            if call.edit:
                self.edits[self.relative(call.edit.path)].append(call)
            else:
                for word in _written_words(call.place.command):
                    self._by_word[self.relative(os.path.join(workspace, word))].append(call)  # noqa: PTH118
        self._patterns = [word for word in self._by_word if "*" in word]

    @cached_property
    def _rivals(self) -> _Schedule:
        return _Schedule(self._read_rivals())

    def judge(self, file: FileChange) -> Verdict:
        edits = [call for path in file.paths for call in self.edits.get(path, [])]
        naming = [call for path in file.paths for call in self._naming(path)]
        written, moved = self._last_write(file)
        chance, running = self._likeliest(self._commands, file, written, moved)
        if written < self._began and chance <= Chance.SLIGHT and not edits:
            return Verdict("before", True, [])
        # A deleted file has no time. Its folder's is moved by any other file's coming or going.
        if naming and file.change == "deleted":
            running = naming
        if any(call in naming for call in running):
            chance = Chance.CERTAIN
        calls = _in_order(edits + naming + running)
        if chance is Chance.CERTAIN or (edits and _explained(file, edits)):
            return Verdict("session", True, calls)
        if chance:
            rival_chance = self._rival_chance(file, written, moved)
            if chance is Chance.GOOD and rival_chance < chance:
                return Verdict("session", False, calls)
            if rival_chance is not Chance.CERTAIN:
                return Verdict("mixed" if edits or naming else "other", False, calls)
        calls = _in_order(edits + naming)
        if edits and naming:
            return Verdict("session", False, calls)
        return Verdict("mixed" if calls else "other", True, calls)

    def judge_commit(self, commit: Commit) -> None:
        """A command may give its subject, which outlasts a rebase. Otherwise it goes by what ran in its second."""
        if commit.subject and any(commit.subject in command for command in self._commit_commands):
            return
        chance = _chance_of_commit(self._commands, commit)
        rival_chance = _chance_of_commit(self._rivals, commit) if chance else Chance.NONE
        commit.by_session = chance > rival_chance
        commit.certain = not chance or (Chance.CERTAIN in (chance, rival_chance) and chance != rival_chance)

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

    def _last_write(self, file: FileChange) -> tuple[int, int]:
        """When the file, or the nearest folder that is left of its path, was written, and when it was moved there."""
        path = self._root / file.path
        for nearest in (path, *path.parents):
            with suppress(OSError):
                status = nearest.lstat()
                return status.st_mtime_ns // 1_000_000, status.st_ctime_ns // 1_000_000
        return self._began, self._began

    def _rival_chance(self, file: FileChange, written: int, moved: int) -> Chance:
        if file.change == "deleted":
            name = PurePosixPath(file.path).name
            earlier = (call for call in self._rivals.during(self._began, moved) if name in call.place.command)
            if any(self._chance(call, file) is Chance.CERTAIN for call in earlier):
                return Chance.CERTAIN
        chance, _calls = self._likeliest(self._rivals, file, written, moved)
        return chance

    def _likeliest(self, schedule: _Schedule, file: FileChange, *moments: int) -> tuple[Chance, list[WritingCall]]:
        """Of the calls that were running at those moments, the ones that are likeliest to have written the file."""
        by_chance = defaultdict(list)
        for moment in set(moments):
            for call in schedule.during(moment, moment):
                if chance := self._chance(call, file):
                    by_chance[chance].append(call)
        best = max(by_chance, default=Chance.NONE)
        return best, by_chance[best]

    def _chance(self, call: WritingCall, file: FileChange) -> Chance:
        if call.edit:
            return Chance.CERTAIN if self.relative(call.edit.path) in file.paths else Chance.NONE
        reach = call.reach
        if any(self._is_name_of(name, path) for name in reach.names for path in file.paths):
            return Chance.CERTAIN
        if file.change == "deleted" and not _REMOVES.search(call.place.command):
            return Chance.SLIGHT if reach.others is Chance.GOOD else Chance.NONE
        if reach.others is Chance.SLIGHT and _BY_PRODUCT.search(file.path):
            return Chance.GOOD
        return reach.others

    def _is_name_of(self, name: str, path: str) -> bool:
        """Whether a command's word can mean the file, its folder or a backup of it, from whichever folder it ran in."""
        if name not in self._meanings:
            as_written = os.path.normpath(name).rpartition("../")[2]
            through_links = os.path.realpath(Path(self._workspace, name.replace("\0", "")))
            self._meanings[name] = {as_written, self.relative(through_links)}
        # Brackets are commoner in a file's name than in a pattern, so both readings count.
        return any(
            f"/{meant}/" in f"/{path}/" or fnmatchcase(f"/{path}/", f"*/{meant}[/.~]*")
            for meant in self._meanings[name]
        )


def _chance_of_commit(schedule: _Schedule, commit: Commit) -> Chance:
    commands = [call for call in schedule.during(commit.time, commit.time + 999) if call.edit is None]
    if any(_COMMITS.search(call.place.command) for call in commands):
        return Chance.CERTAIN
    if any(call.reach.others is Chance.GOOD for call in commands):
        return Chance.GOOD
    return Chance.NONE


def _in_order(calls: list[WritingCall]) -> list[WritingCall]:
    by_place = {(call.place.session, call.place.position): call for call in calls}
    return sorted(by_place.values(), key=lambda call: call.started)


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
