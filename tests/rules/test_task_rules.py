"""The task's rules, with no host."""

from contextlib import suppress
from itertools import combinations

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_tui.rules.task import commands, controller, reviews, tools
from dsh_tui.rules.task.commands import TaskLine, parse_line
from dsh_tui.rules.task.plans import may_clash
from dsh_tui.rules.task.transition import NotAllowed
from dsh_tui.state.gate_outlook import GateSettings
from dsh_tui.state.session import pack_state, unpack_state
from dsh_tui.state.task.nodes import SETTLED
from dsh_tui.state.task.status import status_of_task
from tests.support.simulated_task import SimulatedTask, layers, planned

ID = "0a1b2c3d-0000-4000-8000-000000000001"
KINDS = ["planning", "plan", "progress", "node", "completion"]
VERBS = ["approve", "revise Why", "edit Other", "pause", "resume", "off", "on", "auto-approve-on", "skip-review"]


@st.composite
def plans(draw):
    nodes = []
    # One node has the name of a kind of review.
    for name in ["a", "plan", "c", "d", "e"][: draw(st.integers(1, 5))]:
        earlier = [node["id"] for node in nodes if draw(st.booleans())]
        files = draw(st.lists(st.sampled_from(["src", "src/a.py", "src/b.py", "docs"]), max_size=1))
        nodes.append(planned(name, *earlier, files=files, check=draw(st.sampled_from(["true", "true", ""]))))
    return nodes


def act(task, nodes, random):
    """Anything that a model, a person or a crash might do next."""
    node_id = random.choice(nodes)["id"]
    work = task.work
    allowed = status_of_task(task.state.supervisor, task.history, task.now).actions
    choice = random.random()
    if work and choice < 0.5:
        verdict = random.choice([None, None, None, "revise", "needs-user"])
        doubts = ["a test is skipped"] * (random.random() < 0.2)
        task.finish(random.choice(work), well=random.random() < 0.7, verdict=verdict, doubts=doubts)
    elif not task.task.under_way and allowed and choice < 0.7:
        task.command(random.choice(allowed).replace("revise", "revise Why"))
    else:
        assignment = controller.main_assignment(task.history)
        random.choice(
            [
                lambda: task.advance(idle=True),
                lambda: task.advance(idle=True),
                lambda: task.submit(nodes),
                lambda: task.do(tools.start_node, tools.StartArguments(node_id)),
                lambda: task.do(tools.report_node, tools.ReportArguments(node_id, "Done.")),
                lambda: task.do(tools.report_node, tools.ReportArguments(node_id, "Done.")),
                lambda: task.do(tools.rework_node, tools.ReworkArguments(node_id, "Wrong.")),
                lambda: task.do(tools.request_completion, tools.CompletionArguments("Done.")),
                lambda: assignment and task.do(reviews.review_progress, assignment.node, "Long.", [], stuck=False),
                lambda: task.do(controller.recover, GateSettings()),
                lambda: task.command(random.choice(VERBS)),
            ]
        )()


def check_invariants(task):
    history = task.history
    nodes = history.nodes
    jobs = task.state.supervisor.jobs.values()
    assert not task.state.flaws
    assert list(history.open_jobs) == [job.id for job in jobs if job.open]
    for run in nodes.runs.values():
        stage = nodes.stages[run.id]
        needs_met = all(nodes.runs[need].status in SETTLED for need in stage.depends_on)
        assert (run.id in nodes.ready) == (run.status == "pending" and needs_met)
        assert needs_met or run.status == "pending"
        if run.status in SETTLED and stage.check:
            assert [check for check in history.checks[run.id] if not check.final][-1].passed
    if task.task.approved_plan_version != task.task.plan_version:
        assert all(work.kind == "review" for work in task.work)
    running = [run for run in nodes.runs.values() if run.status == "running"]
    assert sum(bool(run.worker) for run in running) <= task.settings.workers
    assert not any(may_clash(nodes.stages[one.id], nodes.stages[other.id]) for one, other in combinations(running, 2))
    if task.task.phase == "complete":
        assert nodes.all_settled
        assert all(history.checks[name][-1].final for name, stage in nodes.stages.items() if stage.check)


@settings(max_examples=150)
@given(plans(), st.integers(0, 3), st.sets(st.sampled_from(KINDS)), st.randoms(use_true_random=True))
def test_whatever_happens_no_node_passes_unchecked_and_a_good_model_can_still_finish(nodes, workers, kinds, random):
    task = SimulatedTask(workers=workers, reviews=tuple(kinds))
    for _move in range(80):
        with suppress(NotAllowed):
            act(task, nodes, random)
        check_invariants(task)
    assert unpack_state(pack_state(task.state)) == task.state

    for _answer in range(8):
        task.run_well(nodes)
        for verb in ("on", "approve", "resume", "retry-review"):
            with suppress(NotAllowed):
                task.command(verb)
    assert task.task.phase in ("complete", "closed")
    to_main = [prompt for prompt in task.prompts if prompt.startswith("# Supervised task, step")]
    assert len(set(to_main)) == len(to_main)


def test_a_node_of_a_large_plan_takes_no_more_bytes_than_one_of_a_small_plan():
    def bytes_a_node(count):
        task = SimulatedTask()
        task.run_well(layers(count))
        task.command("approve")
        task.run_well(layers(count))
        assert task.task.phase == "complete"
        return sum(map(len, task.lines)) / count, sum(map(len, task.prompts)) / count

    assert all(large <= small * 1.01 for small, large in zip(bytes_a_node(50), bytes_a_node(500), strict=True))


def started(nodes, **settings):
    task = SimulatedTask(**settings)
    task.run_well(nodes)
    task.command("approve")
    return task


def test_busy_workers_do_not_outdate_a_guard():
    task = started(layers(4)[1:])
    seen = f"{task.task.id} {task.task.revision}"
    task.finish(task.work[0])
    task.command(f"pause {seen}")
    with pytest.raises(NotAllowed, match="has changed"):
        task.command(f"resume {seen}")


def test_a_rubber_stamp_cannot_keep_an_agent_going_for_ever():
    task = started([planned("a")])
    task.advance(idle=True)
    looks = 0
    while task.task.under_way:
        task.do(reviews.review_progress, "a", "Long.", [], stuck=False)
        looks += 1
        for work in task.work:
            task.finish(work)
    assert (looks, task.task.pause_reason) == (21, "stalled")


def test_a_task_that_keeps_being_interrupted_calls_the_person():
    task = started([planned("a", files=["a"])])
    workers = set()
    while task.task.under_way:
        workers.add(task.work[0].child)
        task.do(controller.recover, GateSettings())
    assert (len(workers), task.task.pause_reason) == (11, "restart")


@pytest.mark.parametrize(("hours", "on_boot", "goes_on"), [(1, True, True), (13, True, False), (1, False, False)])
def test_the_boot_rules_decide_whether_a_reloaded_task_goes_on(hours, on_boot, goes_on):
    task = started([planned("a")])
    task.now += hours * 3_600_000
    task.state.loaded_at = task.now
    seen = f"{task.task.id} {task.task.revision}"
    task.do(controller.recover, GateSettings(resume_on_boot=on_boot))
    assert task.task.under_way == goes_on
    # A person's command is what loads a session, and it names the task as it was before.
    task.command(f"resume {seen}")
    assert task.task.under_way


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ([], "from 1 to 1000 nodes"),
        ([planned("a", "b"), planned("b", "a")], "cycle"),
        ([planned("a", "z")], '"z", which is not in the plan'),
        ([planned("a", criteria=[" "])], "no criteria"),
        ([planned("a", files=["/etc/passwd"])], "inside the workspace"),
        ([planned("a", files=["src/../../x"])], "inside the workspace"),
        ([planned("a", files=[".git/hooks"])], "not in .git"),
        ([planned("a", files=["*.py"])], "pattern"),
        ([planned("a b")], "matching regex"),
    ],
)
def test_an_invalid_plan_is_refused_with_the_reason(nodes, reason):
    with pytest.raises((NotAllowed, msgspec.ValidationError), match=reason):
        SimulatedTask().submit(nodes)


@pytest.mark.parametrize(
    ("line", "parsed"),
    [
        ("", TaskLine("status")),
        ("Fix the cart\nand the tests", TaskLine("new", "Fix the cart\nand the tests")),
        ("修复购物车", TaskLine("new", "修复购物车")),
        ("new pause the music", TaskLine("new", "pause the music")),
        (f"revise {ID} 3 Use pytest", TaskLine("revise", "Use pytest", (ID, 3))),
    ],
)
def test_a_line_is_a_verb_or_an_objective(line, parsed):
    assert parse_line(line) == parsed


@pytest.mark.parametrize("line", ["help", "--help", "Approve", "aprove it", f"frobnicate {ID} 3", "approve 3", "plan"])
def test_an_unknown_verb_is_never_an_objective(line):
    with pytest.raises(NotAllowed, match="/task new"):
        commands.parse_line(line)
