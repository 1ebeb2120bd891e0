import json
import subprocess
import sys
from dataclasses import replace

import pytest

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, Form, FormAnswer, Option
from dsh_tui.actions.steps import Answer, Receipt, Sent
from dsh_tui.actions.table import ACTIONS, is_offered, offer_for
from dsh_tui.errors import Problem
from dsh_tui.host.abilities import DSH_0_1_0
from dsh_tui.host.link_state import ConnectionStatus, LinkState
from dsh_tui.host.models import HostCommand, PendingRequest
from dsh_tui.log.events import Header
from dsh_tui.log.home import Home
from dsh_tui.log.shapes import Goal
from dsh_tui.sessions.live import HostSetup
from dsh_tui.sessions.third_party import has_first_task_control
from dsh_tui.state.pause import ControlPause
from dsh_tui.state.report import Surroundings
from dsh_tui.state.session import Call, CutCall, SessionState, Turn
from dsh_tui.state.status import assess
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import Task

CONTROL = ("pause", "resume", "cancel")
EVERY = (*CONTROL, "task", "goal")
CUT = [CutCall(Call("call_1", "bash"), started=True)]
UNSAFE = HostSetup(first_task_control=True)


def context(commands=(), *, running=True, task=None, goal=None, control=None, tool=True, setup=HostSetup(), **link):  # noqa: B008
    state = SessionState(header=Header(id="s", version=4), events=1, turns=1)
    state.turn = Turn(1, 0, end=None if running else "completed")
    state.open_calls = {"call_1": Call("call_1", "bash")} if running and tool else {}
    state.goal = goal and Goal(phase=goal)
    if task:
        state.supervisor.tasks["T"], state.supervisor.armed = TaskHistory(Task("T", 3, task), 0, 0), True
    listed = None if commands is None else tuple(HostCommand(name=name) for name in commands)
    report = assess("s", state, Surroundings(live=link.pop("live", listed is not None), control=control), [], 0)
    link = {"loaded": listed is not None, "commands": listed, "running": running} | link
    return ActionContext(report, LinkState(ConnectionStatus.CONNECTED, **link), setup)


def offer(action_id, now, *texts):
    return offer_for(ACTIONS[action_id], now, ActionInput(forms=tuple(map(FormAnswer, texts))))


def sends(action_id, now, *texts):
    return [step.text for step in offer(action_id, now, *texts).choices[0].steps]


@pytest.mark.parametrize(
    ("now", "pause", "force", "cancel"),
    [
        (context(EVERY, task="active"), "/task pause T 3", "/task pause T 3", ["/task pause T 3"]),
        (context(EVERY, task="complete"), "/pause", "/pause force", ["/cancel"]),
        (context(CONTROL, task="active"), "/pause", "/pause force", ["/cancel"]),
        (context(EVERY, goal="active"), "/pause", "/pause force", ["/goal pause", "/cancel"]),
        (context(EVERY, setup=HostSetup("safe-stop")), "/pause safe wait", "/pause force", ["/cancel"]),
        (context(EVERY, setup=UNSAFE, abilities=DSH_0_1_0), "/pause", "/pause force", ["/cancel"]),
        (context(EVERY, setup=UNSAFE), "at the next model request: session/cancel", "session/cancel", ["/cancel"]),
        (
            context(["goal"], goal="active"),
            "at the next model request: /goal pause; session/cancel",
            "/goal pause; session/cancel",
            ["/goal pause", "session/cancel"],
        ),
        (context(), "at the next model request: session/cancel", "session/cancel", ["session/cancel"]),
    ],
)
def test_which_pause_is_used(now, pause, force, cancel):
    assert (sends("pause", now), sends("force-pause", now), sends("cancel", now)) == ([pause], [force], cancel)
    assert offer("force-pause", now).ask
    assert offer("cancel", now).ask


def test_a_pause_asks_only_where_it_cuts_work_short():
    assert not offer("pause", context()).ask
    assert not offer("pause-stop", context()).ask
    assert not offer("pause", context(EVERY, task="active", running=False)).ask
    assert offer("pause-stop", context(tool=False)).ask
    assert offer("pause", context(EVERY, task="active")).ask
    assert offer("pause", context(EVERY, task="awaiting-approval", running=False)).ask


def test_a_turn_that_began_after_a_plugins_pause_is_stopped_another_way():
    now = context(EVERY, task="paused", control=ControlPause(False, [], 0))
    assert sends("force-pause", now) == ["session/cancel"]


NOT_NOW = "The task does not take"
# Why an action is refused on a cold session that is paused, and whose plan awaits approval.
REFUSED_WHEN_COLD = {
    **dict.fromkeys(("pause", "force-pause", "pause-wait", "pause-stop", "pause-force"), "paused already"),
    **dict.fromkeys(("task-resume", "task-on", "task-auto-approve-off", "task-finish-without-review"), NOT_NOW),
    **dict.fromkeys(("task-retry-review", "task-restart-review", "task-skip-review"), NOT_NOW),
    **dict.fromkeys(("nudge-now", "stop-nudging"), "gate is not at work"),
    "continue-subagent": "No subagent has stopped",
    "stop-subagent": "No subagent that can be stopped",
    "let-lost-go": "No message has been lost",
    "queue": "No message is waiting",
    "job": "it has no jobs",
    "schedule": "Nothing is scheduled",
    "task-revise": "cannot send a plan back",
    "task-new": "current task is unfinished",
    "task-draft": "no draft",
    "repair-propose": "Only a complete task",
    "repair-decide": "No repair is proposed",
    "default-wait": "already the default",
}
READS_THE_LOG = {"fork": "session/fork", "export": "GET /api/session.export"}


@pytest.mark.parametrize("action_id", [action.id for action in ACTIONS.values() if action.offer])
def test_no_action_does_more_to_a_cold_session_than_load_it(action_id):
    now = context(None, running=False, task="awaiting-approval", control=ControlPause(True, CUT, 0))
    if action_id in REFUSED_WHEN_COLD:
        with pytest.raises(Problem, match=REFUSED_WHEN_COLD[action_id]):
            offer(action_id, now)
    elif action_id == "budget":
        assert sends(action_id, now, "5") == ["nothing to the host; this session's budget becomes $5.00"]
    else:
        assert sends(action_id, now) == [READS_THE_LOG.get(action_id, "commands/list")]


@pytest.mark.parametrize(
    ("now", "offered"),
    [
        (context(), {"pause", "force-pause", "cancel"}),
        (context(running=False), set()),
        (context(CONTROL, running=False, control=ControlPause(True, CUT, 0)), {"resume"}),
    ],
)
def test_a_status_alone_hints_at_no_key_that_the_session_would_refuse(now, offered):
    by_status = [action for action in ACTIONS.values() if action.likely is not None]
    assert {action.id for action in by_status if is_offered(action, now.report.status)} == offered
    assert all(is_offered(ACTIONS[action_id], now) for action_id in offered)


@pytest.mark.parametrize(
    ("now", "reason"),
    [
        (context(None, live=True), "Another process holds"),
        (context(None, live=True, setup=HostSetup(headless=True)), "headless"),
        (context(None, abilities=DSH_0_1_0), "no lock"),
        (context()._replace(link=LinkState()), "Still connecting"),
    ],
)
def test_why_nothing_can_be_sent(now, reason):
    with pytest.raises(Problem, match=reason):
        offer("say", now)


def test_a_call_that_the_log_does_not_show_can_only_be_denied():
    now = context(pending=(PendingRequest.model_validate({"id": "r", "sessionId": "s", "callId": "call_2"}),))
    assert [choice.key for choice in offer("approve", now).choices] == ["d"]
    shown = replace(now.link, pending=(now.link.pending[0].model_copy(update={"tool_call_id": "call_1"}),))
    assert [choice.key for choice in offer("approve", now._replace(link=shown)).choices] == ["y", "d"]


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        (" /task  approve ", "/task approve T 3"),
        ("task approve T 3", "/task approve T 3"),
        ("/task", "/task status"),
        ("/resume confirm  skip", "/resume confirm skip"),
        ("/goal Two  words", "/goal Two  words"),
    ],
)
def test_typed_commands_that_go(typed, sent):
    assert sends("command", context(EVERY, task="awaiting-approval"), typed) == [sent]


@pytest.mark.parametrize(
    "typed",
    [
        *("/task help", "/task Approve", "/task\nhelp", "/task\u3000plan", "/task build a shop", "/task skip-review"),
        *("/task approve T 2", "/task status now", "/task edit", "/task new Another", "/task resume"),
        *("/resume confirm skpi", "/resume skip", "/resume confirm", "/pause froce", "/Pause", "/", "/nothing"),
    ],
)
def test_typed_commands_that_do_not(typed):
    with pytest.raises(Problem):
        offer("command", context(EVERY, task="awaiting-approval"), typed)


def test_the_unsafe_resume_cannot_be_typed_either():
    now = context(EVERY, running=False, control=ControlPause(True, CUT, 0), setup=UNSAFE)
    assert sends("resume", now)[0] == "/cancel"
    with pytest.raises(Problem, match="stop the log"):
        offer("command", now, "/resume confirm skip")


@pytest.mark.parametrize(
    ("installed", "wanted", "unsafe"),
    [("0.1.0", "*", True), ("0.1.1", "^0.1.0", False), (None, "^0.1.0", True), (None, "0.2.0", False)],
)
def test_the_plugins_version_is_read_from_the_profile(tmp_path, installed, wanted, unsafe):
    package = tmp_path / "profiles/web/node_modules/dsh-task-control"
    package.mkdir(parents=True)
    (package / "package.json").write_text(json.dumps({"version": installed}))
    (package.parents[1] / "package.json").write_text(json.dumps({"dependencies": {"dsh-task-control": wanted}}))
    assert has_first_task_control(Home(tmp_path)) is unsafe


def test_the_table_is_cheap_to_import():
    code = (
        "import sys, dsh_tui.actions.session_controller; print({'aiohttp', 'pydantic', 'textual'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_resume_that_task_control_had_no_pause_for_has_lapsed():
    now = context(CONTROL, running=False, control=ControlPause(True, CUT, 0))
    (step,) = offer("resume", now).choices[0].steps
    assert step.outcome(now, None, Receipt("id", "no paused task to resume")).stage == "lapsed"


def test_an_answer_that_came_after_its_questions_time_has_lapsed():
    now = context(running=False)
    now.state.last_seq = 9
    sent = Sent("Answer", (), before=now)
    step = Answer("request", (), "SQLite", "call_1")
    assert step.outcome(now, sent, Receipt()).stage == "in-effect"
    now.state.open_questions["call_1"] = Call("call_1", "ask_user_question")
    assert step.outcome(now, sent, Receipt()).stage == "lapsed"


def test_numbers_name_options_only_where_no_label_is_a_number():
    assert Form(options=(Option("a", "None"), Option("b", "Many"))).read("2") == FormAnswer(selected=("b",))
    assert Form(options=(Option("a", "3"), Option("b", "5"))).read("2") == FormAnswer("2")
