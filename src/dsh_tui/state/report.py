"""One session at one moment: its folded log, joined with what the log cannot say."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from dsh_tui.log.shapes import Schedule
from dsh_tui.state.budget import Budget
from dsh_tui.state.concerns import Concern
from dsh_tui.state.gate_outlook import GateConfig, GateOutlook
from dsh_tui.state.needs import Need, NeedKind
from dsh_tui.state.pause import ControlPause, OwnPause, Pause
from dsh_tui.state.session import SessionState
from dsh_tui.state.spending import Pricer, Spent, no_prices
from dsh_tui.state.task.status import PanelFacts, TaskStatus
from dsh_tui.state.watchdog import ChildNotes, WatchdogState, watchdog_state

Status = Literal[
    "unreadable", "crashed", "needs-you", "unknown", "working", "paused", "waiting", "stopped", "failed", "done"
]
# Why a log is behind its host: it has `stalled`, or it is a `copy`, since the host has not locked it either.
Behind = Literal["stalled", "copy"]


class DueNudge(Struct, frozen=True):
    """A nudge that the guard means to send."""

    request_id: str
    due: int
    # The number of turns that the session had. A later turn makes the nudge needless.
    turns: int


class Guarding(Struct, frozen=True):
    """The word of a guard that covers the session."""

    nudge: DueNudge | None = None


class Surroundings(Struct, frozen=True):
    """What is known of a session from outside its log."""

    # Whether a host holds it; None when nothing tells.
    live: bool | None = None
    control: ControlPause | None = None
    own: OwnPause | None = None
    gate: GateConfig = GateConfig()
    panel: PanelFacts | None = None
    # Why the log cannot be read just now.
    trouble: str | None = None
    warnings: tuple[str, ...] = ()
    behind: Behind | None = None
    # From the host's storage files.
    schedules: tuple[Schedule, ...] = ()
    archived: bool = False
    price: Pricer = no_prices
    # None if no guard covers it.
    guard: Guarding | None = None
    # The ids of what a person has said to let be: a nudge, a loop, a lost message.
    waived: tuple[str, ...] = ()
    budget: Budget = Budget()
    # The jobs that our plugin does in a running host.
    plugin_jobs: frozenset[str] = frozenset()


class Report(Struct, frozen=True):
    """How a session stands: all that screens, commands and rules know of it."""

    id: str
    state: SessionState
    surroundings: Surroundings
    children: "list[Report]"
    task: TaskStatus | None
    gate: GateOutlook
    pause: Pause
    needs: list[Need]
    status: Status
    # May quote the agent's answer or a command. `plain_reason` never does, and is for whatever leaves the machine.
    reason: str
    plain_reason: str
    since: int
    concerns: list[Concern]
    # Those that are still to fire, the soonest first.
    schedules: list[Schedule]
    spent: Spent
    warnings: list[str]

    @property
    def title(self) -> str:
        return self.state.name

    @property
    def live(self) -> bool | None:
        return self.surroundings.live

    @property
    def archived(self) -> bool:
        return self.surroundings.archived

    @property
    def blank(self) -> bool:
        return self.status == "done" and self.state.is_blank

    @property
    def due_nudge(self) -> DueNudge | None:
        """The nudge that a guard will send unless it is called off. The guard's word may be a moment old."""
        nudge = self.surroundings.guard.nudge if self.surroundings.guard else None
        if nudge is None or nudge.turns != self.state.turns or nudge.request_id in self.surroundings.waived:
            return None
        if self.pause.state != "none":
            return None
        return nudge

    @property
    def parent(self) -> str | None:
        return self.state.header.subagent_of if self.state.header else None

    def need(self, kind: NeedKind) -> Need | None:
        return next((need for need in self.needs if need.kind == kind), None)

    def family(self) -> "list[Report]":
        """This session and every descendant."""
        return [self, *(child.report for child in self.subagents())]

    def worked_by(self, now: int) -> int:
        """The time that it and its descendants have worked, added up. A call that still runs counts up to now."""
        return sum(member.state.worked_by(now if member.live else member.state.last_time) for member in self.family())

    def subagents(self) -> Iterator["Subagent"]:
        """Every descendant, each after its parent. They can nest deeper than recursion could follow."""
        waiting = [(self, child, 0) for child in reversed(self.children)]
        while waiting:
            parent, child, depth = waiting.pop()
            notes = parent.state.children.get(child.id) or ChildNotes()
            yield Subagent(child, depth, watchdog_state(child.state.recovery, notes), notes)
            waiting += [(child, grandchild, depth + 1) for grandchild in reversed(child.children)]


class Subagent(Struct, frozen=True):
    """A descendant of a session, and how the watchdog stands with it."""

    report: Report
    depth: int
    state: WatchdogState
    notes: ChildNotes
