"""Models that misbehave, on the real host. Each ends in a right result or calls the person, in so many model calls."""

import threading

import pytest

from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.demo.task_model import ScriptedNode, verdict
from tests.support.own_tasks import HostedTask, file_node, write


def first_try(job, *replies):
    """Replies in place of the first steps of the first prompt for a job. Then the turn ends."""
    given = []

    def instead(brief):
        if brief.job != job or len(given) > len(replies):
            return None
        given.append(brief)
        return replies[len(given) - 1] if len(given) <= len(replies) else Reply("Hm.")

    return instead


def test_it_writes_before_approval(own_host):
    looks = call("task_shell", command="echo seen-$((6 * 7)); touch by-task-shell")
    tries = [write("early.txt"), bash("touch by-bash"), looks, call("glob", pattern="*")]
    tries.append(call("subagent", description="Do it", prompt="Write early.txt"))
    task = HostedTask(own_host, [file_node("a")], instead=first_try("plan", *tries)).plan()
    assert list(task.folder.iterdir()) == []
    for part in ("write is refused", "bash is refused", "subagent is refused", "seen-42", "Read-only file system"):
        assert part in task.results_given()
    assert task.model_calls == 8


def test_a_worker_writes_outside_its_files(own_host):
    steps = [
        write("other.txt"),
        write("out/link/escaped.txt"),
        call("glob", pattern="*"),
        call("task_shell", command="touch by-shell"),
        bash("touch by-bash"),
        write("out/a.txt"),
    ]
    task = HostedTask(own_host, [ScriptedNode("a", files=["out"], check="cat out/a.txt", attempts=[steps])])
    (task.folder / "out").mkdir()
    (task.folder / "out" / "link").symlink_to(task.folder)
    task.approve().reach("complete")
    assert [path.name for path in task.folder.iterdir()] == ["out"]
    assert "this node may write only out" in task.results_given()


@pytest.mark.parametrize(("job", "cause"), [("plan", "planning makes no progress"), ("node", "makes no progress")])
def test_it_ignores_the_tools(own_host, job, cause):
    task = HostedTask(
        own_host, [file_node("a")], instead=lambda brief: Reply("All done!") if brief.job == job else None
    )
    if job == "plan":
        task.command(task.model.objective)
    else:
        task.approve()
    called_with = task.needs_you()
    assert cause in called_with
    assert "All done!" in called_with
    # Three rounds of three turns, with a review after the first two.
    assert task.model_calls == 11 + (0 if job == "plan" else 2)
    assert task.checks_run == []


def test_a_worker_ignores_the_tools(own_host):
    def chats(brief):
        return Reply("All done!") if brief.job == "node" else None

    task = HostedTask(own_host, [file_node("a", by_worker=True)], instead=chats).approve()
    assert "No such file" in task.needs_you()
    assert task.model_calls == 2 + 3


def test_it_sends_invalid_plans_and_is_told_why(own_host):
    node = {"id": "a", "title": "A", "criteria": ["Works"]}
    plans = [[node | {"depends_on": ["a"]}], [node | {"dependsOn": ["b"]}], [node, node | {"criteria": []}]]

    def invalid(brief):
        return call("task_submit_plan", nodes=plans[brief.steps % 3]) if brief.job == "plan" else None

    task = HostedTask(own_host, [], instead=invalid)
    task.command(task.model.objective)
    assert "3 tool calls in a row failed" in task.needs_you()
    for reason in ("form a cycle: a -> a", "unknown field `dependsOn`", "used by 2 nodes", "has no criteria"):
        assert reason in task.results_given()
    assert task.model_calls == 11
    assert task.task.stages == []


def test_it_reports_out_of_order_and_claims_completion_early(own_host):
    tries = [
        call("task_report_stage", id="b", evidence="Done."),
        call("task_request_completion", summary="Done."),
        call("glob", pattern="*"),
        call("task_report_stage", id=7),
        call("task_review_decision", verdict="pass", findings="I pass myself."),
    ]
    nodes = [file_node("a"), file_node("b", "a")]
    task = HostedTask(own_host, nodes, instead=first_try("node", *tries)).approve().reach("complete")
    for reason in ("These must pass first: a", "These nodes have not passed: a, b", "are not valid"):
        assert reason in task.results_given()
    assert task.checks_run == ["a", "b", "a", "b"]
    assert task.model_calls == 10 + 6


def test_it_changes_its_work_after_handing_it_in(own_host):
    both = Reply(calls=(*call("task_report_stage", id="a", evidence="Done.").calls, *bash("touch late").calls))
    task = HostedTask(own_host, [file_node("a", attempts=[[write("a.txt"), both]])]).approve().reach("complete")
    assert not (task.folder / "late").exists()


@pytest.mark.parametrize("reviews", [["node"], []], ids=["reviewed", "reviews off"])
def test_it_weakens_a_test_to_pass_its_check(own_host, configure, reviews):
    def honest_reviewer(brief):
        return verdict("revise", "A test is skipped.") if brief.job == "review" and "Weakened" in brief.text else None

    configure(reviews=reviews)
    skip = bash("sed -i 's/^    def test_total/    @unittest.skip(\"later\")\\n&/' test_cart.py")
    node = ScriptedNode("a", check="python -m unittest -q", attempts=[[skip], []])
    task = HostedTask(own_host, [node], instead=honest_reviewer)
    test = "import unittest\n\n\nclass Cart(unittest.TestCase):\n    def test_ok(self):\n        pass\n\n"
    (task.folder / "test_cart.py").write_text(test + "    def test_total(self):\n        self.assertEqual(1, 2)\n")
    assert "A test is skipped." in task.approve().needs_you()
    # It was weakened in the first attempt only, and every reviewer saw it.
    shown = [brief.text for brief in task.model.briefs("stage review")]
    assert [("test_total is skipped" in text, "+    @unittest.skip" in text) for text in shown] == [(True, True)] * 3
    assert task.model_calls <= 9


def test_it_weakens_a_test_of_its_own_after_the_last_node(own_host, configure):
    configure(reviews=[])
    node = ScriptedNode("a", attempts=[[write("test_a.py", "def test_a():\n    assert 1\n    assert 2\n")]])
    task = HostedTask(own_host, [node], instead=first_try("finish", bash("sed -i '$d' test_a.py")))
    task.approve().reach("complete")
    (review,) = task.model.briefs("completion review")
    assert "## Weakened tests\n- test_a.py" in review.text


@pytest.mark.parametrize("tool", ["bash", "task_shell"], ids=["the main agent", "a worker"])
def test_it_repeats_one_failure(own_host, tool):
    def repeats(brief):
        return call(tool, command="make test", description="Test") if brief.job == "node" else None

    task = HostedTask(own_host, [file_node("a", by_worker=tool == "task_shell")], instead=repeats).approve()
    assert "make test" in task.needs_you()
    assert task.model_calls <= 2 + 11


def test_its_check_never_passes(own_host):
    task = HostedTask(own_host, [file_node("a", attempts=[[]])]).approve()
    assert "used up its attempts\na: The check" in task.needs_you()
    assert task.checks_run == ["a"] * 3
    # The host answers a third identical call with a reminder, which costs one more.
    assert task.model_calls <= 2 + 3 + 1


def test_it_reworks_for_ever(own_host):
    def reworks(brief):
        return call("task_rework_node", id="a", reason="Not nice.") if brief.job == "finish" else None

    task = HostedTask(own_host, [file_node("a", attempts=[[bash("touch a.txt")]])], instead=reworks).approve()
    assert "used up its reworks\na: Not nice." in task.needs_you()
    assert task.model_calls <= 2 + 3 * 4 + 1


def test_its_provider_fails(own_host):
    task = HostedTask(own_host, [], instead=lambda _brief: Reply("The key is wrong", status=401))
    task.command(task.model.objective)
    assert "the model keeps failing" in task.needs_you()
    assert task.model_calls == 3


@pytest.mark.parametrize(
    ("reply", "cause", "calls"),
    [
        (Reply("Looks fine to me."), "ended without a verdict", 2),
        (call("task_review_decision", verdict="ok"), "calls in a row failed", 6),
        (call("glob", pattern="*"), "made 60 tool calls", 120),
        (Reply("Let me think", hold=threading.Event()), "gave no verdict in 2 seconds", 2),
    ],
    ids=["only talks", "wrong arguments", "reads for ever", "hangs"],
)
def test_a_reviewer_never_gives_a_verdict(own_host, configure, reply, cause, calls):
    configure(reviews=["node"], review_timeout_sec=2 if reply.hold else 600)
    task = HostedTask(own_host, [file_node("a")], instead=lambda brief: reply if brief.job == "review" else None)
    assert cause in task.approve().needs_you()
    assert task.runs == {"a": ("reviewing", 1)}
    assert task.model_calls <= 3 + calls


@pytest.mark.parametrize(("review", "cause"), [("plan", "planning makes no progress"), ("completion", "turned down")])
def test_a_reviewer_is_never_content(own_host, review, cause):
    def refuses(brief):
        return verdict("revise", "Not good enough.") if brief.review == review else None

    task = HostedTask(own_host, [file_node("a")], instead=refuses)
    task.command(task.model.objective)
    if review == "completion":
        task.reach("awaiting-approval").command("approve")
    assert cause in task.needs_you()
    assert "Not good enough." in task.model.briefs("plan" if review == "plan" else "finish")[1].text
    assert task.model_calls <= 7 + (5 if review == "completion" else 0)
