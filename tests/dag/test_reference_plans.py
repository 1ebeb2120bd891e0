import json
import random
import runpy

import pytest
from hypothesis import given

from dsh_tui.dag.draw import draw
from tests.dag.plans import REFERENCE, edges_of, picture, plans, reference_plan
from tests.dag.tracer import trace_lanes
from tests.support import SHARED, needs_shared

pytestmark = needs_shared


def names(size):
    found = sorted(path.name for path in REFERENCE.glob(f"{size:03}-*.json"))
    assert len(found) == 5
    return found


@pytest.fixture(scope="module")
def traced():
    trace = runpy.run_path(str(SHARED / "tools" / "trace_dag.py"))["trace"]
    return lambda nodes: trace(picture(draw(nodes, "boxes", width=None, all_edges=True)), {node.id for node in nodes})


@pytest.mark.parametrize("size", [8, 24, 100, pytest.param(500, marks=pytest.mark.soak)])
def test_the_reference_tracer_finds_exactly_the_edges_in_any_node_order(traced, size):
    for nodes in map(reference_plan, names(size)):
        for order in (nodes, random.Random(size).sample(nodes, size)):
            assert traced(order) == edges_of(nodes)
            assert trace_lanes(picture(draw(order, "lanes", width=None, all_edges=True))) == edges_of(nodes)


@given(nodes=plans())
def test_the_reference_tracer_agrees_on_random_plans(traced, nodes):
    assert traced(nodes) == edges_of(nodes)


@pytest.mark.parametrize("size", [8, 24, 100, 500])
def test_no_more_crossings_than_graphviz(size):
    graphviz = json.loads((REFERENCE / "dot-crossings.json").read_text())["graphs"]
    drawn = sum(picture(draw(reference_plan(name), width=None)).count("┼") for name in names(size))
    assert drawn <= sum(graphviz[name]["dotCrossingsReduced"] for name in names(size))


def test_24_nodes_fit_40_columns():
    assert all(draw(reference_plan(name), width=40).width <= 40 for name in names(24))
