from pathlib import Path

import pytest

from dsh_tui.demo.host import DemoHost
from tests.support.controlling import log_in


@pytest.fixture(scope="session")
def _wide_gap_host():
    with DemoHost([Path(__file__).with_name("wide_gap.mjs")]) as host:
        yield host


@pytest.fixture
def gappy(_wide_gap_host, monkeypatch):
    """A stock host on which a stop easily destroys a message. Tests may restart it."""
    return log_in(_wide_gap_host, monkeypatch)
