from contextlib import closing

import pytest
import watchfiles

from dsh_tui.log.home import Home
from dsh_tui.sessions import scanner as scanner_module
from dsh_tui.sessions.scanner import Scanner, sight
from tests.support import wait_for
from tests.support.logs import Log


@pytest.fixture
def logs():
    """A home in which no lock shows, the oldest session first."""
    logs = [Log(version=0) for _number in range(400)]
    wait_for(lambda: sight(logs[-1].session).stamps)
    return logs


def test_with_hints_a_poll_touches_few_sessions_and_still_sees_any_that_wakes(logs, monkeypatch):
    looked_at = []
    stamp_of = scanner_module.stamp_of
    monkeypatch.setattr(scanner_module, "stamp_of", lambda path: looked_at.append(path) or stamp_of(path))
    monkeypatch.setattr(scanner_module, "SWEPT", 0)

    def is_cheap():
        looked_at.clear()
        return scanner.poll().changed == [] and len(looked_at) < len(logs) / 4

    with closing(Scanner(Home(logs[0].home))) as scanner:
        scanner.poll()
        scanner.watch_home()
        wait_for(is_cheap)
        logs[0].turn()
        assert wait_for(lambda: scanner.poll().changed) == [logs[0].session]


def test_with_the_watch_limit_used_up_two_polls_reach_every_session(logs, monkeypatch):
    def refuse(*_paths, **_options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    with closing(Scanner(Home(logs[0].home))) as scanner:
        scanner.poll()
        scanner.watch_home()
        woken = {log.turn().session for log in logs[::7]}
        assert {*scanner.poll().changed, *scanner.poll().changed} == woken


def test_where_hints_never_come_the_sweep_reaches_every_session(logs, monkeypatch):
    def silent(*_paths, stop_event, **_options):
        yield set()
        stop_event.wait()

    monkeypatch.setattr(watchfiles, "watch", silent)
    with closing(Scanner(Home(logs[0].home))) as scanner:
        scanner.watch_home()
        wait_for(lambda: scanner.poll() and scanner._hints_worked)
        logs[0].turn()
        assert {session for _poll in range(11) for session in scanner.poll().changed} == {logs[0].session}
