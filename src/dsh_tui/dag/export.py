"""The plan in other tools' languages."""

import re
from collections.abc import Sequence

from dsh_tui.dag.graph import Graph
from dsh_tui.dag.model import UNMARKED, Marks, Node
from dsh_tui.text import one_line

_MERMAID_UNSAFE = re.compile(r"[^\w .,/·\-\u0080-\U0010ffff]|[ﬂ¶]")  # Mermaid marks its own escapes with the last two


def mermaid(nodes: Sequence[Node], marks: Marks, all_edges: bool = False) -> str:
    """Nodes are named by number, since an id such as `end` or `a-->b` would be read as syntax."""
    graph = Graph(nodes)
    names = {node.id: f"n{number}" for number, node in enumerate(nodes, 1)}
    lines = []
    if graph.fault:
        lines.append(f'fault["{_mermaid_text([graph.fault])}"]')
    lines += [f'n{number}["{_mermaid_text(_caption(node, marks))}"]' for number, node in enumerate(nodes, 1)]
    lines += [f"{names[source]} --> {names[target]}" for source, target in graph.shown(all_edges).edges]
    return "\n    ".join(["flowchart TD", *lines])


def dot(nodes: Sequence[Node], marks: Marks, all_edges: bool = False) -> str:
    graph = Graph(nodes)
    # Nothing is dropped from an id, so two ids never become one name.
    names = {node.id: _dot_string([repr(node.id)[1:-1]]) for node in nodes}
    lines = []
    if graph.fault:
        lines.append(f"label={_dot_string([graph.fault])};")
    lines += [f"{names[node.id]} [label={_dot_string(_caption(node, marks))}];" for node in nodes]
    lines += [f"{names[source]} -> {names[target]};" for source, target in graph.shown(all_edges).edges]
    return "\n    ".join(["digraph plan {", "node [shape=box, style=rounded];", *lines]) + "\n}"


def _caption(node: Node, marks: Marks) -> list[str]:
    mark = marks.get(node.id, UNMARKED)
    parts = [f"{mark.glyph} {node.id}", node.title, mark.label]
    return [line for part in parts if (line := one_line(part))]


def _mermaid_text(lines: list[str]) -> str:
    return "<br/>".join(_MERMAID_UNSAFE.sub(lambda match: f"#{ord(match[0])};", line) for line in lines)


def _dot_string(lines: list[str]) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
