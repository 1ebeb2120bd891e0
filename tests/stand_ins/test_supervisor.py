import threading

import pytest

from dsh_tui.demo.replies import Reply, bash
from dsh_tui.host.errors import Refused
from tests.support import supervising as task
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events
from tests.support.supervising import logged_records, planned_session, settled_task

ONE_NODE = {"core": []}


def post(host, session, action, **fields):
    return host.with_client(lambda client: client.panel_action(session, action, **fields))


def runs(state):
    return {run["id"]: (run["status"], run["attempt"]) for run in state["nodeRuns"]}


def in_review(host, *reviews):
    """A one-node task that has been approved and whose reviewer answers as given."""
    session = planned_session(host, task.report("core"), task.request_completion(), plan=ONE_NODE)
    task.script_reviews(host, session, "core", *reviews)
    host.command(session, "/task approve")
    return session


def test_the_guard_and_the_objective_hazard(plugin_host):
    session = planned_session(plugin_host)
    state = plugin_host.panel(session)["task"]
    assert "任务状态已变化" in plugin_host.command(session, f"/task approve {state['id']} 1")["text"]
    assert "当前任务须结束" in plugin_host.command(session, "/task Approve")["text"]
    assert plugin_host.command(session, "/task approve now")["text"] == "unknown task command"
    assert plugin_host.command(session, f"/task clear {state['id']} {state['revision']}")["kind"] == "success"
    assert plugin_host.command(session, "/task help")["text"].startswith("Task created")
    assert plugin_host.panel(session)["task"]["objective"] == "help"


def test_workers_a_revision_and_a_rework(plugin_host):
    steps = [task.report("schema"), task.report("schema"), task.delegate("reader", "writer"), task.report("reader")]
    session = planned_session(plugin_host, *steps, task.rework("reader", "Too slow"))
    task.script_reviews(plugin_host, session, "schema", task.verdict("revise"))
    plugin_host.command(session, "/task approve")
    wait_for(lambda: plugin_host.panel(session)["reworks"])
    state = settled_task(plugin_host, session, "active")
    assert list(runs(state).values()) == [("passed", 1), ("pending", 2), ("awaiting-integration", 1), ("pending", 2)]
    assert [review["verdict"] for review in plugin_host.panel(session)["reviews"]] == ["pass", "revise", "pass", "pass"]
    assert logged_records(plugin_host, state["nodeRuns"][2]["sessionId"], "binding")[0]["nodeId"] == "writer"
    revisions = [each["revision"] for each in logged_records(plugin_host, session, "state")]
    assert revisions == list(range(1, state["revision"] + 1))


def test_pause_stops_a_worker_and_resume_starts_a_new_attempt(plugin_host):
    session = planned_session(plugin_host, task.delegate("core"), plan=ONE_NODE)
    task.script_worker(plugin_host, session, "core", bash("sleep 600"))
    plugin_host.command(session, "/task approve")
    worker = wait_for(lambda: plugin_host.panel(session)["task"]["nodeRuns"][0].get("sessionId"))
    wait_for_events(plugin_host, worker, "tool/call")
    plugin_host.command(session, "/task pause")
    settled_task(plugin_host, session, "paused")
    assert wait_for_events(plugin_host, worker, "turn/end")[0]["data"]["reason"]["kind"] == "aborted"
    plugin_host.command(session, "/task resume")
    assert runs(plugin_host.panel(session)["task"]) == {"core": ("pending", 2)}


@pytest.mark.parametrize(
    ("review", "reason", "actions"),
    [
        (task.verdict("needs-user"), "decision", ["resume"]),
        (task.RETRYABLE_FAULT, "review-fault", ["retry-review"]),
        (task.FINAL_FAULT, "review-fault", ["restart-review", "resume"]),
    ],
)
def test_a_review_that_stops_the_task_can_be_recovered(plugin_host, review, reason, actions):
    session = in_review(plugin_host, review)
    assert settled_task(plugin_host, session, "paused")["pauseReason"] == reason
    if reason == "decision":
        plugin_host.model.script(session, task.report("core"), task.request_completion())
    for action in actions:
        wait_for(lambda action=action: plugin_host.panel(session)["actions"] == [action, "off"])
        assert plugin_host.command(session, f"/task {action}")["kind"] == "success"
    settled_task(plugin_host, session, "complete")


def test_a_message_interrupts_a_review(plugin_host):
    session = in_review(plugin_host, Reply("Reading", hold=threading.Event()))
    activity = wait_for(lambda: plugin_host.panel(session)["reviewActivity"])
    wait_for(lambda: any(request.session_id == activity["sessionId"] for request in plugin_host.model.requests))
    plugin_host.prompt(session, "Hello?")
    assert settled_task(plugin_host, session, "paused")["pendingReview"]["jobId"] == activity["jobId"]
    assert plugin_host.command(session, "/task resume")["text"].startswith("原审查恢复已提交")
    assert runs(settled_task(plugin_host, session, "active")) == {"core": ("passed", 1)}
    assert not plugin_host.panel(session)["armed"]
    assert len(logged_events(plugin_host, activity["sessionId"], "turn/start")) == 2


def test_off_on_edit_and_automatic_approval(plugin_host):
    session = planned_session(plugin_host, task.submit_plan(ONE_NODE))
    plugin_host.command(session, "/task off")
    assert plugin_host.panel(session)["actions"] == ["on"]
    plugin_host.command(session, "/task on")
    plugin_host.command(session, "/task edit Something smaller")
    state = settled_task(plugin_host, session, "awaiting-approval")
    assert (state["requirementsVersion"], state["planVersion"], list(runs(state))) == (2, 3, ["core"])
    assert plugin_host.command(session, "/task auto-approve-on")["text"].startswith("按任务预授权自动批准")
    assert settled_task(plugin_host, session, "active")["lastApproval"]["source"] == "policy"


def test_a_repair_reopens_a_complete_task(plugin_host):
    session = in_review(plugin_host)
    state = settled_task(plugin_host, session, "complete")
    guard = {"taskId": state["id"], "revision": state["revision"]}

    def propose():
        panel = post(
            plugin_host, session, "propose-repair", title="Mend", reason="Broke", rootNodeIds=["core"], **guard
        )
        return {"proposalId": panel["repairs"][-1]["id"], **guard}

    outdated = propose()
    (plugin_host.workspace / session).write_text("changed")
    with pytest.raises(Refused) as refusal:
        post(plugin_host, session, "confirm-repair", **outdated)
    assert refusal.value.code == "ARTIFACT_CHANGED"
    post(plugin_host, session, "decline-repair", **outdated)
    panel = post(plugin_host, session, "confirm-repair", **propose())
    assert [repair["status"] for repair in panel["repairs"]] == ["declined", "applied"]
    assert (panel["task"]["acceptanceCycle"], runs(panel["task"])) == (2, {"core": ("pending", 2)})


def test_a_consultation_drafts_a_task(plugin_host):
    session = plugin_host.create_session()
    chat = post(plugin_host, session, "consult")["consultationSessionId"]
    plugin_host.model.script(chat, task.propose_draft("Add a licence"))
    plugin_host.prompt(chat, "Draft it")
    draft = wait_for(lambda: plugin_host.panel(session)["draft"])
    panel = post(plugin_host, session, "create-draft", draftId=draft["id"], draftVersion=1, taskId=None, revision=None)
    assert panel["task"]["objective"].startswith("Add a licence")
    assert (panel["draft"]["status"], panel["draft"]["taskId"]) == ("created", panel["task"]["id"])


def test_the_task_survives_a_restart(start_host):
    host = start_host(["supervisor"])
    session = planned_session(host, task.start("schema"))
    host.command(session, "/task approve")
    wait_for_events(host, session, "turn/end", 2)
    before = host.panel(session)["task"]
    host.restart()
    cold = host.panel(session)
    assert (cold["task"], cold["live"], cold["actions"]) == (before, False, [])
    host.command(session, "/task status")
    assert host.panel(session)["actions"] == ["resume", "off"]


def test_a_review_past_its_deadline_can_only_be_restarted(start_host):
    host = start_host(["supervisor"], settings={"supervisor": {"reviewDeadlineMs": 100}})
    session = host.create_session(task.submit_plan())
    task.script_reviews(host, session, "plan", Reply("Reading", hold=threading.Event()))
    host.command(session, "/task new Anything")
    assert settled_task(host, session, "paused")["reviewFault"]["code"] == "timeout"
    assert host.panel(session)["actions"] == ["restart-review", "off"]
