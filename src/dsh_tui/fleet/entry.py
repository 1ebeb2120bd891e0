"""One session as the fleet knows it: its status object, from this machine or from another."""

import re
from typing import NamedTuple, get_args

import msgspec
from msgspec import Struct

from dsh_tui.sessions.status_json import Json
from dsh_tui.state.report import Status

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


class Tokens(Struct, frozen=True):
    input: int = 0
    output: int = 0


class Progress(Struct, frozen=True):
    done: int
    total: int


class Need(Struct, frozen=True):
    kind: str
    expect: str | None = None
    detail: str = ""


class Call(Struct, frozen=True):
    name: str
    call_id: str
    gist: str = ""


class Pause(Struct, frozen=True):
    state: str = "none"
    tools: tuple[Call, ...] = ()


class Node(Struct, frozen=True):
    id: str
    label: str | None = None


class Task(Struct, frozen=True):
    id: str
    revision: int
    phase: str
    nodes: tuple[Node, ...] = ()


class Entry(Struct, frozen=True):
    """The fields that the fleet reads. Their text is as the log or the other machine gave it."""

    id: str
    status: Status
    title: str = ""
    reason: str = ""
    cwd: str | None = None
    since: int | None = None
    created: int | None = None
    updated: int | None = None
    live: bool | None = None
    parent: str | None = None
    events: int = 0
    turns: int = 0
    tool_calls: int = 0
    tokens: Tokens = Tokens()
    said: str = ""
    running: tuple[Call, ...] = ()
    progress: Progress | None = None
    needs: tuple[Need, ...] = ()
    pause: Pause = Pause()
    task: Task | None = None
    warnings: tuple[str, ...] = ()
    # Given only where the id does not lead to the session.
    folder: str | None = None
    gone: bool = False

    machine: str = HERE
    # A stand-in from the start of the log, until all of it has been read.
    loading: bool = False
    # The whole status object, to be passed on.
    json: Json = {}

    @property
    def key(self) -> Key:
        return Key(self.machine, self.folder or self.id)

    @property
    def under(self) -> Key | None:
        """The session that it folds under."""
        if self.parent:
            return Key(self.machine, self.parent)
        found = _CONSULTATION.fullmatch(self.id)
        return Key(self.machine, found[1] or found[2]) if found else None


def entry_of(status: Json, machine: str = HERE) -> Entry:
    """Raises msgspec.ValidationError if it is no status object. A status from a newer dsh-tui counts as unknown."""
    ours: Json = {"machine": machine, "loading": False, "json": {}}
    if isinstance(name := status.get("status"), str) and name not in STATUS_NAMES:
        ours["status"] = "unknown"
    return msgspec.structs.replace(msgspec.convert(status | ours, Entry), json=status)


def farewell(entry: Entry) -> Entry:
    """The last that is said of a session that was removed."""
    return entry_of(entry.json | {"gone": True}, entry.machine)
