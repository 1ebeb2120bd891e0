"""What an action would do just now: what to show, what to ask, and exactly what each answer sends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dsh_tui.actions.steps import Step
from dsh_tui.errors import Problem
from dsh_tui.state.session import Call
from dsh_tui.state.task.records import Repair
from dsh_tui.state.task.status import TaskStatus

# Chooses an offer's `reply` form, in place of a choice.
REPLY_KEY = "i"


class Unavailable(Problem):
    """The action cannot be taken now. The message says why."""


class Option(NamedTuple):
    """One thing to pick in a form."""

    value: str
    label: str
    note: str = ""


class FormAnswer(NamedTuple):
    """What was written in a form, and the values of the options that were picked."""

    text: str = ""
    selected: tuple[str, ...] = ()


class Form(NamedTuple):
    """Something to fill in before there is anything to send."""

    # The hint in the text box; None where there is no box.
    text: str | None = None
    options: tuple[Option, ...] = ()
    several: bool = False
    # Ways to send the text, the usual one first.
    ways: tuple[Option, ...] = ()
    completions: tuple[Option, ...] = ()
    # What the box holds at first.
    initial: str = ""
    # The text may have several lines, and be written in the user's editor.
    long: bool = False
    # The text is a folder's path. `completions` then follow what is being typed.
    folders: bool = False
    # The text may be a number, so no option has one.
    takes_number: bool = False

    @property
    def numbered(self) -> bool:
        """Not where a number could also be a label."""
        if self.takes_number or not self.options:
            return False
        return not any(option.label.strip().isdecimal() for option in self.options)

    def read(self, text: str) -> FormAnswer:
        """An option's label or number, several with commas between them, or else the user's own words."""
        known = {option.label.casefold(): option.value for option in self.options}
        if self.numbered:
            known |= {str(number): option.value for number, option in enumerate(self.options, 1)}
        readings = [[text]]
        if self.several:
            readings.append(text.split(","))
        for parts in readings:
            names = [part.strip().casefold() for part in parts]
            if all(name in known for name in names):
                return FormAnswer(selected=tuple(known[name] for name in names))
        return FormAnswer(text)


class ActionInput(NamedTuple):
    """What the user has said so far."""

    # The request, call or subagent that is meant, where there may be several.
    subject: str = ""
    forms: tuple[FormAnswer, ...] = ()
    # Nothing is sent unless this is what waits: a call's id, TASK:REVISION or turn:N.
    expect: str = ""
    # What the open form holds so far, for its completions.
    typing: str | None = None

    @property
    def written(self) -> str | None:
        """The text of the last form, unless that only picked something."""
        if not self.forms or self.forms[-1].selected:
            return None
        return self.forms[-1].text

    @classmethod
    def expecting(cls, expect: str) -> "ActionInput":
        """A call or a task also picks its request, where there are several. A turn picks none."""
        subject = "" if expect.startswith("turn:") else expect
        return cls(subject, expect=expect)

    def plus(self, filled: FormAnswer) -> "ActionInput":
        return self._replace(forms=(*self.forms, filled))


class Choice(NamedTuple):
    """One way to answer an offer: its key, and the steps that it sends in order."""

    key: str
    label: str
    steps: tuple[Step, ...]

    @property
    def lines(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps)


@dataclass(frozen=True)
class ActionOffer:
    """What an action would do just now: either a form to fill in first, or choices."""

    title: str
    choices: tuple[Choice, ...] = ()
    form: Form | None = None
    # A form that may be filled in instead of choosing.
    reply: Form | None = None
    # False where the first choice is sent without a confirmation.
    ask: bool = True
    # The host only loads the session. What the action sends is offered after that.
    loads: bool = False
    # What this is about, as `--expect` names it.
    expect: tuple[str, ...] = ()
    # Pins later offers to the same request.
    subject: str = ""
    # The number of the turn that it would stop.
    turn: int | None = None

    # The session and its project. The controller fills it in.
    about: str = ""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # What an agent or a reviewer wrote.
    quote: str = ""
    calls: tuple[Call, ...] = ()
    # The calls are to be approved, so all of them is shown and must be seen.
    in_full: bool = False
    plan: TaskStatus | None = None
    repair: Repair | None = None
    # A job to watch, and the end of what it has written. The controller fills that in.
    job: str = ""
    output: str = ""

    @property
    def terms(self) -> object:
        """What the user agrees to. If it changes before the sending, they are asked again."""
        return self.expect, self.turn, self.choices

    def choice(self, key: str) -> Choice | None:
        return next((choice for choice in self.choices if choice.key == key), None)


def pick(given: ActionInput, options: Sequence[Option], nothing: str) -> str | Form:
    """The thing that an action is for, or a form that asks which. `nothing` is the refusal where there is none."""
    if given.forms and given.forms[0].selected:
        return given.forms[0].selected[0]
    if given.subject:
        return given.subject
    if not options:
        raise Unavailable(nothing)
    if len(options) == 1:
        return options[0].value
    return Form(options=tuple(options))


def yes(label: str, *steps: Step) -> tuple[Choice]:
    return (Choice("y", label, steps),)
