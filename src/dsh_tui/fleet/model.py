"""The fleet: what the machines have said so far."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from dsh_tui.fleet.entry import Entry, SessionKey


class MachineStatus(NamedTuple):
    """How current our knowledge of a machine is."""

    state: Literal["loading", "live", "lost"] = "loading"
    # Sessions read so far, and how many there are if that is known.
    done: int = 0
    total: int = 0
    # Why it was lost or, while it is live, why its list may be incomplete.
    problem: str = ""
    lost_at: int = 0


class Update(NamedTuple):
    """One message from a source."""

    machine: str
    machine_status: MachineStatus
    # Only those that changed.
    entries: Sequence[Entry] = ()


UpdateListener = Callable[[Update], object]


class Source(Protocol):
    """One machine's sessions."""

    name: str

    def run(self, on_update: UpdateListener, *, follow: bool) -> None:
        """List every session, and with `follow` go on until `stop`."""

    def request_details(self, sessions: list[str]) -> None:
        """From any thread: these are in view, so tell of their answers and changes too, the first soonest."""

    def stop(self) -> None: ...


class Fleet:
    """The latest entry of every session, and how each machine stands."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.entries: dict[SessionKey, Entry] = {}
        self.machines = {source.name: MachineStatus() for source in sources}
        # The machines whose first listing is complete.
        self.listed: set[str] = set()

    @property
    def loading(self) -> bool:
        return any(machine_status.state == "loading" for machine_status in self.machines.values())

    def apply(self, update: Update) -> None:
        self.machines[update.machine] = update.machine_status
        if update.machine_status.state == "live":
            self.listed.add(update.machine)
        for entry in update.entries:
            if entry.gone:
                self.entries.pop(entry.key, None)
            else:
                self.entries[entry.key] = entry
