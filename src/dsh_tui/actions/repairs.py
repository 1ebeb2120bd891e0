"""Reopening a complete task. Our plugin takes a command for that, and dsh-task-supervisor only its panel's API."""

from dataclasses import replace

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Form, Option, Unavailable, yes
from dsh_tui.actions.steps import PanelAction, Step
from dsh_tui.actions.task_steps import guard_of, guarded
from dsh_tui.actions.tasks import require_plugin, written
from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _
from dsh_tui.state.task.status import status_of_task
from dsh_tui.text import one_line

_LONGEST_TITLE = 120


def propose(context: ActionContext, given: ActionInput) -> ActionOffer:
    require_plugin(context)
    supervisor = context.state.supervisor
    complete = [history.task for history in supervisor.tasks.values() if history.task.phase == "complete"]
    if not complete:
        raise Unavailable(_("Only a complete task can be repaired, and this session has none."))
    task = complete[-1]
    title = _("Propose a repair")
    if not given.forms:
        nodes = tuple(Option(stage.id, stage.id, stage.title) for stage in task.stages)
        notes = (_("Which nodes are wrong? Those that depend on them are redone too."),)
        return ActionOffer(title, form=Form(options=nodes, several=True), notes=notes, quote=task.title)
    if len(given.forms) == 1:
        return ActionOffer(title, form=Form(_("What is wrong")))
    reason = written(given, 1)
    roots = given.forms[0].selected
    if not roots:
        raise UsageProblem(_("Pick at least one node."))
    offer = ActionOffer(
        title, expect=(guard_of(task),), notes=(_("Nothing is redone until you confirm the proposal."),)
    )
    if task.is_ours:
        return replace(offer, choices=yes(_("Propose"), guarded("repair", task, f"{','.join(roots)} {reason}")))

    fields = {
        "taskId": task.id,
        "revision": task.revision,
        "title": one_line(reason.partition("\n")[0], _LONGEST_TITLE // 2 - 1),  # an emoji counts as two there
        "reason": reason,
        "rootNodeIds": list(roots),
    }
    known = set(supervisor.repairs)
    step = PanelAction("propose-repair", fields, lambda later: later.state.supervisor.repairs.keys() - known)
    return replace(offer, choices=yes(_("Propose"), step))


def decide(context: ActionContext, given: ActionInput) -> ActionOffer:
    require_plugin(context)
    repair = context.report.task.repair if context.report.task else None
    history = context.state.supervisor.tasks.get(repair.task_id) if repair else None
    if not (repair and history):
        raise Unavailable(_("No repair is proposed."))
    fields = {"taskId": repair.task_id, "revision": repair.task_revision, "proposalId": repair.id}

    def step(action: str, status: str) -> Step:
        if history.task.is_ours:
            return guarded(action, history.task)
        return PanelAction(action, fields, lambda later: later.state.supervisor.repairs[repair.id].status == status)

    note = _(
        "Confirming reopens the task as cycle {number}. It fails if a workspace file has changed since the proposal."
    )
    if history.task.is_ours:
        note = _("Confirming reopens the task as cycle {number}. Every other node is kept.")
    return ActionOffer(
        _("Decide on the repair"),
        (
            Choice("y", _("Confirm"), (step("confirm-repair", "applied"),)),
            Choice("d", _("Decline"), (step("decline-repair", "declined"),)),
        ),
        expect=(f"{repair.task_id}:{repair.task_revision}",),
        notes=(note.format(number=history.task.acceptance_cycle + 1),),
        quote=repair.reason,
        plan=status_of_task(context.state.supervisor, history, context.now),
        repair=repair,
    )
