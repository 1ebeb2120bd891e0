"""Pasting the URL that `dsh web` printed. It holds a token, so it is never shown."""

import asyncio
from importlib import import_module

from textual.widgets import Input

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.screens.dialogs.dialog import Dialog
from dsh_tui.text import Line, one_line

_INPUT_ROWS = 3


class LoginDialog(Dialog[str]):
    """Asks for a host's URL, and returns the address that is now logged in."""

    def __init__(self) -> None:
        self._input = Input(password=True, id="box")
        self._input.cursor_blink = False
        super().__init__(self._input)
        self._trying = False

    @property
    def heading(self) -> str:
        return _("Connect to a host")

    def lines(self, width: int) -> list[Line]:
        if self._trying:
            return [[(_("Connecting…"), "accent")]]
        return [[(_("Paste the URL that `dsh web` printed. Only the cookie that it is traded for is kept."), "")]]

    def fit_fields(self, room: int, text_rows: int) -> int:
        return _INPUT_ROWS

    def hints(self) -> list[tuple[str, str]]:
        return [("Enter", _("Connect"))]

    def on_input_submitted(self, message: Input.Submitted) -> None:
        if message.value.strip() and not self._trying:
            self._trying = True
            self.error = ""
            self.redraw()
            self.run_worker(self._log_in(), description="login")

    async def _log_in(self) -> None:
        await asyncio.to_thread(import_module, "dsh_tui.host.login")  # too slow an import for the event loop
        from dsh_tui.host.login import login

        try:
            self.close((await login(self._input.value)).address)
        except Problem as problem:
            self._trying = False
            self.error = one_line(str(problem))
            self._input.clear()
            self.redraw()
