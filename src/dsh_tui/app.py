"""The Textual application: what all screens share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from textual import events
from textual.command import CommandPalette, Provider
from textual.notifications import SeverityLevel
from textual.screen import Screen

from dsh_tui.i18n import _
from dsh_tui.store.settings import Settings
from dsh_tui.terminal.app import TerminalApp
from dsh_tui.text import printable
from dsh_tui.units import now_ms
from dsh_tui.views.keys import use_keys
from dsh_tui.widgets.keymap import bind, resolve_keymap
from dsh_tui.widgets.themes import THEMES

if TYPE_CHECKING:
    from dsh_tui.actions.controller import Controller


def _palette() -> type[Provider]:
    from dsh_tui.screens.help import KeyProvider

    return KeyProvider


class MonitorApp(TerminalApp):
    """The settings, keys, help and palette that every screen shares."""

    TITLE = "dsh-tui"
    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False
    COMMANDS = {_palette}
    BINDINGS = [
        bind("palette", "command_palette"),
        bind("help", "help"),
        bind("quit", "quit"),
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
        super().__init__(ascii_only=settings.ascii)
        self.settings = settings
        self.read_only = read_only
        self.now = now
        # Words for the header on what kind of window this is.
        self.tags: list[str] = []
        if demo:
            self.tags.append(_("demo"))
        if read_only:
            self.tags.append(_("read-only"))
        # Those that are running, so that quitting can warn of what they have yet to send.
        self.controllers: list[Controller] = []
        self.leave: Callable[[], object] = self.exit
        self._first_screen = first_screen
        self.remapped_keys = resolve_keymap(settings.keys)
        use_keys(self.remapped_keys)
        self.animation_level = "none"
        for theme in THEMES:
            self.register_theme(theme)
        self.start_with_theme(settings.theme)

    def get_default_screen(self) -> Screen[None]:
        return self.with_its_styles(self._first_screen())

    def start_over_with(self, first_screen: Callable[[], Screen[None]]) -> None:
        """Textual lets the bottom of a stack be replaced only by switching to another stack."""
        self.add_mode("main", first_screen)
        self.switch_mode("main")

    def delay_update(self, delay: float = 0.05) -> None:
        """Textual would throw away what is painted just after `start_over_with`, and paint it again later."""

    def on_mount(self) -> None:
        if self.remapped_keys:
            self.set_keymap({name: keys or name for name, keys in self.remapped_keys.items()})

    def on_ready(self) -> None:
        """The first frame has been painted. A screen hears of it a frame sooner than through `call_after_refresh`."""
        self.screen.post_message(events.Ready())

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

    async def action_quit(self) -> None:
        self.leave()

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, CommandPalette):
            self.push_screen(CommandPalette(placeholder=_("Find a command")))

    def action_help(self) -> None:
        from dsh_tui.screens.help import HelpScreen

        self.push_screen(HelpScreen(self.screen))
