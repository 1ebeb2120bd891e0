import networkx as nx
import pytest
from hypothesis import given

from dsh_tui.dag.graph import MAX_NODES, Graph
from dsh_tui.dag.model import Node
from tests.dag.plans import plan, plans


@given(nodes=plans())
def test_the_reduction_is_that_of_networkx(nodes):
    graph = Graph(nodes)
    assert set(graph.reduced.edges) == set(nx.transitive_reduction(graph.full).edges)


def test_answers_questions_about_a_plan():
    graph = Graph(plan("a b:a c:b d:a,c e:a f"))
    assert graph.fault is None
    assert graph.ancestors("c") == {"a", "b"}
    assert graph.descendants("b") == {"c", "d"}
    assert graph.redundant("d") == ("a",)
    assert graph.redundant("e") == ()
    assert graph.critical_path == ("a", "b", "c", "d")


def test_a_list_without_edges_has_no_critical_path():
    assert Graph(plan("a b")).critical_path == ()
    assert Graph([]).critical_path == ()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("z a:c b:a c:b", "cycle: a → b → c → a"),
        ("a:a", "cycle: a → a"),
        ("a b a", '"a" is repeated'),
        ("a b:ghost", '"b" has an unknown dependency: "ghost"'),
    ],
)
def test_a_fault_is_named_and_leaves_no_edges(text, named):
    graph = Graph(plan(text))
    assert named in graph.fault
    assert (graph.ancestors("a"), graph.redundant("a"), graph.critical_path) == (set(), (), ())


def test_a_plan_over_the_limit_is_refused():
    assert "2,001 nodes" in Graph([Node(str(number), "") for number in range(MAX_NODES + 1)]).fault
    dense = [Node(str(number), "", tuple(map(str, range(number)))) for number in range(150)]
    assert "11,175 dependencies" in Graph(dense).fault
