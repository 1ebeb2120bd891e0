"""Calls that need a heavy library. A screen stays open for days, so it makes them in a passing process.

Once imported, numpy and the libraries of prices would hold 40 MiB for good. Run as a program, this module is that
process.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TypeVar, get_type_hints

import msgspec

from dsh_tui.store import cache

T = TypeVar("T")
# For each module. What is needed more often, as by a log that names thousands of models, is worth importing.
_MOST_PROCESSES = 12

_keeps_libraries_out = False
_processes: Counter[str] = Counter()


def keep_libraries_out() -> None:
    global _keeps_libraries_out
    _keeps_libraries_out = True


def call_heavy(function: Callable[..., T], *arguments: object, cache_kind: str = "", apart: bool = False) -> T:
    """Call a function that imports its own libraries. The arguments and the result may travel as JSON.

    With `cache_kind`, what a process has answered is kept in the cache, so that no other is started for it.
    With `apart`, a command uses a process too, so that the import takes another core.
    """
    if not (_keeps_libraries_out or apart):
        return function(*arguments)
    module = function.__module__
    question = msgspec.json.encode([module, function.__name__, arguments])
    shape: type[T] = get_type_hints(function)["return"]
    key = Path(question.decode())
    if cache_kind and (kept := cache.load(key, cache_kind, shape)):
        return kept
    if _processes[module] < _MOST_PROCESSES:
        _processes[module] += 1
        with suppress(OSError, msgspec.DecodeError):
            answer = msgspec.json.decode(_ask_process(question), type=shape)
            if cache_kind:
                cache.save(key, cache_kind, answer)
            return answer
    return function(*arguments)


def _ask_process(question: bytes) -> bytes:
    import subprocess  # most commands never get here

    # -P keeps the working directory, which may be an agent's, off the import path.
    command = [sys.executable, "-P", "-m", __name__]
    # On a busy machine numpy's threads spend far longer waiting for each other than the work takes.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, input=question, capture_output=True, env=environment, check=False).stdout


def _answer_parent() -> None:
    module, name, arguments = msgspec.json.decode(sys.stdin.buffer.read())
    function = getattr(import_module(module), name)
    sys.stdout.buffer.write(msgspec.json.encode(function(*arguments)))


if __name__ == "__main__":
    _answer_parent()
