"""The model of the demo's supervised session, workers and reviewers. Each step follows from the task's state."""

from dataclasses import replace
from typing import Any

from dsh_tui.demo import story
from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.progress import COMPLETE, WAIT, declare, next_step
from dsh_tui.demo.replies import Call, Reply, Request, call

Json = dict[str, Any]

STANDING_BY = "I am the demo's scripted model, so I cannot chat. The task goes on once it is approved or resumed."
SECONDS_PER_PIECE = 0.1


class SupervisedAgent:
    def __init__(self, host: DemoHost, session_id: str, pace: float) -> None:
        self._host = host
        self._session_id = session_id
        self._delay = SECONDS_PER_PIECE * pace
        self._nodes = story.plan(host.workspace, pace)
        host.model.script(session_id, self._step)
        host.model.script_child(story.AUDIT_PROMPT, *story.audit(pace))
        host.model.script_child(f"for {session_id}", self._child_step)

    def _step(self, request: Request) -> Reply:
        panel = self._host.panel(self._session_id)
        task = panel["task"]
        if task["phase"] == "complete":
            return declare(request, COMPLETE, story.CLOSING)
        if not panel["armed"]:
            return declare(request, WAIT, STANDING_BY)
        if task["phase"] == "planning":
            return self._submit_plan()
        return replace(self._work(request, panel), delay=self._delay)

    def _submit_plan(self) -> Reply:
        nodes = self._nodes.values()
        criteria = [{"id": f"c-{node.id}", "text": node.criterion} for node in nodes]
        stages = [
            {"id": node.id, "title": node.title, "dependsOn": node.depends_on, "criterionIds": [f"c-{node.id}"]}
            for node in nodes
        ]
        return Reply(
            "Here is a plan of **eight nodes**. Two workers can write the reader and the conversion at once.",
            reasoning="Everything rests on the schema. Parsing and currencies are independent until the merge.",
            calls=(Call(WAIT), Call("task_submit_plan", {"criteria": criteria, "stages": stages})),
        )

    def _work(self, request: Request, panel: Json) -> Reply:
        task = panel["task"]
        if task["stageIndex"] == len(task["stages"]):
            completion = Call("task_request_completion", {"evidence": "Every node has passed its review."})
            return Reply(story.CLOSING, calls=(Call(COMPLETE), completion))
        run = task["nodeRuns"][task["stageIndex"]]
        node = self._nodes[run["id"]]
        reviewed = _was_reviewed(panel, node.id)
        if run["status"] in ("pending", "needs-revision"):
            if node.delegated and not reviewed:
                return self._delegate(task)
            return call("task_start_node", stage_id=node.id, attempt=run["attempt"])
        steps = () if node.delegated else node.steps
        if reviewed:
            steps += node.second_steps
        report = {"stage_id": node.id, "attempt": run["attempt"], "evidence": f"Done: {node.criterion}"}
        job = f"{task['id'][:8]}-{task['planVersion']}-{node.id}"
        return next_step(request, job, steps) or Reply(calls=(Call(WAIT), Call("task_report_stage", report)))

    def _delegate(self, task: Json) -> Reply:
        ids = [run["id"] for run in task["nodeRuns"] if run["status"] == "pending" and self._nodes[run["id"]].delegated]
        return replace(call("task_delegate_nodes", node_ids=ids), text="Workers can take these in parallel.")

    def _child_step(self, request: Request) -> Reply:
        # The supervisor's prompts read "Work on NODE for SESSION" and "Review STAGE for SESSION".
        words = next(text for text in request.prompts if text.endswith(f"for {self._session_id}")).split()
        if words[0] == "Review":
            return self._review(request, words[1])
        node = self._nodes[words[2]]
        return replace(next_step(request, node.id, node.steps) or Reply(f"Done: {node.title}"), delay=self._delay)

    def _review(self, request: Request, stage_id: str) -> Reply:
        node = self._nodes.get(stage_id)
        verdict = "pass"
        finding = f"Met: {node.criterion}" if node else "All eight criteria are covered."
        if node and node.objection and not _was_reviewed(self._host.panel(self._session_id), stage_id):
            verdict, finding = "revise", node.objection
        step = next_step(request, "review", [call("read_task_evidence")])
        step = step or call("task_review_decision", verdict=verdict, finding=finding)
        return replace(step, delay=0 if stage_id == "plan" else 2 * self._delay)


def _was_reviewed(panel: Json, node_id: str) -> bool:
    return any(review["stageId"] == node_id for review in panel["reviews"])
