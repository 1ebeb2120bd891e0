"""Resume undoes whichever pause is in force, picks up a turn that was cut off, and sends lost messages again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from msgspec import structs

from dsh_tui.actions import goals, tasks
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Form, Option, Unavailable, yes
from dsh_tui.actions.own_pause import Forget, Waive
from dsh_tui.actions.pausing import CANCEL
from dsh_tui.actions.plugin_jobs import PluginResumeCommand
from dsh_tui.actions.send_once import MessageOnce
from dsh_tui.actions.steps import Command, Outcome, Receipt, Sent, Step
from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _, ngettext
from dsh_tui.rules.lost import attachments_of, is_urgent, owed, owed_to_family, owed_to_subagents, with_lost
from dsh_tui.rules.pause import named
from dsh_tui.state.inbox import SENT_AGAIN, InboxMessage
from dsh_tui.state.messages import RESUME
from dsh_tui.state.pause import ControlPause, logged_control_pause
from dsh_tui.state.session import CutCall
from dsh_tui.text import one_line

if TYPE_CHECKING:
    from dsh_tui.host.models import Delivery

# For the model, so never translated.
_CONTINUE = "Continue the task from where it stopped."
_SEND = "send"
_LEAVE_OUT = "leave-out"


@dataclass(frozen=True)
class _ControlResume(Command):
    """dsh-task-control's `/resume`."""

    def outcome(self, context: ActionContext, sent: Sent, receipt: Receipt | None) -> Outcome | None:
        if receipt and receipt.text.startswith("no paused task"):
            return Outcome("lapsed", _("It was resumed or cancelled elsewhere first."))
        return super().outcome(context, sent, receipt)


def resume(context: ActionContext, given: ActionInput) -> ActionOffer:
    report = context.report
    pause = report.pause
    if pause.cause == "budget" and report.surroundings.budget.overrun(report.spent.total.known_cost):
        raise Unavailable(_("It would be paused again at once. Approve raises its budget, and resumes it."))
    if pause.by == "plugin":
        return _undo_plugin_pause(context)
    if pause.state == "pausing" and (context.running or pause.by != "own"):
        return _withdraw(context)
    if doubtful := [message for message in owed_to_family(report) if message.doubtful]:
        return _settle_doubts(context, given, doubtful)
    return _go_on_with_lost(context)


def _settle_doubts(context: ActionContext, given: ActionInput, doubtful: list[InboxMessage]) -> ActionOffer:
    """The host logs a withdrawal just as it does a shutdown. Either guess could do harm, so the person is asked."""
    options = (Option(_SEND, _("Send again")), Option(_LEAVE_OUT, _("Leave out")))
    if not given.forms:
        doubt = _('The log cannot tell whether "{text}" was withdrawn, or dropped when the host shut down.')
        doubts = tuple(doubt.format(text=one_line(message.text, 60)) for message in doubtful)
        return ActionOffer(_("Resume"), form=Form(options=options), warnings=doubts)
    answer = given.forms[0].selected
    if answer == (_SEND,):
        return _go_on_with_lost(context)
    if answer != (_LEAVE_OUT,):
        raise UsageProblem(_("Nothing was sent. Answer 1 to send the message again, or 2 to leave it out."))

    waive = _waive(doubtful)
    surroundings = context.report.surroundings
    surroundings = structs.replace(surroundings, waived=(*surroundings.waived, *waive.names))
    try:
        offer = _go_on_with_lost(context._replace(report=structs.replace(context.report, surroundings=surroundings)))
    except Unavailable:  # there was nothing else to resume
        return ActionOffer(_("Let the lost messages go"), yes(_("Let go"), waive))
    return replace(offer, choices=tuple(choice._replace(steps=(waive, *choice.steps)) for choice in offer.choices))


def _go_on_with_lost(context: ActionContext) -> ActionOffer:
    offer = _go_on(context)
    warnings = list(offer.warnings)
    if count := len(owed_to_family(context.report)):
        warning = ngettext(
            "{count} message never reached the model, and is sent again.",
            "{count} messages never reached the model, and are sent again.",
            count,
        )
        warnings.append(warning.format(count=count))
    stranded = _('"{text}" never reached a nested subagent. Resume again while its parent is at work to send it.')
    for lost in owed_to_subagents(context.report, in_reach=False).values():
        warnings += [stranded.format(text=one_line(message.text, 60)) for message in lost]
    return replace(offer, warnings=tuple(warnings))


def _waive(lost: list[InboxMessage]) -> Waive:
    return Waive(tuple(message.id for message in lost), _("nothing to the host; resume will not send them again"))


def let_lost_go(context: ActionContext, given: ActionInput) -> ActionOffer:
    lost = owed_to_family(context.report)
    if not lost:
        raise Unavailable(_("No message has been lost."))
    quote = "\n\n".join(message.text for message in lost)
    return ActionOffer(_("Let the lost messages go"), yes(_("Let go"), _waive(lost)), quote=quote)


def _go_on(context: ActionContext) -> ActionOffer:
    report = context.report
    own = report.surroundings.own
    task_status = context.supervised
    if task_status and (task_status.task.phase == "paused" or task_status.stalled or tasks.lost_its_host(context)):
        offer = tasks.resume(context)
        again = _lost_steps(context)
        choices = tuple(choice._replace(steps=(*choice.steps, *again)) for choice in offer.choices)
        return replace(offer, choices=choices)
    if control := report.surroundings.control or logged_control_pause(context.state):
        return _undo_task_control(context, control)

    # A process that still holds the agent would stop it again.
    release: list[Step] = []
    if own and own.is_attended:
        release.append(Forget())
    cut = report.pause.tools or context.state.cut_calls
    if context.goal_phase in ("paused", "blocked") or any(need.kind == "goal-stalled" for need in report.needs):
        goal = goals.resuming_steps(context)
        notes = goals.resuming_notes(context)
        if cut or owed_to_family(report) or (own and own.subagents):
            return _choosing(cut, lambda rerun: (*release, *_continuing(context, cut, rerun), *goal), notes)
        return _choosing((), lambda _rerun: (*release, *goal), notes)

    turn = context.state.turn
    # Messages stay queued until something wakes the agent.
    has_work = (turn is not None and turn.end != "completed") or bool(context.state.queued)
    is_unfinished = has_work and not context.running and not task_status
    is_paused = report.pause.state != "none"
    if is_unfinished or (is_paused and own and own.subagents):
        notes = () if is_paused else (_("It is not paused, but its last turn did not finish."),)
        return _choosing(cut, lambda rerun: (*release, *_continuing(context, cut, rerun)), notes)
    # Its turn was over when it was paused, so there is nothing to tell it.
    steps = tuple(_lost_steps(context))
    if is_paused:
        steps = (Forget(), *steps)
    if not steps:
        raise Unavailable(_("It is not paused, so there is nothing to resume."))
    return _choosing((), lambda _rerun: steps)


def _withdraw(context: ActionContext) -> ActionOffer:
    is_ours = context.report.pause.by == "own"
    if context.report.pause.by == "task-control" and context.unsafe_task_control:
        raise Unavailable(unsafe_resume())
    step = Forget() if is_ours else Command("/resume")
    return ActionOffer(_("Withdraw the pause"), yes(_("Withdraw"), step), notes=(_("The agent goes on working."),))


def _undo_plugin_pause(context: ActionContext) -> ActionOffer:
    """The plugin itself starts again whatever a stop or a restart ended, and puts lost messages back."""
    pause = context.report.pause
    if not context.cold and not context.has_own_command("resume"):
        note = _("Our plugin does not answer. If it was removed, a prompt goes on; if not, see `dsh-tui doctor`.")
        return _choosing(pause.tools, lambda rerun: tuple(_continuing(context, pause.tools, rerun)), (note,))
    if pause.state == "pausing" and not any(cut.started for cut in pause.tools):
        return _withdraw(context)
    return _choosing(pause.tools, lambda rerun: (PluginResumeCommand(_resume_line(pause.tools, rerun)),))


def _resume_line(cut: Sequence[CutCall], rerun: bool) -> str:
    if not cut:
        return "/resume"
    if rerun:
        return "/resume confirm rerun"
    return "/resume confirm skip"


def _undo_task_control(context: ActionContext, control: ControlPause) -> ActionOffer:
    cut = control.tools
    # Its pause also pauses a goal, which its resume leaves paused.
    asked = context.state.control_command.time if context.state.control_command else 0
    paused_goal = context.goal_phase == "paused" and context.state.goal_changed >= asked
    goal = goals.resuming_steps(context) if paused_goal else ()
    if not context.may_have("resume"):
        note = _("This host does not run task-control, so its pause stays on record. A prompt continues the work.")
        return _choosing(cut, lambda rerun: (*_continuing(context, cut, rerun), *goal), (note,))
    if context.unsafe_task_control:
        return _choosing(cut, lambda rerun: (CANCEL, *_continuing(context, cut, rerun), *goal), (unsafe_resume(),))

    def steps(rerun: bool) -> tuple[Step, ...]:
        line = _resume_line(cut, rerun)
        return _ControlResume(line, lambda later: not later.report.surroundings.control), *_lost_steps(context), *goal

    return _choosing(cut, steps)


def unsafe_resume() -> str:
    return _("On this host, /resume of dsh-task-control 0.1.0 would stop the log for good, so it is never sent.")


def _choosing(
    cut: Sequence[CutCall], steps: Callable[[bool], tuple[Step, ...]], notes: tuple[str, ...] = ()
) -> ActionOffer:
    """An offer to resume. Where calls were cut short, `steps` is told whether to rerun them."""
    if not cut:
        return ActionOffer(_("Resume"), yes(_("Resume"), *steps(True)), notes=notes)
    if any(each.started for each in cut):
        warning = ngettext(
            "The call below was interrupted, and may have had effects. A rerun may repeat them.",
            "The calls below were cut short, and may have had effects. A rerun may repeat them.",
            len(cut),
        )
    else:
        warning = ngettext(
            "The call below was deferred. It never started, so it had no effect.",
            "The calls below were deferred. They never started, so they had no effect.",
            len(cut),
        )
    return ActionOffer(
        _("Resume"),
        (Choice("y", _("Rerun"), steps(True)), Choice("s", _("Skip"), steps(False))),
        expect=tuple(each.call.call_id for each in cut),
        warnings=(warning,),
        calls=tuple(each.call for each in cut),
        notes=notes,
    )


def _continuing(context: ActionContext, cut: Sequence[CutCall], rerun: bool) -> list[Step]:
    """The prompt that takes up the work, with all that was lost, and then the subagents that were stopped."""
    state = context.state
    instruction = _CONTINUE
    if cut:
        calls = ", ".join(named(each.call) for each in cut)
        verb = "Rerun" if rerun else "Skip"
        instruction += f" {verb} these unfinished tool calls: {calls}."
    own = context.report.surroundings.own
    subagents = []
    if own and context.report.pause.state != "none":
        subagents = own.subagents
    if subagents:
        instruction += " Your subagents were paused too. They are being continued, and will report again."
    lost = owed(context.report)
    # Behind a queued message, it would reach the model a turn late.
    delivery: Delivery = "steer" if state.queued else "queue"
    request_id = f"{RESUME}{context.report.id}-{state.turns}-{state.loaded_at}"
    session_id = context.report.id
    urgent = list(filter(is_urgent, lost))
    text = with_lost(urgent, instruction)

    def is_same_turn(later: ActionContext) -> bool:
        return later.state.turns == state.turns

    return [
        MessageOnce(session_id, None, text, delivery, request_id, is_same_turn, attachments=attachments_of(urgent)),
        *(_copy(context, message) for message in lost if not is_urgent(message)),
        *_subagent_steps(context, subagents, request_id),
    ]


def _subagent_steps(context: ActionContext, stopped: Sequence[str] = (), request_id: str = "") -> list[Step]:
    """One message for each subagent that the pause stopped or that lost something. The first kind has `request_id`."""
    owed_to = owed_to_subagents(context.report)
    steps: list[Step] = []
    for child in context.report.family():
        lost = owed_to.get(child.id, [])
        if child.id in stopped:
            text = with_lost(lost, _CONTINUE)
            step = MessageOnce(child.id, child.parent, text, "queue", request_id, _always)
        elif lost:
            text = with_lost(lost, "")
            step = MessageOnce(child.id, child.parent, text, "steer", RESUME + lost[-1].id, _always)
        else:
            continue
        steps.append(replace(step, attachments=attachments_of(lost)))
    return steps


def _always(_later: ActionContext) -> bool:
    """For a message that only its request id keeps from going twice."""
    return True


def _lost_steps(context: ActionContext) -> list[Step]:
    """The lost messages alone, for a session that needs no word from us to go on."""
    lost = owed(context.report)
    steps: list[Step] = [_copy(context, message) for message in lost if not is_urgent(message)]
    if urgent := list(filter(is_urgent, lost)):
        steps.insert(0, _again(context, urgent, with_lost(urgent, ""), "steer", RESUME + urgent[-1].id))
    return [*steps, *_subagent_steps(context)]


def _copy(context: ActionContext, message: InboxMessage) -> Step:
    """A prompt that was waiting for a turn of its own gets one."""
    text = message.text if message.is_plain_prompt else message.quotation
    return _again(context, [message], text, "queue", SENT_AGAIN + message.id)


def _again(context: ActionContext, lost: list[InboxMessage], text: str, delivery: Delivery, request_id: str) -> Step:
    """A message that goes only while those that it carries are still lost, whatever turns have begun since."""

    def are_still_lost(later: ActionContext) -> bool:
        return all(message.id in later.state.inbox.owed for message in lost)

    return MessageOnce(
        context.report.id, None, text, delivery, request_id, are_still_lost, attachments=attachments_of(lost)
    )
