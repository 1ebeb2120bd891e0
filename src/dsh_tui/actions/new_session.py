"""What a new session is to be, and the forms that ask for it: the folder, the work, and optional settings."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from dsh_tui.actions.managing import PERMISSIONS
from dsh_tui.actions.offer import ActionInput, Form, FormAnswer, Option
from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.i18n import N_, _
from dsh_tui.store.budgets import parse_usd

WorkKind = Literal["plain", "goal", "task"]
_KINDS: dict[WorkKind, tuple[str, str]] = {
    "plain": (N_("a plain prompt"), N_("It stops when it has answered.")),
    "goal": (N_("a goal"), N_("It goes on, round after round, until it says that the goal is met.")),
    "task": (N_("a supervised task"), N_("You approve a plan, and each part of the work is reviewed.")),
}
_WORKTREE = "worktree"
_PERMISSION = "permission:"
_MOST_COMPLETIONS = 50


class NewSession(NamedTuple):
    """All that is asked for a new session."""

    folder: Path
    prompt: str
    kind: WorkKind = "plain"
    # Empty for the host's default.
    permission: str = ""
    budget: float | None = None
    worktree: bool = False

    @property
    def kind_in_words(self) -> str:
        return _(_KINDS[self.kind][0])


def folder_form(given: ActionInput, recent: Sequence[str]) -> Form:
    """Offers recent projects, and the folders that continue what is being typed."""
    initial = next((folder for folder in (given.subject, *recent) if folder.startswith("/")), "")
    typed = (given.typing or "").strip()
    # A whole project's path was suggested or picked, and narrows nothing.
    wanted = "" if typed in recent else typed.casefold()
    projects = [Option(folder, folder, _("recent")) for folder in recent if wanted in folder.casefold()]
    below = [Option(folder, folder) for folder in _continuations(typed) if folder.rstrip("/") not in recent]
    completions = (*projects, *below)[:_MOST_COMPLETIONS]
    return Form(_("The folder to work in"), completions=completions, initial=initial, folders=True)


def work_form() -> Form:
    ways = tuple(Option(kind, _(label), _(note)) for kind, (label, note) in _KINDS.items())
    return Form(_("What should the agent do?"), ways=ways, long=True)


def settings_form() -> Form:
    worktree = Option(_WORKTREE, _("Worktree"), _("a branch and a folder of its own"))
    permissions = (Option(_PERMISSION + name, name, _(meaning)) for name, meaning in PERMISSIONS.items())
    return Form(_("Budget in USD, and settings"), (worktree, *permissions), several=True, takes_number=True)


def answers_for(
    folder: str, prompt: str, kind: WorkKind, *, permission: str | None, budget: str | None, worktree: bool
) -> tuple[FormAnswer, ...]:
    """The forms as a command's options fill them in."""
    ticked = []
    if worktree:
        ticked.append(_WORKTREE)
    if permission:
        ticked.append(_PERMISSION + permission)
    return FormAnswer(folder), FormAnswer(prompt, (kind,)), FormAnswer(budget or "", tuple(ticked))


def read_forms(forms: Sequence[FormAnswer]) -> NewSession:
    """Of several answers to the settings form, the last counts."""
    folder, work, *later = forms
    settings = later[-1] if later else FormAnswer()
    if not work.text.strip():
        raise UsageProblem(_("The prompt is empty."))
    permissions = [value.removeprefix(_PERMISSION) for value in settings.selected if value.startswith(_PERMISSION)]
    if len(permissions) > 1:
        raise UsageProblem(_("Tick only one permission mode."))
    return NewSession(
        folder=read_folder(folder.text),
        prompt=work.text.strip(),
        kind=next((kind for kind in _KINDS if kind in work.selected), "plain"),
        permission=permissions[0] if permissions else "",
        budget=parse_usd(settings.text) if settings.text.strip() else None,
        worktree=_WORKTREE in settings.selected,
    )


def read_folder(text: str) -> Path:
    path = os.path.expanduser(text.strip())  # noqa: PTH111 (it never raises)
    if not os.path.isdir(path):  # noqa: PTH112
        raise Problem(_("There is no folder {path}.").format(path=text.strip()))
    return Path(path).resolve()


def _continuations(typed: str) -> list[str]:
    """As a shell's Tab would offer them, in the user's own spelling."""
    parent, slash, start = typed.rpartition("/")
    if not slash:
        return []
    with suppress(OSError, ValueError), os.scandir(os.path.expanduser(parent + slash)) as entries:  # noqa: PTH111
        names = [entry.name for entry in entries if entry.name.startswith(start) and entry.is_dir()]
        shown = [name for name in names if start or not name.startswith(".")]
        return [f"{parent}/{name}/" for name in sorted(shown)]
    return []
