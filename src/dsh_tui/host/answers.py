"""A person's answer, checked against the request and put as both wires want it."""

from collections.abc import Sequence

from pydantic import ValidationError

from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.host.models import PendingRequest, Question, QuestionAnswer
from dsh_tui.host.wire import Json
from dsh_tui.i18n import _
from dsh_tui.text import one_line

# True or False for an approval or a plan review; otherwise one Answer for each question, in order.
Reply = bool | Sequence[QuestionAnswer]


def request_of_call(session_id: str, call_id: str, questions: object) -> PendingRequest:
    """The request that a call of the question tool made, from its arguments in the log."""
    try:
        return PendingRequest.model_validate({"id": call_id, "sessionId": session_id, "questions": questions})
    except ValidationError:
        raise Problem(_("The log does not hold this question whole. Answer it with a message.")) from None


def encode(request: PendingRequest, reply: Reply) -> str | Json:
    if isinstance(reply, bool):
        if request.kind == "approval":
            return "allowed-once" if reply else "rejected"
        if request.kind == "question":
            raise UsageProblem(_("This is a question. Choose one of its options or write an answer."))
        review = request.questions[0]
        labels = [option.label for option in review.options if (option.label == review.approve_label) == reply]
        reply = [QuestionAnswer(selected=tuple(labels[:1]))]
    if request.kind == "approval":
        raise UsageProblem(_("This is a tool approval. Approve or deny it."))
    if len(reply) != len(request.questions):
        raise UsageProblem(_("Give exactly one answer for each question."))
    return {"answers": list(map(_encode_one, request.questions, reply))}


def _encode_one(question: Question, answer: QuestionAnswer) -> Json:
    selected = list(dict.fromkeys(answer.selected))
    custom = {"custom": answer.custom} if answer.custom.strip() else {}
    for label in selected:
        if all(option.label != label for option in question.options):
            message = _("The question has no option {label}. Choose one that it has, or write an answer.")
            raise UsageProblem(message.format(label=one_line(label)))
    if len(selected) + len(custom) > 1 and not question.multi_select:
        raise UsageProblem(_("This question takes a single answer. Choose one option or write your own."))
    return {"id": question.id, "selected": selected, **custom}
