"""Whether a host holds a session: from its lock, from a connected host, and from the log's own growth."""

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


class Liveness:
    def __init__(self) -> None:
        self.lock_hidden = False
        self.behind: Behind | None = None
        self._held_before: bool | None = None
        self._grew_at = 0
        self._level_at = 0

    def judge(
        self, session: Session, state: SessionState, locks: LockTable, host: HostFacts, now: int, *, grew: bool
    ) -> bool | None:
        """`locks` was read before the log was."""
        log_format, own_id = (state.header.version, state.header.id) if state.header else (0, session.name)
        held = locks.is_held(session.folder, log_format)
        if held is False and (grew or (state.turn_open and self._held_before is None)):
            # A host may have taken the session up between the two readings.
            locks.read()
            held = locks.is_held(session.folder, log_format)
        if held:
            self._grew_at = 0
        elif grew and not self._held_before:  # else it was the last flush of a host that has since gone
            self._grew_at = now
        self._held_before = bool(held)
        self.lock_hidden = not held and bool(self._grew_at or host.holds or host.lock_hidden)

        if grew or not self._level_at or not host.holds or state.has_reached(host.seq):
            self._level_at = now
        is_copy = not (held or self._grew_at) and (held is False or not session.home or session.name != own_id)
        self.behind = None if now - self._level_at <= _FLUSHED_MS else "copy" if is_copy else "stalled"

        if held or host.holds or now - self._grew_at < _GROWTH_PROVES_MS:
            return True
        if self.lock_hidden:
            return None
        if held is None and host.holds is False and now - state.last_time > _FLUSHED_MS:
            return False
        return held
