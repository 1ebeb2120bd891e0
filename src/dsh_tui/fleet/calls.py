"""When to call the user: once per change, never for what was already so, nor for a state that lasts an instant."""

from typing import NamedTuple

from dsh_tui.fleet.entry import Entry, SessionKey

# Between a child's end and its parent's waking, or between two records of a task, a session looks finished.
SETTLE_SECONDS = 1.5

Occasions = frozenset[tuple[str, str | int]]


def occasions(entry: Entry) -> Occasions:
    """What there is to tell of a session. Each request, and each turn's end, is an occasion of its own."""
    if entry.status == "needs-you":
        return frozenset([(need.kind, need.expect or entry.turns) for need in entry.needs] or [("", entry.turns)])
    # Whoever stopped a session knows of it.
    if entry.has_finished and entry.status != "stopped":
        return frozenset([(entry.status, entry.turns)])
    return frozenset()


class _Settling(NamedTuple):
    """A session whose new status has yet to last long enough to be announced."""

    entry: Entry
    occasions: Occasions
    due: float


class Notifier:
    """Decides which sessions call for the user, and when. Times are seconds on any steady clock."""

    def __init__(self) -> None:
        self._settled: dict[SessionKey, Occasions] = {}
        self._settling: dict[SessionKey, _Settling] = {}

    def update(self, entry: Entry, now: float, *, at_start: bool) -> None:
        """`at_start`: it is part of the first listing, so if this is its first sight it is no news."""
        key = entry.key
        found = occasions(entry)
        before = self._settling.pop(key, None)
        # One that has gone is not forgotten: its disk may be back in a moment.
        if entry.gone or entry.loading:
            return
        is_copy = SessionKey(entry.machine, entry.id) in self._settled
        if key not in self._settled and (at_start or is_copy):
            self._settled[key] = found
        elif entry.status not in ("unreadable", "unknown") and found != self._settled.get(key):
            due = now + SETTLE_SECONDS
            if before and before.occasions == found:
                due = before.due
            self._settling[key] = _Settling(entry, found, due)

    def wait(self, now: float) -> float | None:
        """How long until `due` may have something."""
        return min((max(settling.due - now, 0) for settling in self._settling.values()), default=None)

    def due(self, now: float) -> list[Entry]:
        calls = []
        for key, settling in list(self._settling.items()):
            if settling.due <= now:
                is_news = settling.occasions - self._settled.get(key, frozenset())
                if is_news and not settling.entry.is_out_of_the_way:
                    calls.append(settling.entry)
                self._settled[key] = self._settling.pop(key).occasions
        return calls
