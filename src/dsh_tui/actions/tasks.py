"""A task's actions, each offered only when it is valid, and with its traps explained.

They serve both our plugin and dsh-task-supervisor, which has more traps.
"""

from dataclasses import replace

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Form, Unavailable, yes
from dsh_tui.actions.steps import Command, PanelAction, Step
from dsh_tui.actions.task_steps import Consult, TaskCommand, guard_of, guarded
from dsh_tui.errors import UsageProblem
from dsh_tui.host.errors import PluginMissing
from dsh_tui.i18n import N_, _
from dsh_tui.rules.task.tools import LONGEST_TEXT
from dsh_tui.state.needs import Need
from dsh_tui.state.status import review_name
from dsh_tui.state.task.status import TaskStatus
from dsh_tui.state.task.verbs import skippable_review
from dsh_tui.text import one_line

_JUST_LOADED_MS = 60_000
# Each verb's name, and what to know before sending it.
VERBS = {
    "approve": (N_("Approve the plan"), ""),
    "pause": (N_("Pause the task"), ""),
    "resume": (N_("Resume the task"), ""),
    "auto-approve-on": (N_("Turn auto-approve on"), N_("A plan that passes its review then starts without you.")),
    "auto-approve-off": (N_("Turn auto-approve off"), N_("The plan waits for you. A running review is aborted.")),
    "retry-review": (N_("Retry the review"), N_("The same review runs again, with the same deadline.")),
    "restart-review": (N_("Restart the review"), N_("A new review starts. After it, approve or resume the task.")),
    "skip-review": (N_("Skip the review"), N_("The work goes on unreviewed. Skipping a plan's review approves it.")),
    "finish-without-review": (N_("Close without a review"), N_("The task ends for good, and is not accepted.")),
    "off": (N_("Turn the supervisor off"), N_("Work stops and the plan is kept. Turning it on does not resume.")),
    "on": (N_("Turn the supervisor on"), N_("This does not resume the task.")),
    "clear": (N_("Clear the task"), N_("The task ends for good. It can be neither resumed nor repaired.")),
}
# Where our plugin differs.
_OWN_NOTES = {
    "auto-approve-on": N_("A plan that passes its review then starts without you, and its checks run unread."),
    "auto-approve-off": N_("The plan waits for you."),
    "retry-review": N_("A new reviewer takes the same review."),
    "restart-review": N_("The review begins anew, after its checks have run again."),
    "skip-review": N_("The work goes on, and does not count as accepted. A plan still needs its approval."),
}


def require_plugin(context: ActionContext) -> None:
    if not context.may_have("task"):
        raise PluginMissing(context.link.address, "/task")


def _current(context: ActionContext) -> TaskStatus:
    require_plugin(context)
    if not context.report.task or context.report.task.task.phase == "cleared":
        raise Unavailable(_("This session has no supervised task."))
    return context.report.task


def verb(name: str, context: ActionContext, given: ActionInput) -> ActionOffer:
    entry = context.state.supervisor.entry
    if name == "off" and entry and entry.active and entry.main_session_id == context.report.id:
        note = _("Your next message will no longer become a task's objective.")
        return ActionOffer(_(VERBS[name][0]), yes(_("Send"), Command("/task off")), notes=(note,))
    task_status = _current(context)
    if name != "clear" and name not in task_status.actions:
        allowed = ", ".join([*task_status.actions, "clear"])
        raise Unavailable(_("The task does not take {verb} now, only: {allowed}.").format(verb=name, allowed=allowed))
    return _offer(name, context, task_status)


def _offer(name: str, context: ActionContext, task_status: TaskStatus) -> ActionOffer:
    task = task_status.task
    title, note = VERBS[name]
    if task.is_ours:
        note = _OWN_NOTES.get(name, note)
    approves = name in ("approve", "auto-approve-on") and task.phase == "awaiting-approval"
    offer = ActionOffer(
        _(title),
        yes(_(title), guarded(name, task)),
        expect=(guard_of(task),),
        notes=(_(note),) if note else (),
        warnings=_traps(name, context, task_status),
        plan=task_status if approves else None,
        # Approving a plan also lets its checks run.
        in_full=approves and any(stage.check for stage in task.stages),
    )
    if name.endswith("-review") and task.review_fault:
        offer = replace(offer, quote=task.review_fault.message)
    if name in ("pause", "off", "clear"):
        offer = replace(offer, calls=tuple(context.state.open_calls.values()))
    if task.is_ours and name in ("skip-review", "finish-without-review"):
        return _skipping(name, offer, context, task_status)
    return offer


def _skipping(name: str, offer: ActionOffer, context: ActionContext, task_status: TaskStatus) -> ActionOffer:
    """Our plugin runs several reviews at once, so the offer names the one that is meant, and what it was shown."""
    job = skippable_review(task_status.history, context.state.supervisor)
    assert job
    which = review_name(job.kind)
    if job.kind == "stage":
        which += f": {job.stage_id}"
    found = job.decision.finding if job.decision else offer.quote
    return replace(
        offer,
        choices=yes(offer.title, guarded(name, task_status.task, job.id if name == "skip-review" else "")),
        warnings=tuple(job.weakened),
        quote=f"{one_line(which)}\n\n{found}",
    )


def _traps(name: str, context: ActionContext, task_status: TaskStatus) -> tuple[str, ...]:
    task = task_status.task
    traps = []
    waiting = task.phase == "awaiting-approval"
    if name == "pause" and waiting and not task.is_ours:
        traps.append(_("The plan loses its passed review: after a resume it is planned and reviewed again."))
    if name == "auto-approve-on" and waiting:
        traps.append(_("This approves the waiting plan at once."))
    if name == "off" and task.pause_reason == "review-fault" and not task.is_ours:
        traps.append(_("The failed review can then be neither retried nor restarted."))
    at_work = context.running or task_status.review or any(child.state.turn_open for child in context.report.children)
    if name in ("pause", "off", "clear") and at_work:
        traps.append(_("The supervisor has no safe point: the turn, the workers and any review are cut short at once."))
        if name == "pause" and context.mechanism == "plugin":
            traps.append(_("Pausing the session instead lets running tools finish, and cuts nothing short."))
    return tuple(traps)


def pause(context: ActionContext, *, always_ask: bool) -> ActionOffer:
    offer = _offer("pause", context, _current(context))
    return replace(offer, ask=always_ask or bool(offer.warnings))


def lost_its_host(context: ActionContext) -> bool:
    """Whether our plugin's task is without a host, or was until just now.

    Loading its session sets it going. A resume does that first, and must not then fail for being needless.
    """
    task_status = context.report.task
    if not (task_status and task_status.task.is_ours and task_status.task.under_way):
        return False
    return context.cold or context.now - context.state.loaded_at < _JUST_LOADED_MS


def resume(context: ActionContext) -> ActionOffer:
    task_status = _current(context)
    if task_status.task.out_of_time:
        raise Unavailable(_("The task's deadline has passed, and cannot be moved. Clear it and start again."))
    if "resume" not in task_status.actions and not lost_its_host(context):
        raise Unavailable(_("A review failed. Retry or restart it before the task can go on."))
    offer = _offer("resume", context, task_status)
    if cut := context.state.cut_calls:
        note = _("What is below was cut short. The supervisor leaves it to the model whether to run it again.")
        offer = replace(offer, notes=(note,), calls=tuple(each.call for each in cut))
    if task_status.task.pending_review and not task_status.task.is_ours:
        note = _("This reruns only the interrupted review. Resume again after it.")
        return replace(offer, notes=(note, *offer.notes))
    return offer


def decide_plan(context: ActionContext, given: ActionInput) -> ActionOffer:
    offer = verb("approve", context, given)
    task = _current(context).task
    choices = (*yes(_("Approve"), guarded("approve", task)), Choice("d", _("Deny"), (guarded("pause", task),)))
    if not task.is_ours:
        note = _("The supervisor cannot reject a plan. Denying pauses the task, and a resume plans it again.")
        return replace(offer, choices=choices, notes=(note,))
    if given.forms:
        return send_back(context, given)
    note = _("Denying pauses the task and keeps the plan. To get another plan, say what to change.")
    return replace(offer, choices=choices, notes=(note,), reply=Form(_("What to change")))


def send_back(context: ActionContext, given: ActionInput) -> ActionOffer:
    task_status = _current(context)
    task = task_status.task
    if not task.is_ours:
        raise Unavailable(_("dsh-task-supervisor cannot send a plan back. Replace the objective instead."))
    if "revise" not in task_status.actions:
        raise Unavailable(_("A plan can be sent back while it awaits approval, or while the task is paused."))
    title = _("Send the plan back")
    note = _("The model plans again, and the new plan waits for you. Nodes that passed and do not change are kept.")
    offer = ActionOffer(title, expect=(guard_of(task),), notes=(note,), plan=task_status)
    if not given.forms:
        return replace(offer, form=Form(_("What to change")))
    return replace(offer, choices=yes(title, guarded("revise", task, written(given))), ask=False)


def answer_stop(need: Need, context: ActionContext, given: ActionInput) -> ActionOffer:
    """Our plugin has paused a task for the person. Their words go with the resume, to every agent and reviewer."""
    task = _current(context).task
    title = _("Resume the task")
    offer = ActionOffer(title, expect=(guard_of(task),), warnings=(need.reason,), quote=need.detail)
    if given.forms:
        return replace(offer, choices=yes(title, guarded("resume", task, written(given))), ask=False)
    if need.kind == "decision":
        return replace(offer, form=Form(_("Your reply; the work then goes on")))
    note = _("Its limits are counted afresh. The task menu can also send the plan back, or clear the task.")
    choices = yes(title, guarded("resume", task))
    return replace(offer, choices=choices, notes=(note,), reply=Form(_("What the agent should do differently")))


def written(given: ActionInput, index: int = 0) -> str:
    text = given.forms[index].text.strip()
    if not text or len(text) > LONGEST_TEXT:
        raise UsageProblem(_("The supervisor takes from 1 to {limit} characters.").format(limit=LONGEST_TEXT))
    return text


def _require_room(context: ActionContext) -> dict[str, object]:
    """Return the guard of the task that a new one would follow."""
    require_plugin(context)
    task = context.report.task.task if context.report.task else None
    if task and not task.finished:
        raise Unavailable(_("The current task is unfinished. Let it finish, or clear it."))
    if task and not task.enabled:
        raise Unavailable(_("The supervisor is off. Turn it on first."))
    if context.running:
        raise Unavailable(_("The agent is busy. Wait for its turn to end."))
    if task is None:
        return {"taskId": None, "revision": None}
    return {"taskId": task.id, "revision": task.revision}


def new(context: ActionContext, given: ActionInput) -> ActionOffer:
    _require_room(context)
    title = _("Start a new task")
    if not given.forms:
        return ActionOffer(title, form=Form(_("The objective")))
    note = _("The model starts planning at once.")
    return ActionOffer(title, yes(_("Start"), TaskCommand(f"/task new {written(given)}")), notes=(note,))


def edit(context: ActionContext, given: ActionInput) -> ActionOffer:
    task = _current(context).task
    if task.finished:
        raise Unavailable(_("The task has finished, so it cannot be edited."))
    warning = _("This wipes the plan, every node's progress and the approval, and plans again.")
    offer = ActionOffer(_("Replace the objective"), expect=(guard_of(task),), warnings=(warning,), quote=task.objective)
    if not given.forms:
        return replace(offer, form=Form(_("The new objective")))
    objective = written(given)
    if task.is_ours:
        return replace(offer, choices=yes(_("Replace"), guarded("edit", task, objective)))
    return replace(offer, choices=yes(_("Replace"), Command(f"/task edit {objective}")))


def create_from_draft(context: ActionContext, given: ActionInput) -> ActionOffer:
    draft = context.state.supervisor.draft
    if not draft or draft.status != "draft" or draft.main_session_id != context.report.id:
        raise Unavailable(_("There is no draft. Ask for one in the consultation."))
    if draft.questions:
        raise Unavailable(_("The draft has open questions. Answer them in the consultation."))
    fields = {"draftId": draft.id, "draftVersion": draft.version, **_require_room(context)}
    known = set(context.state.supervisor.tasks)
    step: Step
    if draft.is_ours:
        step = TaskCommand(f"/task create-draft {draft.id} {draft.version}")
    else:
        step = PanelAction("create-draft", fields, lambda later: later.state.supervisor.tasks.keys() - known)
    return ActionOffer(
        _("Create the drafted task"), yes(_("Create"), step), quote=f"{draft.title}\n\n{draft.requirements}"
    )


def consult(context: ActionContext, given: ActionInput) -> ActionOffer:
    require_plugin(context)
    return ActionOffer(_("Open the consultation"), yes(_("Open the consultation"), Consult()), ask=False)
