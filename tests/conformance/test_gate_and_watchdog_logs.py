"""Logs that real hosts wrote with stand-ins for the gate and the watchdog."""

import pytest

from tests.support import SHARED, needs_shared


@needs_shared
@pytest.mark.parametrize(
    ("name", "state", "reason", "children", "shown"),
    [
        ("v0-watchdog-relay-and-notice", "nudging", "undeclared-completed", ["failed-again"], "its parent was told"),
        ("v4-watchdog-not-delivered", "nudging", "undeclared-completed", ["not-delivered"], "not delivered"),
        ("v4-error", "nudging", "undeclared-error", [], "nothing is due while the host is down"),
        ("v4-gate-refused-then-complete", "complete", "declared-complete", [], "the gate did not accept what it said"),
        ("v4-half-turn", "idle", None, [], "CRASHED"),
        ("v4-human-stop", "stopped", "human-stop", [], "no reminder needed"),
        ("v4-human-stop-before-reply", "stopped", "human-stop", [], "no gate in this session"),
        ("v4-wait-crash-resume", "idle", None, [], "said that it is waiting"),
    ],
)
def test_stand_in_log(name, state, reason, children, shown, cli):
    [folder] = (SHARED / "data" / "standins" / name).glob("sessions/*/session-*")
    status = cli("status", folder, "--json").json
    assert (status["gate"]["state"], status["gate"]["reason"]) == (state, reason)
    assert [child["state"] for child in status["watchdog"]] == children
    assert shown in cli("status", folder).out
