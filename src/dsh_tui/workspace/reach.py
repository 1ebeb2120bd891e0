"""Which files a shell command can write, as far as its text tells. Whatever is not understood may write anything."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import dropwhile
from typing import NamedTuple

from dsh_tui.state.checks import check_in


class Chance(IntEnum):
    """How likely a call is to have written a file that changed while it ran."""

    NONE = 0
    # Tests, linters and git's hooks seldom write a project's own files.
    SLIGHT = 1
    GOOD = 2
    CERTAIN = 3


class Reach(NamedTuple):
    """The files and folders that a command writes by name, and the chance that it writes any other."""

    names: frozenset[str]
    others: Chance


ANYTHING = Reach(frozenset(), Chance.GOOD)
NOTHING = Reach(frozenset(), Chance.NONE)

_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?^\s*\1$""", re.DOTALL | re.MULTILINE)
_TO_NO_FILE = re.compile(r"\d?>&[\d-]|[\d&]?>>? */dev/(null|stderr|stdout)")
# A comment, a word with its quotes, a redirection or a separator.
_TOKEN = re.compile(r"""#[^\n]*|(?:[^\s'";|&<>()\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|&?>[>|&]?|[;|&()\n]""", re.DOTALL)
_SEPARATORS = frozenset(";|&()\n")
_HIDDEN_COMMAND = re.compile(r"`|\$\((?!cat\b|date\b|pwd\b|seq\b)")
_BEFORE_PROGRAM = re.compile(r"\w+=.*|do|then|else|elif|if|while|until|time|sudo|timeout|\d[\d.]*[smh]?|[!{]")
# A name that only the shell can work out, or that stands for a whole folder which we cannot tell.
_UNKNOWN_NAME = re.compile(r".*[$`{].*|~.*|(.*/)?[.*]*/?")
_ONLY_READS = re.compile(
    r"""(?x)
    (cat|cd|cut|date|df|diff|du|echo|export|false|file|grep|head|jq|ls|mkdir|nl|printf|ps|pwd|rg|seq|set|sleep|stat
      |tail|test|tr|true|wait|wc|which|for|done|fi|[\[\]}:]+)(\ .*)?
    | git\ (add|blame|branch|diff|fetch|grep|log|ls-files|rev-parse|show|status)(?!.*--output)(\ .*)?
    | find\ (?!.*-(delete|exec|ok|fprint|fls)).*
    | sed\ (?!(.*\ )?-(\w*i|-in-place)|.*\bw\ ).*
    | sort(?!.*\ -\w*o|.*--output)(\ .*)?""",
    re.DOTALL,
)
_WRITES_ITS_ARGUMENTS = re.compile(r"(chmod|cp|ln|mv|rm|rmdir|tee|touch|truncate|git (mv|rm)|sed(?!.*\bw )) ")
_RUNS_HOOKS = re.compile(r"git (commit|push)\b")
_MAKES_FILES = re.compile(r"build|make|ninja|compile|package|fix|update|write| -u\b")


@lru_cache(maxsize=256)  # an agent runs the same few commands again and again
def reach_of(command: str) -> Reach:
    code = _HERE_DOCUMENT.sub(r"\2", command).replace("\\\n", " ")
    names = set()
    others = Chance.NONE
    for words, redirected_to in _statements(_TO_NO_FILE.sub("", code)):
        arguments, chance = _program_writes(list(dropwhile(_BEFORE_PROGRAM.fullmatch, words)))
        others = max(others, chance)
        if any(_HIDDEN_COMMAND.search(word) for word in words if not word.startswith("'")):
            others = Chance.GOOD
        for word in arguments + redirected_to:
            name = re.sub(r"""['"\\]""", "", word)
            if _UNKNOWN_NAME.fullmatch(name):
                others = Chance.GOOD
            else:
                names.add(name)
    return Reach(frozenset(names), others)


def _statements(code: str) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each simple command, and the files that its output goes to."""
    words: list[str] = []
    redirected_to: list[str] = []
    tokens = iter(_TOKEN.findall(code))
    for token in tokens:
        if token in _SEPARATORS:
            yield words, redirected_to
            words = []
            redirected_to = []
        elif token.startswith((">", "&>")):
            redirected_to.append(next(tokens, ""))
        elif not token.startswith("#"):
            words.append(token)
    yield words, redirected_to


def _program_writes(words: list[str]) -> tuple[list[str], Chance]:
    """Those of its arguments that a program writes, and the chance that it writes anything else."""
    statement = " ".join(words)
    if not words or _ONLY_READS.fullmatch(statement):
        return [], Chance.NONE
    if _WRITES_ITS_ARGUMENTS.match(statement):
        arguments = [word for word in words[1:] if not word.startswith("-")]
        if words[0] in ("chmod", "git", "sed"):  # a mode, a verb or a script comes first
            return arguments[1:] or arguments, Chance.NONE
        return arguments, Chance.NONE
    if _RUNS_HOOKS.match(statement) or (check_in(statement) and not _MAKES_FILES.search(statement)):
        return [], Chance.SLIGHT
    return [], Chance.GOOD
