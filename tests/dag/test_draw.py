import subprocess
import sys
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from dsh_tui.dag.draw import draw
from dsh_tui.dag.graph import Graph
from dsh_tui.dag.layers import rank, split, untangle
from dsh_tui.dag.model import Mark, Node
from dsh_tui.dag.sideways import SidewaysBoxes
from dsh_tui.text import ASCII, plain
from tests.dag.plans import edges_of, picture, plan, plans
from tests.dag.tracer import trace_boxes, trace_lanes, trace_sideways

TRACERS = {"boxes": trace_boxes, "lanes": trace_lanes}
VIEWS = pytest.mark.parametrize("view", TRACERS)
DIAMOND = plan("a b:a c:a d:b,c")
WIDTHS = st.none() | st.integers(1, 130)


@VIEWS
@given(nodes=plans(), width=WIDTHS, all_edges=st.booleans())
def test_every_edge_is_traceable_and_none_is_false(view, nodes, width, all_edges):
    drawing = draw(nodes, view, width=width, all_edges=all_edges)
    hidden = {(needed, node.id) for node in nodes for needed in drawing.graph.redundant(node.id) if not all_edges}
    if edges := edges_of(nodes) - hidden:  # with none, the lanes are a plain list
        assert TRACERS[view](picture(drawing)) == edges
        assert TRACERS[view](picture(drawing).translate(ASCII)) == edges


@VIEWS
@given(nodes=plans(), width=st.integers(1, 130))
def test_rows_are_harmless_and_within_the_drawing(view, nodes, width):
    drawing = draw(nodes, view, width=width)
    marks = {node.id: Mark("●", "good", "running · 工人\x1b[2J " * 9) for node in nodes}
    for row in map(plain, drawing.lines(marks)):
        assert row.isprintable()
        assert cell_len(row) <= drawing.width


@given(nodes=plans(), width=st.integers(1, 200), reach=st.integers(1, 3))
def test_sideways_every_edge_is_traceable_and_none_is_false(nodes, width, reach):
    graph = Graph(nodes)
    drawing = SidewaysBoxes(graph, True, untangle(split(graph.full, rank(graph.full))), width, reach)
    text = picture(drawing)
    assert trace_sideways(text, drawing.rects) == edges_of(nodes)
    assert trace_sideways(text.translate(ASCII), drawing.rects) == edges_of(nodes)
    assert all(row.isprintable() and cell_len(row) <= drawing.width for row in text.splitlines())


def test_a_wide_short_pane_gets_boxes_from_left_to_right():
    drawing = draw(DIAMOND, width=60, height=9)
    assert picture(drawing) == dedent("""\
                     ╭───────╮
                  ╭─▶│ ○ b ★ ├─╮
        ╭───────╮ │  │ Do b  │ │  ╭───────╮
        │ ○ a ★ ├─┤  ╰───────╯ ├─▶│ ○ d ★ │
        │ Do a  │ │  ╭───────╮ │  │ Do d  │
        ╰───────╯ ╰─▶│ ○ c   ├─╯  ╰───────╯
                     │ Do c  │
                     ╰───────╯""")
    assert [drawing.step("a", 1, 0), drawing.step("b", 0, 1), drawing.step("c", 1, 0)] == ["b", "c", "d"]


@pytest.mark.parametrize(("width", "height"), [(200, 40), (200, 9), (70, 14)])
def test_no_title_is_cut_and_no_node_clipped_while_there_is_room(width, height):
    nodes = [node._replace(title="Work out every rounding rule for the cart") for node in DIAMOND]
    drawing = draw(nodes, width=width, height=height)
    assert drawing.view == "boxes"
    assert drawing.width <= width
    assert drawing.height <= height
    assert picture(drawing).count("cart") == 4


def test_a_screen_gets_the_same_drawing_without_importing_numpy():
    text = "a b c:b d:a e:c,a f:d,b"
    script = (
        "import sys; from dsh_tui.store.heavy import keep_libraries_out; from dsh_tui.dag.draw import draw;"
        "from dsh_tui.dag.model import Node; keep_libraries_out();"
        f"print(draw({plan(text)}, width=None, all_edges=True).rects, 'numpy' in sys.modules)"
    )
    expected = f"{draw(plan(text), width=None, all_edges=True).rects} False\n"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == expected
    # The second time it needs no other process.
    script = "import subprocess; subprocess.run = None;" + script
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == expected


def test_the_spectral_layout_gives_the_first_order(monkeypatch):
    """Either pair could stand on the left without a crossing, so the layout decides."""

    def order_with(places):
        points = dict(enumerate(map(places.index, "abcdef")))
        monkeypatch.setattr("networkx.spectral_layout", lambda graph, dim: {at: [points[at]] * dim for at in graph})
        graph = Graph(plan("a b c:b d:a e:c f:d")).full
        return [vertex.id for vertex in untangle(split(graph, rank(graph)))[0]]

    assert order_with("adfbce") == ["a", "b"]
    assert order_with("bceadf") == ["b", "a"]


def test_boxes_are_balanced():
    assert picture(draw(DIAMOND, width=None), {"a": Mark("✓", "good", "passed")}) == dedent("""\
                ╭─────────────╮
                │ ✓ a Do a  ★ │
                ╰──────┬──────╯
               ╭───────┴───────╮
               ▼               ▼
        ╭─────────────╮ ╭─────────────╮
        │ ○ b Do b  ★ │ │ ○ c Do c    │
        ╰──────┬──────╯ ╰──────┬──────╯
               ╰───────┬───────╯
                       ▼
                ╭─────────────╮
                │ ○ d Do d  ★ │
                ╰─────────────╯""")


def test_lanes_line_up_wide_titles_and_labels():
    nodes = [Node("a", "发布"), Node("bb", "Docs 🚀", ("a",)), Node("c", "c", ("a",))]
    marks = {node.id: Mark("●", "", "running") for node in nodes}
    assert picture(draw(nodes, "lanes", width=40), marks).splitlines() == [
        " ●   ★ a  发布    running",
        " ├─● ★ bb Docs 🚀 running",
        " ●     c          running",
    ]


def test_boxes_shorten_titles_to_fit_and_then_give_way_to_lanes():
    nodes = [node._replace(title="A rather long title") for node in DIAMOND]
    roomy, tight, narrow = (draw(nodes, width=width) for width in (80, 44, 14))
    assert (roomy.view, tight.view, narrow.view) == ("boxes", "boxes", "lanes")
    assert "…" not in picture(roomy)
    assert "…" in picture(tight)
    assert tight.width <= 44


@VIEWS
def test_ids_are_whole_in_a_pipe(view):
    assert "x" * 500 in picture(draw([Node("x" * 500, "t")], view, width=None))


def test_a_plan_is_laid_out_once():
    assert draw(DIAMOND, width=50) is draw(list(DIAMOND), width=50)


@VIEWS
def test_a_selection_lights_its_lineage_and_shows_without_colour(view):
    drawing = draw(plan("a b:a c:a d:b"), view, width=60)

    def tone_of(name):
        line = drawing.row(drawing.rects[name].y + drawing.rects[name].height // 2, {}, "b")
        return next(tone for text, tone in line if f"Do {name}" in text)

    assert [tone_of(name) for name in "abcd"] == ["", "", "dim", ""]
    assert {"┏", "▸"} & set(plain(drawing.row(drawing.rects["b"].y, {}, "b")))


def test_only_the_edges_of_the_lineage_are_lit():
    drawing = draw(DIAMOND, width=None)
    assert [span for span in drawing.row(3, {}, "b") if span[1]] == [("╭───────┴", "accent"), ("───────╮", "dim")]


@pytest.mark.parametrize("view", [None, *TRACERS])
def test_a_faulty_plan_is_a_message_and_a_list(view):
    assert picture(draw(plan("a:b b:a"), view, width=30)).splitlines() == [
        "The dependencies form a cycle:",
        "a → b → a.",
        "",
        " ○ a Do a",
        " ○ b Do b",
    ]
    assert picture(draw(plan("a a"), view, width=None)).count("Do a") == 2


def test_too_many_long_edges_are_drawn_as_lanes():
    chain = [Node(f"n{i}", "", (f"n{i - 1}",) if i else ()) for i in range(200)]
    nodes = [*chain, Node("end", "", tuple(node.id for node in chain))]
    assert picture(draw(nodes, "boxes", width=None, all_edges=True)).startswith("Too many long edges")


@VIEWS
def test_odd_plans_are_drawn(view):
    assert draw([], view, width=40).lines({}) == []
    drawing = draw([Node("", ""), Node("\x1b]0;x\x07", "", ("", ""))], view, width=40)
    assert drawing.step("", 0, 1) == "\x1b]0;x\x07"
    assert {"┏", "▸"} & set(plain(drawing.row(0, {}, "")))


def test_the_drawing_does_not_depend_on_hashing():
    script = (
        "from dsh_tui.dag.draw import draw; from dsh_tui.dag.model import Node\n"
        "nodes = [Node(f'n{i}', '', tuple(f'n{i * k // 7}' for k in (2, 5) if i)) for i in range(30)]\n"
        "print([draw(nodes, view, width=None).lines({}) for view in ('boxes', 'lanes')])"
    )
    runs = {subprocess.check_output([sys.executable, "-c", script], env={"PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(runs) == 1


def test_a_phase_that_needs_all_of_the_last_shares_one_trunk():
    first = [Node(f"a{i}", "") for i in range(30)]
    second = [Node(f"b{i}", "", tuple(node.id for node in first)) for i in range(30)]
    text = picture(draw(first + second, width=None))
    assert (text.count("▼"), text.count("┼"), len(text.splitlines())) == (30, 0, 8)
