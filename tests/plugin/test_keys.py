"""Our keys, our commands and the guard, on a host with our plugin."""

import pytest

from dsh_tui.demo.replies import Reply, call
from dsh_tui.rules.acts import RuleContext, Rules
from dsh_tui.rules.decide import decide
from dsh_tui.store.plugin_status import running_jobs
from dsh_tui.units import now_ms
from tests.support import until, wait_for
from tests.support.controlling import HeldTool, busy_session, commands, given_to_model, log_in, started_session
from tests.support.own_plugin import requests_of, wait_for_report
from tests.support.pressing import using


@pytest.fixture
def host(own_host, monkeypatch):
    monkeypatch.setenv("DSHMON_STATE_DIR", own_host.own_folders["DSHMON_STATE_DIR"])
    return log_in(own_host, monkeypatch)


def test_the_commands_pause_resume_and_cancel_through_the_plugin(host, cli):
    later = HeldTool(host)
    session, tool = busy_session(host, later.step)
    assert cli("pause", session, "--force", "--yes").code == 0
    status = cli("status", session, "--json").json
    assert (status["status"], status["pause"]["by"], status["pause"]["needs_confirm"]) == ("paused", "plugin", True)
    assert "paused already" in cli("pause", session, "--yes").err
    assert "--rerun or --skip" in cli("resume", session, "--yes").err

    assert cli("resume", session, "--skip", "--yes", "--expect", tool.call_id).code == 0
    wait_for(later.started)
    assert cli("cancel", session, "--yes").code == 0
    assert commands(host, session) == ["/pause force", "/resume confirm skip", "/cancel"]
    assert cli("status", session, "--json").json["status"] == "stopped"


async def test_the_keys_pause_resume_stop_nudging_and_nudge(host):
    session, tool = busy_session(host, Reply("Hm."), call("Aurorix_complete"))
    async with using(host, session) as user:
        await user.can("pause")
        await user.press("p")
        await user.sees("pausing")
        tool.release()
        await user.outcome("in-effect")
        await user.sees("PAUSED")
        assert len(requests_of(host, session)) == 1
        await user.press("r")
        await user.answers("y", "/resume")

        await user.can("nudge-now")
        await user.press("Z")
        await user.answers("y", "/gate stop")
        await user.press("I")
        await user.answers("y", "/gate nudge")
        await until(lambda: "[dsh-tui gate]" in given_to_model(host, session))


def test_the_guard_leaves_alone_what_the_plugin_drives(host):
    session = started_session(host, Reply("Half", max_tokens=True), event="turn/end")
    report = wait_for_report(host, session, lambda report: report.state.turn.end)
    assert {"gate", "watchdog"} <= report.surroundings.plugin_jobs == running_jobs(host.home)
    assert decide(report, Rules(), RuleContext(now_ms(), 0, held=True)) == []
