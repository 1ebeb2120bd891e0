"""What an agent has done since its progress was last looked at, and when to look again."""

from collections import deque
from typing import NamedTuple

from dsh_tui.log.endings import Ending
from dsh_tui.state.session import Call
from dsh_tui.text import one_line

# The thresholds are dsh-task-supervisor's.
CALLS = 24
MILLISECONDS = 300_000
FAILURES = 3
ROUNDS = 3
REVIEWER_CALLS = 60


class Alarm(NamedTuple):
    """A reason to have an agent's progress reviewed."""

    why: str
    # It is getting nowhere, as opposed to having worked for long.
    stuck: bool


class RecentCalls:
    """One agent's latest tool calls. Only the plugin's memory has it: after a restart the count begins again."""

    def __init__(self, now: int) -> None:
        self.restart(now)

    def restart(self, now: int) -> None:
        self.since = now
        self.calls = 0
        self.lines: deque[str] = deque(maxlen=CALLS)
        self._failures = 0
        self._last_failed: tuple[str, str] | None = None

    def add(self, call: Call, ending: Ending, result: str) -> None:
        self.calls += 1
        outcome = f"{ending.kind} {ending.detail}".strip()
        self.lines.append(f"{one_line(call.name, 60)} {one_line(call.gist, 160)} -> {outcome}: {one_line(result, 200)}")
        # Different commands that exit with an error are ordinary work, as when a search finds nothing.
        repeats = self._last_failed == (call.name, call.gist)
        if not ending.failed:
            self._failures = 0
        elif ending.kind == "error" or repeats:
            self._failures += 1
        else:
            self._failures = 1
        self._last_failed = (call.name, call.gist) if ending.failed else None

    def waited_until(self, time: int) -> None:
        """It has stood still for a person, which is no time spent on the work."""
        self.since = max(self.since, time)

    def reviewer_fault(self) -> str | None:
        """Nobody reviews a reviewer, so its limits are hard."""
        if self._failures >= FAILURES:
            return f"{self._failures} of the reviewer's calls in a row failed. The last: {self.lines[-1]}"
        if self.calls >= REVIEWER_CALLS:
            return f"The reviewer made {self.calls} tool calls, and gave no verdict."
        return None

    def alarm(self, now: int) -> Alarm | None:
        if self._failures >= FAILURES:
            return Alarm(f"{self._failures} tool calls in a row failed.", stuck=True)
        if self.calls >= CALLS:
            return Alarm(f"It has made {self.calls} tool calls since the last look.", stuck=False)
        if self.calls and now - self.since >= MILLISECONDS:
            return Alarm(f"It has worked for {(now - self.since) // 60_000} minutes since the last look.", stuck=False)
        return None
