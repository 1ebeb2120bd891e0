import pytest

from tests.support.logs import DIAMOND, Log


def test_a_plan_that_is_not_approved_says_so(cli):
    log = Log().task("awaiting-approval", DIAMOND).flush()
    assert cli("dag", log.id).out.splitlines()[0] == "Plan 0/4 · not approved"
    assert cli("dag", log.id, "--ascii").out.isascii()
    assert '"reader" -> "cli";' in cli("dag", log.id, "--format", "dot").out


def test_a_faulty_plan_is_listed_with_its_fault(cli):
    code, out, _err = cli("dag", Log().task("active", {"a": ["b"], "b": ["a"]}).flush().id)
    assert code == 1
    assert all(part in out for part in ("cycle", "Build the a", "Build the b"))


def team(log):
    log.add("team/task", task={"id": "t1", "subject": "First", "status": "completed"})
    log.add("team/task", task={"id": "t3", "subject": "Dropped", "status": "deleted"})
    return log.add("team/task", task={"id": "t2", "subject": "Second", "blockedBy": ["t1", "t3"]})


def workflow(log):
    return log.add("tool-workflow/run-start", runId="w", name="count").add(
        "tool-workflow/agent-start", runId="w", seq=1
    )


def subagents(log):
    log.child().flush().child().flush()
    return log


@pytest.mark.parametrize(
    ("write", "title", "edges"),
    [
        (
            lambda log: log.add("todo/write", todos=[{"content": "a", "status": "completed"}, {"content": "b"}]),
            "Todo list 1/2",
            0,
        ),
        (team, "Team tasks 1/2", 1),
        (workflow, "Workflows", 1),
        (subagents, "Subagent tree", 2),
    ],
)
def test_without_the_supervisor_it_says_what_it_draws_and_invents_no_edge(write, title, edges, cli):
    log = write(Log()).flush()
    assert cli("dag", log.id).out.splitlines()[0] == title
    assert cli("dag", log.id, "--format", "mermaid").out.count("-->") == edges


def test_nothing_to_draw(cli):
    code, _out, err = cli("dag", Log().turn().id)
    assert (code, "no plan" in err) == (1, True)
