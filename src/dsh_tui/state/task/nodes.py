"""A plan's nodes and where each stands, indexed so that a step costs the same however large the plan is."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from dsh_tui.state.task.records import NodeRun, Stage

# A node in one of these statuses lets those that depend on it start.
SETTLED = ("passed", "user-released")
_STARTABLE = ("pending", "needs-revision")


def dependencies(stages: list[Stage]) -> Iterator[tuple[Stage, tuple[str, ...]]]:
    """Each stage with the ids that it depends on. One with no list of them follows the stage before it."""
    previous: tuple[str, ...] = ()
    for stage in stages:
        if stage.depends_on is None:
            yield stage, previous
        else:
            yield stage, tuple(stage.depends_on)
        previous = (stage.id,)


class NodeTable(Struct):
    """A plan's nodes and their runs, indexed so that a change to one costs little."""

    # All by node id. A dictionary of None is a set that keeps its order.
    stages: dict[str, Stage] = {}
    runs: dict[str, NodeRun] = {}
    dependants: dict[str, list[str]] = {}
    # How many of a node's dependencies are not settled.
    waiting_for: dict[str, int] = {}
    ready: dict[str, None] = {}
    # Started, and not yet settled.
    busy: dict[str, None] = {}
    settled: int = 0

    @classmethod
    def of(cls, stages: list[Stage]) -> "NodeTable":
        """The table of a plan that has not started."""
        table = cls()
        for stage, needs in dependencies(stages):
            table.stages[stage.id] = stage
            table.runs[stage.id] = NodeRun(stage.id)
            table.waiting_for[stage.id] = len(needs)
            for need in needs:
                table.dependants.setdefault(need, []).append(stage.id)
            table._sort(stage.id)
        return table

    @property
    def all_settled(self) -> bool:
        return self.settled == len(self.runs)

    def put(self, run: NodeRun) -> None:
        change = (run.status in SETTLED) - (self.runs[run.id].status in SETTLED)
        self.runs[run.id] = run
        self._sort(run.id)
        if not change:
            return
        self.settled += change
        for dependant in self.dependants.get(run.id, ()):
            self.waiting_for[dependant] -= change
            self._sort(dependant)

    def with_descendants(self, roots: Iterable[str]) -> list[str]:
        """The roots, then every node that depends on one of them, however indirectly."""
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for node_id in found:
            new = [dependant for dependant in self.dependants.get(node_id, ()) if dependant not in seen]
            seen.update(new)
            found += new
        return found

    def _sort(self, node_id: str) -> None:
        """Put the node among the ready or the busy, or neither."""
        status = self.runs[node_id].status
        self.ready.pop(node_id, None)
        self.busy.pop(node_id, None)
        if status in _STARTABLE:
            if not self.waiting_for[node_id]:
                self.ready[node_id] = None
        elif status not in SETTLED:
            self.busy[node_id] = None
