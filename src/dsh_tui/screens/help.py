"""The help window and the command palette."""

from functools import partial
from typing import Any

from textual.binding import ActiveBinding
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.screen import Screen

from dsh_tui.i18n import _
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.views.document import Document
from dsh_tui.views.help import help_document
from dsh_tui.views.keys import Key, all_keys, key_label, key_labels
from dsh_tui.widgets.key_hints import KeyHints, bound_keys
from dsh_tui.widgets.keymap import bind


def _applying(screen: Screen[Any]) -> set[str]:
    """The names of the keys that would do something on that screen just now."""
    footers = screen.query(KeyHints)
    bound = bound_keys(screen)
    return {name for name in bound if all(footer.applies(bound[name].binding) for footer in footers)}


class HelpScreen(DocumentScreen):
    """The keys that apply on the screen below. The help key then shows all the others too."""

    BINDINGS = [bind("help", "show_all")]

    def __init__(self, below: Screen[Any]) -> None:
        super().__init__(_("Help"), self._document)
        self._applying = _applying(below)
        self._shows_all = False
        self.hints.unhinted = {"help"}

    def _document(self, width: int) -> Document:
        if self._shows_all:
            names = set(all_keys())
            note = _("This is every key. {key} shows only those that apply now.")
        else:
            names = self._applying
            note = _("These keys apply now. {key} shows all of them.")
        return [[(note.format(key=key_label("help")), "dim")], [], *help_document(names, width)]

    def action_show_all(self) -> None:
        self._shows_all = not self._shows_all
        self.rebuild()


class KeyProvider(Provider):
    """The palette's commands: all that the screen has. One that does not apply comes last, and says why if chosen."""

    async def discover(self) -> Hits:
        for key, active, applies in self._commands():
            yield DiscoveryHit(_label(key, applies=applies), partial(self._run, active))

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for key, active, applies in self._commands():
            if score := matcher.match(_title(key)):
                if not applies:
                    score /= 2
                yield Hit(score, _label(key, applies=applies), partial(self._run, active))

    def _commands(self) -> list[tuple[Key, ActiveBinding, bool]]:
        bound = bound_keys(self.screen)
        applying = _applying(self.screen)
        commands = [(key, bound[name], name in applying) for name, key in all_keys().items() if name in bound]
        return sorted(commands, key=lambda command: command[0].name not in applying)

    async def _run(self, active: ActiveBinding) -> None:
        await self.app.run_action(active.binding.action, active.node)


def _title(key: Key) -> str:
    if key.menu:
        return f"{_(all_keys()[key.menu].title)}: {_(key.title)}"
    return _(key.title)


def _label(key: Key, *, applies: bool) -> Content:
    text = _title(key)
    if labels := key_labels(key.name):
        text += f"  ({labels[0]})"
    return Content.styled(text, "" if applies else "dim")
