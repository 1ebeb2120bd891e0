"""A process between us and the host, which cleans up even when we are killed.

`keeper.py ROOT COMMAND...` runs the command and prints its pid. Once the command has ended, so has everything that it
started, and standard output closes. When standard input closes, the keeper ends the command and removes ROOT. A byte on
standard input ends the command and keeps ROOT.
"""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def keep(root: str, command: list[str]) -> None:
    if sys.platform == "linux":
        # Tools run in process groups of their own. This makes them our children when the host dies.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    host = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    with suppress(BrokenPipeError):
        os.write(1, f"pid {host.pid}\n".encode())
    sweeper = threading.Thread(target=_sweep_after, args=(host,))
    sweeper.start()
    keep_root = os.read(0, 1)
    host.kill()
    sweeper.join()
    if not keep_root:
        shutil.rmtree(root)


def _sweep_after(host: subprocess.Popen[bytes]) -> None:
    host.wait()
    while orphans := _children():
        for pid in orphans:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    os.close(1)


def _children() -> list[int]:
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                children.append(int(process.name))
    return children


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2:])
