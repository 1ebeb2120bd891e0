import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.logs import DIAMOND, Log
from tests.support.terminal import DSH_TUI, Terminal


@pytest.fixture
def log():
    log = Log().title("Cart 购物车")
    for number in range(20):
        log.turn(f"prompt {number}")
    return log.task(plan=DIAMOND).flush()


@pytest.fixture
def attach(log):
    """Attach in a pseudo-terminal and wait for the screen. `fault` names one of faulty.py."""

    def start(*arguments, fault=None, before=(), ready="prompt 19", **options):
        program = (sys.executable, Path(__file__).with_name("faulty.py"), fault) if fault else DSH_TUI
        terminal = stack.enter_context(Terminal(*before, *program, "attach", log.id, *arguments, **options))
        terminal.shows(ready)
        return terminal

    with ExitStack() as stack:
        yield start
