"""The cap on waking old sessions. It is kept on disk, so a second guard or a restarted one does not raise it."""

from collections.abc import Container

import msgspec
from filelock import FileLock

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.store.folders import make_private, state_dir, write_private

_KEPT = 200


class _Record(msgspec.Struct):
    """The stored times at which sessions were revived."""

    # When each root session was last revived, oldest first.
    revived: dict[str, int] = {}
    format: int = 1


class Revivals:
    """Limits how many old sessions the guard wakes.

    Only revivals since a session stopped count against it, so each new crash has the whole allowance.
    """

    def __init__(self, guarded: Container[str], limit: int, *, dry_run: bool) -> None:
        self._guarded = guarded
        self._limit = limit
        self._dry_run = dry_run
        self._path = state_dir() / "revivals.json"
        self._pretended: dict[str, int] = {}

    def claim(self, root_id: str, stopped_at: int, now: int) -> bool:
        try:
            if self._dry_run:
                allowed = self._allows(self._read() | self._pretended, root_id, stopped_at)
                if allowed:
                    self._pretended[root_id] = now
                return allowed
            with FileLock(make_private(self._path.parent) / "revivals.lock", mode=0o600):
                revived = self._read()
                if allowed := self._allows(revived, root_id, stopped_at):
                    latest = sorted((revived | {root_id: now}).items(), key=lambda entry: entry[1])[-_KEPT:]
                    write_private(self._path, msgspec.json.encode(_Record(dict(latest))))
                return allowed
        except (OSError, msgspec.DecodeError) as error:
            message = _("No old session is woken, because {path} cannot be used: {reason}. Fix or delete it.")
            raise Problem(message.format(path=self._path, reason=error)) from None

    def _allows(self, revived: dict[str, int], root_id: str, stopped_at: int) -> bool:
        since = [other for other, time in revived.items() if time >= stopped_at and other in self._guarded]
        return root_id in since or len(since) < self._limit

    def _read(self) -> dict[str, int]:
        if not self._path.exists():
            return {}
        return msgspec.json.decode(self._path.read_bytes(), type=_Record).revived
