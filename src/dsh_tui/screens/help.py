"""The help document and the command palette, both made from the bindings."""

from functools import partial
from typing import Any

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.screen import Screen

from dsh_tui.i18n import _
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.views.keys import KeyHelp, help_document
from dsh_tui.widgets.key_hints import Shortcut, shortcuts


def help_screen(screen: Screen[Any]) -> DocumentScreen:
    groups: dict[str, list[KeyHelp]] = {}
    for shortcut in shortcuts(screen):
        is_global = shortcut.node in (screen, screen.app)
        groups.setdefault(_("Anywhere") if is_global else _("In this pane"), []).append(shortcut.help)
    return DocumentScreen(_("Help"), lambda _width: help_document(groups))


class ShortcutProvider(Provider):
    async def discover(self) -> Hits:
        for shortcut in shortcuts(self.screen):
            yield DiscoveryHit(Content(_label(shortcut)), partial(self._run, shortcut))

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for shortcut in shortcuts(self.screen):
            if score := matcher.match(shortcut.help.description):
                yield Hit(score, Content(_label(shortcut)), partial(self._run, shortcut))

    async def _run(self, shortcut: Shortcut) -> None:
        await self.app.run_action(shortcut.binding.action, shortcut.node)


def _label(shortcut: Shortcut) -> str:
    return f"{shortcut.help.description}  ({shortcut.help.keys[0]})"
