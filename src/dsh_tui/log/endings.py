"""How a tool call or a background job ended.

A command that fails is not an error to the host. Only markers at the end of its output say so.
"""

import re
from typing import Literal

from msgspec import Struct

from dsh_tui.log.events import ToolResult
from dsh_tui.log.shapes import Block

# The last is our plugin's, which marks how a command ended as the host does.
SHELL_TOOLS = frozenset({"bash", "pwsh", "task_shell"})

EndingKind = Literal[
    "ok",
    "exit",  # a command's exit code was not zero
    "signal",  # it was killed
    "timeout",
    "background",  # the call returned, and its command goes on as a job
    "error",  # the tool itself refused or failed
    "cut",  # a stop or a crash cut the call short
]


class Ending(Struct, frozen=True, gc=False):
    """How something ended. `detail` is the exit code, the signal's name, the job's id or the error's code."""

    kind: EndingKind
    detail: str = ""

    @property
    def failed(self) -> bool:
        """Whether it ended badly. A command that still runs has neither failed nor succeeded."""
        return self.kind not in ("ok", "background")


OK = Ending("ok")

_CUT_SHORT = frozenset({"ABORTED", "ABORTED_BEFORE_DISPATCH", "TOOL_NOT_STARTED", "TOOL_OUTCOME_UNKNOWN"})
# The markers, and the advice that follows some of them, fit in this many characters.
_TAIL = 600
_MARKERS = re.compile(
    r"""^(?:
        \[(?:timed\ out\ after\ \d+ms|Command\ timed\ out\ or\ OOM)(?P<timeout>)\] (?:\n\[.*\]){0,2}
      | \[stopped:\ .*(?P<stopped>)\] (?:\n\[.*\])?
      | \[(?:shell\ )?killed\ by\ signal:\ (?P<signal>[^\]\n]+)\]
      | \[(?:exit\ code:|Command\ finished\ with\ exit\ code|shell\ exited:\ code)\ (?P<exit>-?\d{1,10})\]
      | \[shell\ exited(?P<gone>)\]
      | \[still\ running\ after\ \d+ms;\ moved\ to\ background\ job\ (?P<job>[^\]\n]+)\]\nThe\ command\ keeps\ .*
    )(?:\nThe\ persistent\ \w+\ shell\ was\ reset.*)?\Z""",
    re.MULTILINE | re.VERBOSE,
)
_STARTED = "started background job "
_STARTED_QUOTED = f'"{_STARTED}'.encode()
_JOB_DETAIL = re.compile(r"exit code: (?P<exit>-?\d{1,10})|signal: (?P<signal>\w+)")


def ending_of(tool: str, result: ToolResult) -> Ending:
    """How a call of the named tool ended."""
    message = result.data.message
    if message.is_error:
        return _error_ending(result.data.error.code if result.data.error else "")
    # Any other tool may only be quoting a marker, as `read` does with a saved log.
    if tool in SHELL_TOOLS and message.content:
        return _command_ending(message.content[-1])
    # The schedule tools answer a refusal as they would a success.
    if tool.startswith("schedule_") and message.text.startswith('{"code":'):
        return Ending("error")
    return OK


def _command_ending(block: Block) -> Ending:
    """How a shell command ended, from the text that the model was given."""
    # Most output has no marker, which shows without decoding it.
    quoted = bytes(block.json_text)
    if not quoted.endswith((b']"', b'."')) and not quoted.startswith(_STARTED_QUOTED):
        return OK
    output = block.text
    if output.startswith(_STARTED) and "\n" not in output:
        return Ending("background", output.removeprefix(_STARTED))
    found = _MARKERS.search(output, max(len(output) - _TAIL, 0))
    if found is None:
        return OK
    if found["timeout"] is not None:
        return Ending("timeout")
    if found["job"]:
        return Ending("background", found["job"])
    if found["exit"]:
        return _exit_ending(found["exit"])
    return Ending("signal", found["signal"] or "")


def job_ending(status: str, detail: str) -> Ending:
    """How a job ended, from its `job/settled`. The host calls a job `completed` whatever its exit code."""
    found = _JOB_DETAIL.match(detail)
    if found and found["exit"]:
        return _exit_ending(found["exit"])
    if status == "killed":
        return Ending("signal", found["signal"] if found else "")
    if status == "completed":
        return OK
    return Ending("error")


def _exit_ending(code: str) -> Ending:
    return Ending("exit", code) if int(code) else OK


def _error_ending(code: str) -> Ending:
    if code in _CUT_SHORT:
        return Ending("cut", code)
    if code == "TOOL_TIMEOUT":
        return Ending("timeout")
    return Ending("error", code)
