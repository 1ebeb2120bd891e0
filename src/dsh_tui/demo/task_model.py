"""A scripted model that follows our plugin's task: it plans, does each node, reviews, and finishes.

Like a real model it knows only what a request holds, so it carries on after any interruption.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from dsh_tui.demo.model import ScriptedModel
from dsh_tui.demo.replies import Reply, Request, afresh, call
from dsh_tui.i18n import _

_HEADING = re.compile(
    r"# Supervised task, (?:step \d+: (?P<main>plan|finish|do node)|worker: (?P<worker>do node)|(?P<review>\w+) review)"
    r"(?: of node)? ?(?P<node>\S*)\n"
)
_ATTEMPT = re.compile(r"^## Your node, attempt (\d+)", re.MULTILINE)


class Brief(NamedTuple):
    """The controller's latest prompt in a request."""

    # `plan`, `node`, `finish` or `review`.
    job: str
    # For a review: planning, plan, progress, stage or completion.
    review: str
    node: str
    attempt: int
    text: str
    # How many replies the model has given since.
    steps: int


def brief_of(request: Request) -> Brief | None:
    steps = 0
    for message in reversed(request.body["messages"]):
        steps += message["role"] == "assistant"
        for text in reversed(Request("", {"messages": [message]}).prompts):
            if found := _HEADING.match(text):
                job = "review" if found["review"] else (found["main"] or found["worker"]).removeprefix("do ")
                attempt = _ATTEMPT.search(text)
                return Brief(job, found["review"] or "", found["node"], int(attempt[1]) if attempt else 1, text, steps)
    return None


@dataclass
class ScriptedNode:
    """A node of the plan, with what the model does for it."""

    id: str
    title: str = ""
    depends_on: Sequence[str] = ()
    criteria: Sequence[str] = ()
    check: str = ""
    files: Sequence[str] = ()
    # The steps of each attempt, before its report. The last serves for all later attempts too.
    attempts: Sequence[Sequence[Reply]] = ((),)
    evidence: str = ""

    def as_planned(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title or f"Write the {self.id}",
            "depends_on": list(self.depends_on),
            "criteria": list(self.criteria) or [f"The {self.id} works"],
            "check": self.check,
            "files": list(self.files),
        }


def verdict(word: str, findings: str = "As scripted.") -> Reply:
    """`pass`, `revise` or `needs-user`."""
    return call("task_review_decision", verdict=word, findings=findings)


@dataclass
class TaskModel:
    """A scripted model that plays every part in a supervised task.

    Give `instead` to make it misbehave: whatever that returns for a brief, other than None, is the reply.
    """

    objective: str
    nodes: Sequence[ScriptedNode]
    summary: str = "It is all done."
    instead: Callable[[Brief], Reply | None] = lambda _brief: None
    # Seconds between two streamed pieces.
    delay: float = 0
    # Every request that it has answered, oldest first.
    seen: list[tuple[Request, Brief]] = field(default_factory=list)

    def serve(self, model: ScriptedModel) -> "TaskModel":
        """Answer every session without a script whose prompts name the objective: main agent, workers, reviewers."""
        model.script_child(self.objective, self)
        return self

    def __call__(self, request: Request) -> Reply:
        brief = brief_of(request)
        if brief is None:
            return Reply(_("I am waiting for the task's controller."))
        self.seen.append((request, brief))
        return self.instead(brief) or replace(self._follow(brief), delay=self.delay)

    def briefs(self, job: str, node: str | None = None) -> list[Brief]:
        """The prompts that it has been given for a job, or for a review such as `plan review`."""
        first = (brief for _request, brief in self.seen if not brief.steps)
        return [brief for brief in first if _name_of(brief) == job and node in (None, brief.node)]

    def _follow(self, brief: Brief) -> Reply:
        if brief.job == "review":
            return verdict("pass", "It does what was asked.")
        if brief.job == "node":
            node = next(node for node in self.nodes if node.id == brief.node)
            steps = node.attempts[min(brief.attempt, len(node.attempts)) - 1]
            script = [
                *steps,
                call("task_report_stage", id=node.id, evidence=node.evidence or f"The {node.id} is written."),
            ]
        elif brief.job == "plan":
            script = [call("task_submit_plan", nodes=[node.as_planned() for node in self.nodes])]
        else:
            script = [call("task_request_completion", summary=self.summary)]
        if brief.steps >= len(script):
            return Reply(_("I have done what I can."))
        return afresh(script[brief.steps])


def _name_of(brief: Brief) -> str:
    return f"{brief.review} review" if brief.review else brief.job
