"""The messages that an agent is sent: which are worth a row, and what each says in a few words."""

import re
from typing import Any

from dsh_tui.i18n import _
from dsh_tui.log import events
from dsh_tui.log.decode import parse
from dsh_tui.log.shapes import Message
from dsh_tui.state.messages import Sender, sender_of
from dsh_tui.timeline.wording import answers_in, readable

# The host injects these for the model's sake. What a person would want from them has a row of its own.
_BOILERPLATE_FORMS = frozenset({"instructions", "catalog", "snapshot", "recall"})
_BOILERPLATE_KINDS = frozenset(
    {
        "agent-instructions",
        "skill-catalog",
        "skill-invocation",
        "session-reference",
        "tool-registry",
        "ptc-mode",
        "tool-goal",
        "plan-mode",
        "model-selection",
        "working-directory",
        "user-approval",
    }
)
_GOAL_ROUND = re.compile(r"^Round: (\d+)/(\d+)$", re.MULTILINE)
_REMINDER = re.compile(r'reminder_prompt(?:_json|"): ?("(?:[^"\\]|\\.)*")')
# What the host puts around a subagent's own words.
_SUBAGENT_FRAMING = re.compile(
    r"^(?:Background subagent|Agent) | and will do no further work unless you send it more"
    r"| It cannot receive follow-up messages\.|^Its closing message:",
    re.MULTILINE,
)


def messages_of(event: events.Event | None) -> list[Message]:
    """The messages that an event queues or delivers, but for the context that the host adds to every step."""
    if isinstance(event, events.UserMessage):
        carried = [event.data]
    elif isinstance(event, events.Splice):
        carried = event.data.inserted
    else:
        return []
    return [message for message in carried if sender_of(message) is not Sender.CONTEXT]


def is_boilerplate(message: Message, sender: Sender) -> bool:
    if sender is not Sender.HOST:
        return False
    source = message.source
    # Older formats name the plugin that sent it.
    kind = source.kind.removeprefix("plugin:").removeprefix("@deepseek-ai/").removeprefix("dsh-")
    is_known = source.form in _BOILERPLATE_FORMS or kind in _BOILERPLATE_KINDS
    return is_known or message.text.startswith("<system-reminder>")


def message_words(message: Message) -> str:
    """A person's words as they are, and anyone else's without what is there only for the model."""
    source = message.source
    text = message.text
    if sender_of(message) is Sender.HUMAN:
        attached = [f"[{block.type}]" for block in message.content if block.type != "text"]
        return " ".join([*attached, text])
    if source.kind == "goal":
        return _goal_round(message)
    if source.kind == "schedule" and (prompts := _REMINDER.findall(text)):
        return _("reminder: {prompt}").format(prompt="; ".join(parse(prompt, str) or "" for prompt in prompts))
    if source.kind == "user-question-reply":
        return _("late answer: {answer}").format(answer=answers_in(parse(text, dict[str, Any])))
    if source.sender_session_id and source.kind.startswith(("subagent-settled", "subagent-report", "agent-message")):
        text = _SUBAGENT_FRAMING.sub("", text).replace(source.sender_session_id, source.sender_session_id[:8], 1)
        return _("subagent {report}").format(report=readable(text))
    if source.summary == f"dsh-tui {source.job}":  # our plugin's label for the web page, which says only who sent it
        return readable(text.removeprefix(f"[{source.summary}]").removeprefix("[dsh-tui]"))
    return readable(source.summary or text)


def _goal_round(message: Message) -> str:
    found = _GOAL_ROUND.search(message.text)
    if found:
        return _("round {number} of {limit}").format(number=found[1], limit=found[2])
    return _("round {number}").format(number=message.source.round)
