import pytest

from dsh_tui.state.gate import GateSettings
from dsh_tui.state.gate_outlook import gate_outlook, would_revive
from tests.support.gating import gated
from tests.support.logs import Log

OK, WAITS, BLOCKS = "human say .ok ", "human wait say .ok ", "human block say .ok "
FAILS, ANSWERS = "nudge .error ", "nudge say .ok "
UNEVEN, REMINDING = {"nudge_delay_sec": 10, "nudge_interval_sec": 60}, {"blocked_remind_sec": 600}
NO_TOOLS, SUBAGENT = {"tools": False}, {"subagent": True}

# State, action, reason, unanswered/undeclared, timer, and whether the next start would revive it.
IDLE = "idle none None 0/0 not-needed"
COMPLETE = "complete none declared-complete 0/0 not-needed no"
STOPPED = "stopped none human-stop 0/0 not-needed no"
UNDECLARED = "nudging nudge undeclared-completed 0/1 30s yes"
FAILED = "nudging nudge undeclared-error 0/1 30s yes"
WAITING = "waiting poll declared-wait 0/0 300s yes"
STILL_WAITING = "waiting poll standing-wait 0/0 300s yes"
BLOCKED = "blocked remind declared-blocked 0/0 no-interval no"

CASES = [
    ("", {}, IDLE + " no"),
    ("human done say .ok", {}, COMPLETE),
    (WAITS, {}, WAITING),
    (BLOCKS, {}, BLOCKED),
    (OK, {}, UNDECLARED),
    ("human .error", {}, FAILED),
    ("human say .limit", {}, "nudging nudge undeclared-max-tokens 0/1 30s yes"),
    ("human say .user", {}, STOPPED),
    ("unread .user", {}, STOPPED),
    (OK + FAILS, UNEVEN, "nudging nudge undeclared-error 1/2 60s yes"),
    (OK + FAILS + ANSWERS, UNEVEN, "nudging nudge undeclared-completed 0/3 10s yes"),
    (OK + "nudge done say .ok", {}, COMPLETE),
    (OK + FAILS * 49, {}, "nudging nudge undeclared-error 49/50 30s yes"),
    (OK + FAILS * 50, {}, "nudging nudge undeclared-error 50/51 limit yes"),
    (OK + ANSWERS * 60, {}, "nudging nudge undeclared-completed 0/61 30s yes"),
    (OK + ANSWERS * 2, {"max_undeclared_turns": 3}, "nudging nudge undeclared-completed 0/3 limit yes"),
    ("human done- say .ok", {}, UNDECLARED),
    ("human done- done say .ok", {}, COMPLETE),
    ("human done say .ok " + OK, {}, UNDECLARED),
    ("human done say .ok notice say .ok", {}, UNDECLARED),
    (WAITS + ANSWERS, {}, STILL_WAITING),
    (WAITS + FAILS, {}, "waiting poll standing-wait 1/0 300s yes"),
    (WAITS + FAILS * 20, {}, "waiting poll standing-wait 20/0 limit yes"),
    (WAITS + "nudge done say .ok", {}, COMPLETE),
    (WAITS + "nudge block say .ok", {}, BLOCKED),
    (WAITS + OK, {}, UNDECLARED),
    (WAITS + "settled say .ok", {}, UNDECLARED),
    (WAITS + "settled wait say .ok", {}, WAITING),
    (WAITS + "partial say .ok", {}, STILL_WAITING),
    (WAITS + "quoting say .ok", {}, STILL_WAITING),
    (WAITS + "notice say .ok", {}, STILL_WAITING),
    (WAITS + "nudge cancel say .ok", {}, "nudging nudge cancelled-wait 0/1 30s yes"),
    ("human cancel- say .ok", {}, UNDECLARED),
    (WAITS + "nudge .user", {}, "stopped none human-stop 1/0 not-needed no"),
    ("human done .user", {}, STOPPED),
    (BLOCKS, REMINDING, "blocked remind declared-blocked 0/0 600s no"),
    (BLOCKS + ANSWERS, REMINDING, "blocked remind standing-blocked 0/0 600s no"),
    (BLOCKS + FAILS * 2, REMINDING | {"max_blocked_reminds": 2}, "blocked remind standing-blocked 2/0 limit no"),
    (BLOCKS + OK, {}, UNDECLARED),
    ("human wait done say .ok", {}, COMPLETE),
    ("human done .error", {}, COMPLETE),
    ("human wait? .error", {}, FAILED),
    ("human wait@ say .ok", NO_TOOLS, WAITING),
    (OK, NO_TOOLS, "idle none not-governed 0/0 not-needed no"),
    (OK + ANSWERS, NO_TOOLS, UNDECLARED),
    ("human say", NO_TOOLS, IDLE + " yes"),
    ("human say", SUBAGENT, IDLE + " no"),
    (OK + "nudge", {}, "nudging nudge undeclared-completed 1/1 30s-held yes"),
    ("human done say .ok load", {}, COMPLETE),
    ("human say .user load", {}, STOPPED),
    ("human say .crash load", {}, "nudging nudge undeclared-interrupted 0/1 30s yes"),
    ("human say .parent", SUBAGENT, "stopped none aborted-parent 0/0 not-needed no"),
    ("human say .disposed", {}, "nudging nudge undeclared-aborted 0/1 30s yes"),
    (OK, SUBAGENT, "nudging nudge undeclared-completed 0/1 30s no"),
    (OK, SUBAGENT | {"scope": "roots"}, "nudging none undeclared-completed 0/1 not-needed no"),
    (OK, {"enabled": False}, "nudging nudge undeclared-completed 0/1 disabled no"),
    (OK, {"resume_on_boot": False}, "nudging nudge undeclared-completed 0/1 30s no"),
    ("human say .legacy", {}, "stopped none aborted-legacy 0/0 not-needed no"),
    ("human say .fork", {}, IDLE + " no"),
    (BLOCKS + "settled say .ok", {}, "blocked remind standing-blocked 0/0 no-interval no"),
    (OK, SUBAGENT | {"boot_resume_include_subagents": True}, UNDECLARED),
    (OK, {"boot_resume_max_age_minutes": 2}, "nudging nudge undeclared-completed 0/1 30s no"),
]


@pytest.mark.parametrize("version", [0, 4])
@pytest.mark.parametrize(("story", "conditions", "expected"), CASES, ids=range(1, len(CASES) + 1))
def test_truth_table(story, conditions, expected, version):
    of_log = {key: value for key, value in conditions.items() if key in ("tools", "subagent")}
    settings = GateSettings(**{key: value for key, value in conditions.items() if key not in of_log})
    state = gated(story, version=version, **of_log).report().state
    gate, outlook = state.gate, gate_outlook(state, settings)
    timer = outlook.no_countdown or f"{(outlook.due_at - state.last_time) // 1000}s{'-held' * outlook.held}"
    revived = "yes" if would_revive(state, settings, state.last_time + 600_000) else "no"
    counters = f"{gate.unanswered}/{gate.undeclared}"
    assert f"{gate.state} {outlook.action} {gate.reason} {counters} {timer} {revived}" == expected


@pytest.mark.parametrize("row", range(1, len(CASES) + 1))
def test_truth_table_of_our_own_gate(row):
    """Its settings come from the log, and its timer runs from the turn's end or the session's loading."""
    story, conditions, expected = CASES[row - 1]
    of_log = {key: value for key, value in conditions.items() if key in ("tools", "subagent")}
    settings = {key: value for key, value in conditions.items() if key not in of_log}
    state = gated(story, own=settings, **of_log).report().state
    gate, outlook = state.gate, gate_outlook(state, GateSettings(enabled=False))
    started = max(state.turn.ended if state.turn else 0, state.loaded_at)
    timer = outlook.no_countdown or f"{(outlook.due_at - started) // 1000}s{'-held' * outlook.held}"
    revived = "yes" if would_revive(state, GateSettings(), state.last_time + 600_000) else "no"
    assert (
        f"{gate.state} {outlook.action} {gate.reason} {gate.unanswered}/{gate.undeclared} {timer} {revived}" == expected
    )
    assert not outlook.is_estimate


@pytest.mark.parametrize("row", [14, 16, 23])
def test_a_restart_revives_a_session_at_its_limit_only_once(row):
    story, settings, _expected = CASES[row - 1]
    state = gated(story + "load " + FAILS, own=settings).report().state
    assert not would_revive(state, GateSettings(), state.last_time + 600_000)


def test_our_timer_is_not_put_off_by_other_events():
    log = gated(OK, own={})
    due_at = log.report().gate.due_at
    assert log.title("A new name").report().gate.due_at == due_at


def test_a_turn_cut_off_before_its_first_request_is_nudged():
    log = Log().queue("Fix the cart").start().own_record("gate", {"settings": {}})
    assert log.end("aborted", cause="disposed").report().gate.due_at


def test_opening_an_old_session_does_not_wake_it():
    log = gated(OK, own={"boot_resume_max_age_minutes": 1})
    log.time += 61_000
    assert log.reload().report().gate.due_at is None


def test_an_outage_does_not_use_up_the_undeclared_turns():
    log = gated(OK + "nudge", own={"max_undeclared_turns": 2}).end("error", code="TRANSPORT")
    assert log.report().gate.due_at
    assert log.prompt("Declare", "plugin:dsh-tui", job="gate").reply().end().report().gate.no_countdown == "limit"


def test_a_record_of_a_newer_format_is_flagged_and_not_obeyed():
    report = gated(OK).own_record("gate", {"settings": {}}, version=2).report()
    assert (report.gate.is_estimate, bool(report.warnings)) == (True, True)


def test_a_person_who_types_the_gates_tag_is_still_a_person():
    gate = gated("", tools=False).turn("<task_gate_wait_settled>").report().state.gate
    assert (gate.governed, gate.unanswered) == (False, 0)


def test_the_guards_nudge_is_neither_a_person_nor_the_gate():
    gate = gated(WAITS).prompt(rpcId="dshmon-guard-nudge-1").reply().end().report().state.gate
    assert (gate.reason, gate.guard_nudges) == ("standing-wait", 1)
    log = gated("human .error", tools=False).prompt(rpcId="dshmon-guard-nudge-1").reply().end()
    assert (log.report().status, log.report().state.gate.governed) == ("done", False)
    assert log.turn().report().state.gate.guard_nudges == 0


def test_a_removed_gate_does_nothing():
    report = gated(OK).prompt().offer("bash").reply().end().report()
    assert (report.status, report.gate.action) == ("done", "none")
    assert not would_revive(report.state, GateSettings(), report.state.last_time)
