"""The Textual application: what all screens share."""

import math
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.command import CommandPalette, Provider
from textual.filter import LineFilter
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.widget import Widget
from textual.worker import WorkerFailed

from dsh_tui.i18n import _
from dsh_tui.store.settings import Settings
from dsh_tui.text import printable
from dsh_tui.units import now_ms
from dsh_tui.views.keys import use_keys
from dsh_tui.widgets.keymap import bind, resolve_keymap
from dsh_tui.widgets.looks import THEMES, AsciiOnly, FewColours

if TYPE_CHECKING:
    from dsh_tui.actions.controller import Controller

# Two glyphs of ambiguous width in the corner, "where is the cursor?", and the line wiped again.
_WIDTH_PROBE = "\x1b[H○─\x1b[6n\r\x1b[K"
# Where it is if they came out wide, or as a character for each byte.
_MISPLACED = range(3, 7)
WORD_GAP_S = 0.4


def _palette() -> type[Provider]:
    from dsh_tui.screens.help import KeyProvider

    return KeyProvider


class MonitorApp(App[None], inherit_bindings=False):
    TITLE = "dsh-tui"
    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False
    COMMANDS = {_palette}
    BINDINGS = [
        bind("palette", "command_palette"),
        bind("help", "help"),
        bind("quit", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
        Binding("ctrl+z", "suspend_process", show=False, priority=True),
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
        # Those that are running, so that quitting can warn of what they have yet to send.
        self.controllers: list[Controller] = []
        self.leave: Callable[[], object] = self.exit
        self._first_screen = first_screen
        self.remapped_keys = resolve_keymap(settings.keys)
        use_keys(self.remapped_keys)
        self._ascii = [AsciiOnly()] if settings.ascii else []
        self._few_colours: list[LineFilter] = []
        self._probing = False
        self._typed_at = (-math.inf, -math.inf)
        self.animation_level = "none"
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = settings.theme

    def fit_terminal(self, encoding: str) -> None:
        """Call before running in a real terminal."""
        if sys.platform != "win32":
            from dsh_tui.terminal.driver import TerminalDriver

            self.driver_class = TerminalDriver
            self._probing = not self._ascii
        if self._ascii:
            self._ascii = [AsciiOnly(encoding)]
        if self.no_color or self.console.color_system == "standard":
            self._few_colours = [FewColours(self.current_theme, coloured=not self.no_color)]

    def abandon_terminal(self) -> None:
        if abandon := getattr(self._driver, "abandon", None):
            abandon()

    def get_default_screen(self) -> Screen[None]:
        screen = self._first_screen()
        self._load_screen_css(screen)  # Textual does this only for a screen that is pushed
        return screen

    def start_over_with(self, first_screen: Callable[[], Screen[None]]) -> None:
        """Textual lets the bottom of a stack be replaced only by switching to another stack."""
        self.add_mode("main", first_screen)
        self.switch_mode("main")

    def on_mount(self) -> None:
        if self.remapped_keys:
            self.set_keymap({name: keys or name for name, keys in self.remapped_keys.items()})
        self.app_resume_signal.subscribe(self, lambda _app: self._repaint())
        if self._probing and self._driver:
            self._driver.write(_WIDTH_PROBE)

    def on_ready(self) -> None:
        """The first frame has been painted. A screen hears of it a frame sooner than through `call_after_refresh`."""
        self.screen.post_message(events.Ready())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and event.is_printable and not event.is_forwarded:
            self._typed_at = (self._typed_at[1], event.time)
        await super().on_event(event)

    @property
    def key_stood_alone(self) -> bool:
        """The latest key was not part of a word, as it is when someone types into the wrong window."""
        return self._typed_at[1] - self._typed_at[0] > WORD_GAP_S

    def on_cursor_position(self, event: events.CursorPosition) -> None:
        if self._probing and event.y == 0 and event.x in _MISPLACED:
            self._ascii = [AsciiOnly()]
            self._repaint()
        self._probing = False

    def _repaint(self) -> None:
        for screen in self.screen_stack:
            for widget in screen.walk_children(Widget, with_self=True):
                widget.refresh()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*(self._few_colours or super().get_line_filters()), *self._ascii]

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

    @property
    def failure(self) -> BaseException | None:
        """The internal error that ended the app."""
        return self._exception.error if isinstance(self._exception, WorkerFailed) else self._exception

    def crash(self, error: Exception) -> None:
        """End on an error that Textual has not seen."""
        self._handle_exception(error)

    def panic(self, *_renderables: object) -> None:
        """Textual's report is slow and shows local variables. Ours is made from `failure`."""
        super().panic()

    def _fatal_error(self) -> None:
        self.panic()

    def action_suspend_process(self) -> None:
        """Stop the whole job, wrappers too. Textual's SIGSTOP would strike even where no shell could resume us."""
        if self._driver and self._driver.can_suspend:
            with self.suspend():
                handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
                os.killpg(0, signal.SIGTSTP)
                signal.signal(signal.SIGTSTP, handler)

    async def action_quit(self) -> None:
        self.leave()

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, CommandPalette):
            self.push_screen(CommandPalette(placeholder=_("Find a command")))

    def action_help(self) -> None:
        from dsh_tui.screens.help import HelpScreen

        self.push_screen(HelpScreen(self.screen))
