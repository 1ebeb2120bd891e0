from contextlib import nullcontext

import pytest

from dsh_tui.rules.acts import Act, RuleContext, Rules
from dsh_tui.rules.decide import decide
from dsh_tui.state.pause import OwnPause
from dsh_tui.store.pauses import write_own_pause
from tests.support.fleets import archive
from tests.support.logs import GATE_TOOLS, START, Log

HOUR = 3_600_000


def decided(log, *, held=True, locked=None, started=START, later=0, held_at=0, **rules):
    with log.held() if (held if locked is None else locked) else nullcontext():
        return decide(log.report(), Rules(**rules), RuleContext(log.time + later, started, held, held_at))


def kinds(log, **options):
    return [item.kind if isinstance(item, Act) else "remark" for item in decided(log, **options)]


def delays(log, **options):
    return [((act.due - act.since) // 1000, act.revival) for act in decided(log, **options)]


def failed(**options):
    return Log(**options).turn(end="error")


def obeyed(log):
    """The turn that the guard's one act starts."""
    [act] = decided(log, open_todos=True)
    return log.prompt(act.text, rpcId=act.request_id).reply()


def with_todos(log):
    todos = [{"content": status.upper(), "status": status} for status in ("completed", "in_progress", "pending")]
    return log.add("todo/write", todos=todos)


@pytest.mark.parametrize(
    "code",
    ["SERVER", "RATE_LIMIT", "STREAM_CLOSED", "TRANSPORT", "EMPTY_RESPONSE", "TIMEOUT", "LLM_STREAM_IDLE_TIMEOUT"],
)
def test_a_passing_error_is_nudged_with_the_open_todos(code):
    [act] = decided(with_todos(Log().prompt()).end("error", code=code))
    assert (act.kind, act.due - act.since, act.revival) == ("nudge", 30_000, False)
    assert act.text.endswith("Open todos:\n- IN_PROGRESS\n- PENDING")


@pytest.mark.parametrize("code", ["AUTH", "INVALID_REQUEST", ""])
def test_any_other_error_is_only_reported(code):
    assert kinds(Log().prompt().end("error", code=code)) == ["remark"]


@pytest.mark.parametrize("end", ["completed", "aborted", "blocked", "forked", "novel"])
def test_other_endings_are_left(end):
    assert kinds(with_todos(Log()).turn(end=end)) == []


def test_open_todos_are_an_option():
    assert kinds(Log().turn(), open_todos=True) == []
    assert kinds(with_todos(Log()).turn(), open_todos=True) == ["nudge"]
    assert kinds(with_todos(Log()).turn().add("job/registered", jobId="build"), open_todos=True) == []


@pytest.mark.parametrize(
    ("end", "waits"),
    [("error", [30, 60, 120, 240, 480]), ("completed", [30, 60, 120, 240, 480]), ("max-tokens", [30, 60])],
)
def test_nudges_double_and_run_out_though_the_model_replies(end, waits):
    log = with_todos(Log()).turn(end=end)
    for wait in waits:
        assert delays(log, open_todos=True) == [(wait, False)]
        obeyed(log).end(end)
    assert kinds(log, open_todos=True) == ["remark"]
    assert delays(log.turn(end=end), open_todos=True) == [(30, False)]


def test_an_outage_of_hours_uses_up_no_nudges():
    log = Log().prompt().end("error", code="TRANSPORT")
    for wait in [30, 60, 120, 240, *[480] * 20]:
        assert delays(log) == [(wait, False)]
        obeyed(log).end("error", code="TRANSPORT")
    assert delays(obeyed(log).end("error", code="SERVER")) == [(30, False)]


def test_a_nudge_quotes_a_steer_that_the_crash_took():
    log = Log().prompt().call().queue("Do not touch prod", target="next-step").result()
    log.add("agent/inbox/spliced", target="next-step", start=0, removedCount=1).end("interrupted").reload()
    assert "Do not touch prod" in decided(log)[0].text
    assert obeyed(log).report().state.inbox.lost() == []


def test_no_nudge_goes_while_a_steer_may_have_been_withdrawn_or_lost():
    log = Log().prompt().call().queue("Drop the table", target="next-step")
    log.add("agent/inbox/spliced", target="next-step", start=0, removedCount=1, outcome="canceled")
    assert kinds(log, held=False) == kinds(log.end("interrupted").reload()) == ["remark"]


def test_a_headless_run_is_taken_over_only_when_it_is_named():
    log = Log().prompt(rpcId="")
    assert kinds(log, held=False) == ["remark"]
    assert kinds(log, held=False, headless=True) == ["nudge"]
    assert kinds(log.end().prompt("Go on, from the web page"), held=False) == ["nudge"]


def test_a_workflows_child_is_left_to_its_script():
    root = Log().prompt()
    child = root.child().turn(end="max-tokens")
    assert kinds(root) == ["continue"]
    assert (
        kinds(
            root.add("tool-workflow/run-start", runId="run").add(
                "tool-workflow/agent-start", runId="run", seq=1, childId=child.id
            )
        )
        == []
    )


def test_the_guards_notice_does_not_renew_the_nudges():
    log = obeyed(failed()).end().prompt(rpcId="dshmon-guard-notice-child").end("error")
    assert delays(log) == [(60, False)]


def test_a_nudge_that_is_queued_is_not_repeated():
    log = failed()
    assert kinds(log.queue("Go on", rpcId=decided(log)[0].request_id)) == []


def test_a_persons_message_cancels_a_nudge_even_if_withdrawn():
    log = failed().queue("Wait")
    assert kinds(log) == []
    assert kinds(log.add("agent/inbox/spliced", target="next-turn", start=0, removedCount=1)) == []


def goal(phase):
    return lambda log: log.add("goal/change", operation="create", goal={"phase": phase})


HANDS_OFF = {
    "stopped": lambda log: log.turn(end="aborted"),
    "stopped, then woken by a notice": lambda log: log.turn(end="aborted").prompt("x", "tool-jobs").end("error"),
    "pause asked of us": lambda log: write_own_pause(log.id, OwnPause(1, "force", log.time, "sent")),
    "goal paused": goal("paused"),
    "goal blocked": goal("blocked"),
    "approval": lambda log: log.prompt().call().add("approval/asked", id="a", callId=log.call_id),
    "question": lambda log: log.prompt().call("ask_user_question"),
    "supervised": lambda log: log.task().prompt("Go on", "task-supervisor").end("max-tokens"),
    "archived": archive,
    "damaged": lambda log: log.pending.append(b"not json\n"),
}


@pytest.mark.parametrize("held", [True, False])
@pytest.mark.parametrize("case", HANDS_OFF)
def test_hands_off_a_session_and_its_children(case, held):
    log = failed()
    log.child().turn(end="max-tokens")
    assert kinds(log, held=held) == ["continue", "nudge"]
    HANDS_OFF[case](log)
    assert kinds(log, held=held) == []


@pytest.mark.parametrize("drive", [goal("active"), lambda log: log.offer(*GATE_TOOLS)], ids=["goal", "gate"])
def test_a_driven_session_gets_no_message_and_is_not_loaded(drive):
    log = drive(failed())
    child = log.child().turn(end="max-tokens")
    assert (kinds(log), kinds(log, held=False)) == (["continue"], [])
    child.prompt(rpcId="dshmon-guard-continue-1").end("error").flush()
    assert kinds(log) == ["remark"]


def test_a_gate_that_is_off_or_gone_drives_nothing():
    assert kinds(failed().offer(*GATE_TOOLS).offer("bash")) == ["nudge"]
    log = failed().offer(*GATE_TOOLS)
    (log.home / "cordis.patch.yml").write_text("- {id: task-gate, disabled: true}")
    assert kinds(log) == ["nudge"]


def test_a_running_child_will_wake_its_parent():
    log = failed()
    log.child().prompt().flush()
    assert (kinds(log), kinds(log, held=False)) == ([], ["nudge"])


def test_a_fork_is_not_nudged_for_the_turn_it_inherited():
    assert kinds(failed(createdAt=START + HOUR), later=HOUR) == []


def test_the_boot_rules():
    boot = [(120, True)]
    assert delays(failed(), started=START + HOUR) == delays(failed(), held=False) == boot
    assert delays(Log().prompt(), held=False) == delays(Log().turn(end="interrupted")) == boot
    assert delays(failed().reload()) == [(121, True)]
    assert kinds(Log().prompt()) == []
    assert (kinds(failed(), later=12 * HOUR), kinds(failed(), later=12 * HOUR + 1)) == (["nudge"], [])


def test_opening_an_old_session_does_not_make_it_new():
    log = failed()
    log.child().turn(end="max-tokens")
    log.time += 13 * HOUR
    assert kinds(log.reload()) == []


def test_a_session_that_another_process_holds_is_left():
    assert kinds(failed(), held=False, locked=True) == ["remark"]
    assert kinds(Log().prompt(), held=False, locked=True) == []


def test_without_locks_a_log_that_a_stranger_wrote_is_never_loaded():
    log = Log(version=0).prompt()
    assert kinds(log, held=False, later=HOUR) == ["remark"]
    assert kinds(log, held=False, held_at=log.time) == kinds(log, held=False, started=log.time) == ["nudge"]


def test_a_child_is_continued_once_and_its_parent_told_once():
    root = Log().turn()
    child = root.child().turn(end="max-tokens")
    [act] = decided(root)
    assert (act.kind, act.target.id, act.due - act.since) == ("continue", child.id, 3000)
    assert delays(root, started=START + HOUR) == [(120, True)]
    child.prompt(rpcId=act.request_id).flush()
    with child.held():
        assert kinds(root) == []
    [notice] = decided(root)
    assert "the host stopped before it had finished" in notice.text
    child.end("max-tokens").flush()
    [notice] = decided(root)
    assert (notice.kind, notice.target.id, child.id in notice.text) == ("notice", root.id, True)
    root.queue(notice.text, rpcId=notice.request_id)
    child.turn(end="max-tokens")
    assert kinds(root) == []


@pytest.mark.parametrize(
    ("mode", "end"),
    [("one-shot", "max-tokens"), (None, "max-tokens")]
    + [("continuable", end) for end in ("error", "aborted", "blocked", "interrupted", "completed")],
)
def test_children_that_are_never_continued(mode, end):
    root = Log().turn()
    root.child(mode=mode).turn(end=end)
    assert kinds(root) == []


def test_the_real_watchdog_keeps_a_child_it_continued_but_not_one_it_could_not():
    root = Log().turn()
    child = root.child().turn(end="max-tokens")
    root.prompt("It could not be delivered", "subagent-watchdog", form="notice", senderSessionId=child.id).end()
    assert kinds(root) == ["continue"]
    child.prompt("Go on", "subagent-watchdog", form="relay").end("max-tokens").flush()
    assert kinds(root) == []


def test_the_real_gate_has_the_first_turn_with_a_child():
    root = Log().turn()
    root.child().offer(*GATE_TOOLS).turn(end="max-tokens")
    assert delays(root) == [(33, False)]


def test_a_nested_child_needs_a_loaded_root_and_a_parent_that_was_not_stopped():
    root = Log().turn()
    middle = root.child().prompt().flush()
    middle.child().turn(end="max-tokens")
    assert (kinds(root), kinds(root, held=False)) == (["continue"], [])
    middle.end("aborted").flush()
    assert kinds(root) == []
