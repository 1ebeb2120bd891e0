"""The terminal, and whether our commands are the ones on the PATH."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dsh_tui.doctor import Finding
from dsh_tui.i18n import _

_SMALLEST = (40, 20)


def terminal_findings(*, utf8: bool) -> Iterator[Finding]:
    name = os.environ.get("TERM", "")
    size = shutil.get_terminal_size()
    if not sys.stdout.isatty():
        yield Finding("note", _("Output is not a terminal."), _("The screens need one. Over SSH, use `ssh -t`."))
    elif name == "dumb":
        yield Finding(
            "warning", _("TERM=dumb cannot show the screens."), _("Set TERM, or use `ls`, `status` and `log`.")
        )
    elif size.columns < _SMALLEST[0] or size.lines < _SMALLEST[1]:
        yield Finding("warning", f"{name}, {size.columns}x{size.lines}", _("Make it at least 40x20."))
    else:
        yield Finding("ok", f"{name}, {size.columns}x{size.lines}")
    if not utf8:
        text = _("The encoding is {encoding}, so symbols are ASCII.").format(encoding=sys.stdout.encoding)
        yield Finding("warning", text, _("Set LANG to a UTF-8 locale, such as C.UTF-8."))
    if "TMUX" in os.environ:
        remedy = _("Set `set-clipboard on` and `allow-passthrough on` in tmux.conf.")
        yield Finding("note", _("tmux may hold back copied text and notifications."), remedy)


def command_findings() -> Iterator[Finding]:
    for command, other in (("dsh-tui", "dshmon"), ("dshmon", "dsh-tui")):
        path = shutil.which(command)
        if path is None:
            remedy = _("Add its folder to PATH (`pipx ensurepath`), or use `python -m dsh_tui`.")
            yield Finding("note", _("`{command}` is not on the PATH.").format(command=command), remedy)
        elif _is_ours(Path(path)):
            yield Finding("ok", f"{command}: {path}")
        else:
            text = _("`{command}` runs another program: {path}").format(command=command, path=path)
            yield Finding("warning", text, _("Use `{other}` or `python -m dsh_tui`.").format(other=other))


def _is_ours(path: Path) -> bool:
    """By its text, since running a stranger's program to find out could do anything."""
    with suppress(OSError), path.open("rb") as file:
        # A version manager's shim only passes the call on.
        return b"dsh_tui.cli.main" in file.read(1 << 20) or path.parent.name == "shims"
    return False
