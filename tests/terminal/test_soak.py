"""A million events appended under an attached screen."""

import os
import threading
from pathlib import Path

import pytest

from tests.support.logs import DIAMOND, Log
from tests.support.terminal import DSH_TUI, Terminal

EVENTS = 1_000_000
# The index keeps 21 bytes for each row, and here every second event is a row.
INDEX_MIB = 21 * EVENTS / 2 / 2**20


def holdings(pid):
    process = Path(f"/proc/{pid}")
    memory = int((process / "status").read_text().split("VmRSS:")[1].split()[0]) / 1024
    return round(memory, 1), len(os.listdir(process / "task")), len(os.listdir(process / "fd"))  # noqa: PTH208


@pytest.mark.soak
@pytest.mark.timeout(1800)
def test_memory_threads_and_files_stay_flat():
    def append(until):
        while log.seq < until:
            log.prompt()
            for step in range(20):
                log.add("step/start").reply(f"Step {step}.").call(command=f"make {log.seq}").result(
                    "built\n" * 40
                ).flush()
            log.end().flush()
        log.turn(f"reached {until}.")

    log = Log().task("awaiting-approval", DIAMOND).flush()
    seen = []
    with log.held(), Terminal(*DSH_TUI, "attach", log.id, size=(120, 40)) as terminal:
        terminal.shows("Build the schema")
        for until in range(EVENTS // 10, EVENTS + 1, EVENTS // 10):
            threading.Thread(target=append, args=(until,)).start()
            terminal.shows(f"reached {until}.", timeout=300)
            seen.append(holdings(terminal.child.pid))
    print("MiB, threads, files after each 100,000 events:", seen)
    (memory, threads, files), (last_memory, last_threads, last_files) = seen[1], seen[-1]
    assert last_memory - memory < INDEX_MIB + 5
    assert last_threads <= threads + 1  # one more of the fixed pool may have been needed
    assert last_files <= files + 1
