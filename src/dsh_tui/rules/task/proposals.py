"""What is only proposed until a person confirms it: a repair of a complete task, and a draft of a new one."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from dsh_tui.i18n import _
from dsh_tui.rules.task import life
from dsh_tui.rules.task.commands import TaskLine, check_guard, require_room, required
from dsh_tui.rules.task.tools import Text
from dsh_tui.rules.task.transition import NotAllowed, Transition, unique_id
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import Draft, Repair
from dsh_tui.text import one_line


class RepairArguments(Struct):
    ids: Annotated[list[str], Meta(min_length=1, description="The nodes whose results are wrong.")]
    reason: Text


class DraftArguments(Struct):
    title: Annotated[str, Meta(pattern=r"\S", max_length=120)]
    requirements: Annotated[str, Meta(pattern=r"\S", max_length=9000)]
    questions: Annotated[
        list[Annotated[str, Meta(max_length=1000)]],
        Meta(max_length=20, description="What the person must still answer. No task starts from a draft with any."),
    ] = []


def task_to_repair(state: SessionState, line: TaskLine) -> TaskHistory:
    """The complete task that the line names, or else the latest."""
    for history in reversed(state.supervisor.tasks.values()):
        task = history.task
        if task.is_ours and task.phase == "complete" and (not line.guard or line.guard[0] == task.id):
            check_guard(task, line)
            return history
    raise NotAllowed(_("Only a complete task can be repaired, and this session has none."))


def repair_in(text: str) -> RepairArguments:
    """Read `NODE,NODE REASON`."""
    nodes, *reason = text.split(maxsplit=1) or [""]
    if not reason:
        raise NotAllowed(_("Name the nodes and say what is wrong: /task repair NODE,NODE REASON"))
    return RepairArguments(nodes.split(","), required(reason[0]))


def propose_repair(step: Transition, arguments: RepairArguments) -> Repair:
    roots = list(dict.fromkeys(arguments.ids))
    if unknown := [node_id for node_id in roots if node_id not in step.nodes.stages]:
        raise NotAllowed(_("The task has no node {node}.").format(node=one_line(unknown[0], 64)))
    if earlier := pending_repair(step.state):
        step.update.repairs.append(replace(earlier, status="superseded"))
    repair = Repair(
        step.new_id(),
        step.task.id,
        # Recording it raises the task's revision, so a guard with this one means this very proposal.
        task_revision=step.task.revision + 1,
        title=one_line(arguments.reason.strip().partition("\n")[0], 120),
        reason=arguments.reason,
        root_node_ids=roots,
        affected_node_ids=step.nodes.with_descendants(roots),
    )
    step.update.repairs.append(repair)
    return repair


def pending_repair(state: SessionState) -> Repair | None:
    return next((repair for repair in state.supervisor.repairs.values() if repair.status == "pending"), None)


def task_with_repair(state: SessionState, line: TaskLine) -> TaskHistory:
    repair = pending_repair(state)
    history = state.supervisor.tasks.get(repair.task_id) if repair else None
    if not history or not history.task.is_ours or history.task.phase != "complete":
        raise NotAllowed(_("No repair is proposed."))
    check_guard(history.task, line)
    return history


def decide_repair(step: Transition, *, confirmed: bool) -> None:
    repair = pending_repair(step.state)
    assert repair
    step.update.repairs.append(replace(repair, status="applied" if confirmed else "declined"))
    if not confirmed:
        return
    require_room(step.state)
    task = step.task
    life.enter(step, "active")
    life.reopen(step, dict.fromkeys(repair.root_node_ids, repair.reason))
    task.driven_in = step.session_id
    task.acceptance_cycle += 1
    task.rejections = task.restarts = 0
    task.summary = ""
    for node_id in repair.affected_node_ids:
        step.run(node_id).reworks = 0


def next_draft(state: SessionState, arguments: DraftArguments) -> Draft:
    """The session's open draft in a new version, or a new draft."""
    assert state.header
    earlier = state.supervisor.draft
    if earlier and earlier.status == "draft" and earlier.main_session_id == state.header.id:
        draft_id = earlier.id
        version = earlier.version + 1
    else:
        draft_id = unique_id(state.header.id, "draft", state.events)
        version = 1
    return Draft(
        draft_id, version, state.header.id, arguments.title, arguments.requirements, arguments.questions, is_ours=True
    )


def draft_to_start(state: SessionState, line: TaskLine) -> Draft:
    assert state.header
    draft = state.supervisor.draft
    if not draft or draft.status != "draft" or draft.main_session_id != state.header.id:
        raise NotAllowed(_("There is no draft. Ask for one in the consultation."))
    if line.guard and line.guard != (draft.id, draft.version):
        raise NotAllowed(_("The draft has changed since you saw it, so nothing was done. Look at it again."))
    if draft.questions:
        raise NotAllowed(_("The draft has open questions. Answer them in the consultation."))
    return draft
