"""The error that is shown to the user as it is, and the exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    """The exit codes of the commands."""

    DONE = 0
    FAILED = 1
    USAGE = 2
    UNKNOWN = 3


class Problem(Exception):
    """Something the user can act on. The message names the cause and the next step."""

    exit_code = Exit.FAILED


class UsageProblem(Problem):
    """A mistake in what the user typed or configured."""

    exit_code = Exit.USAGE
