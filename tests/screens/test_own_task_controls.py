"""Every entry of the task menu on our own plugin, from the keys and from the shell."""

import asyncio
import threading
from dataclasses import replace

import pytest

from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.demo.task_model import verdict
from dsh_tui.state.task.records import CONSULTATION
from dsh_tui.text import plain
from dsh_tui.views.document import ViewContext, lines_of
from dsh_tui.views.inspector import inspect
from dsh_tui.views.plan import plan_graphs
from tests.support import until, wait_for
from tests.support.controlling import log_in
from tests.support.own_plugin import tool_results
from tests.support.own_tasks import HostedTask, file_node, write
from tests.support.pressing import using


@pytest.fixture
def host(own_host, monkeypatch):
    return log_in(own_host, monkeypatch)


async def reaches(task, phase):
    await asyncio.to_thread(task.reach, phase)


def faulty_reviewer(kind):
    return lambda brief: Reply("No idea.") if brief.review == kind else None


async def test_a_plan_is_read_with_its_checks_sent_back_and_approved(host):
    check = "cat a.txt" + " " * 300 + "&& echo hidden-at-the-end"
    task = HostedTask(host, [file_node("a", check=check)]).plan()
    async with using(host, task.id) as user:
        await user.can("task-approve")
        await user.press("a")
        await user.reads("The a works", "$ cat a.txt", "[300 spaces]", "echo hidden-at-the-end")
        await user.press("i")
        await user.reads("What to change")
        await user.press(*"Less", "enter")
        await user.outcome("in-effect")
        await until(lambda: user.controller.report.task.task.plan_version == 2)
        await user.press("a")
        await user.answers("y", "/task approve")
        await reaches(task, "complete")
    assert "## The person has added\nLess" in task.model.briefs("plan")[1].text


async def test_new_auto_approve_pause_off_on_edit_and_clear(host):
    gate = threading.Event()
    task = HostedTask(host, [file_node("a", by_worker=True, attempts=[[replace(write("a.txt"), hold=gate)]])])
    task.command("status")
    host.model.script_child("## Objective\nLess", task.model)
    async with using(host, task.id) as user:
        await user.can("task-new")
        await user.press("colon", *f"task new {task.model.objective}", "enter")
        await user.answers("y", "Sends /task new")
        await user.can("task-approve")
        for label in ("Turn auto-approve on", "Pause the task", "Resume the task", "Turn the supervisor off"):
            await user.picks("t", label)
            await user.answers("y", "Sends /task")
        await user.picks("t", "Turn the supervisor on")
        await user.answers("y", "Sends /task on")
        await user.press("colon", *"task edit Less", "enter")
        await user.answers("y", "wipes the plan")
        await user.can("task-clear")
        assert (task.task.objective, task.task.auto_approves) == ("Less", False)
        await reaches(task, "awaiting-approval")
        await user.can("task-approve")
        await user.picks("t", "Clear the task")
        await user.answers("y", "ends for good")
    gate.set()
    assert task.task.phase == "cleared"
    assert not (task.folder / "a.txt").exists()


async def test_a_failed_review_is_retried_restarted_and_skipped(host):
    task = HostedTask(host, [file_node("a")], instead=faulty_reviewer("stage")).approve().reach("paused")
    async with using(host, task.id) as user:
        for label, reviewers, checks in (("Retry the review", 3, 1), ("Restart the review", 5, 2)):
            await user.can("task-retry-review")
            await user.picks("t", label)
            await user.answers("y", "ended without a verdict")
            await reaches(task, "paused")
            await until(lambda: user.controller.report.task.task.revision == task.task.revision)
            assert (len(task.model.briefs("stage review")), len(task.checks_run)) == (reviewers, checks)
        await user.picks("t", "Skip the review")
        await user.answers("y", "stage review: a", "does not count as accepted")
        await reaches(task, "complete")
    assert task.runs == {"a": ("user-released", 1)}
    assert [concern.kind for concern in task.report().concerns] == ["unaccepted"]


async def test_a_task_is_closed_without_its_last_review(host):
    task = HostedTask(host, [file_node("a")], instead=faulty_reviewer("completion")).approve().reach("paused")
    async with using(host, task.id) as user:
        await user.can("task-finish-without-review")
        await user.picks("t", "Close without a review")
        await user.answers("y", "is not accepted")
    assert task.task.phase == "closed"


async def test_a_repair_shows_its_impact_and_redoes_only_that(host):
    touch = {name: [[bash(f"touch {name}.txt")]] for name in "abc"}
    nodes = [file_node("a", attempts=touch["a"]), file_node("b", "a", attempts=touch["b"])]
    task = HostedTask(host, [*nodes, file_node("c", attempts=touch["c"])]).approve().reach("complete")
    async with using(host, task.id) as user:
        for key in "dy":
            await user.can("repair-propose")
            await user.picks("t", "Propose a repair")
            await user.sees("Which nodes are wrong?")
            await user.press("1", "enter", *"Bug", "enter")
            await user.answers("y", "/task repair")
            await user.press("a")
            await user.answers(key, "To redo: a, b", "cycle 2")
        await reaches(task, "complete")
    assert task.runs == {"a": ("passed", 2), "b": ("passed", 2), "c": ("passed", 1)}
    assert "## Findings\nBug" in task.model.briefs("node", "a")[1].text


async def test_the_consultation_only_reads_and_its_draft_becomes_the_next_task(host):
    task = HostedTask(host, [file_node("a")]).approve().reach("complete")
    host.model.script_child("## Objective\nAdd a licence", task.model)
    chat = CONSULTATION + task.id
    draft = {"title": "Add a licence", "requirements": "Use MIT."}
    steps = [call("task_status"), write("chat.txt"), call("task_propose_draft", **draft, questions=["Whose?"])]
    host.model.script(chat, *steps, Reply("Whose?"), call("task_propose_draft", **draft))
    async with using(host, task.id) as user:
        await user.can("task-consult")
        await user.picks("t", "Open the consultation")
        await until(lambda: getattr(user.app.screen, "session_id", None) == chat)
        await user.press("escape")
        host.prompt(chat, "What next?")
        await until(lambda: task.state.supervisor.draft)
        assert "open questions" in task.command("create-draft", expect="error")
        assert chat in task.command("consult")
        host.prompt(chat, "Mine.")
        await user.can("task-draft")
        await user.picks("t", "Create the drafted task")
        await user.answers("y", "Use MIT.")
        await reaches(task, "awaiting-approval")
    status, refused, *_drafts = tool_results(host, chat)
    assert "The a works" in status
    assert "this session only reads" in refused
    titles = [history.task.title for history in task.state.supervisor.tasks.values()]
    assert titles == [task.model.objective, "Add a licence"]


def test_the_shell_sends_back_approves_answers_and_resumes(host, cli, configure):
    def asks_once(brief):
        is_first = brief.review == "stage" and len(task.model.briefs("stage review")) == 1
        return verdict("needs-user", "Tabs or spaces?") if is_first else None

    configure(max_attempts=1)
    task = HostedTask(host, [file_node("a", attempts=[[], [write("a.txt")], []])], instead=asks_once)
    task.plan()
    assert cli("approve", task.id, "--answer", "Smaller, please").code == 0
    task.reach("awaiting-approval")
    assert "Smaller, please" in task.model.briefs("plan")[1].text
    approved = cli("approve", task.id, "--yes")
    assert (approved.code, "$ echo a >> checks.log; cat a.txt" in approved.out) == (0, True)
    assert "add --answer TEXT" in approved.out
    assert "plan sent back · Smaller, please" in cli("log", task.id).out

    assert "used up its attempts" in task.needs_you()
    report = task.report()
    context = ViewContext(report, report.since)
    inspected = "\n".join(map(plain, lines_of(inspect(context, plan_graphs(report)[0], "a", None))))
    for part in ("$ echo a >> checks.log; cat a.txt", "attempt 1 · ✗ exit 1", "cat: a.txt: No such file"):
        assert part in inspected

    assert cli("approve", task.id, "--yes").code == 0
    assert "Tabs or spaces?" in task.needs_you()
    assert cli("approve", task.id, "--answer", "Spaces").code == 0
    task.reach("complete")
    assert "Spaces" in task.model.briefs("node")[2].text
    assert "Spaces" in task.model.briefs("stage review")[1].text


def test_the_pause_key_holds_a_task_and_loses_no_worker(host, cli):
    gate = threading.Event()
    node = file_node("a", by_worker=True, attempts=[[replace(write("a.txt"), hold=gate)]])
    task = HostedTask(host, [node]).approve()
    wait_for(lambda: task.model.briefs("node"))
    assert host.command(task.id, "/pause")["kind"] == "success"
    gate.set()
    wait_for(lambda: task.report().status == "paused")
    assert task.checks_run == []
    assert cli("resume", task.id, "--yes", "--rerun").code == 0
    task.reach("complete")
    assert len(task.model.briefs("node")) == 1
