"""The footer, and which keys work just now."""

from collections.abc import Callable
from typing import Any

from textual.binding import ActiveBinding, Binding
from textual.screen import Screen

from dsh_tui.views.help import hint_line
from dsh_tui.views.keys import all_keys
from dsh_tui.widgets.paint import Lines


def bound_keys(screen: Screen[Any]) -> dict[str, ActiveBinding]:
    """The bindings that are in force where the focus is, by their names in the table of keys."""
    return {active.binding.id: active for active in screen.active_bindings.values() if active.binding.id}


class KeyHints(Lines):
    """The footer. The screen's `applies` says which keys would do something now; the others only say why not."""

    DEFAULT_CSS = "KeyHints { dock: bottom; height: 1; background: $panel; }"

    def __init__(self, applies: Callable[[Binding], bool] = lambda _binding: True) -> None:
        super().__init__()
        self.applies = applies
        # Names that apply, but are not worth a hint on this screen.
        self.unhinted: set[str] = set()
        # The kind of the session's most pressing need, if it has one.
        self.need = ""
        self._bound: dict[str, ActiveBinding] = {}
        self._basis: object = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _screen: self.update())

    def on_resize(self) -> None:
        self.update()

    def update(self, basis: object = None) -> None:
        """`basis` is all that decides which keys are in force. Finding them is slow, and is spared while it holds."""
        if basis is None or basis != self._basis:
            self._bound = bound_keys(self.screen)
        self._basis = basis
        bound = self._bound
        hinted = [key for name, key in all_keys().items() if key.hint and name in bound and name not in self.unhinted]
        applying = [key for key in hinted if self.applies(bound[key.name].binding)]
        self.show([hint_line(applying, self.size.width, self.need)])
