"""How a call ended, for each marker that the host's shells write."""

import pytest

from dsh_tui.log.decode import decode
from dsh_tui.log.endings import OK, Ending, ending_of, job_ending
from tests.support.logs import Log

RESET = "\nThe persistent bash shell was reset; the next bash call starts afresh."


def result_of(output, **options):
    return decode(Log().call().result(output, **options).pending[-1])


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("3 passed\n", OK),
        ("All is well.", OK),
        ("[1, 2]", OK),
        ("a saved log says:\n[exit code: 1]\n", OK),
        ("it said [exit code: 1]", OK),
        ("[stderr]\nno\n[exit code: 2]", Ending("exit", "2")),
        ("x" * 5000 + "\n[exit code: 1]", Ending("exit", "1")),
        ("(no output)\n[killed by signal: SIGKILL]", Ending("signal", "SIGKILL")),
        ("(no output)\n[stopped: by the user]\n[exit code: 0]", Ending("signal")),
        ("(no output)\n[timed out after 500ms]", Ending("timeout")),
        ("(no output)\n[timed out after 500ms]\n[killed by signal: SIGTERM]", Ending("timeout")),
        ("[Command finished with exit code 0]", OK),
        ("no\n[Command finished with exit code 3]", Ending("exit", "3")),
        ("[shell exited: code 7]" + RESET, Ending("exit", "7")),
        ("[shell killed by signal: SIGKILL]" + RESET, Ending("signal", "SIGKILL")),
        ("partial\n[Command timed out or OOM]" + RESET, Ending("timeout")),
        ("started background job bash-1", Ending("background", "bash-1")),
        (
            "up\n[still running after 9ms; moved to background job bash-2]\nThe command keeps running.",
            Ending("background", "bash-2"),
        ),
    ],
)
def test_a_command_ends_as_its_markers_say(output, expected):
    assert ending_of("bash", result_of(output)) == expected


def test_a_tool_that_quotes_a_marker_has_not_failed():
    assert ending_of("read", result_of("1: old\n[exit code: 1]")) == OK


@pytest.mark.parametrize(("code", "kind"), [("ABORTED", "cut"), ("TOOL_TIMEOUT", "timeout"), ("FS_NOT_FOUND", "error")])
def test_errors_are_told_apart(code, kind):
    ending = ending_of("read", result_of("Error", code=code))
    assert (ending.kind, ending.failed) == (kind, True)


@pytest.mark.parametrize(
    ("status", "detail", "expected"),
    [
        ("completed", "exit code: 0", OK),
        ("completed", "exit code: 4; [sandbox: file access denied]", Ending("exit", "4")),
        ("killed", "signal: SIGTERM", Ending("signal", "SIGTERM")),
        ("killed", "killed before exit", Ending("signal")),
        ("failed", "could not start", Ending("error")),
    ],
)
def test_a_job_ends_as_its_detail_says(status, detail, expected):
    assert job_ending(status, detail) == expected
