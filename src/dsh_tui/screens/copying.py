"""Taking text off the screen: to the terminal's clipboard, or to a file in our state folder."""

from typing import Any

from textual.app import App

from dsh_tui.i18n import _
from dsh_tui.store.folders import note_path, write_private

# Terminals drop longer clipboard sequences without a word.
_CLIPBOARD_BYTES = 70_000


def copy_text(app: App[Any], text: str) -> None:
    if len(text.encode()) > _CLIPBOARD_BYTES:
        app.notify(_("This is too long for a terminal's clipboard. Save it to a file instead."), severity="warning")
        return
    app.copy_to_clipboard(text)
    app.notify(_("Sent to the clipboard. If your terminal ignores that, save it to a file instead."))


def save_text(app: App[Any], text: str, name: str, suffix: str) -> None:
    path = note_path("saved", name, suffix)
    try:
        write_private(path, (text + "\n").encode())
    except OSError as error:
        app.notify(_("Could not save {path}: {error}").format(path=path, error=error.strerror), severity="error")
    else:
        app.notify(_("Saved as {path}").format(path=path), timeout=20)
