"""The report of an internal error."""

from pathlib import Path

from dsh_tui import __version__
from dsh_tui.errors import Problem
from dsh_tui.i18n import _

_FRAMES = 8


def crash_report(error: BaseException) -> str:
    """Only the error's type and place: its message, like a local variable, can quote a log, a token or a cookie."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Problem):
        return str(error)
    import traceback

    heading = _("dsh-tui {version} stopped on an internal error. Please report these lines:")
    frames = [
        f"  {Path(*Path(frame.f_code.co_filename).parts[-3:])}:{line} {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return "\n".join([heading.format(version=__version__), *frames[-_FRAMES:], type(error).__name__])
