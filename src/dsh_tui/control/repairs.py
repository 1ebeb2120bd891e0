"""Reopening a complete task. Only the supervisor's panel API can propose or decide that."""

from dsh_tui.control.offer import Choice, Form, Given, Offer, Option, Unavailable, yes
from dsh_tui.control.situation import Situation
from dsh_tui.control.steps import PanelAction
from dsh_tui.control.task_steps import guard_of
from dsh_tui.control.tasks import require_plugin, written
from dsh_tui.i18n import _
from dsh_tui.state.task.standing import standing
from dsh_tui.text import one_line

_LONGEST_TITLE = 120


def propose(now: Situation, given: Given) -> Offer:
    require_plugin(now)
    supervisor = now.state.supervisor
    complete = [history.task for history in supervisor.tasks.values() if history.task.phase == "complete"]
    if not complete:
        raise Unavailable(_("Only a complete task can be repaired, and this session has none."))
    task, title = complete[-1], _("Propose a repair")
    if not given.forms:
        nodes = tuple(Option(stage.id, stage.id, stage.title) for stage in task.stages)
        notes = (_("Which nodes are wrong? Those that depend on them are redone too."),)
        return Offer(title, form=Form(options=nodes, several=True), notes=notes, quote=task.title)
    if len(given.forms) == 1:
        return Offer(title, form=Form(_("What is wrong")))
    reason = written(given, 1)
    fields = {
        "taskId": task.id,
        "revision": task.revision,
        "title": one_line(reason.partition("\n")[0], _LONGEST_TITLE // 2 - 1),  # an emoji counts as two there
        "reason": reason,
        "rootNodeIds": list(given.forms[0].selected),
    }
    known = set(supervisor.repairs)
    step = PanelAction("propose-repair", fields, lambda later: later.state.supervisor.repairs.keys() - known)
    notes = (_("Nothing is redone until you confirm the proposal."),)
    return Offer(title, yes(_("Propose"), step), expect=(guard_of(task),), notes=notes)


def decide(now: Situation, given: Given) -> Offer:
    require_plugin(now)
    repair = now.report.task.repair if now.report.task else None
    history = now.state.supervisor.tasks.get(repair.task_id) if repair else None
    if not (repair and history):
        raise Unavailable(_("No repair is proposed."))
    fields = {"taskId": repair.task_id, "revision": repair.task_revision, "proposalId": repair.id}

    def step(action: str, status: str) -> PanelAction:
        return PanelAction(action, fields, lambda later: later.state.supervisor.repairs[repair.id].status == status)

    note = _(
        "Confirming reopens the task as cycle {number}. It fails if a workspace file has changed since the proposal."
    )
    return Offer(
        _("Decide on the repair"),
        (
            Choice("y", _("Confirm"), (step("confirm-repair", "applied"),)),
            Choice("d", _("Decline"), (step("decline-repair", "declined"),)),
        ),
        expect=(f"{repair.task_id}:{repair.task_revision}",),
        notes=(note.format(number=history.task.acceptance_cycle + 1),),
        quote=repair.reason,
        plan=standing(now.state.supervisor, history, now.now),
        repair=repair,
    )
