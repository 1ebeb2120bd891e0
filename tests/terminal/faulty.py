"""dsh-tui with a fault, named by the first argument. F12 sets it off, unless it is in the log's loading."""

import asyncio
import sys
import threading
import time

from dsh_tui.cli.main import main
from dsh_tui.screens.session.screen import SessionScreen
from dsh_tui.sessions.watch import SessionWatch


def fail():
    cookie = "hunter2\x1b]0;title\x07"
    raise KeyError(cookie) from ValueError(cookie)


def flood(screen):
    while True:
        screen.app._driver.write("flood " * 1000)


def freeze(screen):
    screen.app._driver.write("frozen")
    while True:
        time.sleep(0.05)  # one long sleep would miss a signal that comes just as it begins


FAULTS = {
    "handler": lambda screen: fail(),
    "callback": lambda screen: asyncio.get_running_loop().call_soon(fail),
    "worker": lambda screen: screen.run_worker(fail, thread=True),
    "thread": lambda screen: threading.Thread(target=fail).start(),
    "flood": flood,
    "freeze": freeze,
}

if __name__ == "__main__":
    if (fault := sys.argv.pop(1)) == "endless-log":
        SessionWatch.run = lambda watch: (watch._on_progress(0.42), time.sleep(600))
    else:
        SessionScreen.key_f12 = lambda screen: FAULTS[fault](screen) and None
    main()
