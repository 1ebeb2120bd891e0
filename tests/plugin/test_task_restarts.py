"""A task goes on unaided while its host and the plugin's process are killed."""

import os
import random
import signal
import threading
import time
from collections import Counter
from dataclasses import replace

import psutil
import pytest

from dsh_tui.demo.replies import bash, call
from dsh_tui.demo.task_model import TaskModel
from tests.support import wait_for
from tests.support.controlling import log_in
from tests.support.hosts import STAND_INS, logged_events
from tests.support.own_plugin import kill_plugin, plugin_pid, report_of, requests_of
from tests.support.own_tasks import HostedTask, file_node, write

# The gate is quick to nudge here, so that any nudge would show.
PROMPT_REVIVAL = "[gate]\nboot_resume_grace_sec = 0\nboot_resume_min_idle_sec = 0\nnudge_delay_sec = 0.1\n"


def crash(host, how):
    if how == "process":
        kill_plugin(host)
    else:
        host.kill(how)
        host.restart()
    plugin_pid(host)


def wait_until_going(task, passed):
    calls = task.model_calls

    def is_going():
        return task.model_calls > calls and task.history.nodes.settled >= passed

    wait_for(lambda: is_going() or not task.task.under_way, 300)


def assert_sound(task):
    """Judged by what the checks did and what the models were given, and not by the task's own state."""
    names = [node.id for node in task.model.nodes]
    assert set(task.checks_run[-len(names) :]) == set(names)
    assert all((task.folder / f"{name}.txt").exists() for name in names)
    checked = set()
    for record in task.records():
        checked |= {(check["node"], check["attempt"]) for check in record.get("checks", ()) if check["exitCode"] == 0}
        for run in record.get("runs", ()):
            assert run.get("status") != "passed" or (run["id"], run.get("attempt", 1)) in checked
    assert all(count >= 2 for count in Counter(task.checks_run).values())
    for request in {request.session_id: request for request, _brief in task.model.seen}.values():
        ours = [text for text in request.prompts if text.startswith("# Supervised task")]
        assert len(ours) == len(set(ours))
        assert not any("dsh-tui gate" in text for text in request.prompts)
    delivered = [event["data"]["id"] for event in logged_events(task.host, task.id, "user/message")]
    assert len(delivered) == len(set(delivered))
    assert not any(record.get("task", {}).get("phase") == "paused" for record in task.records())


def test_a_task_outlasts_a_crash_a_shutdown_and_the_loss_of_the_process(start_host):
    host = start_host(own_plugin=True, config=PROMPT_REVIVAL)
    stuck_at = {("node", "a"): signal.SIGKILL, ("node", "b"): signal.SIGTERM, ("review", "b"): "process"}
    never = threading.Event()

    def hangs(brief):
        return replace(call("glob", pattern="*"), hold=never) if (brief.job, brief.node) in stuck_at else None

    nodes = [file_node("a"), file_node("b", "a", by_worker=True)]
    task = HostedTask(host, nodes, instead=hangs).approve()
    for place, how in list(stuck_at.items()):
        wait_for(lambda place=place: (task.model.seen[-1][1].job, task.model.seen[-1][1].node) == place)
        del stuck_at[place]
        crash(host, how)
    task.reach("complete")
    assert task.runs == {"a": ("passed", 1), "b": ("passed", 1)}
    assert_sound(task)

    wait_for(lambda: task.report().status == "done", 20)
    assert task.report().gate.action == "none"


def test_resume_sets_a_crashed_task_going_before_the_boot_rules_would(start_host, cli, monkeypatch):
    host = log_in(start_host(own_plugin=True), monkeypatch)
    gate = threading.Event()
    task = HostedTask(host, [file_node("a", attempts=[[replace(write("a.txt"), hold=gate)]])]).approve()
    wait_for(lambda: task.model.briefs("node"))
    crash(host, signal.SIGKILL)
    assert task.report().status == "crashed"
    resumed = cli("resume", task.id, "--yes")
    assert resumed.code == 0, resumed
    gate.set()
    task.reach("complete")


def killed_headless_run(host, name, how):
    """Run a task of two nodes headless, and send the run a signal as the second one's worker starts."""

    def kills(brief):
        if brief.node != f"{name}2" or len(model.briefs("node")) > 2 or brief.job != "node":
            return None
        # Unlike `cmdline()`, `as_dict` does not raise for a child that has ended and is not yet reaped.
        commands = {child: child.as_dict(["cmdline"])["cmdline"] or [] for child in psutil.Process().children()}
        (run,) = (child for child, command in commands.items() if "--profile=headless" in command)
        run.send_signal(how)
        return replace(call("glob", pattern="*"), hold=threading.Event())

    nodes = [file_node(f"{name}1"), file_node(f"{name}2", f"{name}1", by_worker=True)]
    model = TaskModel(f"Headless {name}", nodes, instead=kills).serve(host.model)
    ran = host.run_headless(f"/task {model.objective}")
    assert ran.returncode != 0, ran
    return model, model.seen[0][0].session_id


def test_a_headless_run_that_is_killed_goes_on_only_when_it_is_resumed(start_host, cli, monkeypatch):
    host = log_in(start_host(own_plugin=True, config=PROMPT_REVIVAL), monkeypatch)
    killed, killed_session = killed_headless_run(host, "a", signal.SIGKILL)
    assert report_of(host, killed_session).status == "crashed"
    ran = host.run_headless("--session-id", killed_session, "/task resume")
    assert ran.returncode == 0, ran
    assert [brief.node for brief in killed.briefs("node")] == ["a1", "a2", "a2"]

    # The boot rules take the latest session first, so they have passed over the headless one when they reach this.
    gate = threading.Event()
    older = HostedTask(host, [file_node("c", attempts=[[replace(write("c.txt"), hold=gate)]])]).approve()
    wait_for(lambda: older.model.briefs("node"))
    ended, ended_session = killed_headless_run(host, "b", signal.SIGTERM)
    logged = logged_events(host, ended_session)
    crash(host, signal.SIGKILL)
    gate.set()
    older.reach("complete")
    assert logged_events(host, ended_session) == logged
    resumed = cli("resume", ended_session, "--yes")
    assert resumed.code == 0, resumed
    wait_for(lambda: ended.briefs("completion review"))


def test_beside_the_third_partys_supervisor_ours_only_finishes_its_own_tasks(start_host, cli, monkeypatch):
    host = log_in(start_host(own_plugin=True, config=PROMPT_REVIVAL), monkeypatch)
    tries = [write("other.txt"), write("a.txt")]
    ours = HostedTask(host, [file_node("a", by_worker=True, attempts=[tries])]).plan()
    host._plugins = [STAND_INS["supervisor"]]
    host.restart()
    theirs = HostedTask(host, [])
    assert theirs.command("new Build a shop").startswith("Task created")
    (request, *_later) = wait_for(lambda: requests_of(host, theirs.id))
    assert "task_shell" not in request.tools
    assert theirs.records() == []
    assert "task: done by dsh-task-supervisor" in cli("plugin", "status").out

    ours.command("approve")
    ours.reach("complete")
    assert not (ours.folder / "other.txt").exists()


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_forty_nodes_complete_through_thirty_kills(start_host):
    """$DSHMON_TASK_NODES sets the size. There are half as many kills of the host, and a quarter of the process."""
    count = int(os.environ.get("DSHMON_TASK_NODES", "40"))
    chance = random.Random(16)
    nodes = []
    for at in range(count):
        name = f"n{at}"
        earlier = [f"n{other}" for other in chance.sample(range(max(at - 5, 0), at), min(at, 2))]
        # A file that exists must be read before it is written, and after a kill it may.
        steps = [call("read", file_path=f"{name}.txt"), write(f"{name}.txt")] if at % 3 else [bash(f"touch {name}.txt")]
        nodes.append(file_node(name, *earlier, by_worker=bool(at % 3), attempts=[steps]))
    host = start_host(own_plugin=True, config=PROMPT_REVIVAL)
    task = HostedTask(host, nodes, delay=0.03).approve()

    kills = [chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]) for _kill in range(count // 2)]
    kills += ["process"] * (count // 4)
    chance.shuffle(kills)
    for number, how in enumerate(kills):
        # Spread over the whole task, each at a chance moment after the task has got going again.
        wait_until_going(task, passed=number * (count - 6) // len(kills))
        time.sleep(chance.uniform(0, 0.3))
        assert task.task.under_way, (number, task.task.phase, task.task.pause_reason, task.task.pause_detail)
        crash(host, how)
    task.reach("complete", timeout=600)
    assert_sound(task)
    print(f"{len(kills)} kills, {task.model_calls} model calls, attempts {Counter(task.runs.values())}")

    # A host that has only the log tells the same as our fold.
    crash(host, signal.SIGKILL)
    assert f"complete. Nodes passed: {count} of {count}." in task.command("status")
