"""One session as the fleet knows it: its status object, from this machine or from another."""

import re
from typing import NamedTuple, get_args

import msgspec

from dsh_tui.state.report import Report, Status
from dsh_tui.state.status_object import Json, StatusObject, status_object

# The name of this machine.
HERE = "local"
# The one line of `ls --feed` that is not a status object.
LISTED = {"listed": True}
STATUS_NAMES: tuple[Status, ...] = get_args(Status)
# A consultation's header names no parent.
_CONSULTATION = re.compile(r"supervisor-chat-(.+)|task-chat-(session-[0-9a-f-]{36})-.+")


class Key(NamedTuple):
    machine: str
    # What a command takes as SESSION.
    session: str


class Entry(StatusObject, frozen=True, kw_only=True):
    """A status object, and what the fleet knows besides."""

    machine: str = HERE
    # Given only where the id does not lead to the session.
    folder: str | None = None
    gone: bool = False
    # Only the start of the log has been read so far.
    loading: bool = False
    # The object as another machine sent it. It is passed on whole, since a newer dsh-tui has fields that we lack.
    received: Json | None = None

    @property
    def key(self) -> Key:
        return Key(self.machine, self.folder or self.id)

    @property
    def under(self) -> Key | None:
        """The session that it folds under."""
        if self.parent:
            return Key(self.machine, self.parent)
        if found := _CONSULTATION.fullmatch(self.id):
            return Key(self.machine, found[1] or found[2])
        return None

    @property
    def is_out_of_the_way(self) -> bool:
        """Whether lists leave it out, as the host's own does. They never hide one that runs or needs you."""
        return (self.archived or self.blank) and self.status not in ("working", "needs-you")

    @property
    def json(self) -> Json:
        """What `ls --json` prints."""
        if self.received is None:
            everything = msgspec.to_builtins(self)
            fields = {name: everything[name] for name in StatusObject.__struct_fields__}
        else:
            fields = dict(self.received)
        if self.machine != HERE:
            fields["machine"] = self.machine
        if self.folder:
            fields["folder"] = self.folder
        if self.gone:
            fields["gone"] = True
        return fields


def local_entry(report: Report, folder: str | None = None) -> Entry:
    return Entry(**msgspec.structs.asdict(status_object(report)), folder=folder)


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
