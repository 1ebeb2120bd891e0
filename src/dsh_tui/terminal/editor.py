"""Lending the terminal to the user's editor."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from dsh_tui.errors import Problem
from dsh_tui.i18n import _


def edit_text(app: App[Any], text: str) -> str:
    """The text as the user leaves it. Raises a Problem if the editor cannot run or gives up."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="dshmon-") as folder:
        path = Path(folder, "message.md")
        path.write_text(text, encoding="utf-8")
        try:
            with app.suspend():
                # As git does it: the variable may hold options, and the path is an argument.
                code = subprocess.run(["sh", "-c", f'{editor} "$1"', editor, path], stderr=1).returncode
        except SuspendNotSupported:
            raise Problem(_("This terminal cannot be lent to an editor.")) from None
        if code or not path.exists():
            raise Problem(_("{editor} failed, so the text is as it was.").format(editor=editor))
        return path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
