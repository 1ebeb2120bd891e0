"""Checking the config's `[keys]` against the bindings that exist."""

import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import KEY_NAME_REPLACEMENTS, Keys, key_to_character

from dsh_tui import screens
from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _
from dsh_tui.store.settings import settings_path

_NAMES = {*(key.value for key in Keys), *KEY_NAME_REPLACEMENTS.values()}


def all_bindings() -> dict[str, Binding]:
    return {binding.id or "": binding for group in _groups() for binding in group}


@cache
def _groups() -> list[list[Binding]]:
    """The bindings that have a name, by the class that declares them."""
    for module in pkgutil.walk_packages(screens.__path__, f"{screens.__name__}."):
        import_module(module.name)
    declared = (vars(node).get("BINDINGS", ()) for node in _ours(DOMNode))
    return [[binding for binding in group if isinstance(binding, Binding) and binding.id] for group in declared]


def check_keymap(keys: Mapping[str, str]) -> None:
    known = all_bindings()
    for name, wanted in keys.items():
        if name not in known:
            fault = _("no such action. They are: {names}").format(names=", ".join(sorted(known)))
        elif not all(map(_is_key, wanted.split(","))):
            fault = _("“{key}” is not a key. Write one character, or a name such as ctrl+r or pageup.").format(
                key=wanted
            )
        elif rival := _rival(name, {other: keys.get(other, binding.key) for other, binding in known.items()}):
            fault = _("“{key}” is also the key of {other}. Give that another.").format(key=wanted, other=rival)
        else:
            continue
        raise UsageProblem(f"{settings_path()}: keys.{name}: {fault}")


def _rival(name: str, keys: Mapping[str, str]) -> str | None:
    """Another binding with one of the same keys, that would be in force at the same time."""

    def pressed(name: str) -> set[str]:
        return {binding.key for binding in Binding.make_bindings([Binding(keys[name], "")])}

    def everywhere(name: str) -> bool:
        return name.startswith("action.") or name in ("quit", "help", "palette")

    beside = {binding.id for group in _groups() if any(each.id == name for each in group) for binding in group}
    rivals = (other for other in keys if other != name and (other in beside or everywhere(name) or everywhere(other)))
    # A window has the keys to itself.
    return next(
        (other for other in rivals if "popup.close" not in (name, other) and pressed(other) & pressed(name)), None
    )


def _is_key(key: str) -> bool:
    *modifiers, name = key.strip().split("+") if len(key) > 1 else [key]
    is_known = len(name) == 1 or key_to_character(name) or name in _NAMES
    return set(modifiers) <= {"ctrl", "shift"} and bool(is_known)


def _ours(base: type[DOMNode]) -> Iterator[type[DOMNode]]:
    for node in base.__subclasses__():
        if node.__module__.startswith("dsh_tui."):
            yield node
        yield from _ours(node)
