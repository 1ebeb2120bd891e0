"""The entry point."""

import os
import sys
from importlib import import_module
from typing import NoReturn

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import Unwritable, complain
from dsh_tui.cli.parser import build_parser
from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.i18n import _, use_language
from dsh_tui.store.settings import Settings, load_settings
from dsh_tui.terminal.crash import crash_report
from dsh_tui.tuning import keep_what_is_loaded, tune_for_command

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def run(arguments: list[str]) -> int:
    try:
        use_language("auto")
        fault = None
        try:
            settings = load_settings()
        except Problem as problem:
            settings = Settings()  # --help and --version work all the same
            fault = problem
        use_language(settings.language)
        parser = build_parser()
        if "_ARGCOMPLETE" in os.environ:
            import_module("dsh_tui.cli.completion").complete(parser, settings)
        args = parser.parse_args(arguments)
        if fault:
            raise fault
        if args.on and args.module not in ("fleet", "ls", "watch"):
            raise UsageProblem(_("--on works with the fleet, ls and watch. For this command, use ssh yourself."))
        code: int = import_module(f"dsh_tui.cli.{args.module}").run(Invocation(args, settings))
        sys.stdout.flush()
    except Problem as problem:
        complain(str(problem))
        if isinstance(problem, Unwritable):
            _drop_output()
        return problem.exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return _PIPE_CLOSED
    return code


def _drop_output() -> None:
    """Or Python would report the same failure again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> NoReturn:
    sys.excepthook = lambda _kind, error, _trace: complain(crash_report(error))
    tune_for_command()
    code = run(sys.argv[1:])
    keep_what_is_loaded()
    sys.exit(code)
