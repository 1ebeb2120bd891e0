"""The life of a supervised task on the real host, with a model that does as it is told."""

import sys
import threading
from dataclasses import replace

import pytest

from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.demo.task_model import TaskModel, verdict
from dsh_tui.state.task.records import WORKER
from dsh_tui.state.usage import node_spend
from dsh_tui.workspace.changes import read_changes
from tests.support import wait_for
from tests.support.hosts import logged_events
from tests.support.own_plugin import NO_NUDGES, requests_of
from tests.support.own_tasks import HostedTask, diamond, file_node, write
from tests.support.workspaces import make_repository

MAIN_TOOLS = {"task_submit_plan", "task_start_node", "task_report_stage", "task_rework_node", "task_request_completion"}
# The plugin's process, with its clock ahead by as many seconds as a link names. A link can be replaced in one step.
WITH_A_CLOCK = """
import pathlib, runpy, time
real_time = time.time_ns
time.time_ns = lambda: real_time() + int(pathlib.Path({file!r}).readlink().name) * 10**9
runpy.run_module("dsh_tui.plugin", run_name="__main__")
"""
# As on a platform for which the host has no sandbox.
NO_SANDBOX = (
    "export const inject = ['sandbox']\nexport const apply = (ctx) => void (ctx.sandbox.internals.chain = [])\n"
)


def holding(gate, reply):
    return replace(reply, hold=gate)


def test_a_task_goes_from_its_objective_to_a_checked_result(own_host):
    task = HostedTask(own_host, diamond()).plan()
    assert task.report().needs[0].kind == "plan"
    assert list(task.folder.iterdir()) == []
    assert "echo cli >> checks.log" in task.command("status")

    task.command(f"approve {task.task.id} {task.task.revision}")
    task.reach("complete")
    assert task.runs == dict.fromkeys(["schema", "reader", "writer", "cli"], ("passed", 1))
    assert sorted(task.checks_run[:4]) == sorted(task.checks_run[4:]) == ["cli", "reader", "schema", "writer"]
    assert task.history.checks["cli"][0].output == "done"
    # The plan and its review, then two steps and a review for each node, then the finish and its review.
    assert task.model_calls == 2 + 4 * 3 + 2
    assert task.report().state.answer == "It is all done."

    (last_node,) = task.model.briefs("node", "cli")
    for part in (task.model.objective, "3 of 4 nodes have passed", "The cli works", "task_report_stage"):
        assert part in last_node.text
    (review,) = task.model.briefs("stage review", "reader")
    for part in ("The reader works", "exited with code 0", "=== reader.txt: added", "+done"):
        assert part in review.text
    assert "writer.txt" not in review.text
    helpers = {request.session_id for request, brief in task.model.seen if brief.node == "reader"}
    report = task.report()
    spent = sum(child.spent.total.output for child in report.children if child.id in helpers)
    assert len(helpers) == 2
    assert node_spend(report, report.task, "reader").output == spent > 0
    tools = {(brief.job, brief.node): request.tools for request, brief in task.model.seen}
    assert tools["review", "cli"] == {"read", "glob", "grep", "task_shell", "task_review_decision"}
    assert "bash" not in tools["node", "reader"]
    assert tools["node", "cli"] >= MAIN_TOOLS
    wait_for(lambda: not list((own_host.root / "state").glob(f"task-snapshots/{task.task.id}*")))


def test_a_session_in_code_mode_calls_its_tools_directly_while_it_has_a_task(own_host):
    program = call("run_code", code="(await import('node:fs')).writeFileSync('early.txt', '')", description="Write")

    def writes_early(brief):
        return program if len(task.model.seen) == 1 else None

    task = HostedTask(own_host, [file_node("a"), file_node("b", by_worker=True)], preset="ptc", instead=writes_early)
    task.plan()
    assert list(task.folder.iterdir()) == []
    task.command("approve")
    task.reach("complete")
    assert not any("run_code" in request.tools for request, _brief in task.model.seen)

    own_host.prompt(task.id, "Thank you.")
    wait_for(lambda: "Thank you." in requests_of(own_host, task.id)[-1].prompts)
    assert "run_code" in requests_of(own_host, task.id)[-1].tools


def test_what_a_check_writes_is_the_sessions_change(own_host, tmp_path):
    node = file_node("schema", check="sh generate.sh")
    folder = make_repository(tmp_path / "shop", {"generate.sh": "echo made > generated.txt\n"})
    task = HostedTask(own_host, [node], folder).approve().reach("complete")
    files = {file.path: file for file in read_changes(task.session, task.report()).own_files}
    assert set(files) == {"schema.txt", "generated.txt"}
    assert [call.command for call in files["generated.txt"].calls] == ["sh generate.sh"]


def test_a_session_with_no_task_has_no_task_tools_and_a_typo_starts_none(own_host):
    task = HostedTask(own_host, [])
    for words in ("help", "Approve", "aprove", "pause the music", "edit the README", "resume"):
        assert "/task new" in task.command(words, expect="error")
    own_host.prompt(task.id, "Hello")
    (request,) = wait_for(lambda: requests_of(own_host, task.id))
    assert not any(name.startswith("task_") for name in request.tools)
    assert task.records() == []


def test_workers_run_at_once_unless_they_share_files(own_host):
    gate = threading.Event()
    nodes = [file_node(name, by_worker=True, attempts=[[holding(gate, write(f"{name}.txt"))]]) for name in "abcdef"]
    nodes[1].files = ["b.txt", "a.txt"]
    task = HostedTask(own_host, nodes).approve()
    wait_for(lambda: len(task.model.briefs("node")) == 4)
    assert sorted(brief.node for brief in task.model.briefs("node")) == ["a", "c", "d", "e"]
    assert [name for name, (status, _attempt) in task.runs.items() if status == "pending"] == ["b", "f"]
    gate.set()
    task.reach("complete")


def test_with_no_workers_and_no_reviews_the_main_agent_does_it_all(own_host, configure):
    configure(workers=0, reviews=[])
    task = HostedTask(own_host, diamond()).approve().reach("complete")
    assert {request.session_id for request, _brief in task.model.seen} == {task.id}
    assert len(task.checks_run) == 8


def test_a_failed_check_and_a_revise_each_start_an_attempt_with_the_findings(own_host):
    def strict(brief):
        if brief.review == "stage" and len(task.model.briefs("stage review")) == 1:
            return verdict("revise", "It lacks a header.")
        return None

    node = file_node("a", attempts=[[], [write("a.txt")], []])
    task = HostedTask(own_host, [node], instead=strict)
    task.approve().reach("complete")
    _first, second, third = task.model.briefs("node")
    assert "exited with code 1" in second.text
    assert "No such file" in second.text
    assert "It lacks a header." in third.text
    assert task.runs == {"a": ("passed", 3)}


def test_rework_reopens_the_descendants_and_keeps_the_rest(own_host):
    def rework_once(brief):
        if brief.job == "finish" and len(task.model.briefs("finish")) == 1:
            return call("task_rework_node", id="reader", reason="It drops the last row.")
        return None

    task = HostedTask(own_host, diamond(workers=False), instead=rework_once)
    task.approve().reach("complete")
    assert task.checks_run[4:-4] == ["reader", "cli"]
    assert "It drops the last row." in task.model.briefs("node", "reader")[1].text
    assert [(rework.root, rework.next_attempts) for rework in task.history.reworks] == [
        ("reader", {"reader": 2, "cli": 2})
    ]


def test_the_completion_runs_every_check_again(own_host):
    first = file_node("a")
    second = file_node("b", "a", attempts=[[bash("rm a.txt; touch b.txt")], []])
    first.attempts = [[bash("touch a.txt")]]
    task = HostedTask(own_host, [first, second]).approve().reach("complete")
    assert task.checks_run == ["a", "b"] * 4
    assert "It passed before, but not now" in task.model.briefs("node", "a")[1].text
    assert len(task.model.briefs("completion review")) == 1


def test_a_check_runs_in_the_sessions_sandbox_and_within_its_time(own_host, configure):
    configure(max_attempts=1, check_timeout_sec=0.5)
    slow = HostedTask(own_host, [file_node("a", check="sleep 600")]).approve()
    assert "ran out of time. It printed nothing." in slow.needs_you()

    configure(max_attempts=1)
    confined = HostedTask(own_host, [file_node("a", check="touch made", attempts=[[]])]).plan()
    assert own_host.command(confined.id, "/permission read-only")["kind"] == "success"
    confined.command("approve")
    assert "Read-only file system" in confined.needs_you()
    assert not (confined.folder / "made").exists()


def test_a_plan_is_sent_back_with_a_comment_and_auto_approval_covers_one_objective(own_host):
    gate = threading.Event()
    task = HostedTask(own_host, [file_node("a", attempts=[[holding(gate, write("a.txt"))]])]).plan()
    seen = f"{task.task.id} {task.task.revision}"
    task.command(f"revise {seen} Use the standard library.")
    task.reach("awaiting-approval")
    assert "Use the standard library." in task.model.briefs("plan")[1].text
    assert "has changed since you saw it" in task.command(f"approve {seen}", expect="error")

    task.command("auto-approve-on")
    wait_for(lambda: task.model.briefs("node"))
    task.command(f"edit {task.model.objective}, but in Rust")
    task.reach("awaiting-approval")
    gate.set()
    assert "but in Rust" in task.model.briefs("plan")[2].text
    assert not (task.folder / "a.txt").exists()


def test_pause_off_and_a_persons_stop_end_the_work_without_using_an_attempt(own_host):
    gate = threading.Event()
    first = file_node("a", by_worker=True, attempts=[[holding(gate, write("a.txt"))]])
    later = threading.Event()
    second = file_node("b", "a", attempts=[[holding(later, write("b.txt"))]])
    task = HostedTask(own_host, [first, second]).approve()
    wait_for(lambda: task.model.briefs("node", "a"))
    worker = task.model.seen[-1][0].session_id
    task.command("pause")
    wait_for(lambda: logged_events(own_host, worker, "turn/end"))
    gate.set()
    assert task.reach("paused").report().status == "paused"
    assert not (task.folder / "a.txt").exists()

    task.command("resume")
    wait_for(lambda: task.model.briefs("node", "b"))
    task.command("off")
    task.reach("paused").command("resume", expect="error")
    task.command("on")
    task.command("resume")
    wait_for(lambda: len(task.model.briefs("node", "b")) == 2)
    own_host.with_client(lambda client: client.cancel(task.id))
    assert task.reach("paused").task.pause_reason == "user"
    later.set()
    task.command("resume")
    assert task.reach("complete").runs == {"a": ("passed", 1), "b": ("passed", 1)}


def test_a_progress_review_holds_the_agent_and_its_findings_are_in_the_next_request(own_host):
    def advise(brief):
        return verdict("revise", "Stop searching, and write it.") if brief.review == "progress" else None

    searches = [call("glob", pattern=f"*.{number}") for number in range(24)]
    task = HostedTask(own_host, [file_node("a", attempts=[[*searches, write("a.txt")]])], instead=advise)
    task.approve().reach("complete")
    order = [brief.review or brief.job for _request, brief in task.model.seen]
    at = order.index("progress")
    assert order[2:at] == ["node"] * 24
    assert "glob *.23" in task.model.seen[at][1].text
    assert "Stop searching, and write it." in "".join(task.model.seen[at + 1][0].prompts)


def test_a_new_plan_keeps_what_passed_unchanged(own_host, configure):
    configure(max_attempts=1)
    task = HostedTask(own_host, [file_node("a"), file_node("b", "a", check="false")]).approve().reach("paused")
    task.model.nodes[1].check = "true"
    task.command("revise The second check can never pass.")
    task.reach("awaiting-approval").command("approve")
    task.reach("complete")
    assert [brief.node for brief in task.model.briefs("node")] == ["a", "b", "b"]


def test_a_fork_does_not_carry_on_with_the_originals_task(own_host):
    gate = threading.Event()
    task = HostedTask(own_host, [file_node("a", by_worker=True, attempts=[[holding(gate, write("a.txt"))]])]).approve()
    wait_for(lambda: task.model.briefs("node"))
    fork = own_host.with_client(lambda client: client.fork(task.id))
    status = own_host.command(fork, "/task status")["text"]
    gate.set()
    task.reach("complete")
    assert "a fork's copy" in status
    assert len(task.model.briefs("node")) == 1


def test_headless_runs_a_task_and_its_exit_code_tells_whether_it_completed(own_host):
    good = TaskModel("Headless converter", [file_node("h1"), file_node("h2", by_worker=True)]).serve(own_host.model)
    ran = own_host.run_headless(f"/task {good.objective}")
    assert ran.returncode == 0, ran
    assert "It is all done." in ran.stderr
    assert (own_host.workspace / "h2.txt").exists()
    assert good.seen[0][0].tools >= MAIN_TOOLS
    assert len(good.seen) == 10

    bad = TaskModel("Headless failure", [file_node("h3", attempts=[[]])]).serve(own_host.model)
    ran = own_host.run_headless(f"/task {bad.objective}")
    assert ran.returncode == 1, ran
    assert "a node has used up its attempts" in ran.stderr

    asked = len(own_host.model.requests)
    own_host.model.script_child("/task help", Reply("This must not be asked."))
    ran = own_host.run_headless("/task help")
    assert (ran.returncode, "no verb help" in ran.stderr) == (2, True)
    assert not any("/task help" in request.prompts for request in own_host.model.requests[asked:])


def test_stopping_a_worker_pauses_the_task(own_host):
    gate = threading.Event()
    task = HostedTask(own_host, [file_node("a", by_worker=True, attempts=[[holding(gate, write("a.txt"))]])]).approve()
    wait_for(lambda: task.model.briefs("node"))
    assert (task.report().status, task.report().reason) == ("working", "1 worker running")
    worker = task.model.seen[-1][0].session_id
    if not worker.startswith(WORKER):
        gate.set()
        pytest.skip("DSH 0.1.5, which names its subagents itself, cannot stop one of these alone")
    own_host.with_client(lambda client: client.interrupt_subagent(task.id, worker))
    assert task.reach("paused").task.pause_reason == "user"
    gate.set()


def test_eight_workers_and_their_reviewers_share_the_hosts_eight_places(own_host, configure):
    configure(workers=8, reviewer_model="deepseek-v4-pro")
    task = HostedTask(own_host, [file_node(name, by_worker=True) for name in "abcdefghi"]).approve().reach("complete")
    assert set(task.runs.values()) == {("passed", 1)}
    assert {job.attempt for job in task.state.supervisor.jobs.values()} == {1}
    for request, brief in task.model.seen:
        assert (request.body["model"] == "deepseek-v4-pro") == (brief.job == "review")
    reasons = {child.title: child.reason for child in task.report().children}
    assert reasons["review: a"] == "pass: It does what was asked."


def test_an_agent_that_waits_for_its_own_job_is_not_pressed(own_host):
    job = bash("until [ -e go ]; do sleep 0.05; done; touch a.txt", run_in_background=True)
    task = HostedTask(own_host, [file_node("a", attempts=[[job, Reply("I will wait.")]])]).approve()
    wait_for(lambda: logged_events(own_host, task.id, "tool/result")[1:])
    wait_for(lambda: task.state.answer == "I will wait." and not task.state.turn_open)
    # The controller has had its turn by the time that it answers a command.
    task.command("resume")
    (task.folder / "go").touch()
    task.reach("complete")
    assert len(task.model.briefs("node")) == 1


def test_five_minutes_bring_a_review_of_progress_and_end_the_wait_for_a_job(start_host, tmp_path):
    def set_clock_ahead(seconds):
        (tmp_path / "next").symlink_to(str(seconds))
        (tmp_path / "next").replace(tmp_path / "clock")

    set_clock_ahead(0)
    process = [sys.executable, "-c", WITH_A_CLOCK.format(file=str(tmp_path / "clock"))]
    host = start_host(own_plugin=process, config=NO_NUDGES)

    def dawdles(brief):
        if brief.job != "node":
            return None
        if len(task.model.briefs("node")) > 1:
            return call("task_report_stage", id="a", evidence="Done.")
        # The last leaves two seconds of the wait, which is counted from a time of the host's.
        set_clock_ahead([200, 300, 298][brief.steps])
        return None

    server = bash("touch a.txt; sleep 600", run_in_background=True)
    steps = [call("glob", pattern="*"), server, Reply("I will wait.")]
    task = HostedTask(host, [file_node("a", attempts=[steps])], instead=dawdles)
    task.approve().reach("complete")
    order = [brief.review or brief.job for _request, brief in task.model.seen]
    assert order[2:8] == ["node", "node", "progress", "node", "node", "stage"]
    assert "It has worked for 5 minutes" in task.model.briefs("progress review")[0].text
    waited_from = logged_events(host, task.id, "turn/end")[1]["time"]
    assert logged_events(host, task.id, "turn/start")[2]["time"] - waited_from >= 1900


def test_with_no_sandbox_nothing_runs_outside_the_sessions_permission(start_host, tmp_path):
    (tmp_path / "no-sandbox.mjs").write_text(NO_SANDBOX)
    host = start_host([tmp_path / "no-sandbox.mjs"], approvals=True, own_plugin=True, config=NO_NUDGES)
    steps = [call("task_shell", command="touch by-shell"), write("a.txt")]
    task = HostedTask(host, [file_node("a", by_worker=True, attempts=[steps])]).approve()
    called_with = task.needs_you()
    assert "a check could not be run" in called_with
    assert "Install bubblewrap" in called_with
    assert "Use read, glob and grep instead" in task.results_given()
    assert [path.name for path in task.folder.iterdir()] == ["a.txt"]

    host.command(task.id, "/permission danger-full-access")
    task.command("resume")
    assert task.reach("complete").runs == {"a": ("passed", 1)}
