"""The keys that work just now, read from the bindings themselves: for the footer, the help and the palette."""

from collections.abc import Callable
from typing import Any, NamedTuple

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

from dsh_tui.i18n import _
from dsh_tui.views.keys import KeyHelp, hint_line
from dsh_tui.widgets.lines import Lines


class Shortcut(NamedTuple):
    node: DOMNode
    binding: Binding
    help: KeyHelp


def shortcuts(screen: Screen[Any]) -> list[Shortcut]:
    """Ours are those with an id, which is also their name in the config. The focused widget's come first."""
    found: dict[str, Shortcut] = {}
    for node, binding, _enabled, _tooltip in screen.active_bindings.values():
        if binding.id and binding.description:
            shortcut = found.setdefault(binding.id, Shortcut(node, binding, KeyHelp([], _(binding.description))))
            shortcut.help.keys.append(screen.app.get_key_display(binding))
    return list(found.values())


class KeyHints(Lines):
    """The footer. `offered` can hide a binding that stays active only to say why it is unavailable."""

    DEFAULT_CSS = "KeyHints { dock: bottom; height: 1; background: $panel; }"

    def __init__(self, offered: Callable[[Binding], bool] = lambda _binding: True) -> None:
        super().__init__()
        self._offered = offered

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _screen: self.update())

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        shown = [entry for entry in shortcuts(self.screen) if entry.binding.show and self._offered(entry.binding)]
        self.show([hint_line([entry.help for entry in shown], self.size.width)])
