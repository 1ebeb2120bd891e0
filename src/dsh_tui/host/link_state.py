"""What is known of a session through its host, at one moment. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from dsh_tui.errors import Problem
from dsh_tui.host.abilities import DSH_0_2, Abilities

if TYPE_CHECKING:
    from dsh_tui.host.models import HostCommand, PendingRequest


class ConnectionStatus(StrEnum):
    """How a connection to a host stands, in order of preference when there are several hosts."""

    CONNECTED = "connected"
    CONNECTING = "connecting"
    UNAUTHORISED = "unauthorised"
    DOWN = "down"
    NOT_LISTED = "not-listed"  # the host answers, but its home has no such session
    NO_LOGIN = "no-login"


@dataclass(frozen=True)
class LinkState:
    """What is known of a session from its host, at one moment."""

    connection: ConnectionStatus = ConnectionStatus.CONNECTING
    message: str = ""  # why there is no connection, and how to get one
    problem: Problem | None = field(default=None, compare=False)  # the same, to raise
    address: str = ""
    abilities: Abilities = DSH_0_2
    loaded: bool | None = None  # whether this host holds the session; None with no connection
    running: bool = False
    subagent: bool = False
    seq: int | None = None  # the host's latest event, while it holds the session
    commands: tuple[HostCommand, ...] | None = None  # None until the host holds the session
    pending: tuple[PendingRequest, ...] = ()  # oldest first
    text: str = ""  # the printable end of the reply that the model is writing
    reasoning: str = ""

    @classmethod
    def failed(cls, connection: ConnectionStatus, problem: Problem, address: str = "") -> LinkState:
        return cls(connection, str(problem), problem, address)

    @property
    def connected(self) -> bool:
        return self.connection is ConnectionStatus.CONNECTED

    def has_command(self, name: str) -> bool:
        return any(command.name == name for command in self.commands or ())
