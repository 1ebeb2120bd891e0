"""Test and build commands: which commands they are, and whether a run of one failed."""

import re
from functools import lru_cache

from msgspec import Struct

from dsh_tui.log.decode import parse
from dsh_tui.log.endings import Ending

# Enough of a command to find its program, and enough of an output to hold its summary.
_COMMAND_HEAD = 1000
_OUTPUT_TAIL = 1000
_KEPT = 8

_PROGRAMS = r"""
    pytest|py\.test|unittest|tox|nox|mypy|pyright|flake8|pylint|ruff\ check|manage\.py\ test
  | jest|vitest|mocha|tsc|eslint|playwright\ test|node\ --test|(?:vite|next)\ build
  | (?:npm|pnpm|yarn|bun|deno)\ (?:run\ |task\ )?(?:test|build|lint|check|typecheck)(?::[\w-]+)?
  | (?:cargo|go|dotnet|swift|zig|mix|flutter|dart|bazel|stack|cabal|sbt)\ (?:test|build|check|clippy|vet|nextest)
  | (?:mvnw?|gradlew?)\ (?:[\w:=.-]+\ ){0,6}(?:test|verify|check|build|package|compile)
  | (?:make|just|rake|run)\ (?:-\S+\ ){0,4}(?:tests?|check|build|lint)
  | make(?=(?:\ -\S+|\ all){0,4}\ *(?:$|[|;&)]|2?>))
  | ctest|ninja|cmake\ --build|rspec|phpunit
  | (?:run[_-])?tests?\.(?:sh|py)|test_\w+\.py
"""
# Each of those has one of these in it. Looking for them first spares the fold the full search on most commands.
_HINTS = (
    *("test", "build", "check", "lint", "make", "tox", "nox", "mypy", "pyright", "flake8"),
    *("jest", "mocha", "tsc", "clippy", "vet", "mvn", "gradle", "ninja", "rspec", "phpunit"),
)
# Compiled when it is first used, since that is slow, and a command that reads the cache never does.
_CHECK = rf"""(?xm)
    (?:^|[;&|(])\ *
    (?:\w+=\S*\ +){{0,8}}
    (?:(?:time|nice|sudo|env|timeout\ \S+|npx|bunx|uvx|(?:uv|poetry|pdm|hatch|pipenv)\ run|(?:bundle|pnpm)\ exec
        |(?:[\w./~-]*/)?python[\d.]*(?:\ -[A-Za-z]){{0,3}}|bash|sh)\ +){{0,3}}
    (?:[\w./~-]*/)?
    (?P<program>{_PROGRAMS})(?![\w./-])
    (?!\ +--(?:version|help|collect-only))"""
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
# What follows a check and hides its exit code: a pipe, `||`, `;` or another line.
_HIDES_EXIT_CODE = re.compile(r"[|;\n]")
# A search at the end of the pipe exits with 1 when it finds nothing, as in `pytest | grep FAILED`.
_ENDS_IN_SEARCH = re.compile(r"\| *(?:e?grep|rg) [^|;&\n]*\Z")
# Arguments that pick out some of the tests: a source file, a test's id or a filter.
_PICKS_SOME = re.compile(r"[^|;&\n]*(?:\w\.(?:py|[jt]sx?|go|rb|exs|php)\b|::| (?:-k|-t|-run|--filter|--grep)[ =])")
_FAILURE_SUMMARY = re.compile(
    r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|^(?:FAILED|FAIL|BUILD FAILED)\b|^make.*: \*\*\*"
    r"|^error(?:\[E\d+\]|: could not compile)|\berror TS\d+:",
    re.MULTILINE,
)


class CheckRun(Struct, frozen=True):
    """A run of a test or build command."""

    command: str
    programs: tuple[str, ...]
    time: int
    ending: Ending
    # Also when a pipe hid the exit code, and only the output tells.
    failed: bool
    # It ran only some of the tests.
    is_partial: bool


class CheckCommand(Struct, frozen=True):
    """A shell command that tests or builds. `programs` are those in it, such as `pytest` or `cargo build`."""

    command: str
    programs: tuple[str, ...]
    hides_exit_code: bool
    ends_in_search: bool
    is_partial: bool

    def ran(self, ending: Ending, output: str, time: int) -> CheckRun:
        found_nothing = self.ends_in_search and ending == Ending("exit", "1")
        failed = ending.failed and not found_nothing
        if self.hides_exit_code and not failed:
            failed = _FAILURE_SUMMARY.search(output[-_OUTPUT_TAIL:]) is not None
        return CheckRun(self.command, self.programs, time, ending, failed, self.is_partial)


class _ShellArguments(Struct):
    command: str = ""


def with_check(checks: list[CheckRun], latest: CheckRun) -> list[CheckRun]:
    """The runs that still count, oldest first."""
    others = [check for check in checks if not _replaces(latest, check)]
    return [*others, latest][-_KEPT:]


def _replaces(later: CheckRun, earlier: CheckRun) -> bool:
    """A linter says nothing of the tests that failed before it, and one file's tests say nothing of the whole suite."""
    if later.is_partial and earlier.failed and not earlier.is_partial:
        return False
    return not set(earlier.programs).isdisjoint(later.programs)


def essence_of(arguments: str) -> str:
    """A call's arguments without the description of a command, which a model words freely."""
    before = arguments.partition('"description"')[0]
    return before if '"command"' in before else arguments


def check_in_call(arguments: str) -> CheckCommand | None:
    """The check in a shell tool's arguments, if they hold one."""
    essence = essence_of(arguments)
    for hint in _HINTS:  # twice as fast as one regular expression
        if hint in essence:
            parsed = parse(arguments, _ShellArguments)
            return check_in(parsed.command[:_COMMAND_HEAD]) if parsed else None
    return None


@lru_cache(maxsize=256)  # an agent runs the same few commands again and again
def check_in(command: str) -> CheckCommand | None:
    """The check in a shell command, if it is one."""
    # A here-document and a quoted string are only text: `git commit -m "fix; make test pass"` runs no test.
    code = _QUOTED.sub("''", command.partition("<<")[0]).strip()
    found = list(re.finditer(_CHECK, code))
    if not found:
        return None
    programs = tuple(match["program"].replace(" run ", " ") for match in found)
    rest = code[found[0].end() :]
    return CheckCommand(
        command,
        programs,
        hides_exit_code=bool(_HIDES_EXIT_CODE.search(rest)),
        ends_in_search=bool(_ENDS_IN_SEARCH.search(rest)),
        is_partial=bool(_PICKS_SOME.match(rest)),
    )
