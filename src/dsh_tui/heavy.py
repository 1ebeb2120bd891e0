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
from typing import TypeVar, get_type_hints

import msgspec

T = TypeVar("T")
# For each module. What is needed more often, as by a log that names thousands of models, is worth importing.
_MOST_PROCESSES = 12

_keeps_libraries_out = False
_processes: Counter[str] = Counter()


def keep_libraries_out() -> None:
    global _keeps_libraries_out
    _keeps_libraries_out = True


def call_heavy(function: Callable[..., T], *arguments: object) -> T:
    """Call a function that imports its own libraries. The arguments and the result may travel as JSON."""
    import subprocess  # most commands never get here

    module = function.__module__
    if _keeps_libraries_out and _processes[module] < _MOST_PROCESSES:
        _processes[module] += 1
        question = msgspec.json.encode([module, function.__name__, arguments])
        # -P keeps the working directory, which may be an agent's, off the import path.
        command = [sys.executable, "-P", "-m", __name__]
        # On a busy machine numpy's threads spend far longer waiting for each other than the work takes.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        with suppress(OSError, msgspec.DecodeError):
            printed = subprocess.run(command, input=question, capture_output=True, env=environment, check=False).stdout
            answer: T = msgspec.json.decode(printed, type=get_type_hints(function)["return"])
            return answer
    return function(*arguments)


def _answer_parent() -> None:
    module, name, arguments = msgspec.json.decode(sys.stdin.buffer.read())
    function = getattr(import_module(module), name)
    sys.stdout.buffer.write(msgspec.json.encode(function(*arguments)))


if __name__ == "__main__":
    _answer_parent()
