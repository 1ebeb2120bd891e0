"""Real hosts for tests. The shared ones start on first use, so give each test a session of its own."""

import io
import json
from contextlib import ExitStack
from pathlib import Path

import pytest
import zstandard

from dsh_tui.demo.host import DemoHost
from tests.support import wait_for

# They stand for the third parties' plugins.
STAND_INS = {file.stem: file for file in Path(__file__).parents[1].glob("stand_ins/*.mjs") if file.stem != "common"}


@pytest.fixture(scope="session")
def stock_host():
    with DemoHost() as host:
        yield host


@pytest.fixture(scope="session")
def plugin_host():
    """Every stand-in. The gate sends no nudges here, so a session stays as its script leaves it."""
    with DemoHost(
        [STAND_INS[name] for name in ("task-control", "supervisor", "gate", "watchdog")],
        settings={"gate": {"nudgeDelaySec": 0}},
    ) as host:
        yield host


@pytest.fixture(scope="session")
def approval_host():
    """`bash(..., sandbox_permissions="danger-full-access", justification=...)` asks for approval here."""
    with DemoHost(approvals=True) as host:
        yield host


@pytest.fixture
def start_host():
    """Start a host that this test may kill or restart. Takes the arguments of `DemoHost`, and stand-ins by name."""

    def start(plugins=(), **options):
        return stack.enter_context(DemoHost([STAND_INS.get(plugin, plugin) for plugin in plugins], **options))

    with ExitStack() as stack:
        yield start


def logged_events(host, session_id, type=None):
    """The session's events as they are on disk, read without any of the product's code."""
    logs = list(host.home.glob(f"sessions/*/{session_id}/session*.jsonl.zstd"))
    if not logs:
        return []
    frames = io.BytesIO(max(logs, key=lambda log: (len(log.name), log.name)).read_bytes())
    lines = zstandard.ZstdDecompressor().stream_reader(frames, read_across_frames=True).read().split(b"\n")
    return [event for event in map(json.loads, lines[1:-1]) if type in (None, event["type"])]


def wait_for_events(host, session_id, type, count=1):
    """Wait until the log has at least `count` events of the type, and return all of them."""
    wait_for(lambda: len(logged_events(host, session_id, type)) >= count)
    return logged_events(host, session_id, type)
