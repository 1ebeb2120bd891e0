"""What the user types: a message, or a slash command that is checked before it goes."""

import re
from dataclasses import replace
from difflib import get_close_matches

from dsh_tui.actions import managing, tasks
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Form, FormAnswer, Option, Unavailable, yes
from dsh_tui.actions.pausing import ControlPauseCommand
from dsh_tui.actions.plugin_jobs import PluginPauseCommand
from dsh_tui.actions.resuming import unsafe_resume
from dsh_tui.actions.steps import Command, Prompt, when_read
from dsh_tui.errors import UsageProblem
from dsh_tui.host.errors import PluginMissing
from dsh_tui.i18n import _
from dsh_tui.rules.task.commands import parse_line
from dsh_tui.rules.task.transition import NotAllowed
from dsh_tui.text import one_line

# task-control ignores a word that it does not know, so `/resume confirm skpi` would rerun.
_ARGUMENTS = {
    "pause": ("", "safe", "safe wait", "safe stop", "force"),
    "resume": ("", "confirm rerun", "confirm skip"),
    # The supervisor takes any other first word as the objective of a new task.
    "task": ("status", "consult", "new", "edit", "revise", *tasks.VERBS),
}


def say(context: ActionContext, given: ActionInput) -> ActionOffer:
    offer = ActionOffer(_("Send a message"), warnings=_message_warnings(context), quote=_waiting_already(context))
    if not given.forms:
        return replace(offer, form=Form(_("Message"), ways=_ways(context), long=True))
    text, way = given.forms[0]
    if not text.strip():
        raise UsageProblem(_("The message is empty."))
    warnings = offer.warnings
    if text.startswith("/") and context.link.has_command(text[1:].partition(" ")[0]):
        warnings += (_("As a message this is only text for the model. It does not run the command."),)
    step = Prompt(text, "steer" if "steer" in way else "queue")
    return replace(offer, choices=yes(_("Send"), step), warnings=warnings, ask=bool(warnings))


def _ways(context: ActionContext) -> tuple[Option, ...]:
    queue = Option("queue", _("queue for the next turn"))
    steer = Option("steer", _("steer the running turn"))
    if not context.running:
        return queue, steer
    queue = queue._replace(note=when_read(context, "next-turn"))
    steer = steer._replace(note=when_read(context, "next-step"))
    # Whoever pauses a turn and then writes means it to be read before the turn goes on.
    if context.report.pause.state != "none":
        return steer, queue
    return queue, steer


def _message_warnings(context: ActionContext) -> tuple[str, ...]:
    warnings = []
    task_status = context.report.task
    if task_status and not task_status.task.is_ours and task_status.jobs and task_status.jobs[-1].open:
        warnings.append(_("A review is under way. A message now pauses the task or voids the review."))
    entry = context.state.supervisor.entry
    if entry and entry.active and entry.main_session_id == context.report.id:
        warnings.append(_("Your next message becomes a task's objective."))
    return tuple(warnings)


def _waiting_already(context: ActionContext) -> str:
    waiting = [one_line(message.text) for message in context.state.inbox.waiting]
    if not waiting:
        return ""
    return "\n".join([_("These messages are waiting already:"), *waiting])


def command(context: ActionContext, given: ActionInput) -> ActionOffer:
    title = _("Send a command")
    if not given.forms:
        return ActionOffer(title, form=Form(_("Command"), completions=_completions(context)))
    name, rest = _split(given.forms[0].text.strip().removeprefix("/"))
    if name == "export":
        return managing.export(context, given)
    if not context.may_have(name):
        raise PluginMissing(context.link.address, f"/{name}")
    if name == "task":
        return _task_command(rest, context)
    if name in _ARGUMENTS:
        rest = _known(name, " ".join(rest.split()))
    if name == "resume" and context.unsafe_task_control:
        raise Unavailable(unsafe_resume())
    line = f"/{name} {rest}".rstrip()
    step = Command(line)
    if name == "pause":
        step = PluginPauseCommand(line) if context.has_own_command(name) else ControlPauseCommand(line)
    return ActionOffer(title, yes(_("Command"), step), ask=False)


def _split(text: str) -> tuple[str, str]:
    first, *rest = re.split(r"\s+", text, maxsplit=1)
    return first, "".join(rest)


def _known(name: str, words: str) -> str:
    if words in _ARGUMENTS[name]:
        return words
    close = get_close_matches(words.lower(), _ARGUMENTS[name], n=1) or filter(None, _ARGUMENTS[name])
    message = _("/{name} does not take “{words}”, so nothing was sent. Try: {known}")
    raise UsageProblem(message.format(name=name, words=one_line(words, 40), known=", ".join(close)))


def _task_command(text: str, context: ActionContext) -> ActionOffer:
    """A bare /task would make the next message an objective, so it is sent as `status`."""
    verb, rest = _split(text or "status")
    if context.has_own_command("task") and verb not in _ARGUMENTS["task"]:
        return _own_task_command(text, context)
    with_text = {"new": tasks.new, "edit": tasks.edit, "revise": tasks.send_back}
    if _known("task", verb) in with_text:
        return with_text[verb](context, ActionInput(forms=(FormAnswer(rest),)))
    if verb == "status":
        offer = ActionOffer(_("Send a command"), yes(_("Command"), Command("/task status")), ask=False)
    elif verb == "consult":
        offer = tasks.consult(context, ActionInput())
    else:
        offer = tasks.verb(verb, context, ActionInput())
    if rest and ":".join(rest.split()) not in offer.expect:
        message = _("“{words}” is not this task and its revision. Type just /task {verb}.")
        raise UsageProblem(message.format(words=one_line(rest, 60), verb=verb))
    return offer


def _own_task_command(text: str, context: ActionContext) -> ActionOffer:
    """Our plugin also takes a bare objective, and has verbs for what the other does through its panel."""
    try:
        line = parse_line(text)
    except NotAllowed as refusal:
        raise UsageProblem(str(refusal)) from None
    if line.verb == "new":
        return tasks.new(context, ActionInput(forms=(FormAnswer(line.text),)))
    return ActionOffer(_("Send a command"), yes(_("Send"), Command(f"/task {text}")))


def _completions(context: ActionContext) -> tuple[Option, ...]:
    options = []
    for listed in context.link.commands or ():
        options.append(Option(f"/{listed.name}", f"/{listed.name} {listed.hint}".rstrip(), listed.description))
        lines = (f"/{listed.name} {words}" for words in _ARGUMENTS.get(listed.name, ()) if words)
        options += [Option(line, line) for line in lines]
    return tuple(options)
