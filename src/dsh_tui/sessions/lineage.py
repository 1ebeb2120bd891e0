"""Which session is whose subagent, told from the logs' headers alone."""

from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session

# The host starts the id of every main session this way, which saves opening most logs of a large home.
MAIN_PREFIX = "session-"


class Lineage:
    """The family trees of one home, as of the last `refresh`."""

    def __init__(self, home: Home | None) -> None:
        self._home = home
        self._listed: list[Session] = []
        # Those whose header has not been read yet. A host makes the folder before the log.
        self._unread: list[Session] = []
        self._parent_ids: dict[Session, str | None] = {}
        self._by_id: dict[str, Session] = {}
        self._children: dict[str, list[Session]] = {}
        self._roots: dict[Session, Session] = {}

    def refresh(self) -> None:
        listed = self._home.sessions() if self._home else []
        if listed == self._listed and not any(map(self._read_header, self._unread)):
            return
        self._listed = listed
        self._unread = [session for session in listed if not self._read_header(session)]
        self._parent_ids = {session: self._parent_ids[session] for session in listed if session in self._parent_ids}
        self._by_id = {session.name: session for session in listed}
        self._roots = {}
        self._children = {}
        for session, parent_id in self._parent_ids.items():
            if parent_id:
                self._children.setdefault(parent_id, []).append(session)

    def find(self, session_id: str) -> Session | None:
        return self._by_id.get(session_id)

    def children_of(self, session_id: str) -> list[Session]:
        return self._children.get(session_id, [])

    def parent_of(self, session: Session) -> Session | None:
        """None for a main session, and for a subagent whose parent is missing."""
        if parent_id := self._parent_ids.get(session):
            return self.find(parent_id)
        return None

    def root_of(self, session: Session) -> Session:
        """Its topmost ancestor, or itself. In a loop of parents, it is any one member of the loop."""
        passed = {session}
        top = session
        while top not in self._roots and (parent := self.parent_of(top)) and parent not in passed:
            passed.add(parent)
            top = parent
        root = self._roots.get(top, top)
        self._roots.update(dict.fromkeys(passed, root))
        return root

    def _read_header(self, session: Session) -> bool:
        """Return whether its parent is now known."""
        if session in self._parent_ids or session.name.startswith(MAIN_PREFIX):
            return True
        if header := read_head(session, events=1).header:
            self._parent_ids[session] = header.subagent_of
        return header is not None
