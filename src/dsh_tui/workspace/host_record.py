"""The host's own record of what each turn changed.

It compares the workspace at the start and the end of a turn, so it knows what git cannot: what was uncommitted
before. The host keeps it only until it is restarted.
"""

import asyncio
from collections import Counter
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, ValidationError, convert

from dsh_tui.host.client import HostClient
from dsh_tui.host.errors import HostProblem
from dsh_tui.log.shapes import Shape
from dsh_tui.state.report import Report
from dsh_tui.store.logins import DamagedLogins, Login, load_logins
from dsh_tui.timeline.edits import Hunk
from dsh_tui.workspace.attribution import Attribution
from dsh_tui.workspace.calls import SessionCalls
from dsh_tui.workspace.model import Changes, FileChange
from dsh_tui.workspace.scope import WHOLE, Scope

_TIMEOUT_S = 3


class _RecordedFile(Shape):
    """A line of a turn's record. The path is absolute, or starts from the folder that the session began in."""

    path: str
    added: int = 0
    deleted: int = 0


class _TurnFiles(Shape):
    """The host's list of the files that one turn changed."""

    turn: int
    files: list[_RecordedFile]
    # The host lists only so many.
    total: int = 0
    seq: int = 0


class _RecordedHunk(Shape):
    """A hunk of the host's diff."""

    old_start: int
    new_start: int
    lines: list[str]


class _Comparison(Struct):
    """The host's diff of one file in one turn."""

    kind: str
    before: bool = True
    after: bool = True
    hunks: list[_RecordedHunk] = []


class HostRecord:
    """Corrects a session's changes by the host's record, if a logged-in host still has it."""

    def __init__(self, report: Report, found: SessionCalls, attribution: Attribution, changes: Changes) -> None:
        self._report = report
        self._found = found
        self._attribution = attribution
        self._changes = changes
        self._files = {file.path: file for file in changes.files}

    def apply(self, seqs: list[int], scope: Scope) -> None:
        """`seqs` are those of the events that announced the records of the turns in scope."""
        with suppress(DamagedLogins):
            for login in load_logins():
                # A host without the record answers 404, which has the wrong shape.
                with suppress(HostProblem, ValidationError):
                    asyncio.run(self._ask(login, seqs, scope))
                    return

    async def _ask(self, login: Login, seqs: list[int], scope: Scope) -> None:
        async with HostClient(login, _TIMEOUT_S) as client:
            records = [await self._record(client, seq) for seq in seqs]
            if scope == WHOLE:
                await self._correct_session(client, records)
            else:
                await self._replace_turn(client, records[0])

    async def _replace_turn(self, client: HostClient, record: _TurnFiles) -> None:
        files = [await self._file(client, record, index) for index in range(len(record.files))]
        for file in files:
            verdict = self._attribution.judge(file)
            is_in_doubt = file.path in self._files and not self._files[file.path].certain
            if is_in_doubt or (verdict.origin == "other" and not file.calls):
                file.set_origin(verdict.origin, certain=verdict.certain)
        # A subagent may have gone on after the record was made.
        listed = {name for file in files for name in (file.path, file.old_path)}
        for file in self._changes.files:
            by_subagent = any(call.session != self._report.id for call in file.calls)
            if file.path not in listed and (by_subagent or record.total > len(record.files)):
                files.append(file)
        self._changes.files = files
        self._changes.source = "host"

    async def _correct_session(self, client: HostClient, records: list[_TurnFiles]) -> None:
        """Where one turn alone changed a file and git tells another story, the file was not as committed before."""
        times_listed = Counter(listed.path for record in records for listed in record.files)
        renamed = {file.old_path for file in self._changes.files}
        corrected = {}
        for record in records:
            for index, listed in enumerate(record.files):
                known = self._files.get(listed.path)
                agrees = known is not None and (known.added, known.removed) == (listed.added, listed.deleted)
                if times_listed[listed.path] > 1 or agrees or listed.path in renamed:
                    continue
                file = await self._file(client, record, index)
                origin, certain, calls = self._attribution.judge(file)
                if not certain:
                    file.set_origin(origin, certain=False)
                if {self._found.turn_at(call.started) for call in calls} == {record.turn}:
                    file.calls = [call.place for call in calls]
                    corrected[file.path] = file
        self._changes.files = list((self._files | corrected).values())

    async def _record(self, client: HostClient, seq: int) -> _TurnFiles:
        record = convert(await client.turn_changes(self._report.id, seq), _TurnFiles)
        record.seq = seq
        header = self._report.state.header
        for listed in record.files:
            listed.path = self._attribution.relative(str(Path((header and header.cwd) or "", listed.path)))
        return record

    async def _file(self, client: HostClient, record: _TurnFiles, index: int) -> FileChange:
        comparison = convert(await client.turn_changes(self._report.id, record.seq, index), _Comparison)
        file = FileChange(record.files[index].path, "modified", source="host")
        file.set_hunks([Hunk(hunk.lines, hunk.old_start, hunk.new_start) for hunk in comparison.hunks])
        if comparison.kind != "text":
            file.omitted = "binary" if comparison.kind == "binary" else "huge"
        elif not comparison.before:
            file.change = "added"
        elif not comparison.after:
            file.change = "deleted"
        if known := self._files.get(file.path):
            file.calls = known.calls
            # The host tells neither of a rename, nor whether a file that it cannot show is new.
            if known.change == "renamed" or file.omitted:
                file.change = known.change
                file.old_path = known.old_path
        return file
