"""What the machines have said so far, and the threads that listen to them."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, Protocol

from dsh_tui.fleet.entry import Entry, Key

_PARTING_SECONDS = 2


class MachineStatus(NamedTuple):
    """How current our knowledge of a machine is."""

    state: Literal["loading", "live", "lost"] = "loading"
    # Sessions read so far, and how many there are if that is known.
    done: int = 0
    total: int = 0
    problem: str = ""
    lost_at: int = 0


class Update(NamedTuple):
    machine: str
    reach: MachineStatus
    # Only those that changed.
    entries: Sequence[Entry] = ()


Tell = Callable[[Update], object]


class Source(Protocol):
    name: str

    def run(self, tell: Tell, *, follow: bool) -> None:
        """List every session, and with `follow` go on until `stop`."""

    def stop(self) -> None: ...


class Fleet:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.entries: dict[Key, Entry] = {}
        self.machines = {source.name: MachineStatus() for source in sources}
        # The machines whose first listing is complete.
        self.listed: set[str] = set()

    @property
    def loading(self) -> bool:
        return any(reach.state == "loading" for reach in self.machines.values())

    def apply(self, update: Update) -> None:
        self.machines[update.machine] = update.reach
        if update.reach.state == "live":
            self.listed.add(update.machine)
        for entry in update.entries:
            if entry.gone:
                self.entries.pop(entry.key, None)
            else:
                self.entries[entry.key] = entry


class Inbox:
    """Carries updates from the sources' threads to the one that reads them."""

    def __init__(self, on_arrival: Callable[[], object] = lambda: None) -> None:
        self.closed = False
        self._on_arrival = on_arrival
        self._queue: queue.SimpleQueue[Update | Exception | None] = queue.SimpleQueue()

    def put(self, item: Update | Exception) -> None:
        self._queue.put(item)
        self._on_arrival()

    def close(self) -> None:
        self.closed = True
        self._queue.put(None)

    def take(self, timeout: float | None = None) -> list[Update]:
        """All that has arrived, after waiting this long for the first. A source's failure is raised here."""
        try:
            items = [self._queue.get(timeout=timeout)]
        except queue.Empty:
            return []
        items += [self._queue.get() for _item in range(self._queue.qsize())]
        for item in items:
            if isinstance(item, Exception):
                raise item
        return [item for item in items if isinstance(item, Update)]


@contextmanager
def listening(sources: Sequence[Source], inbox: Inbox, *, follow: bool = True) -> Iterator[None]:
    def listen(source: Source) -> None:
        try:
            source.run(inbox.put, follow=follow)
        except Exception as error:
            inbox.put(error)

    threads = [threading.Thread(target=listen, args=(source,), name=source.name, daemon=True) for source in sources]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        for source in sources:
            source.stop()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(_PARTING_SECONDS)
