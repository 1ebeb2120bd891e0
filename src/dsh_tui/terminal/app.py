"""Textual's App, fitted to real terminals. With the driver and the keyboard, it holds all use of private APIs."""

import os
import signal
import sys
from collections.abc import Sequence

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.filter import LineFilter
from textual.screen import Screen
from textual.widget import Widget
from textual.worker import WorkerFailed

from dsh_tui.terminal.filters import AsciiOnly, FewColours
from dsh_tui.text import ASCII, one_line

# Two glyphs of ambiguous width in the corner, "where is the cursor?", and the line wiped again.
_WIDTH_PROBE = "\x1b[H○─\x1b[6n\r\x1b[K"
# Where it is if they came out wide, or as a character for each byte.
_MISPLACED = range(3, 7)
_SAVE_TITLE = "\x1b[22;2t"
_RESTORE_TITLE = "\x1b[23;2t"


class TerminalApp(App[None], inherit_bindings=False):
    """An app that copes with limited terminals, can be suspended, and keeps an internal error for our own report."""

    BINDINGS = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
    ]

    def __init__(self, *, ascii_only: bool) -> None:
        super().__init__()
        self._ascii = AsciiOnly() if ascii_only else None
        self._few_colours: FewColours | None = None
        self._is_probing = False
        self._parsed_theme: str | None = None
        self._terminal_title: str | None = None

    def fit_terminal(self, encoding: str) -> None:
        """Call before running in a real terminal."""
        if sys.platform != "win32":
            from dsh_tui.terminal.driver import TerminalDriver

            self.driver_class = TerminalDriver
            self._is_probing = not self._ascii
        if self._ascii:
            self._ascii = AsciiOnly(encoding)
        if self.no_color or self.console.color_system == "standard":
            self._few_colours = FewColours(self.current_theme, coloured=not self.no_color)

    def abandon_terminal(self) -> None:
        if abandon := getattr(self._driver, "abandon", None):
            abandon()

    def with_its_styles(self, screen: Screen[None]) -> Screen[None]:
        """For the default screen: Textual loads the stylesheet only of a screen that is pushed."""
        self._load_screen_css(screen)
        return screen

    def start_with_theme(self, name: str) -> None:
        """Call before running, so that the stylesheets are parsed with this theme from the first."""
        self.theme = name
        self._parsed_theme = name
        self.stylesheet.set_variables(self.get_css_variables())

    def refresh_css(self, animate: bool = True) -> None:
        """Textual parses every stylesheet again as it starts and for each new stack. Only another theme needs that."""
        if self.theme != self._parsed_theme:
            self._parsed_theme = self.theme
            super().refresh_css(animate)

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _app: self._repaint())
        if self._is_probing:
            self._write(_WIDTH_PROBE)

    def on_cursor_position(self, event: events.CursorPosition) -> None:
        if self._is_probing and event.y == 0 and event.x in _MISPLACED:
            self._ascii = AsciiOnly()
            self._repaint()
        self._is_probing = False

    def _repaint(self) -> None:
        for screen in self.screen_stack:
            for widget in screen.walk_children(Widget, with_self=True):
                widget.refresh()

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = [self._few_colours] if self._few_colours else list(super().get_line_filters())
        if self._ascii:
            return [*filters, self._ascii]
        return filters

    def set_terminal_title(self, title: str) -> None:
        if title == self._terminal_title:
            return
        if self._terminal_title is None:
            self._write(_SAVE_TITLE)
        self._write(f"\x1b]2;{self._harmless(title)}\x07")
        self._terminal_title = title

    def restore_terminal_title(self) -> None:
        if self._terminal_title is not None:
            # A terminal that keeps no stack of titles is at least not left with a false one.
            self._write("\x1b]2;\x07" + _RESTORE_TITLE)
            self._terminal_title = None

    def notify_terminal(self, text: str) -> None:
        """Ask the terminal for a desktop notification."""
        # Our name comes first, since some terminals take a leading number for a command.
        notification = f"\x1b]9;dsh-tui: {self._harmless(text)}\x07"
        if os.environ.get("TMUX"):
            notification = f"\x1bPtmux;\x1b{notification}\x1b\\"
        self._write(notification)

    def _harmless(self, text: str) -> str:
        text = one_line(text, 200)
        if self._ascii:
            return text.translate(ASCII)
        return text

    def _write(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def action_suspend_process(self) -> None:
        """Stop the whole job, wrappers too. Textual's SIGSTOP would strike even where no shell could resume us."""
        if self._driver and self._driver.can_suspend:
            with self.suspend():
                handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
                os.killpg(0, signal.SIGTSTP)
                signal.signal(signal.SIGTSTP, handler)

    @property
    def failure(self) -> BaseException | None:
        """The internal error that ended the app."""
        if isinstance(self._exception, WorkerFailed):
            return self._exception.error
        return self._exception

    def crash(self, error: Exception) -> None:
        """End on an error that Textual has not seen."""
        self._handle_exception(error)

    def panic(self, *_renderables: object) -> None:
        """Textual's report is slow and shows local variables. Ours is made from `failure`."""
        super().panic()

    def _fatal_error(self) -> None:
        self.panic()
