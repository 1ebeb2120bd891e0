"""What goes on without the model: a session's background jobs and its schedules."""

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Form, Option, Unavailable, pick, yes
from dsh_tui.actions.steps import HostCall, once
from dsh_tui.i18n import _
from dsh_tui.text import one_line


def job(context: ActionContext, given: ActionInput) -> ActionOffer:
    """A job's output as it is written, and the choice to kill it."""
    if context.cold:
        raise Unavailable(_("No host has this session open, so it has no jobs."))
    options = [Option(each.id, one_line(each.label, 80)) for each in context.state.background_jobs]
    picked = pick(given, options, _("No background job is running."))
    if isinstance(picked, Form):
        return ActionOffer(_("Which job?"), form=picked)
    title = _("A background job")
    running = context.state.jobs.get(picked)
    if running is None:
        return ActionOffer(title, subject=picked, job=picked, notes=(_("It has ended."),))
    if not context.state.logs_jobs:
        raise Unavailable(_("Hosts before 0.2 let only the agent read or kill a job. Ask it to."))
    session_id = context.report.id
    kill = HostCall(
        f"job/kill {picked}",
        lambda client: client.kill_job(session_id, picked),
        once(lambda later: picked not in later.state.jobs),
    )
    notes = (_("If you kill it, the agent is told, and may start a turn."),)
    choices = (Choice("x", _("Kill the job"), (kill,)),)
    return ActionOffer(title, choices, subject=picked, job=picked, quote=running.label, notes=notes)


def schedule(context: ActionContext, given: ActionInput) -> ActionOffer:
    schedules = {each.id: each for each in context.report.schedules}
    options = [Option(key, one_line(each.title or each.prompt, 80)) for key, each in schedules.items()]
    picked = pick(given, options, _("Nothing is scheduled."))
    if isinstance(picked, Form):
        return ActionOffer(_("Which schedule?"), form=picked)
    chosen = schedules.get(picked)
    if chosen is None:
        raise Unavailable(_("That schedule has run or was deleted."))
    session_id = context.report.id
    delete = HostCall(
        f"schedule/delete {picked}",
        lambda client: client.delete_schedule(session_id, picked),
        once(lambda later: all(each.id != picked for each in later.report.schedules)),
    )
    return ActionOffer(
        _("Delete the schedule?"),
        yes(_("Delete"), delete),
        subject=picked,
        quote="\n".join(filter(None, (chosen.title, chosen.prompt))),
        notes=(_("Only the agent can make it again."),),
    )
