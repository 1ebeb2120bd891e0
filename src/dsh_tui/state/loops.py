"""An agent that goes round in circles, and what the fold remembers in order to notice one."""

from typing import Literal

from msgspec import Struct

# One call with one result; a short cycle of them; one command that fails in one way; rounds with no call at all.
LoopKind = Literal["repeat", "cycle", "failure", "idle"]


class Loop(Struct, frozen=True):
    """What repeats, and how often so far."""

    kind: LoopKind
    # The same whenever the same thing repeats.
    id: str
    # What each call was, such as `git status` or `read app.py`. Empty for `idle`.
    calls: tuple[str, ...]
    count: int
    # When it became a loop.
    since: int


class RepeatedCall(Struct, array_like=True):
    """A call that was also made a moment before, with the same result."""

    gist: str
    waits: bool


class FailureStreak(Struct, array_like=True):
    """The runs of one command that failed in one way."""

    output: str
    count: int
    # The number of its latest call.
    latest: int


class LoopWatch(Struct, gc=False):
    """A bounded memory of what has repeated."""

    loop: Loop | None = None
    calls: int = 0
    # A checksum of each of the latest calls with its result, the latest last.
    sums: list[int] = []
    # By the length of a cycle: how many calls in a row were the same as the one that far before.
    matches: dict[int, int] = {}
    repeats: list[RepeatedCall] = []
    # By command.
    failing: dict[str, FailureStreak] = {}
    idle_rounds: int = 0
    # The open turn is a goal's round or follows a nudge, and has made no call.
    in_idle_round: bool = False
    # The loop that the agent was told of since a person last wrote, as it was when the model got the message.
    steered: Loop | None = None

    def reset(self) -> None:
        """The agent has been given something new, so what it did before no longer counts."""
        self.loop = None
        self.sums.clear()
        self.matches.clear()
        self.failing.clear()
        self.idle_rounds = 0
        self.in_idle_round = False

    def on_person(self) -> None:
        self.reset()
        self.steered = None
