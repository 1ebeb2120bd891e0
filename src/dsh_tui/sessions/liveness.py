"""Whether a host holds a session. Three things can tell: its lock, a connected host, and the log's own growth."""

from typing import NamedTuple

from msgspec import Struct

from dsh_tui.log.home import Session
from dsh_tui.log.locks import LockTable
from dsh_tui.state.report import Behind
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.status import PanelFacts

# How long growth that was seen stays proof of life.
_GROWTH_PROVES_MS = 30_000
# The host writes about 200 ms after an event.
_FLUSHED_MS = 3000


class HostFacts(Struct, frozen=True):
    """What a connected host says of a session."""

    holds: bool | None = None
    seq: int | None = None
    panel: PanelFacts | None = None
    # DSH 0.1 logs no end for a turn that is stopped before the model's first word, but does say that it is idle.
    idle: bool = False
    # For a child: its parent lives with no lock showing, so its own lock would not show either.
    lock_hidden: bool = False


class Evidence(NamedTuple):
    """All that `is_live` goes by."""

    # None where the lack of a lock proves nothing.
    locked: bool | None
    # None if no host is connected.
    host_holds: bool | None
    # The log grew in the last half minute, while no lock showed.
    just_grew: bool
    # It has been alive with no lock showing, as under DSH 0.1 or in another container.
    lock_hidden: bool
    # Its last event is so recent that the host that wrote it may not have been asked.
    just_written: bool


def is_live(evidence: Evidence) -> bool | None:
    """The rule. Any sign of life is enough; "no" needs proof; and without either the answer is None."""
    if evidence.locked or evidence.host_holds or evidence.just_grew:
        return True
    if evidence.lock_hidden:
        return None  # it lived without a lock before, so the missing lock is no proof
    if evidence.locked is False:
        return False
    if evidence.host_holds is False and not evidence.just_written:
        return False  # there is no lock to go by, so the host's word stands
    return None


class Liveness:
    """Gathers the evidence on one session, which takes a memory of earlier looks."""

    def __init__(self) -> None:
        # The verdicts of the last `update`.
        self.live: bool | None = None
        self.lock_hidden = False
        self.behind: Behind | None = None

        self._is_first_look = True
        self._was_locked = False
        # When the log last grew with no lock showing. A lock that shows clears it.
        self._grew_unlocked_at: int | None = None
        # When the log last had all that the host said there was.
        self._caught_up_at = 0

    def update(
        self, session: Session, state: SessionState, locks: LockTable, host: HostFacts, now: int, *, grew: bool
    ) -> None:
        """Call it just after reading the log. `locks` was read before that, and `grew` says whether the log had."""
        locked = self._is_locked(session, state, locks, grew=grew)
        if locked:
            self._grew_unlocked_at = None
        elif grew and not self._was_locked:  # or else it was the last flush of a host that has since gone
            self._grew_unlocked_at = now

        grew_at = self._grew_unlocked_at
        has_lived_unlocked = grew_at is not None or host.holds or host.lock_hidden
        self.lock_hidden = bool(has_lived_unlocked and not locked)
        evidence = Evidence(
            locked=locked,
            host_holds=host.holds,
            just_grew=grew_at is not None and now - grew_at < _GROWTH_PROVES_MS,
            lock_hidden=self.lock_hidden,
            just_written=now - state.last_time <= _FLUSHED_MS,
        )
        self.live = is_live(evidence)

        if self._is_first_look or grew or not host.holds or state.has_reached(host.seq):
            self._caught_up_at = now
        is_behind = now - self._caught_up_at > _FLUSHED_MS
        self.behind = self._why_behind(session, state, locked) if is_behind else None

        self._is_first_look = False
        self._was_locked = bool(locked)

    def _is_locked(self, session: Session, state: SessionState, locks: LockTable, *, grew: bool) -> bool | None:
        log_format = state.header.version if state.header else 0
        locked = locks.is_held(session.folder, log_format)
        # A host may have taken the session up after the locks were read, and before the log was.
        is_newer_than_locks = self._is_first_look and state.last_time >= locks.complete_at * 1000 - 1
        if locked is False and (grew or is_newer_than_locks):
            locks.read()
            locked = locks.is_held(session.folder, log_format)
        return locked

    def _why_behind(self, session: Session, state: SessionState, locked: bool | None) -> Behind:
        """The host has events that never reach this log. Either it cannot write, or it writes another file."""
        if locked or self._grew_unlocked_at is not None:
            return "stalled"
        is_misnamed = state.header is not None and state.header.id != session.name
        if locked is False or is_misnamed or not session.home:
            return "copy"
        return "stalled"
