"""When a budget is a need, and what the rules then do."""

import pytest

from dsh_tui.actions.budgets import unenforced
from dsh_tui.errors import UsageProblem
from dsh_tui.log.home import Home
from dsh_tui.rules.runaway import budget_act
from dsh_tui.sessions.day_spend import DaySpend
from dsh_tui.state.pause import OwnPause
from dsh_tui.store.budgets import day_name, parse_usd, write_budget
from dsh_tui.store.folders import write_private
from dsh_tui.store.guards import GuardPost, on_duty, write_post
from dsh_tui.store.pauses import write_own_pause
from dsh_tui.store.settings import load_settings, settings_path
from dsh_tui.units import now_ms
from dsh_tui.when import parse_when
from tests.support.logs import Log


def configure(budget):
    write_private(settings_path(), f"[prices.priced]\ninput = 1\noutput = 0\n[budget]\n{budget}".encode())


def spending(log, usd, model="priced"):
    return log.prompt().add("request/context", model=model).reply(tokens=(int(usd * 1e6), 0)).flush()


def report(log):
    with log.held():
        return log.report()


def test_a_sessions_budget_counts_its_subagents_and_can_be_set_for_it_alone():
    configure("session = 2")
    log = spending(Log(), 1.5)
    assert (report(log).status, budget_act(report(log))) == ("working", None)
    spending(log.child(), 0.5).end().flush()
    assert (report(log).status, report(log).reason) == ("needs-you", "it has spent ~$2.00 of its budget of $2.00")
    assert budget_act(report(log)).cause == "budget"
    write_budget(log.id, 3)
    assert report(log).status == "working"


def test_a_session_that_has_finished_needs_nobody():
    configure("session = 1")
    assert report(spending(Log(), 5).end()).status == "done"


def test_a_pause_at_the_budget_calls_until_it_is_resumed():
    configure("session = 1")
    log = spending(Log(), 5).end("aborted")
    write_own_pause(log.id, OwnPause(1, "safe-stop", log.time, "sent", cause="budget"))
    assert (report(log).need("budget").expect, budget_act(report(log))) == ("budget:session:1", None)
    write_budget(log.id, 9)
    assert "has room again" in report(log).reason


def test_the_days_budget_counts_every_session_and_only_today():
    configure("day = 3")
    now = now_ms()
    midnight = parse_when("today", now)
    overnight = spending(Log(start=midnight - 3_600_000), 50).end("aborted")
    write_own_pause(overnight.id, OwnPause(1, "force", overnight.time, "sent"))
    first = spending(Log(start=midnight), 2)
    assert not DaySpend(Home(first.home)).check(now)
    second = spending(Log(start=midnight), 1)
    assert DaySpend(Home(first.home)).check(now)
    assert [report(log).status for log in (overnight, first, second)] == ["paused", "needs-you", "needs-you"]
    assert report(first).reason == "~$3.00 of the day's budget of $3.00 is spent"
    write_budget(day_name(now), 4)
    assert report(first).status == "working"


def test_it_says_when_nothing_would_enforce_a_budget(cli):
    configure("session = 2")
    log = spending(Log(), 1)
    assert "Nothing is running that would enforce" in cli("status", log.id).out
    with on_duty() as path:
        write_post(path, GuardPost(str(log.home), ["another session"]))
        assert "Nothing is running" in unenforced(report(log))
        write_post(path, GuardPost(str(log.home), None))
        assert unenforced(report(log)) is None
        assert "mystery spends is not counted" in unenforced(report(spending(log.end(), 1, "mystery")))
    assert "Nothing is running" in unenforced(report(log))


@pytest.mark.parametrize("amount", ["0", "-1", "nan", "inf", '"five"'])
def test_a_budget_must_be_an_amount(amount):
    configure(f"day = {amount}")
    with pytest.raises(UsageProblem, match="budget"):
        load_settings()
    with pytest.raises(UsageProblem, match="above zero"):
        parse_usd(amount)
