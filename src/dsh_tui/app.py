"""The Textual application: what all screens share."""

from collections.abc import Callable, Sequence
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.command import Provider
from textual.filter import LineFilter
from textual.notifications import SeverityLevel
from textual.screen import Screen

from dsh_tui.i18n import N_, _
from dsh_tui.settings import Settings
from dsh_tui.text import printable
from dsh_tui.units import now_ms
from dsh_tui.widgets.looks import THEMES, AsciiOnly


def _palette() -> type[Provider]:
    from dsh_tui.screens.help import ShortcutProvider

    return ShortcutProvider


class MonitorApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False
    COMMANDS = {_palette}
    BINDINGS = [
        Binding("ctrl+p", "command_palette", N_("Find a command"), show=False, id="palette"),
        Binding("question_mark", "help", N_("Help"), id="help"),
        Binding("q", "quit", N_("Quit"), id="quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(
        self,
        first_screen: Callable[[], Screen[None]],
        settings: Settings,
        *,
        read_only: bool = False,
        demo: bool = False,
        now: Callable[[], int] = now_ms,
    ) -> None:
        super().__init__()
        self.settings, self.read_only, self.now = settings, read_only, now
        self.tags = [tag for tag, applies in ((_("demo"), demo), (_("read-only"), read_only)) if applies]
        self._first_screen = first_screen
        self._ascii = [AsciiOnly()] if settings.ascii else []
        self.animation_level = "none"
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = settings.theme

    def get_default_screen(self) -> Screen[None]:
        return self._first_screen()

    def on_mount(self) -> None:
        if self.settings.keys:
            self.set_keymap(self.settings.keys)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        **_markup: Any,
    ) -> None:
        """Messages quote logs and hosts, so they are never markup."""
        super().notify(printable(message), title=printable(title), severity=severity, timeout=timeout, markup=False)

    def action_help(self) -> None:
        from dsh_tui.screens.help import help_screen

        self.push_screen(help_screen(self.screen))
