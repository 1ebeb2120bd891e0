"""One session as the fleet knows it: its status object, from this machine or from another."""

import re
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import Struct

from dsh_tui.state.report import Report, Status
from dsh_tui.state.status_object import Json, StatusObject, status_object
from dsh_tui.workspace.model import FileChange

# The name of this machine.
HERE = "local"
# The one line of `ls --feed` that is not a status object.
LISTED = {"listed": True}
STATUS_NAMES: tuple[Status, ...] = get_args(Status)
ENDED: tuple[Status, ...] = ("done", "failed", "stopped", "crashed")
# The fields that only a feed has, for the fleet's screen on another machine.
_FEED_FIELDS = ("unread", "recent_costs", "answer", "changes")
# A consultation's header names no parent.
_CONSULTATION = re.compile(r"supervisor-chat-(.+)|task-chat-(session-[0-9a-f-]{36})-.+")


class SessionKey(NamedTuple):
    """What tells one session of the fleet from all others."""

    machine: str
    # What a command takes as SESSION.
    session: str


class ChangeCounts(Struct, frozen=True):
    """The changes in a workspace that a session's own calls account for."""

    added: int = 0
    removed: int = 0
    file_count: int = 0
    # The first few, without their diffs.
    files: tuple[FileChange, ...] = ()
    # What was done to each test that was skipped, deleted or lost assertions.
    weakened: tuple[str, ...] = ()


class Entry(StatusObject, frozen=True, kw_only=True):
    """A status object, and what the fleet knows besides."""

    machine: str = HERE
    # Given only where the id does not lead to the session.
    folder: str | None = None
    gone: bool = False
    # It has ended, and has not been opened on its machine since.
    unread: bool = False
    # Its own cost in each quarter of an hour of the last day, so that any time zone can add up today's.
    recent_costs: tuple[tuple[int, float | None], ...] = ()
    # These two are there only once a screen has had its row in view.
    answer: str = ""
    changes: ChangeCounts | None = None
    # Only the start of the log has been read so far.
    loading: bool = False
    # The object as another machine sent it. It is passed on whole, since a newer dsh-tui has fields that we lack.
    received: Json | None = None

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.machine, self.folder or self.id)

    @property
    def under(self) -> SessionKey | None:
        """The session that it folds under."""
        if self.parent:
            return SessionKey(self.machine, self.parent)
        if found := _CONSULTATION.fullmatch(self.id):
            return SessionKey(self.machine, found[1] or found[2])
        return None

    @property
    def has_finished(self) -> bool:
        """Whether work of its own has come to an end. A fork begins with a copy of its parent's ending."""
        is_inherited = (self.since or 0) < (self.created or 0)
        return self.status in ENDED and not (is_inherited or self.under or (self.status == "done" and not self.turns))

    @property
    def is_out_of_the_way(self) -> bool:
        """Whether lists leave it out, as the host's own does. They never hide one that runs or needs you."""
        return (self.archived or self.blank) and self.status not in ("working", "needs-you")

    @property
    def is_concerning(self) -> bool:
        return bool(self.concerns or self.weakened_tests)

    @property
    def weakened_tests(self) -> tuple[str, ...]:
        """As with other concerns, they count once it has ended."""
        if self.changes and self.status in ENDED:
            return self.changes.weakened
        return ()

    @property
    def fresh_tokens(self) -> int:
        """The headline count, with its descendants'. An older machine tells only the session's own."""
        return self.spent.total.as_spend().fresh_tokens or self.tokens.input + self.tokens.output

    @property
    def feed_json(self) -> Json:
        """What `ls --json --feed` prints."""
        extras = {name: getattr(self, name) for name in _FEED_FIELDS}
        return self.json | {name: msgspec.to_builtins(value) for name, value in extras.items() if value}

    @property
    def json(self) -> Json:
        """What `ls --json` prints."""
        if self.received is None:
            fields: Json = msgspec.to_builtins(self)
            for name in _FLEET_FIELDS:
                del fields[name]
        else:
            fields = {name: value for name, value in self.received.items() if name not in _FEED_FIELDS}
        if self.machine != HERE:
            fields["machine"] = self.machine
        if self.folder:
            fields["folder"] = self.folder
        if self.gone:
            fields["gone"] = True
        return fields


_FLEET_FIELDS = set(Entry.__struct_fields__) - set(StatusObject.__struct_fields__)


def local_entry(report: Report, **besides: Any) -> Entry:
    return Entry(**msgspec.structs.asdict(status_object(report)), **besides)


def entry_of(received: Json, machine: str = HERE) -> Entry:
    """The entry for a line of `ls --json`. Raises msgspec.ValidationError if that is no status object."""
    ours: Json = {"machine": machine, "loading": False, "received": None}
    status = received.get("status")
    if isinstance(status, str) and status not in STATUS_NAMES:
        ours["status"] = "unknown"  # from a newer dsh-tui
    return msgspec.structs.replace(msgspec.convert(received | ours, Entry), received=received)


def farewell(entry: Entry) -> Entry:
    """The last that is said of a session that was removed."""
    return msgspec.structs.replace(entry, gone=True)
