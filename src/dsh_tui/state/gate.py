"""The gate's state, folded from declarations and reminders. Ours and dsh-task-gate leave the same kinds."""

import re
from typing import Literal

from msgspec import Struct

from dsh_tui.log.shapes import EndReason, Message

GateState = Literal["idle", "nudging", "waiting", "blocked", "complete", "stopped"]
Declaration = Literal["complete", "wait", "blocked", "cancel"]
Act = Declaration | Literal["refused", "reminder", "wait-settled", "guard-nudge"]

DECLARATIONS: dict[str, Declaration] = {
    "Aurorix_complete": "complete",
    "Aurorix_wait": "wait",
    "Aurorix_blocked": "blocked",
    "Aurorix_cancel_wait": "cancel",
}
# Starts the message that ends a wait.
WAIT_SETTLED = "<task_gate_wait_settled>"
_STOPS = {"user": "human-stop", "parent": "aborted-parent", "legacy": "aborted-legacy"}
_LISTED_TODO = re.compile(r"^ *- \[\w+\] (.+)$", re.MULTILINE)
_HISTORY = 50
# The error of a request that never reached the model.
OUTAGE = "TRANSPORT"


class GateSettings(Struct, frozen=True):
    """A gate's settings, with dsh-task-gate's defaults. A limit of 0 means none, and an interval of 0 never."""

    enabled: bool = True
    scope: str = "all"
    nudge_delay_sec: float = 30
    nudge_interval_sec: float = 30
    max_nudge: float = 50
    wait_interval_sec: float = 300
    max_wait_polls: float = 20
    prefer_job_settled: bool = True
    blocked_remind_sec: float = 0
    max_blocked_reminds: float = 0
    max_undeclared_turns: float = 0
    resume_on_boot: bool = True
    boot_resume_grace_sec: float = 20
    boot_resume_max_sessions: float = 3
    boot_resume_max_age_minutes: float = 720
    boot_resume_min_idle_sec: float = 120
    boot_resume_include_subagents: bool = False
    boot_resume_scan_limit: float = 15


class GateEntry(Struct):
    """One line of the gate's history."""

    time: int
    act: Act


class Gate(Struct):
    """What the log says of the completion gate: the agent's declarations, and the reminders that it was sent."""

    governed: bool = False
    # The latest request offered neither the gate's tools nor code mode, so the plugin has probably been removed.
    withdrawn: bool = False
    state: GateState = "idle"
    reason: str | None = None
    declared: Declaration | None = None
    standing: Declaration | None = None
    unanswered: int = 0
    undeclared: int = 0
    # Since a person last wrote, or a job ended the wait: the wait checks and reminders sent, answered or not.
    checks_sent: int = 0
    # A background job has ended during the wait, and the model has yet to hear of it: the `last`, or one of `some`.
    job_news: Literal["last", "some"] | None = None
    # A person has stopped the reminders, until they next write.
    silenced: bool = False
    human_at: int = 0
    # What the model wrote along with its declaration: what it waits for, or needs.
    explanation: str = ""
    # The open todos that its latest attempt to complete was refused for.
    refused_for: list[str] = []
    # Since a person last wrote: our guard's nudges, those of them after the token limit and after an outage,
    # and whether that person stopped it.
    guard_nudges: int = 0
    guard_limit_nudges: int = 0
    guard_outage_nudges: int = 0
    # The last turn ended in an outage.
    in_outage: bool = False
    stopped_by_person: bool = False
    history: list[GateEntry] = []

    @property
    def present(self) -> bool:
        return self.governed and not self.withdrawn

    def offer(self, tools: set[str]) -> None:
        offered = not tools.isdisjoint(DECLARATIONS)
        self.governed |= offered
        self.withdrawn = not offered and "run_code" not in tools

    def on_human(self, time: int) -> None:
        self.human_at = time
        self.standing = None
        self.declared = None
        self.reason = None
        self.job_news = None
        self.state = "idle"
        self.explanation = ""
        self.refused_for = []
        self.stopped_by_person = self.silenced = False
        self.unanswered = 0
        self.undeclared = 0
        self.checks_sent = 0
        self.guard_nudges = 0
        self.guard_limit_nudges = 0
        self.guard_outage_nudges = 0

    def on_gate_message(self, message: Message, time: int, *, first_sight: bool) -> None:
        self.governed = True
        self.withdrawn = False
        settled = message.text.startswith(WAIT_SETTLED)
        if first_sight:
            self.unanswered += 1
            if settled:
                self.checks_sent = 0
            elif self.standing:
                self.checks_sent += 1
            self.job_news = None
            self._note(time, "wait-settled" if settled else "reminder")
        if settled and self.standing == "wait":
            self.standing = self.declared = None
            if self.state == "waiting":
                self._enter("idle", None)

    def on_job_end(self, *, was_last: bool) -> None:
        if self.standing == "wait":
            self.job_news = "last" if was_last else "some"

    def on_guard_message(self, time: int, *, after_limit: bool) -> None:
        self.guard_nudges += 1
        self.guard_limit_nudges += after_limit
        self.guard_outage_nudges += self.in_outage
        self._note(time, "guard-nudge")

    def on_reply(self, said: str) -> None:
        self.unanswered = 0
        if self.job_news == "some":
            self.job_news = None  # the host's own notice has woken it
        if self.declared and said:
            self.explanation = said

    def declare(self, declaration: Declaration, time: int, said: str) -> None:
        self.declared = declaration
        self.standing = declaration if declaration in ("wait", "blocked") else None
        self.explanation = said
        self.refused_for = []
        self.job_news = None
        self._note(time, declaration)

    def refuse(self, declaration: Declaration, time: int, refusal: str, open_todos: list[str]) -> None:
        if declaration == "complete":
            self.refused_for = _LISTED_TODO.findall(refusal) or open_todos
        self._note(time, "refused")

    def end_turn(self, end: EndReason) -> None:
        self.in_outage = end.error is not None and end.error.code == OUTAGE
        if end.kind == "aborted" and end.cause in _STOPS:
            self._enter("stopped", _STOPS[end.cause])
            self.stopped_by_person |= end.cause == "user"
        elif end.kind == "forked":
            self._enter("idle", None)
        elif self.declared == "complete":
            self._enter("complete", "declared-complete")
            self.undeclared = 0
        elif self.standing:
            origin = "declared" if self.declared == self.standing else "standing"
            self._enter("waiting" if self.standing == "wait" else "blocked", f"{origin}-{self.standing}")
            self.undeclared = 0
        elif not self.governed:
            self._enter("idle", "not-governed")
        else:
            reason = f"undeclared-{end.kind}"
            if self.declared == "cancel":
                reason = "cancelled-wait"
            self._enter("nudging", reason)
            self.undeclared += 1

    def _enter(self, state: GateState, reason: str | None) -> None:
        self.state = state
        self.reason = reason

    def _note(self, time: int, act: Act) -> None:
        self.history = [*self.history[1 - _HISTORY :], GateEntry(time, act)]
