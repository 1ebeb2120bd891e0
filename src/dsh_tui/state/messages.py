"""Who a message is from. Decided by its source, never by its text alone: anyone can type `[watchdog]`."""

from enum import Enum

from dsh_tui.log.shapes import OWN_MESSAGE_KIND, Message

# The host logs whatever we send as a person's. Only these prefixes on the request id tell the guard's apart.
GUARD_NUDGE = "dshmon-guard-nudge-"
GUARD_CONTINUE = "dshmon-guard-continue-"
GUARD_NOTICE = "dshmon-guard-notice-"
LOOP_STEER = "dshmon-guard-steer-"
# Starts the id of the message that resumes a session for a person.
RESUME = "dshmon-resume-"
# Ends the id of a continuation that a person asked for.
BY_HAND = "-by-hand"


class Sender(Enum):
    """Who wrote a message that the model was given."""

    HUMAN = "human"
    GATE = "gate"
    GUARD_NUDGE = "guard-nudge"
    RELAY = "relay"
    GUARD_RELAY = "guard-relay"
    WATCHDOG_NOTICE = "watchdog-notice"
    GUARD_NOTICE = "guard-notice"
    LOOP_STEER = "loop-steer"
    SUPERVISOR = "supervisor"
    GOAL = "goal"
    CONTEXT = "context"
    HOST = "host"


_GUARD = {
    GUARD_NUDGE: Sender.GUARD_NUDGE,
    GUARD_CONTINUE: Sender.GUARD_RELAY,
    GUARD_NOTICE: Sender.GUARD_NOTICE,
    LOOP_STEER: Sender.LOOP_STEER,
}
_WATCHDOG = {"relay": Sender.RELAY, "notice": Sender.WATCHDOG_NOTICE}
_OWN_JOBS = {"gate": Sender.GATE, "task": Sender.SUPERVISOR, "loop": Sender.LOOP_STEER}
_BY_KIND = {
    "task-supervisor": Sender.SUPERVISOR,
    "goal": Sender.GOAL,
    "runtime-context": Sender.CONTEXT,
    "time-context": Sender.CONTEXT,
    "compact-checkpoint": Sender.CONTEXT,
    "task-consultation-context": Sender.CONTEXT,
    "plugin:compact": Sender.CONTEXT,
    "plugin:@deepseek-ai/dsh-system-prompt": Sender.CONTEXT,
}


def sender_of(message: Message) -> Sender:
    source = message.source
    if source.kind in ("user", ""):
        return next((sender for prefix, sender in _GUARD.items() if source.rpc_id.startswith(prefix)), Sender.HUMAN)
    if source.kind == OWN_MESSAGE_KIND and source.job != "watchdog":
        return _OWN_JOBS.get(source.job, Sender.HOST)
    if source.kind in ("subagent-watchdog", OWN_MESSAGE_KIND):
        # An unrelated plugin uses the same kind, without a form.
        return _WATCHDOG.get(source.form, Sender.HOST)
    if source.kind in _BY_KIND:
        return _BY_KIND[source.kind]
    if "task-gate" in source.kind or "task-gate" in source.plugin or message.text.startswith("<task_gate"):
        return Sender.GATE
    return Sender.HOST
