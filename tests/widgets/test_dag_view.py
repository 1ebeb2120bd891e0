import subprocess
import sys
from contextlib import asynccontextmanager

from textual.app import App

from dsh_tui.dag.model import Mark, Node
from dsh_tui.widgets.dag_view import DagView
from tests.dag.plans import plan
from tests.support import until

DIAMOND = plan("a b:a c:a d:a,b,c")
CHAIN = [Node(f"n{i}", f"Step {i}", (f"n{i - 1}",) if i else ()) for i in range(100)]
RUNNING = Mark("●", "accent", "running", active=True)


class Pane(App):
    def __init__(self):
        super().__init__()
        self.opened, self.selections = [], []

    def compose(self):
        self.view = DagView()
        yield self.view

    def on_dag_view_opened(self, message):
        self.opened.append(message.node_id)

    def on_dag_view_changed(self):
        selected = self.view.selected
        if self.selections[-1:] != [selected]:
            self.selections.append(selected)


@asynccontextmanager
async def showing(nodes, marks=None, size=(58, 20)):
    async with Pane().run_test(size=size) as pilot:
        view = pilot.app.query_one(DagView)
        view.show(nodes, marks or {})
        await until(lambda: view.drawing)
        await pilot.pause()
        yield pilot, view


def seen(view):
    return "\n".join(view.render_line(y).text for y in range(view.size.height))


async def test_keys_move_along_edges_and_open_a_node():
    async with showing(DIAMOND) as (pilot, _view):
        await pilot.press("j", "right", "l", "down", "enter", "k", "up")
        await until(lambda: pilot.app.selections == ["a", "b", "c", "d", "b", "a"])
        assert pilot.app.opened == ["d"]


async def test_the_drawing_is_centred_and_a_click_selects():
    async with showing(DIAMOND) as (pilot, view):
        rows = seen(view).splitlines()
        assert abs(rows[0].index("┏") - (57 - rows[0].index("┓"))) <= 2
        await pilot.click(view, offset=(rows[6].index("Do c"), 6))
        assert view.selected == "c"


async def test_follows_the_active_node_until_the_user_moves():
    async with showing(CHAIN, {"n60": RUNNING}) as (pilot, view):
        await until(lambda: "Step 60" in seen(view))
        drawing = view.drawing
        view.show(CHAIN, {"n90": RUNNING})
        await until(lambda: "Step 90" in seen(view))
        await pilot.press("k")
        view.show(CHAIN, {"n5": RUNNING})
        assert view.selected == "n89"
        await pilot.press(".")
        await until(lambda: "Step 5 " in seen(view))
        assert view.drawing is drawing


async def test_tall_boxes_give_way_to_lanes_until_asked_for():
    async with showing(CHAIN) as (pilot, view):
        assert view.drawing.view == "lanes"
        view.select("n50")
        await pilot.press("v")
        await until(lambda: "┃ ○ n50" in seen(view))


async def test_redundant_edges_are_toggled():
    async with showing(DIAMOND) as (pilot, view):
        assert seen(view).count("▼") == 3
        await pilot.press("E")
        await until(lambda: seen(view).count("▼") == 4)


async def test_pans_over_a_wide_drawing_and_moves_back_to_the_selection():
    async with showing(plan("a " + " ".join(f"n{i}:a" for i in range(20)))) as (pilot, view):
        await pilot.press("v")
        await until(lambda: "Do a" in seen(view) and view.drawing.view == "boxes")
        await pilot.press("L", "shift+right", "L", "L")
        await until(lambda: "Do a" not in seen(view))
        await pilot.press(".")
        await until(lambda: "Do a" in seen(view))


async def test_the_words_stay_in_view_beside_many_lanes():
    ids = [f"n{i}" for i in range(40)]
    async with showing(plan(" ".join(ids) + " z:" + ",".join(ids)), {"z": RUNNING}) as (_pilot, view):
        await until(lambda: "Do z" in seen(view))
        assert view.drawing.width > view.size.width


async def test_find_goes_both_ways_and_wraps():
    async with showing(CHAIN[:22]) as (_pilot, view):
        found = [view.find("STEP 2", step) and view.selected for step in (1, 1, 1, 1, -1)]
        assert found == ["n2", "n20", "n21", "n2", "n21"]
        assert not view.find("nothing")


async def test_a_new_plan_or_size_is_laid_out_again():
    async with showing(DIAMOND) as (pilot, view):
        await pilot.resize_terminal(14, 20)
        await until(lambda: view.drawing.view == "lanes")
        view.show([Node("[/z]", "")], {})
        await until(lambda: view.selected == "[/z]")
        assert "[/z]" in seen(view)
        view.show([], {})
        await until(lambda: not seen(view).strip())
        assert view.selected is None


async def test_a_fault_stays_in_view():
    async with showing([*CHAIN, Node("z", "", ("z",))], {"n90": RUNNING}) as (_pilot, view):
        assert "form a cycle: z → z" in seen(view)


def test_importing_the_pane_loads_no_graph_library():
    script = "import sys, dsh_tui.widgets.dag_view; print({'networkx', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
