"""Noticing that an agent goes round in circles.

A false call costs trust, so whatever may be progress or waiting is taken for that. This runs for every tool result,
and the common case, a call that repeats nothing, costs one checksum.
"""

import re

from zlib_ng.zlib_ng import crc32

from dsh_tui.log.endings import SHELL_TOOLS
from dsh_tui.log.shapes import Message
from dsh_tui.state.checks import essence_of
from dsh_tui.state.inbox import is_made_once
from dsh_tui.state.loops import FailureStreak, Loop, LoopKind, LoopWatch, RepeatedCall
from dsh_tui.state.messages import Sender
from dsh_tui.state.recent import remember
from dsh_tui.state.session import Call, SessionState

# How many repeats make a loop: of calls with one result, of one failure, and of rounds with no call.
_SAME_RESULTS = 5
_SAME_FAILURES = 8
_IDLE_ROUNDS = 10

_LONGEST_CYCLE = 5
_FAILING_COMMANDS = 4
# A failing command that has not been run again within this many calls has been left behind.
_MOVED_ON = 40
# Enough of the end of an output to tell two apart.
_TAIL = 3000
_GIST = 200
# A call that succeeds after this long was waiting for something.
_WAITED_MS = 5000

_WAITS = re.compile(r"\b(?:sleep|wait|watch|inotifywait|Start-Sleep|setTimeout)\b")
_WAIT_HINTS = ("leep", "wait", "watch", "setTimeout")
# Such a command "fails" whenever it finds nothing.
_SEARCHES = ("grep ", "rg ", "git grep ")
# What differs between two runs that fail in the same way: timings, clocks, addresses, and lines that edits have moved.
_INCIDENTAL = re.compile(
    r"""\b(?:\d+m)?\d+(?:\.\d+)?\ ?(?:[nµum]?s|m|min|secs?|seconds?)\b
      | \b(?i:duration|elapsed|time)(?:_ms)?["':=\ ]{1,4}[\d.]+
      | \d\d?:\d\d:\d\d(?:[.,]\d+)?
      | \b0x[0-9a-f]+
      | \b(?:pid|seed)[ =:]{1,2}\d+
      | /tmp/\S+
      | \bline\ \d+
      | (?<=[A-Za-z]):\d+(?::\d+)?(?=[:)\s])""",
    re.VERBOSE,
)
# A test runner pads its summary to the width of the screen, so the padding changes with the timing.
_PADDING = re.compile(r"([=_ -])\1+")


def on_message(state: SessionState, sender: Sender, source_kind: str) -> None:
    """The model has been given a message."""
    watch = state.loops
    if sender is Sender.HUMAN:
        watch.on_person()
    elif sender is Sender.LOOP_STEER:
        watch.steered = watch.loop or watch.steered
    elif sender is Sender.HOST and is_made_once(source_kind):
        # A schedule, or a report from a subagent or a job, is a reason to look again.
        watch.reset()
    elif sender in (Sender.GOAL, Sender.GATE, Sender.GUARD_NUDGE):
        # A gate also checks on an agent that has declared a wait.
        watch.in_idle_round = state.gate.standing is None


def end_turn(watch: LoopWatch, kind: str, time: int) -> None:
    # A round that ends in an error is an outage, and no choice of the model's.
    if watch.in_idle_round and kind in ("completed", "max-tokens"):
        watch.idle_rounds += 1
        # Whatever calls it was repeating, it has stopped making them.
        if watch.idle_rounds >= _IDLE_ROUNDS:
            watch.loop = _continued(watch, "idle", (), watch.idle_rounds, time)
        else:
            watch.loop = None
    watch.in_idle_round = False


def on_result(watch: LoopWatch, call: Call, result: Message, time: int, *, failed: bool) -> None:
    """A call has ended. `failed` is for a shell command that ended badly."""
    watch.calls += 1
    watch.idle_rounds = 0
    watch.in_idle_round = False
    checksum = crc32((call.name + essence_of(call.arguments)).encode())
    for block in result.content:
        checksum = crc32(block.json_text, checksum)
    if checksum in watch.sums:
        was_slow = not failed and time - call.time >= _WAITED_MS
        _count_repeat(watch, checksum, RepeatedCall(_gist(call), was_slow or _waits(call)))
    elif watch.matches:
        watch.matches.clear()
    watch.sums.append(checksum)
    del watch.sums[:-_LONGEST_CYCLE]
    if failed or watch.failing:
        _count_failure(watch, call, result, failed=failed)
    if watch.matches or watch.failing or watch.loop:
        watch.loop = _cycle(watch, time) or _failure(watch, time)


def _count_repeat(watch: LoopWatch, checksum: int, repeat: RepeatedCall) -> None:
    lengths = [length for length, earlier in enumerate(reversed(watch.sums), 1) if earlier == checksum]
    watch.matches = {length: watch.matches.get(length, 0) + 1 for length in lengths}
    watch.repeats = [*watch.repeats[1 - _LONGEST_CYCLE :], repeat]


def _count_failure(watch: LoopWatch, call: Call, result: Message, *, failed: bool) -> None:
    watch.failing = {key: streak for key, streak in watch.failing.items() if watch.calls - streak.latest <= _MOVED_ON}
    if _waits(call):
        # With a wait between them, the failures are those of a poll.
        watch.failing.clear()
        return
    if call.name not in SHELL_TOOLS:
        return
    command = call.gist[:_TAIL]
    streak = watch.failing.pop(command, None)
    if failed and not command.startswith(_SEARCHES):
        output = result.text[-_TAIL:]
        count = 1
        if streak and _fail_alike(streak.output, output):
            count += streak.count
        remember(watch.failing, command, FailureStreak(output, count, watch.calls), _FAILING_COMMANDS)


def _cycle(watch: LoopWatch, time: int) -> Loop | None:
    for length, matches in watch.matches.items():
        count = matches // length + 1
        cycle = watch.repeats[-length:]
        if count >= _SAME_RESULTS and not any(repeat.waits for repeat in cycle):
            # Sorted, so that it is the same loop at each of its steps.
            calls = tuple(sorted(repeat.gist for repeat in cycle))
            return _continued(watch, "repeat" if length == 1 else "cycle", calls, count, time)
    return None


def _failure(watch: LoopWatch, time: int) -> Loop | None:
    stuck = [command for command, streak in watch.failing.items() if streak.count >= _SAME_FAILURES]
    if not stuck:
        return None
    # Of two that take turns, always the same one.
    command = min(stuck)
    return _continued(watch, "failure", (command.strip()[:_GIST],), watch.failing[command].count, time)


def _continued(watch: LoopWatch, kind: LoopKind, calls: tuple[str, ...], count: int, time: int) -> Loop:
    loop_id = f"loop:{crc32(' '.join(calls).encode()):08x}"
    since = time
    if watch.loop and watch.loop.id == loop_id:
        since = watch.loop.since
    return Loop(kind, loop_id, calls, count, since)


def _gist(call: Call) -> str:
    gist = call.gist
    if call.name not in SHELL_TOOLS:
        gist = f"{call.name} {gist}"
    return gist.strip()[:_GIST]


def _waits(call: Call) -> bool:
    if "wait" in call.name or "sleep" in call.name:
        return True
    if call.name in SHELL_TOOLS or call.name == "run_code":
        # The arguments are parsed only if they have the word somewhere, which may be in the description.
        return any(word in call.arguments for word in _WAIT_HINTS) and _WAITS.search(call.gist) is not None
    return '"wait"' in call.arguments and bool(call.fields.get("wait"))


def _fail_alike(before: str, now: str) -> bool:
    return before == now or _lasting_part(before) == _lasting_part(now)


def _lasting_part(output: str) -> str:
    # A timing of another length shifts where a long output was cut, so only the end of what remains is compared.
    lasting = _PADDING.sub(r"\1", _INCIDENTAL.sub("", output))
    was_cut = len(output) == _TAIL
    if was_cut:
        return lasting[-_TAIL // 3 :]
    return lasting
