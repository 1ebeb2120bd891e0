"""A plan as a model submits it, and what makes one valid."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Annotated

from msgspec import Meta, Struct

from dsh_tui.rules.task.transition import NotAllowed
from dsh_tui.state.task.records import Stage

MOST_NODES = 1000
MOST_DEPENDENCIES = 10_000

NodeId = Annotated[str, Meta(pattern=r"^[\w][\w.-]*$", max_length=64)]


class PlannedNode(Struct, forbid_unknown_fields=True):
    """A piece of work that can be checked by itself."""

    id: NodeId
    title: Annotated[str, Meta(max_length=200)]
    criteria: Annotated[
        list[Annotated[str, Meta(max_length=1000)]],
        Meta(max_length=20, description="What must be true once the node is done."),
    ]
    depends_on: Annotated[list[str], Meta(description="The ids of the nodes that must pass first.")] = []
    check: Annotated[
        str,
        Meta(max_length=4000, description="A shell command that exits 0 only if the criteria hold."),
    ] = ""
    files: Annotated[
        list[Annotated[str, Meta(max_length=500)]],
        Meta(max_length=100, description="Every file or folder that the node writes, relative to the workspace."),
    ] = []


def stages_of(nodes: list[PlannedNode]) -> list[Stage]:
    """The plan as it is recorded. An invalid one is refused, with everything that is wrong with it."""
    if not 1 <= len(nodes) <= MOST_NODES:
        raise NotAllowed(f"A plan has from 1 to {MOST_NODES} nodes; this one has {len(nodes)}.")
    if sum(len(node.depends_on) for node in nodes) > MOST_DEPENDENCIES:
        raise NotAllowed(f"A plan has at most {MOST_DEPENDENCIES} dependencies.")
    uses = Counter(node.id for node in nodes)
    faults = [f'The id "{node_id}" is used by {count} nodes.' for node_id, count in uses.items() if count > 1]
    for node in nodes:
        faults += [f'Node "{node.id}" {fault}.' for fault in _faults_of(node, uses)]
    if faults:
        raise NotAllowed("The plan is not valid. " + " ".join(faults[:20]))
    stages = [_stage(node) for node in nodes]
    try:
        in_order(stages)
    except CycleError as error:
        raise NotAllowed(
            "The plan is not valid. Its dependencies form a cycle: " + " -> ".join(error.args[1])
        ) from None
    return stages


def in_order(stages: list[Stage]) -> list[str]:
    """The ids, each after those that it depends on."""
    return list(TopologicalSorter({stage.id: stage.depends_on or () for stage in stages}).static_order())


def covers(files: Iterable[str], path: str) -> bool:
    """Whether the path is one of the files, or lies in one of the folders."""
    return any(path == file or path.startswith(file + "/") for file in files)


def may_clash(one: Stage, other: Stage) -> bool:
    """Whether two nodes could write the same file. One that names no files could write any."""
    if not (one.write_paths and other.write_paths):
        return True
    if any(covers(one.write_paths, path) for path in other.write_paths):
        return True
    return any(covers(other.write_paths, path) for path in one.write_paths)


def _faults_of(node: PlannedNode, known: Counter[str]) -> Iterable[str]:
    if node.id != node.id.strip():
        yield "has a line break in its id"
    if not node.title.strip():
        yield "has no title"
    if not any(criterion.strip() for criterion in node.criteria):
        yield "has no criteria"
    if "\0" in node.check:
        yield "has a NUL character in its check"
    for needed in node.depends_on:
        if needed not in known:
            yield f'depends on "{needed[:64]}", which is not in the plan'
    for file in node.files:
        top = posixpath.normpath(file).split("/")[0]
        if top in ("", ".", "..", "~", ".git") or "\0" in file:
            yield f'lists "{file}", but files must be relative paths inside the workspace, and not in .git'
        elif "*" in file:
            yield f'lists the pattern "{file}"; name each file, or its folder'


def _stage(node: PlannedNode) -> Stage:
    return Stage(
        node.id,
        node.title.strip(),
        depends_on=list(dict.fromkeys(node.depends_on)),
        write_paths=[posixpath.normpath(file) for file in node.files],
        criteria=[criterion.strip() for criterion in node.criteria if criterion.strip()],
        check=node.check.strip() or None,
    )
