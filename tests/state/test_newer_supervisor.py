"""The two lines of dsh-task-supervisor that follow 0.1.8."""

import pytest

from dsh_tui.state.task.status import PanelFacts, status_of_task
from tests.support.logs import Log

CHAIN = {"a": [], "b": ["a"]}
FAULT = {"jobId": "j", "code": "timeout", "message": "Out of time", "retryable": True}


def approved(version):
    log = Log()
    log.task_version = version
    return log.task("planning").task("awaiting-approval", CHAIN).task("active")


def failed_review(version, kind="stage", stage="a"):
    log = approved(version).job("j", "failed", kind, stage, deadlineAt="2001-01-01T00:00:00Z", fault=FAULT)
    return log.task("paused", pauseReason="review-fault", reviewFault=FAULT)


def override(action="skip-review", stage="a"):
    return [{"jobId": "j", "action": action, "stageId": stage}]


@pytest.mark.parametrize(
    ("version", "kind", "verbs"),
    [
        (15, "stage", ["restart-review", "off"]),
        (16, "stage", ["restart-review", "skip-review", "off"]),
        (16, "completion", ["restart-review", "skip-review", "finish-without-review", "off"]),
        (17, "stage", ["retry-review", "off"]),
    ],
)
def test_each_line_has_its_own_verbs_after_a_fault(version, kind, verbs):
    assert failed_review(version, kind).report().task.actions == verbs


def test_a_skipped_completion_review_can_still_be_closed():
    log = failed_review(16, "completion").task("active", reviewOverrides=override(stage="completion"))
    assert log.report().task.actions == ["pause", "finish-without-review", "off"]


def test_the_panel_decides_the_verbs_when_it_answers():
    supervisor = failed_review(15).report().state.supervisor
    panel = PanelFacts(False, False, supervisor.current.task.revision, ("skip-review", "off"))
    assert status_of_task(supervisor, supervisor.current, 0, panel).actions == ["skip-review", "off"]


@pytest.mark.parametrize(("stage", "row"), [("a", "review skipped"), ("plan", "plan approved without a review")])
def test_a_skip_is_one_row_and_no_pause(cli, stage, row):
    log = failed_review(16).task("paused", pauseReason="user", reviewOverrides=override(stage=stage))
    log.task("active", runs={"a": "user-released"})
    rows = cli("log", log.flush().path).out
    assert row in rows
    assert "paused by you" not in rows
    assert "resumed" not in rows
    task = log.report().task
    assert (task.passed, task.nodes[0].label) == (0, "released")
    assert task.history.attempts[0].ended is not None


def test_going_back_to_planning_has_a_row(cli):
    assert "back to planning" in cli("log", approved(17).task("planning").flush().path).out


def test_a_task_past_its_deadline_is_not_offered_resume():
    report = approved(17).task("paused", pauseReason="task-deadline").report()
    assert "deadline has passed" in report.reason
    assert report.task.actions == ["off"]


def test_a_spent_budget_names_its_limit_and_the_fault():
    log = approved(17).record(
        {"taskId": "task-1", "stops": [{"reason": "review-fault-budget"}]}, "state", "-execution-budget"
    )
    need = log.task("paused", pauseReason="execution-budget", reviewFault=FAULT).report().needs[0]
    assert (need.reason, need.detail) == ("review retries are used up", "Out of time")


def test_stalled_reworks_name_the_node_and_the_complaint():
    budget = {"history": [{"nodeId": "a", "reason": "Still wrong"}]}
    need = approved(17).task("paused", pauseReason="repair-stalled", repairBudget=budget).report().needs[0]
    assert (need.reason, need.detail) == ("reworks bring nothing new, at node a", "Still wrong")


def test_a_closed_task_does_not_read_as_complete(cli):
    log = approved(16).task(
        "closed", runs=dict.fromkeys(CHAIN, "passed"), reviewOverrides=override("finish-without-review")
    )
    assert "closed, not accepted" in cli("dag", log.flush().path).out
