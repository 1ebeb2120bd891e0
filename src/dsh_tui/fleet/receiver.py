"""The one loop that takes the machines' updates into a fleet: for the screen, `ls`, `wait` and `watch`."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import Self

from dsh_tui.fleet.calls import Notifier
from dsh_tui.fleet.entry import Entry
from dsh_tui.fleet.model import Fleet, Source, Update
from dsh_tui.i18n import _

_PARTING_SECONDS = 2


class FleetReceiver:
    """Keeps a `Fleet` current from its sources.

    Inside its `with`, a thread listens to each source, and `receive` applies what they have heard to `fleet`.

    `on_notice` is given a sentence when a machine has a problem or is back. `on_arrival` is called from the listening
    threads, for a caller that cannot block in `receive`.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        *,
        follow: bool = True,
        notifier: Notifier | None = None,
        on_notice: Callable[[str], object] = lambda _text: None,
        on_arrival: Callable[[], object] = lambda: None,
    ) -> None:
        self.fleet = Fleet(sources)
        self.closed = False
        self._sources = sources
        self._follow = follow
        self._notifier = notifier
        self._on_notice = on_notice
        self._on_arrival = on_arrival
        self._queue: queue.SimpleQueue[Update | Exception | None] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=self._listen, args=(source,), name=source.name, daemon=True) for source in sources
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        for source in self._sources:
            source.stop()
        for thread in self._threads:
            thread.join(_PARTING_SECONDS)

    def receive(self, timeout: float | None = None) -> list[Entry]:
        """Wait this long for an update, apply all that have come, and return the entries that changed.

        A source's failure is raised here.
        """
        try:
            items = [self._queue.get(timeout=timeout)]
        except queue.Empty:
            return []
        items += [self._queue.get() for _item in range(self._queue.qsize())]
        changed: list[Entry] = []
        for item in items:
            if isinstance(item, Exception):
                raise item
            if item:
                self._apply(item)
                changed += item.entries
        return changed

    def close(self) -> None:
        """End a `receive` that is waiting, and set `closed`. From any thread, or a signal's handler."""
        self.closed = True
        self._queue.put(None)

    def _listen(self, source: Source) -> None:
        try:
            source.run(self._put, follow=self._follow)
        except Exception as error:
            self._put(error)

    def _put(self, item: Update | Exception) -> None:
        self._queue.put(item)
        self._on_arrival()

    def _apply(self, update: Update) -> None:
        if self._notifier:
            is_first_listing = update.machine not in self.fleet.listed
            for entry in update.entries:
                self._notifier.update(entry, time.monotonic(), at_start=is_first_listing)
        before = self.fleet.machines[update.machine]
        self.fleet.apply(update)
        if update.machine_status.problem and update.machine_status.problem != before.problem:
            self._on_notice(f"{update.machine}: {update.machine_status.problem}")
        elif before.state == "lost" and update.machine_status.state == "live":
            self._on_notice(_("{machine}: connected again").format(machine=update.machine))
