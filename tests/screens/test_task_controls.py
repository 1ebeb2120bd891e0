import pytest

from dsh_tui.demo.replies import Reply
from tests.support import until
from tests.support.controlling import HeldTool, commands, log_in, prompts, started_session
from tests.support.pressing import using
from tests.support.supervising import (
    FINAL_FAULT,
    planned_session,
    propose_draft,
    report,
    request_completion,
    script_reviews,
    settled_task,
    start,
    submit_plan,
    verdict,
)

ONE_NODE = {"only": []}


@pytest.fixture
def host(plugin_host, monkeypatch):
    return log_in(plugin_host, monkeypatch)


def verbs(host, session):
    return [line.split()[1] for line in commands(host, session)]


async def test_approving_sends_the_revision_that_was_seen(host):
    session = planned_session(host, HeldTool(host).step)
    task = settled_task(host, session, "awaiting-approval")
    async with using(host, session) as user:
        await user.press("a")
        await user.reads(f"/task approve {task['id']} {task['revision']}", "Write the cli", "The schema works")
        host.command(session, "/task auto-approve-off")
        line = f"/task approve {task['id']} {task['revision'] + 1}"
        await user.answers("y", "This has just changed", line)
        await user.press("p")
        await user.answers("y", "no safe point", "/task pause")
        await user.press("r")
        await user.answers("y", "/task resume")
        for label in ("Turn the supervisor off", "Turn the supervisor on", "Clear the task"):
            await user.picks("t", label)
            await user.answers("y", "Sends /task")
    assert commands(host, session)[2] == line
    assert verbs(host, session)[3:] == ["pause", "resume", "off", "on", "clear"]


async def test_a_decision_is_a_reply_and_then_a_resume(host):
    session = planned_session(host, start("only"), report("only"), Reply("Noted."), plan=ONE_NODE)
    script_reviews(host, session, "only", verdict("needs-user", "Tabs or spaces?"))
    host.command(session, "/task approve")
    settled_task(host, session, "paused")
    async with using(host, session) as user:
        await user.press("a", *"Spaces")
        await user.answers("enter", "Tabs or spaces?")
    assert (prompts(host, session)[-1], verbs(host, session)[-1]) == ("Spaces", "resume")


async def test_a_review_fault_is_restarted(host):
    session = planned_session(host, start("only"), report("only"), plan=ONE_NODE)
    script_reviews(host, session, "only", FINAL_FAULT)
    host.command(session, "/task approve")
    settled_task(host, session, "paused")
    async with using(host, session) as user:
        await user.picks("t", "Turn the supervisor off")
        await user.reads("neither retried nor restarted")
        await user.press("escape", "a")
        await user.answers("y", "/task restart-review")
    assert verbs(host, session)[-1] == "restart-review"


async def test_a_repair_is_proposed_shown_on_the_graph_and_confirmed(start_host, monkeypatch):
    host = log_in(start_host(["supervisor"]), monkeypatch)
    work = [step for node in ("a", "b") for step in (start(node), report(node))]
    session = planned_session(host, *work, request_completion(), plan={"a": [], "b": ["a"]})
    host.command(session, "/task approve")
    settled_task(host, session, "complete")
    async with using(host, session) as user:
        for key in "dy":
            await user.picks("t", "Propose a repair")
            await user.sees("Which nodes are wrong?")
            await user.press("1", "enter", *"Bug", "enter")
            await user.answers("y", "propose-repair")
            await user.press("a")
            await user.answers(key, "a repair would redo it", "To redo: a, b", "cycle 2")
    assert [repair["status"] for repair in host.panel(session)["repairs"]] == ["declined", "applied"]


async def test_new_auto_approve_and_edit(host):
    session = started_session(host, Reply("Hello"), submit_plan(), event="turn/end")
    async with using(host, session) as user:
        await user.picks("t", "Start a new task")
        await user.press(*"edit docs", "escape")
        await user.picks("t", "Start a new task")
        await user.reads("edit docs")
        await user.press("enter")
        await user.answers("y", "Sends /task new edit docs")
        await user.can("task-approve")
        await user.picks("t", "Turn auto-approve on")
        await user.answers("y", "approves the waiting plan at once")
        await user.press("colon", *"task edit Less", "enter")
        await user.answers("y", "wipes the plan")
    assert verbs(host, session) == ["new", "auto-approve-on", "edit"]


async def test_a_draft_becomes_a_task_and_the_consultation_opens(host):
    session = started_session(host, propose_draft(), event="turn/end")
    async with using(host, session) as user:
        await user.picks("t", "Create the drafted task")
        await user.answers("y", "Use MIT.")
        await user.picks("t", "Open the consultation")
        await until(lambda: getattr(user.app.screen, "session_id", session) != session)
        await user.sees("i Message")
        assert "Add a licence" in host.panel(session)["task"]["objective"]
        assert user.app.screen.session_id == user.controller.sent[-1].opens
