"""A plan as a graph, and the questions asked of it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import or_

import networkx as nx

from dsh_tui.dag.model import Node
from dsh_tui.i18n import _
from dsh_tui.text import one_line

MAX_NODES = 2_000
MAX_EDGES = 10_000


class Graph:
    """A plan's graph. Edges run from a dependency to the node that needs it. A plan with a `fault` has none."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = tuple(nodes)
        self.full: nx.DiGraph[str] = nx.DiGraph()
        self.full.add_nodes_from(node.id for node in nodes)
        self.fault = _too_large(nodes) or _bad_id(nodes)
        if not self.fault:
            self.full.add_edges_from((needed, node.id) for node in nodes for needed in node.depends_on)
            self.fault = _cycle(self.full)
        if self.fault:
            self.full.clear_edges()

    def ancestors(self, node_id: str) -> set[str]:
        return nx.ancestors(self.full, node_id)

    def descendants(self, node_id: str) -> set[str]:
        return nx.descendants(self.full, node_id)

    def redundant(self, node_id: str) -> tuple[str, ...]:
        """The node's dependencies that its other dependencies already imply."""
        return tuple(needed for needed in self.full.pred[node_id] if not self.reduced.has_edge(needed, node_id))

    def shown(self, all_edges: bool) -> "nx.DiGraph[str]":
        return self.full if all_edges else self.reduced

    @cached_property
    def reduced(self) -> "nx.DiGraph[str]":
        """The graph without its redundant edges."""
        # networkx's own reduction walks the graph once for each node. Sets of nodes as bits need one walk in all.
        bit = {node: 1 << number for number, node in enumerate(self.full)}
        descendants: dict[str, int] = {}
        implied: dict[str, int] = {}
        for node in reversed(list(nx.topological_sort(self.full))):
            children = self.full.succ[node]
            implied[node] = reduce(or_, (descendants[child] for child in children), 0)
            descendants[node] = implied[node] | sum(bit[child] for child in children)
        reduced: nx.DiGraph[str] = nx.DiGraph()
        reduced.add_nodes_from(self.full)
        reduced.add_edges_from((node, child) for node, child in self.full.edges if not implied[node] & bit[child])
        return reduced

    @cached_property
    def critical_path(self) -> tuple[str, ...]:
        """The longest chain of dependencies, first node first; empty if there are none."""
        if not self.full.number_of_edges():
            return ()
        return tuple(nx.dag_longest_path(self.full))


def _too_large(nodes: Sequence[Node]) -> str | None:
    edges = sum(len(node.depends_on) for node in nodes)
    if len(nodes) <= MAX_NODES and edges <= MAX_EDGES:
        return None
    return _(
        "The plan has {nodes:,} nodes and {edges:,} dependencies; "
        "at most {max_nodes:,} nodes and {max_edges:,} dependencies are drawn."
    ).format(nodes=len(nodes), edges=edges, max_nodes=MAX_NODES, max_edges=MAX_EDGES)


def _bad_id(nodes: Sequence[Node]) -> str | None:
    uses = Counter(node.id for node in nodes)
    for node in nodes:
        if uses[node.id] > 1:
            return _('The id "{id}" is repeated: more than one node has it.').format(id=one_line(node.id, 80))
        for needed in node.depends_on:
            if needed not in uses:
                return _('"{id}" has an unknown dependency: "{needed}" is not in the plan.').format(
                    id=one_line(node.id, 80), needed=one_line(needed, 80)
                )
    return None


def _cycle(graph: "nx.DiGraph[str]") -> str | None:
    if nx.is_directed_acyclic_graph(graph):
        return None
    ids = [edge[0] for edge in nx.find_cycle(graph)]
    return _("The dependencies form a cycle: {cycle}.").format(cycle=one_line(" → ".join([*ids, ids[0]])))
