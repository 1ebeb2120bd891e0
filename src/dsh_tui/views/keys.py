"""The one table of keys. Bindings, the footer, the help, the palette and the check of `[keys]` all read it."""

from collections.abc import Mapping
from enum import Flag, auto
from functools import cache
from typing import NamedTuple

from dsh_tui.i18n import N_
from dsh_tui.text import if_any


class KeyScope(Flag):
    """Where a key is in force. Two keys clash only if they share a scope."""

    SESSION_LIST = auto()
    SESSION_PLAN = auto()
    FLEET_LIST = auto()
    FLEET_FILTER = auto()
    REVIEW = auto()
    WINDOW = auto()

    SESSION = SESSION_LIST | SESSION_PLAN
    SCREENS = SESSION | FLEET_LIST | REVIEW
    LISTS = SESSION_LIST | FLEET_LIST | REVIEW | WINDOW


class Key(NamedTuple):
    """Something that a key does."""

    # As `[keys]` in the config calls it.
    name: str
    # Characters, or Textual's names for keys, with commas between. Empty if only a menu or the palette leads to it.
    default: str
    title: str
    scope: KeyScope
    # A word or two for the footer. Empty if it is never there.
    hint: str = ""
    # Hints stand in this order, and a narrow footer drops the highest first.
    rank: int = 5
    # A config may have given this key to something else already, and then that keeps it.
    gives_way: bool = False
    # The name of the menu that lists it.
    menu: str = ""


ACTION_PREFIX = "action."
# Hints from this rank on stay however narrow the footer gets.
ALWAYS_HINTED = 10
PANE_NUMBERS = range(1, 10)

_PLAN = KeyScope.SESSION_PLAN
_FLEET = KeyScope.FLEET_LIST
_SESSION_OR_WINDOW = KeyScope.SESSION | KeyScope.WINDOW

# By their headings in the help. The actions' own keys come from their table.
_GROUPS: dict[str, list[Key]] = {
    N_("The fleet"): [
        Key("fleet.attach", "enter", N_("Open the session"), _FLEET, N_("Attach"), rank=2),
        Key("fleet.filter", "/", N_("Filter"), _FLEET, N_("Filter"), rank=3),
        Key("fleet.dismiss", "d", N_("Dismiss, or bring back"), _FLEET, N_("Dismiss")),
        Key("fleet.read", "U", N_("Mark as read"), _FLEET, gives_way=True),
        Key("fleet.group", "g", N_("Group by project, or not"), _FLEET, N_("Group"), rank=6, gives_way=True),
        Key("fleet.mark", "space", N_("Mark"), _FLEET, N_("Mark"), rank=6),
        Key("fleet.mark_all", "*", N_("Mark all that are shown, or none"), _FLEET),
        Key("fleet.unfold", "right,l", N_("Show its subagents"), _FLEET),
        Key("fleet.fold", "left,h", N_("Hide its subagents"), _FLEET),
        Key("fleet.clear", "escape", N_("Clear the filter, then the marks"), _FLEET),
        Key("fleet.report", "W", N_("Write up the night, or the marked sessions"), _FLEET, N_("Report"), 6, True),
        Key("fleet.usage", "$", N_("Tokens and money"), _FLEET, N_("Usage"), 7, True),
        Key("fleet.search", "f", N_("Search every session"), _FLEET, N_("Search"), 6, True),
        Key("fleet.filter.keep", "enter", N_("Keep the filter"), KeyScope.FLEET_FILTER, N_("Keep")),
        Key("fleet.filter.clear", "escape", N_("Clear the filter"), KeyScope.FLEET_FILTER, N_("Clear")),
    ],
    N_("The plan"): [
        Key("plan.open", "enter", N_("Show the node's details"), _PLAN, N_("Details"), rank=3),
        Key("plan.up", "up,k", N_("Select the node above"), _PLAN),
        Key("plan.down", "down,j", N_("Select the node below"), _PLAN),
        Key("plan.left", "left,h", N_("Select the node to the left; in lanes, a dependency"), _PLAN),
        Key("plan.right", "right,l", N_("Select the node to the right; in lanes, a dependent"), _PLAN),
        Key("plan.pan_up", "shift+up,K", N_("Pan up"), _PLAN),
        Key("plan.pan_down", "shift+down,J", N_("Pan down"), _PLAN),
        Key("plan.pan_left", "shift+left,H", N_("Pan left"), _PLAN),
        Key("plan.pan_right", "shift+right,L", N_("Pan right"), _PLAN),
        Key("plan.active", ".", N_("Jump to the active node and follow it"), _PLAN),
        Key("plan.view", "v", N_("Switch between boxes and lanes"), _PLAN, N_("Boxes/lanes"), rank=6),
        Key("plan.edges", "E", N_("Show or hide redundant edges"), _PLAN),
        Key("plan.source", "s", N_("Draw the next kind of plan"), _PLAN),
    ],
    N_("This session"): [
        Key(
            "conversation", "V", N_("Read it as a conversation"), _SESSION_OR_WINDOW, N_("Conversation"), gives_way=True
        ),
        Key("review", "D", N_("Review its changes"), KeyScope.SESSION | _FLEET, N_("Review changes"), 3, True),
        Key("digest", "w", N_("Since you left"), KeyScope.SESSION, N_("Since you left"), rank=7),
        Key("history", "b", N_("History of tasks"), KeyScope.SESSION),
        Key("time", "u", N_("Where the time went"), KeyScope.SESSION),
        Key("warnings", "!", N_("Warnings in full"), KeyScope.SESSION),
        Key("past.toggle", "T", N_("Time travel to this row, or back"), KeyScope.SESSION),
        Key("past.previous", "[", N_("Previous state change"), KeyScope.SESSION),
        Key("past.next", "]", N_("Next state change"), KeyScope.SESSION),
    ],
    N_("The review"): [
        Key("review.next_file", "]", N_("Next file"), KeyScope.REVIEW, N_("Next file"), 2, True),
        Key("review.previous_file", "[", N_("Previous file"), KeyScope.REVIEW, gives_way=True),
        Key("review.next_hunk", "n", N_("Next hunk"), KeyScope.REVIEW, N_("Next hunk"), 3, True),
        Key("review.previous_hunk", "N", N_("Previous hunk"), KeyScope.REVIEW, gives_way=True),
        Key("review.left", "left,h", N_("Pan left"), KeyScope.REVIEW, gives_way=True),
        Key("review.right", "right,l", N_("Pan right"), KeyScope.REVIEW, gives_way=True),
        Key("review.comment", "c", N_("Comment on this line"), KeyScope.REVIEW, N_("Comment"), 2, True),
        Key("review.send", "s", N_("Send the comments"), KeyScope.REVIEW, N_("Send"), 1, True),
        Key("review.narrow", "f", N_("Narrow to a turn or a node"), KeyScope.REVIEW, N_("Turn"), 5, True),
        Key("review.calls", "t", N_("The calls that touched this file"), KeyScope.REVIEW, N_("Calls"), 5, True),
        Key("review.shell", "!", N_("Open a shell in the workspace"), KeyScope.REVIEW, N_("Shell"), 6, True),
        Key("review.reload", "r", N_("Read the changes again"), KeyScope.REVIEW, gives_way=True),
    ],
    N_("The timeline"): [
        Key("search", "/", N_("Search"), KeyScope.SESSION, N_("Search")),
        Key("search.next", "n", N_("Next match"), KeyScope.SESSION),
        Key("search.previous", "N", N_("Previous match"), KeyScope.SESSION),
        Key("timeline.error", "e", N_("Next error"), KeyScope.SESSION),
        Key("timeline.filter", "f", N_("Filter by kind"), KeyScope.SESSION),
        Key("timeline.go", "g", N_("Go to a turn or a time"), KeyScope.SESSION),
        Key("timeline.preview", "O", N_("Hide or show the row's preview"), KeyScope.SESSION, gives_way=True),
        Key(
            "row.previous",
            "left,h",
            N_("In a row's window, the previous row"),
            KeyScope.WINDOW,
            N_("Previous"),
            4,
            True,
        ),
        Key("row.next", "right,l", N_("In a row's window, the next row"), KeyScope.WINDOW, N_("Next"), 4, True),
        Key("row.copy", "y", N_("Copy the row"), _SESSION_OR_WINDOW, N_("Copy")),
        Key("row.save", "Y", N_("Save the row to a file"), _SESSION_OR_WINDOW, N_("Save to a file")),
    ],
    N_("Moving about"): [
        *(
            Key(
                f"pane.{number}", str(number), N_("Go to a pane"), KeyScope.SESSION, N_("Panes"), rank=4, gives_way=True
            )
            for number in PANE_NUMBERS
        ),
        Key("pane.next", "tab", N_("Next pane"), KeyScope.SESSION),
        Key("pane.previous", "shift+tab", N_("Previous pane"), KeyScope.SESSION),
        Key("pane.zoom", "z", N_("Zoom the pane"), KeyScope.SESSION, N_("Zoom"), rank=7),
        Key("list.open", "enter", N_("Open"), KeyScope.LISTS),
        Key("list.up", "up,k", N_("Up"), KeyScope.LISTS),
        Key("list.down", "down,j", N_("Down"), KeyScope.LISTS),
        Key("list.page_up", "pageup,ctrl+u", N_("A page up"), KeyScope.LISTS),
        Key("list.page_down", "pagedown,ctrl+d,space", N_("A page down"), KeyScope.LISTS),
        Key("list.first", "home", N_("To the start"), KeyScope.LISTS),
        Key("list.last", "G,end", N_("To the end"), KeyScope.LISTS),
    ],
    N_("Anywhere"): [
        Key("back", "escape", N_("One step back"), KeyScope.SESSION | KeyScope.REVIEW, N_("Back"), rank=8),
        Key("popup.close", "escape,q", N_("Close"), KeyScope.WINDOW, N_("Close"), rank=ALWAYS_HINTED + 1),
        Key("palette", "ctrl+p", N_("Find a command"), KeyScope.SCREENS),
        Key("help", "?", N_("Help"), KeyScope.SCREENS, N_("Help"), rank=ALWAYS_HINTED),
        Key("quit", "q", N_("Quit"), KeyScope.SCREENS, N_("Quit"), rank=ALWAYS_HINTED + 1),
    ],
}
_SCREEN_KEYS = {key.name: key for group in _GROUPS.values() for key in group}

# The actions that every config has had to leave room for.
_FIRST_ACTION_KEYS = {*"apPrxcSitmoC", "colon"}
_LABELS = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "colon": ":",
    "comma": ",",
    "plus": "+",
}

_remapped: Mapping[str, str] = {}


@cache
def key_groups() -> dict[str, list[Key]]:
    """Every key by its heading in the help, the actions first."""
    from dsh_tui.actions.table import ACTIONS  # the first frame does without it

    groups: dict[str, list[Key]] = {N_("Actions"): []}
    for action in ACTIONS.values():
        key = Key(
            ACTION_PREFIX + action.id,
            action.key,
            action.title,
            _FLEET if action.id == "new" else KeyScope.SESSION | _FLEET,
            action.title if action.in_footer else "",
            rank=7 if action.id == "command" else 1,
            gives_way=action.key not in _FIRST_ACTION_KEYS,
            menu=if_any(ACTION_PREFIX + "{}", action.menu),
        )
        heading = ACTIONS[action.menu].title if action.menu else N_("Actions")
        groups.setdefault(heading, []).append(key)
    return groups | _GROUPS


@cache
def all_keys() -> dict[str, Key]:
    return {key.name: key for group in key_groups().values() for key in group}


def key_named(name: str) -> Key:
    return _SCREEN_KEYS.get(name) or all_keys()[name]


def use_keys(remapped: Mapping[str, str]) -> None:
    """From now on, hints name these keys in place of the defaults."""
    global _remapped
    _remapped = remapped


def key_labels(name: str) -> list[str]:
    """The keys that do this, as a person would write them."""
    keys = _remapped.get(name, key_named(name).default)
    return [_label(key) for key in keys.split(",") if key]


def key_label(name: str) -> str:
    """The key to name in a hint. For something that has none, that is the palette's."""
    return (key_labels(name) or key_labels("palette"))[0]


def _label(key: str) -> str:
    if len(key) == 1:
        return key
    return "+".join(_LABELS.get(part) or part.capitalize() for part in key.split("+"))
