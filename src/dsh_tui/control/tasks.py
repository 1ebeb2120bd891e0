"""The supervisor's actions, each offered only when it is valid, and with its traps explained."""

from dataclasses import replace

from dsh_tui.control.offer import Choice, Form, Given, Offer, Unavailable, yes
from dsh_tui.control.situation import Situation
from dsh_tui.control.steps import Command, PanelAction
from dsh_tui.control.task_steps import Consult, guard_of, guarded
from dsh_tui.errors import UsageProblem
from dsh_tui.host.errors import PluginMissing
from dsh_tui.i18n import N_, _
from dsh_tui.state.task.standing import Standing

LONGEST_TEXT = 10_000
# Each verb's name, and what to know before sending it.
VERBS = {
    "approve": (N_("Approve the plan"), ""),
    "pause": (N_("Pause the task"), ""),
    "resume": (N_("Resume the task"), ""),
    "auto-approve-on": (N_("Turn auto-approve on"), N_("A plan that passes its review then starts without you.")),
    "auto-approve-off": (N_("Turn auto-approve off"), N_("The plan waits for you. A running review is aborted.")),
    "retry-review": (N_("Retry the review"), N_("The same review runs again, with the same deadline.")),
    "restart-review": (N_("Restart the review"), N_("A new review starts. After it, approve or resume the task.")),
    "off": (N_("Turn the supervisor off"), N_("Work stops and the plan is kept. Turning it on does not resume.")),
    "on": (N_("Turn the supervisor on"), N_("This does not resume the task.")),
    "clear": (N_("Clear the task"), N_("The task ends for good. It can be neither resumed nor repaired.")),
}


def require_plugin(now: Situation) -> None:
    if not now.may_have("task"):
        raise PluginMissing(now.link.address, "/task")


def _current(now: Situation) -> Standing:
    require_plugin(now)
    if not now.report.task or now.report.task.task.phase == "cleared":
        raise Unavailable(_("This session has no supervised task."))
    return now.report.task


def verb(name: str, now: Situation, given: Given) -> Offer:
    entry = now.state.supervisor.entry
    if name == "off" and entry and entry.active and entry.main_session_id == now.report.id:
        note = _("Your next message will no longer become a task's objective.")
        return Offer(_(VERBS[name][0]), yes(_("Send"), Command("/task off")), notes=(note,))
    standing = _current(now)
    if name != "clear" and name not in standing.actions:
        allowed = ", ".join([*standing.actions, "clear"])
        raise Unavailable(_("The task does not take {verb} now, only: {allowed}.").format(verb=name, allowed=allowed))
    return _offer(name, now, standing)


def _offer(name: str, now: Situation, standing: Standing) -> Offer:
    task = standing.task
    title, note = VERBS[name]
    approves = name in ("approve", "auto-approve-on") and task.phase == "awaiting-approval"
    fault = task.review_fault if name.endswith("-review") else None
    return Offer(
        _(title),
        yes(_(title), guarded(name, task)),
        expect=(guard_of(task),),
        notes=(_(note),) if note else (),
        warnings=_traps(name, now, standing),
        quote=fault.message if fault else "",
        calls=tuple(now.state.open_calls.values()) if name in ("pause", "off", "clear") else (),
        plan=standing if approves else None,
    )


def _traps(name: str, now: Situation, standing: Standing) -> tuple[str, ...]:
    task, traps = standing.task, []
    waiting = task.phase == "awaiting-approval"
    if name == "pause" and waiting:
        traps.append(_("The plan loses its passed review: after a resume it is planned and reviewed again."))
    if name == "auto-approve-on" and waiting:
        traps.append(_("This approves the waiting plan at once."))
    if name == "off" and task.pause_reason == "review-fault":
        traps.append(_("The failed review can then be neither retried nor restarted."))
    at_work = now.running or standing.review or any(child.state.turn_open for child in now.report.children)
    if name in ("pause", "off", "clear") and at_work:
        traps.append(_("The supervisor has no safe point: the turn, the workers and any review are cut short at once."))
    return tuple(traps)


def pause(now: Situation, *, always_ask: bool) -> Offer:
    offer = _offer("pause", now, _current(now))
    return replace(offer, ask=always_ask or bool(offer.warnings))


def resume(now: Situation) -> Offer:
    standing = _current(now)
    if "resume" not in standing.actions:
        raise Unavailable(_("A review failed. Retry or restart it before the task can go on."))
    offer = _offer("resume", now, standing)
    if cut := now.state.cut_calls:
        note = _("What is below was cut short. The supervisor leaves it to the model whether to run it again.")
        offer = replace(offer, notes=(note,), calls=tuple(each.call for each in cut))
    if standing.task.pending_review:
        note = _("This reruns only the interrupted review. Resume again after it.")
        return replace(offer, notes=(note, *offer.notes))
    return offer


def decide_plan(now: Situation, given: Given) -> Offer:
    offer = verb("approve", now, given)
    task = _current(now).task
    choices = (*yes(_("Approve"), guarded("approve", task)), Choice("d", _("Deny"), (guarded("pause", task),)))
    note = _("The supervisor cannot reject a plan. Denying pauses the task, and a resume plans it again.")
    return replace(offer, choices=choices, notes=(note,))


def written(given: Given, index: int = 0) -> str:
    text = given.forms[index].text.strip()
    if not text or len(text) > LONGEST_TEXT:
        raise UsageProblem(_("The supervisor takes from 1 to {limit} characters.").format(limit=LONGEST_TEXT))
    return text


def _require_room(now: Situation) -> dict[str, object]:
    """Return the guard of the task that a new one would follow."""
    require_plugin(now)
    task = now.report.task.task if now.report.task else None
    if task and not task.finished:
        raise Unavailable(_("The current task is unfinished. Let it finish, or clear it."))
    if task and not task.enabled:
        raise Unavailable(_("The supervisor is off. Turn it on first."))
    if now.running:
        raise Unavailable(_("The agent is busy. Wait for its turn to end."))
    return {"taskId": task.id if task else None, "revision": task.revision if task else None}


def new(now: Situation, given: Given) -> Offer:
    _require_room(now)
    title = _("Start a new task")
    if not given.forms:
        return Offer(title, form=Form(_("The objective")))
    note = _("The model starts planning at once.")
    return Offer(title, yes(_("Start"), Command(f"/task new {written(given)}")), notes=(note,))


def edit(now: Situation, given: Given) -> Offer:
    task = _current(now).task
    if task.finished:
        raise Unavailable(_("The task has finished, so it cannot be edited."))
    warning = _("This wipes the plan, every node's progress and the approval, and plans again.")
    offer = Offer(_("Replace the objective"), expect=(guard_of(task),), warnings=(warning,), quote=task.objective)
    if not given.forms:
        return replace(offer, form=Form(_("The new objective")))
    return replace(offer, choices=yes(_("Replace"), Command(f"/task edit {written(given)}")))


def create_from_draft(now: Situation, given: Given) -> Offer:
    draft = now.state.supervisor.draft
    if not draft or draft.status != "draft" or draft.main_session_id != now.report.id:
        raise Unavailable(_("There is no draft. Ask for one in the consultation."))
    if draft.questions:
        raise Unavailable(_("The draft has open questions. Answer them in the consultation."))
    fields = {"draftId": draft.id, "draftVersion": draft.version, **_require_room(now)}
    known = set(now.state.supervisor.tasks)
    step = PanelAction("create-draft", fields, lambda later: later.state.supervisor.tasks.keys() - known)
    return Offer(_("Create the drafted task"), yes(_("Create"), step), quote=f"{draft.title}\n\n{draft.requirements}")


def consult(now: Situation, given: Given) -> Offer:
    require_plugin(now)
    return Offer(_("Open the consultation"), yes(_("Open the consultation"), Consult()), ask=False)
