"""Hints from the file system that something changed. They may never come, so readers also poll."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

# The watcher wakes this often, which trades idle CPU against delay.
_STEP_MS = 22


class ChangeHints:
    """Calls back, from a thread of its own, with the paths that changed in the watched folders."""

    def __init__(self, on_change: Callable[[set[Path]], None], step_ms: int = _STEP_MS) -> None:
        self._on_change, self._step_ms = on_change, step_ms
        self._folders: set[Path] = set()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, folders: Iterable[Path]) -> None:
        """Watch these from now on. Folders, because a watch on a file misses its replacement."""
        wanted = set(filter(_is_folder, folders))
        if wanted == self._folders:
            return
        self.close()
        self._folders, self._stop = wanted, threading.Event()
        if wanted:
            self._thread = threading.Thread(target=self._run, args=(wanted, self._stop), name="hints", daemon=True)
            self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self, folders: set[Path], stop: threading.Event) -> None:
        import watchfiles

        # With the watch limit used up, or a folder gone, polling carries on alone.
        with suppress(OSError, RuntimeError):
            for changes in watchfiles.watch(
                *folders, watch_filter=None, debounce=1, step=self._step_ms, stop_event=stop, recursive=False
            ):
                self._on_change({Path(path) for _change, path in changes})


def _is_folder(path: Path) -> bool:
    with suppress(OSError):
        return path.is_dir()
    return False
