"""What is a loop, and above all what is not."""

import pytest

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput
from dsh_tui.actions.table import ACTIONS, offer_for
from dsh_tui.host.link_state import ConnectionStatus, LinkState
from dsh_tui.rules.runaway import loop_act
from dsh_tui.store.waivers import add_waivers
from tests.support.logs import GATE_TOOLS, Log

PYTEST = """\
tests/test_cart.py:{line}: in test_total
    assert total() == 20
E   assert {got} == 20
{padding} 1 failed, 3 passed in {seconds}s {padding}
[exit code: 1]"""


def run(log, command="git status", output="nothing to commit", description="Look"):
    return log.call("bash", command=command, description=description).result(output)


def edit(log, number):
    return log.call("edit", file_path="cart.py", old_string=str(number), new_string=str(number + 1)).result("Edited")


def fail(log, number, got=19.99, command="pytest -q"):
    output = PYTEST.format(line=10 + number, got=got, seconds=number * 3.07, padding="=" * (30 - number))
    return run(log, command, output)


def times(count, *moves):
    log = Log().prompt()
    for number in range(count):
        for move in moves:
            move(log, number)
    return log


def same(log, number):
    return run(log, description=f"Look, for the {number}th time")


def goal_round(log, _number, end="completed"):
    if log.turn_number == 1:
        log.end().add("goal/change", operation="create", goal={"phase": "active", "objective": "Ship"})
    return log.prompt("Round", "goal").reply("Still waiting.").end(end)


def report(log):
    with log.held():
        return log.report()


def loop(log):
    need = report(log).need("loop")
    return need and report(log).reason


LOOPS = {
    "one call": (5, [same], "the same call gave the same result 5 times: git status"),
    "a cycle": (
        5,
        [same, lambda log, _: log.call("read", file_path="cart.py").result("total = 1")],
        "the same calls gave the same results 5 times round: git status · read cart.py",
    ),
    "one failure": (8, [edit, fail], "the same command failed in the same way 8 times: pytest -q"),
    "one failure behind a pipe": (
        8,
        [edit, lambda log, number: run(log, "pytest | tail", f"1 failed in 0.{number}s")],
        "the same command failed in the same way 8 times: pytest | tail",
    ),
    "idle rounds": (10, [goal_round], "10 rounds in a row made no tool call"),
}


@pytest.mark.parametrize("case", LOOPS)
def test_a_loop_is_named_at_its_count_and_not_before(case):
    count, moves, reason = LOOPS[case]
    assert loop(times(count - 1, *moves)) is None
    assert loop(times(count, *moves)) == reason
    now = report(times(count, *moves))
    assert (now.status, now.plain_reason) == ("needs-you", reason.partition(":")[0])


def slowly(log, _number):
    log.call("bash", command="./until-ready")
    log.time += 60_000
    log.result("not yet")


def in_a_program(log, number):
    program = log.call("run_code", code=str(number)).call_id
    for turn in range(6):
        dispatch = {"subCallId": f"{number}.{turn}", "name": "bash", "arguments": {"command": "ls"}}
        log.add("tool/ptc-dispatch-start", **dispatch).add("tool/ptc-dispatch", **dispatch, content=[])
    if number < 19:
        log.call_id = program
        log.result(str(number))


def standing_wait(log, number):
    if number == 0:
        log.offer(*GATE_TOOLS).call("Aurorix_wait").result("Accepted").end()
    log.prompt("<task_gate_poll>", "task-gate").reply("Still building.").end()


NOT_LOOPS = {
    "a poll that sleeps": [lambda log, _: run(log, "sleep 30; curl -f localhost", "refused\n[exit code: 7]")],
    "a poll with a sleep between": [
        lambda log, _: run(log, "curl -f localhost", "refused\n[exit code: 7]"),
        lambda log, _: run(log, "sleep 30", ""),
    ],
    "a poll that waits": [lambda log, _: log.call("job_output", job_id="1", wait=True).result("running")],
    "a call that blocks": [slowly],
    "output that grows": [lambda log, number: run(log, "cat build.log", "line\n" * 2000 + "line\n" * number)],
    "failures that change": [edit, lambda log, number: fail(log, number, got=number)],
    "a passing check between edits": [edit, same],
    "a search that finds nothing": [edit, lambda log, _: run(log, "grep -r TODO .", "[exit code: 1]")],
    "a program's own loop": [in_a_program],
    "a scheduled check": [lambda log, _: log.end().prompt("Check", "schedule"), same],
    "rounds in an outage": [lambda log, number: goal_round(log, number, "error")],
    "a gate's checks on a wait": [standing_wait],
}


@pytest.mark.parametrize("case", NOT_LOOPS)
def test_not_a_loop(case):
    assert report(times(20, *NOT_LOOPS[case])).state.loops.loop is None


RECOVERIES = {
    "it passes": lambda log: run(log, "pytest -q", "4 passed"),
    "it fails another way": lambda log: fail(log, 1, got=21),
    "it moves on": lambda log: [edit(log, number) for number in range(100, 150)],
    "a person writes": lambda log: log.queue("Try rounding").deliver(),
    "its turn ends": lambda log: log.reply("I give up.").end(),
}


@pytest.mark.parametrize("case", RECOVERIES)
def test_a_loop_that_is_over_needs_nobody(case):
    log = times(9, edit, fail)
    RECOVERIES[case](log)
    assert loop(log) is None


def test_a_loop_calls_once_and_can_be_let_be():
    log = times(8, edit, fail)
    first = report(log).need("loop")
    later = report(edit(fail(edit(log, 8), 8), 9)).need("loop")
    assert (later.expect, later.since, later.reason != first.reason) == (first.expect, first.since, True)
    add_waivers(log.id, [first.expect])
    assert (report(log).status, loop_act(report(log))) == ("working", None)


def test_a_subagents_loop_is_its_parents_need():
    root = Log().turn()
    child = root.child().prompt()
    for number in range(5):
        same(child, number).flush()
    with child.held():
        assert loop(root) == "in a subagent, the same call gave the same result 5 times: git status"
        assert loop_act(report(root)).target.id == child.id


@pytest.mark.parametrize(("goes_on", "count"), [([same], 3), ([lambda log, _: edit(log, 1), *[same] * 5], 6)])
def test_it_is_steered_once_and_paused_if_it_goes_on(goes_on, count):
    log = times(5, same)
    steer = loop_act(report(log))
    assert (steer.kind, "keep repeating `git status`" in steer.text) == ("steer", True)
    assert loop_act(report(log.queue(steer.text, target="next-step", rpcId=steer.request_id))) is None
    log.deliver("next-step")
    acts = [loop_act(report(goes_on[number % len(goes_on)](log, number))) for number in range(count)]
    assert [act and (act.kind, act.cause) for act in acts] == [*[None] * (count - 1), ("pause", "loop")]


def test_the_question_about_a_loop_holds_still_while_the_loop_goes_on():
    def terms(log):
        link = LinkState(ConnectionStatus.CONNECTED, loaded=True, commands=(), running=True)
        offer = offer_for(ACTIONS["approve"], ActionContext(report(log), link), ActionInput())
        assert [choice.key for choice in offer.choices] == ["y", "p", "d"]
        return offer.terms

    log = times(5, same)
    before = terms(log)
    assert terms(same(log, 6)) == before
