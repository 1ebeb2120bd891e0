"""One log, kept folded while it grows, is repaired, or gives way to a newer generation."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

import msgspec

from dsh_tui.i18n import _
from dsh_tui.log.home import TICK_NS, Session
from dsh_tui.log.tail import Cursor, Stamp, open_log, read_on, still_holds
from dsh_tui.state.fold import apply
from dsh_tui.state.session import SessionState, pack_state, unpack_state
from dsh_tui.store import cache

if TYPE_CHECKING:
    from dsh_tui.timeline.index import Timeline

Progress = Callable[[float], None]
_PROGRESS_BYTES = 1 << 19

# How much is folded. With `spending`, only the ledger and what names the session can be relied on.
Depth = Literal["spending", "state", "timeline"]


def is_cached(log: Path, depth: Depth) -> bool:
    return any(cache.has(log, kind) for kind in _cache_kinds(depth))


def _cache_kinds(depth: Depth) -> tuple[Depth, ...]:
    """The entries that a follower can go on from."""
    if depth == "spending":
        return ("state", "spending")
    return (depth,)


class _Cached(msgspec.Struct, omit_defaults=True):
    """A follower's place in its log and what it has folded, as the cache keeps them."""

    cursor: Cursor
    state: SessionState
    timeline: msgspec.Raw = msgspec.Raw()


class LogFollower:
    """Folds one log as it grows.

    `state` is replaced, never changed, so other threads may keep and read the one they were given.
    """

    def __init__(self, session: Session, depth: Depth = "state") -> None:
        self.session = session
        self._state: SessionState | bytes = SessionState()
        self.timeline: Timeline | None = None
        # Why the log cannot be read just now.
        self.trouble: str | None = None
        self._depth = depth
        self._path: Path | None = None
        self._cursor = Cursor()
        self._handed: _Cached | None = None
        self._from_cache = False
        self._settled = False
        self._unsaved = False

    @property
    def state(self) -> SessionState:
        if isinstance(self._state, bytes):
            self._state = unpack_state(self._state)
        return self._state

    @property
    def cut_short(self) -> bool:
        """The log ends inside a frame that events were taken from."""
        return self._cursor.unfinished and self.state.events > 0

    def catch_up(self, progress: Progress | None = None) -> bool:
        """Fold whatever is new. Return whether the log was seen to grow since the last call."""
        try:
            if (path := self.session.log()) is None:
                self.trouble = _("the session has no log")
                return False
            grew = self._read(path, progress)
        except OSError as error:
            self.trouble = _("the log cannot be read: {error}").format(error=error.strerror or error)
            return False
        self.trouble = None
        return grew

    def save(self) -> None:
        if self._path and self._unsaved:
            cache.save(self._path, self._depth, self._entry())
            self._unsaved = False

    def shelve(self) -> None:
        """Keep the state packed, in a fraction of the memory, until it is next asked for."""
        self.save()
        self._state = pack_state(self.state)

    def hand_over(self) -> bytes:
        """What has been folded, for a follower in another process to `take_over` before it first reads."""
        return msgspec.msgpack.encode(self._entry())

    def take_over(self, folded: bytes) -> None:
        self._handed = msgspec.msgpack.decode(folded, type=_Cached)

    def _entry(self) -> _Cached:
        cursor = self._cursor
        if not self._settled:
            cursor = msgspec.structs.replace(cursor, stamp=None)
        if self.timeline:
            return _Cached(cursor, self.state, self.timeline.pack())
        return _Cached(cursor, self.state)

    def _read(self, path: Path, progress: Progress | None) -> bool:
        was_following = path == self._path
        if not was_following:
            self._start(path, self._handed or self._load(path))
            self._handed = None
        stamp = Stamp.of(path.stat())
        if stamp == self._cursor.stamp and self._settled:
            return False
        settled = time.time_ns() - stamp.changed_ns > TICK_NS
        with open_log(path) as file:
            if not still_holds(file, self._cursor, thorough=self._from_cache):
                self._start(path, None)
                was_following = False
            before = self.state
            # Until the fold is through, cursor and state disagree: an interruption must lead to a fresh start.
            self._path = None
            self._state = self._fold(file, stamp.size, progress)
        self._path = path
        self._from_cache = False
        self._unsaved = True
        self._settled = settled and stamp == self._cursor.stamp
        return was_following and self.state is not before

    def _load(self, path: Path) -> _Cached | None:
        for kind in _cache_kinds(self._depth):
            if cached := cache.load(path, kind, _Cached):
                return cached
        return None

    def _start(self, path: Path, cached: _Cached | None) -> None:
        self._path = path
        self._from_cache = cached is not None
        self._settled = cached is not None
        start = cached or _Cached(Cursor(), SessionState())
        self._cursor = start.cursor
        self._state = start.state
        if self._depth == "timeline":
            from dsh_tui.timeline.index import Timeline  # `status` and `ls` do without rows

            self.timeline = Timeline(path, start.timeline)

    def _fold(self, file: BinaryIO, size: int, progress: Progress | None) -> SessionState:
        timeline = self.timeline
        state = None
        report_at = 0
        fold = timeline.fold if timeline else apply
        on_boundary = timeline.table.note if timeline else None
        for event in read_on(file, self._cursor, on_boundary, spending_only=self._depth == "spending"):
            state = state or unpack_state(pack_state(self.state))
            fold(state, event)
            if progress and event.position > report_at:
                report_at = event.position + _PROGRESS_BYTES
                progress(min(file.tell() / max(size, 1), 1))
        return state or self.state
