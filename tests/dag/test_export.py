import pytest

from dsh_tui.dag.export import dot, mermaid
from dsh_tui.dag.model import Mark, Node
from tests.dag.plans import plan

HOSTILE = [Node("end", 'say "hi"] --> <b>#1;\n%%{x}%% 发布'), Node('a"\\', "\\N &lt;\x1b", ("end",))]
MARKS = {"end": Mark("✓", "good", "passed")}


def test_mermaid_quotes_everything():
    assert mermaid(HOSTILE, MARKS).splitlines() == [
        "flowchart TD",
        '    n1["✓ end<br/>say #34;hi#34;#93; --#62; #60;b#62;#35;1#59; #37;#37;#123;x#125;#37;#37; 发布<br/>passed"]',
        '    n2["○ a#34;#92;<br/>#92;N #38;lt#59;�"]',
        "    n1 --> n2",
    ]


def test_dot_quotes_everything():
    assert dot(HOSTILE, MARKS).splitlines()[2:] == [
        r'    "end" [label="✓ end\nsay \"hi\"] --> <b>#1; %%{x}%% 发布\npassed"];',
        r'    "a\"\\\\" [label="○ a\"\\\n\\N &amp;lt;�"];',
        r'    "end" -> "a\"\\\\";',
        "}",
    ]


@pytest.mark.parametrize("export", [mermaid, dot])
def test_redundant_edges_are_left_out_unless_asked_for(export):
    nodes = plan("a b:a c:a,b")
    assert (export(nodes, {}).count("-> "), export(nodes, {}, all_edges=True).count("-> ")) == (2, 3)


@pytest.mark.parametrize("export", [mermaid, dot])
def test_a_faulty_plan_is_its_nodes_and_a_message(export):
    text = export(plan("a:b b:a"), {})
    assert "The dependencies form a cycle" in text
    assert "Do a" in text
    assert "-> " not in text
