"""Where a scripted job stands, read from the conversation, so that it can go on after any interruption."""

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dsh_tui.demo.replies import Call, Reply, Request

WAIT = "Aurorix_wait"
COMPLETE = "Aurorix_complete"

_SKIP = re.compile(r"跳过|\bskip", re.IGNORECASE)


@dataclass(frozen=True)
class Wait:
    """Declare a wait to the gate and end the turn, as often as it takes."""

    until: Callable[[Request], bool]
    text: str


def next_step(request: Request, job: str, steps: Sequence[Reply | Wait], *, may_skip: bool = False) -> Reply | None:
    """The job's first step that is not done, or None. Each `Reply` must call a tool: the call's id marks the step."""
    done = _done_steps(request, may_skip)
    for number, step in enumerate(steps):
        mark = f"{job}-{number}"
        if isinstance(step, Wait):
            if not step.until(request):
                return declare(request, WAIT, step.text)
        elif mark not in done:
            calls = tuple(replace(call, id=f"{mark}_{uuid.uuid4().hex[:6]}") for call in step.calls)
            return replace(step, calls=calls)
    return None


def declare(request: Request, declaration: str, text: str) -> Reply:
    """Call one of the gate's tools, or if that was the last thing done, close the turn with the text."""
    if any(block.get("name") == declaration for block in request.blocks("assistant")[-1:]):
        return Reply(text)
    return Reply(calls=(Call(declaration),))


def _done_steps(request: Request, may_skip: bool) -> set[str]:
    """A step that was cut short is done only if a later message says to skip it."""
    done: set[str] = set()
    cut: set[str] = set()
    for block in request.blocks("user"):
        if block["type"] == "tool_result":
            was_cut = block.get("is_error") and re.search("abort|cancel", str(block["content"]), re.IGNORECASE)
            (cut if was_cut else done).add(block["tool_use_id"].rpartition("_")[0])
        elif may_skip and _SKIP.search(block.get("text", "")):
            done |= cut
    return done
