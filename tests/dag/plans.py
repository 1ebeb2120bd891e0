"""Plans to draw: written out, generated, and from the reference data."""

import json

from hypothesis import strategies as st

from dsh_tui.dag.model import Node
from dsh_tui.text import plain
from tests.support import SHARED

REFERENCE = SHARED / "data" / "dags"
TITLES = ["", "Ship", "Build the parser", "修复不稳定测试", "🚀 发布 v2", "👩‍💻 pair ⚠️ 🇨🇳", "a\x1b[2J\nb", "[b]x[/]"]


def plan(text):
    """`plan("a b:a c:a,b")` has three nodes, of which `c` depends on `a` and `b`."""
    parts = (word.partition(":") for word in text.split())
    return [Node(name, f"Do {name}", tuple(filter(None, needs.split(",")))) for name, _colon, needs in parts]


def reference_plan(name):
    nodes = json.loads((REFERENCE / name).read_text("utf-8"))["nodes"]
    return [Node(node["id"], node["title"], tuple(node["dependsOn"])) for node in nodes]


def edges_of(nodes):
    return {(needed, node.id) for node in nodes for needed in node.depends_on}


def picture(drawing, marks=None):
    return "\n".join(plain(line).rstrip() for line in drawing.lines(marks or {}))


@st.composite
def plans(draw):
    nodes = []
    for number in range(draw(st.integers(1, 24))):
        needs = draw(st.lists(st.sampled_from([node.id for node in nodes]), max_size=4)) if nodes else []
        nodes.append(Node(f"n{number}", draw(st.sampled_from(TITLES)), tuple(needs)))
    return draw(st.permutations(nodes))
