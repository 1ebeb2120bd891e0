"""Checking the config's `[keys]` against the bindings that exist."""

import pkgutil
from collections.abc import Iterator, Mapping
from importlib import import_module

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import Keys

from dsh_tui import screens
from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _
from dsh_tui.settings import settings_path


def all_bindings() -> dict[str, Binding]:
    for module in pkgutil.walk_packages(screens.__path__, f"{screens.__name__}."):
        import_module(module.name)
    declared = (binding for node in _ours(DOMNode) for binding in vars(node).get("BINDINGS", ()))
    return {binding.id: binding for binding in declared if isinstance(binding, Binding) and binding.id}


def check_keymap(keys: Mapping[str, str]) -> None:
    known = all_bindings()
    for name, wanted in keys.items():
        if name not in known:
            fault = _("no such action. They are: {names}").format(names=", ".join(sorted(known)))
        elif not all(map(_is_key, wanted.split(","))):
            fault = _("“{key}” is not a key. Write one character, or a name such as ctrl+r or pageup.").format(
                key=wanted
            )
        else:
            continue
        raise UsageProblem(f"{settings_path()}: keys.{name}: {fault}")


def _is_key(key: str) -> bool:
    *modifiers, name = key.strip().split("+") if len(key) > 1 else [key]
    return set(modifiers) <= {"ctrl", "shift"} and (len(name) == 1 or name in {each.value for each in Keys} | {"comma"})


def _ours(base: type[DOMNode]) -> Iterator[type[DOMNode]]:
    for node in base.__subclasses__():
        if node.__module__.startswith("dsh_tui."):
            yield node
        yield from _ours(node)
