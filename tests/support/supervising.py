"""Driving the stand-in supervisor on a real host.

The supervisor prompts the model after each control and each verdict, and a report ends the turn. So a script is simply
the tool calls in order: `submit_plan()`, `start("a")`, `report("a")`, `delegate("b", "c")` and so on.
Workers and reviewers need no script: they finish and pass.
"""

from collections import deque

from dsh_tui.demo.replies import Reply, call
from tests.support import wait_for
from tests.support.hosts import logged_events

DIAMOND = {"schema": [], "reader": ["schema"], "writer": ["schema"], "cli": ["reader", "writer"]}

RETRYABLE_FAULT = Reply("Half a thought", cut=True)
FINAL_FAULT = Reply(status=401)


def submit_plan(dependencies=DIAMOND):
    criteria = [{"id": f"c-{node}", "text": f"The {node} works"} for node in dependencies]
    stages = [
        {"id": node, "title": f"Write the {node}", "dependsOn": needs, "criterionIds": [f"c-{node}"]}
        for node, needs in dependencies.items()
    ]
    return call("task_submit_plan", criteria=criteria, stages=stages)


def start(node):
    return call("task_start_node", stage_id=node)


def delegate(*nodes):
    return call("task_delegate_nodes", node_ids=nodes)


def report(node):
    return call("task_report_stage", stage_id=node, evidence=f"Finished {node}.")


def rework(node, reason="It is wrong."):
    return call("task_rework_node", stage_id=node, reason=reason)


def request_completion():
    return call("task_request_completion", evidence="It all works.")


def propose_repair(*nodes):
    return call("task_propose_repair", title="Mend it", reason="It broke.", root_node_ids=nodes)


def propose_draft(title="Add a licence", questions=()):
    """Works in the main session and in its consultation."""
    return call("task_propose_draft", title=title, requirements="Use MIT.", questions=questions)


def verdict(word, finding="As scripted."):
    """`pass`, `revise` or `needs-user`."""
    return call("task_review_decision", verdict=word, finding=finding)


def script_reviews(host, session_id, stage_id, *replies):
    """What the reviewers of a node, `plan` or `completion` answer, in order. After that they pass."""
    left = deque(replies)
    host.model.script_child(
        f"Review {stage_id} for {session_id}", lambda request: left.popleft() if left else Reply("OK")
    )


def script_worker(host, session_id, node, *steps):
    host.model.script_child(f"Work on {node} for {session_id}", *steps)


def settled_task(host, session_id, phase):
    """Wait until the task is in the phase and the agent is idle. Returns the task, which is in the log by then."""

    def settled():
        panel = host.panel(session_id)
        task = panel["task"]
        return task and task["phase"] == phase and panel["primaryTurnEnded"] and task

    return wait_for(settled)


def planned_session(host, *steps, plan=DIAMOND):
    """A session whose plan awaits approval. The steps follow the approval."""
    session_id = host.create_session(submit_plan(plan), *steps)
    host.command(session_id, "/task new Build a CSV converter")
    settled_task(host, session_id, "awaiting-approval")
    return session_id


def logged_records(host, session_id, kind):
    """The payloads of the supervisor's records on disk."""
    splices = logged_events(host, session_id, "agent/inbox/spliced")
    records = [message["source"].get("record") for event in splices for message in event["data"]["inserted"]]
    return [record["payload"] for record in records if record and record["kind"] == kind]
