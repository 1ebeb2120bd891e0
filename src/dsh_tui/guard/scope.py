"""Which sessions the guard looks after, and which of those have changed. Old logs are never opened."""

from collections.abc import Iterable

from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session
from dsh_tui.sessions.lineage import Lineage
from dsh_tui.sessions.scanner import Scanner


class GuardScope:
    """The main sessions in `named`, or with None all that the home has or will have, and their subagents."""

    def __init__(self, home: Home, named: Iterable[Session] | None, max_age_ms: int) -> None:
        self.home = home
        self.scanner = Scanner(home)
        self._named = None if named is None else {session.name for session in named}
        self._max_age_ms = max_age_ms
        self._lineage = Lineage(home)

    @property
    def named(self) -> list[str] | None:
        return None if self._named is None else sorted(self._named)

    def __contains__(self, root_id: object) -> bool:
        if self._named is not None:
            return root_id in self._named
        return isinstance(root_id, str) and self.session(root_id) is not None

    def session(self, session_id: str) -> Session | None:
        return self._lineage.find(session_id)

    def changed_roots(self, now: int) -> set[Session]:
        """The main sessions in whose family a log has changed. At first, those written recently enough to act on."""
        scan = self.scanner.poll(filter(None, map(self.session, self._named or ())))
        if scan.changed or scan.gone:
            self._lineage.refresh()
        written = self.scanner.sightings
        recent = [session for session in scan.changed if now - written[session].written_ms <= self._max_age_ms]
        roots = set(map(self._lineage.root_of, recent))
        return {root for root in roots if root.name in self and _is_main(root)}


def _is_main(session: Session) -> bool:
    header = read_head(session, events=1).header
    # A folder under another name than its session's is someone's copy.
    return header is not None and header.id == session.name and not header.subagent_of
