"""The table of keys as Textual's bindings, with the config's `[keys]` checked and applied."""

from collections.abc import Iterable, Mapping

from textual.binding import Binding
from textual.keys import KEY_NAME_REPLACEMENTS, Keys, key_to_character

from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _
from dsh_tui.store.settings import settings_path
from dsh_tui.views.keys import ACTION_PREFIX, Key, KeyScope, all_keys, key_named

_NAMES = {*(key.value for key in Keys), *KEY_NAME_REPLACEMENTS.values()}
_RESERVED = ("ctrl+c", "ctrl+z")
# A terminal sends the same byte for both.
_ARRIVES_AS = {"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+h": "backspace", "ctrl+[": "escape", "return": "enter"}


def bind(name: str, action: str, *, priority: bool = False) -> Binding:
    """Have the key of that name run one of the widget's actions."""
    # What has no key is bound to its own name, which nobody can press, so that the palette finds it.
    return Binding(key_named(name).default or name, action, id=name, priority=priority)


def action_bindings(only: Iterable[str] | None = None) -> list[Binding]:
    """Bindings that run the screen's `action_control(id)`: for the given ids, or for all that a session has."""
    if only is None:
        names = [name for name, key in all_keys().items() if key.scope & KeyScope.SESSION]
        only = [name.removeprefix(ACTION_PREFIX) for name in names if name.startswith(ACTION_PREFIX)]
    # With priority, what is typed next goes to the dialog.
    return [bind(ACTION_PREFIX + action_id, f"control('{action_id}')", priority=True) for action_id in only]


def resolve_keymap(configured: Mapping[str, str]) -> dict[str, str]:
    """The keys of everything that does not have its defaults. Raises a UsageProblem for an entry that cannot work."""
    keymap = {name: ",".join(_split(keys)) for name, keys in configured.items()}
    for name in configured:
        if fault := _fault(name, keymap):
            raise UsageProblem(f"{settings_path()}: keys.{name}: {fault}")
    for name in configured:
        for pressed, rival in clashes(key_named(name), keymap):
            if rival.name in configured or not rival.gives_way:
                fault = _("“{key}” is also the key of {other}. Give that another.")
                raise UsageProblem(f"{settings_path()}: keys.{name}: {fault.format(key=pressed, other=rival.name)}")
            keymap[rival.name] = ",".join(key for key in _keys_of(rival, keymap) if key != pressed)
    return keymap


def clashes(key: Key, keymap: Mapping[str, str]) -> list[tuple[str, Key]]:
    """Each of its keys that something else has in the same scope, and what that is."""
    found = []
    for rival in all_keys().values():
        if rival is not key and rival.scope & key.scope:
            shared = set(_keys_of(key, keymap)) & set(_keys_of(rival, keymap))
            if keymap:
                # The fleet's own Enter and Space stand in front of every list's on purpose.
                shared -= set(_keys_of(key, {})) & set(_keys_of(rival, {}))
            found += [(pressed, rival) for pressed in sorted(shared)]
    return found


def _keys_of(key: Key, keymap: Mapping[str, str]) -> list[str]:
    keys = keymap.get(key.name, key.default)
    return _split(keys) if keys else []


def _split(keys: str) -> list[str]:
    """Each key in one spelling: `?` for `question_mark`."""
    if keys == ",":
        keys = "comma"
    spelled = []
    for key in map(str.strip, keys.split(",")):
        character = key_to_character(key) or ""
        is_visible = character.isprintable() and character not in ("", " ", ",")
        spelled.append(character if is_visible else key)
    return spelled


def _fault(name: str, keymap: Mapping[str, str]) -> str | None:
    if name not in all_keys():
        return _("no such action. They are: {names}").format(names=", ".join(sorted(all_keys())))
    for key in keymap[name].split(","):
        if key in _RESERVED:
            return _("“{key}” always quits or suspends the program.").format(key=key)
        if arrival := _arrives_as(key):
            return _("A terminal sends “{key}” as “{other}”. Write that.").format(key=key, other=arrival)
        if not _is_key(key):
            return _("“{key}” is not a key. Write one character, or a name such as ctrl+r or pageup.").format(key=key)
        if key_named(name).scope == KeyScope.FLEET_FILTER and (len(key) == 1 or key in ("space", "comma")):
            return _("“{key}” would be typed into the filter.").format(key=key)
    return None


def _arrives_as(key: str) -> str | None:
    modifiers, _plus, letter = key.rpartition("+")
    if len(letter) == 1 and letter.isalpha():
        if modifiers == "shift":
            return letter.upper()
        if modifiers == "ctrl" and letter.isupper():
            return key.lower()
    return _ARRIVES_AS.get(key)


def _is_key(key: str) -> bool:
    if len(key) == 1:
        return True
    *modifiers, name = key.split("+")
    is_known = len(name) == 1 or name in _NAMES or bool(key_to_character(name))
    return is_known and set(modifiers) <= {"ctrl", "shift"}
