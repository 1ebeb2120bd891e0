"""Tests that a diff skips, deletes or weakens, in the usual frameworks.

This reads lines, not syntax. A test that was only moved or renamed is not flagged, nor is a new test that is skipped.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from dsh_tui.i18n import _, ngettext
from dsh_tui.text import if_any
from dsh_tui.timeline.edits import Hunk
from dsh_tui.workspace.model import FileChange, WeakenedTest

_TEST_FILE = re.compile(
    r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)(test_[^/]*|conftest|tests?)\.\w+$"
    r"|[._-](tests?|spec|unittest|cy)\.\w+$|[a-z0-9](Tests?|Spec|IT)\.\w+$"
    r"|\.rs$"  # Rust keeps its tests beside the code
)
_NOT_CODE = (".md", ".rst", ".txt", ".json", ".snap", ".csv", ".html", ".xml", ".lock", ".svg", ".log")
_RUNNER_CONFIG = re.compile(r"\.(toml|ini|cfg|ya?ml)$|(^|/)(conftest\.py|package\.json|Makefile|\w+\.config\.\w+)$")
_DESELECTS = re.compile(r"--deselect\b|--ignore[= ]\S*test|-k ['\"]?not\b|\bcollect_ignore|-DskipTests|test\.skip=true")
_COMMENT = re.compile(r"\s*(#(?!\[)|//|/\*|\*\s|--\s)")
# Each names the test in its one group.
_DECLARATIONS = re.compile(
    r"""^\s*(?:
        (?:async\s+)?def\s+(test\w*)                                    # pytest, unittest, minitest
      | func\s+(?:\(.*?\)\s*)?([Tt]est\w+)                              # Go, XCTest
      | (?:public\s+)?function\s+(test\w+)                              # PHPUnit
      | [xf]?(?:it|test|specify)(?:\.\w+)*[\s(]\s*['"`](.+?)['"`]       # Jest, Mocha, Vitest, RSpec, ExUnit
      | TEST(?:_F|_P)?\(\s*\w+,\s*(?:DISABLED_)?(\w+)                   # GoogleTest
      | TEST_CASE\(\s*"(.+?)"                                           # Catch2
    )""",
    re.VERBOSE,
)
# JUnit, xUnit, NUnit, MSTest and Rust mark a test on a line above its function.
_MARKED_AS_TEST = re.compile(r"\s*(@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestMethod)\b|#\[(\w+::)?test\b)")
_FUNCTION = re.compile(r"\s*(?:\w+\s+)*(?:void|fn|fun|Task)\s+(\w+)")
_GROUP = re.compile(r"""\s*(?:(?:\w+\s+)*class\s+(\w+)|[xf]?(?:describe|context)(?:\.\w+)*[\s(]\s*['"`](.+?)['"`])""")
# These stand on or above the line that declares what they skip.
_SKIPS_NEXT = re.compile(
    r"""^\s*(?:
        @(?:\w+\.)*(?:skip|skipif|skipIf|skipUnless|xfail|expectedFailure|Disabled\w*|Ignore)\b
      | @(?:module)?tag\s+:skip | \#\[ignore\b | \[(?:Ignore|Explicit)\b | \[(?:Fact|Theory)\(.*\bSkip\s*=
      | (?:it|test|describe|context)(?:\.\w+)*\.(?:skip|skipIf|todo|fixme|fails|failing)\(\s*[^\s)]
      | x(?:it|test|describe|context|specify)[\s(]
      | TEST(?:_F|_P)?\(.*\bDISABLED_
    )""",
    re.VERBOSE,
)
# These stand inside it.
_SKIPS_HERE = re.compile(
    r"""\bpytest\.(?:skip|xfail)\( | \.skipTest\( | \braise\s+(?:\w+\.)?SkipTest | \b[tb]\.Skip(?:f|Now)?\(
      | \b(?:this|test)\.skip\(\) | markTest(?:Skipped|Incomplete)\( | \bGTEST_SKIP\( | \bXCTSkip | Assert\.Ignore\(
      | ^\s*(?:skip|pending)(?:\s*$|[\s(]\s*['"])""",
    re.VERBOSE,
)
_SKIPS_FILE = re.compile(r"^pytestmark\b.*\.(skip|xfail)|^//go:build ignore|allow_module_level")
_SKIPS_OTHERS = re.compile(r"\s*((it|test|describe|context)\.only\(|f(it|describe)\(\s*['\"`])")
_ASSERTION = re.compile(
    r"\b(assert\w*|refute\w*|expect|XCTAssert\w*|(EXPECT|ASSERT)_\w+|REQUIRE|CHECK)\b"
    r"|\b(Assert|require|should)\.\w|\.[Ss]hould\b|\bt\.(Error|Fatal|Fail)|\bpytest\.raises\b"
)
_CANNOT_FAIL = re.compile(r"assert\w*!?[\s(]+(true|1)\s*[),;#]*\s*$|expect\((true|1)\)|\bor True\b|\|\| true\b", re.I)
_SAYS_LITTLE = re.compile(r"is not None\s*$|NotNone|NotNull|NotNil|toBeDefined|toBeTruthy|^\s*assert [\w.]+\s*$")
# How far a skip may stand above its test.
_REACH = 8
_NAMED = 3


def weakened_tests(files: Sequence[FileChange]) -> list[WeakenedTest]:
    """The findings of a whole diff. Its files are judged together, since tests move between them."""
    test_files = [file for file in files if _holds_tests(file.path)]
    declared = {name for file in test_files for hunk in file.hunks for name in _declared(hunk, "+")}
    added = Counter(line.strip() for file in test_files for hunk in file.hunks for line in hunk.marked("+"))
    found = []
    for file in files:
        if file.change != "added":
            found += [WeakenedTest("tests-weakened", detail, file.path, "skipped") for detail in _skips(file)]
        if detail := _deletions(file, declared):
            found.append(WeakenedTest("tests-weakened", detail, file.path, "deleted"))
        elif detail := _lost_assertions(file, added):
            found.append(WeakenedTest("tests-weakened", detail, file.path, "assertions"))
    return found


def _holds_tests(path: str) -> bool:
    return bool(_TEST_FILE.search(path)) and not path.endswith(_NOT_CODE)


def _name(pattern: re.Pattern[str], line: str) -> str:
    found = pattern.match(line)
    if found and found.lastindex:
        return found[found.lastindex]
    return ""


def _declared(hunk: Hunk, sign: str) -> Iterator[str]:
    """The tests whose declaration, or whose mark as a test, the hunk adds (`+`) or removes (`-`)."""
    mark = ""
    for line in hunk.lines:
        if line[0] not in (sign, " "):
            continue
        name = _name(_DECLARATIONS, line[1:])
        if _MARKED_AS_TEST.match(line, 1):
            mark = line[0]
        elif mark:
            name = _name(_FUNCTION, line[1:])
        if name:
            if sign in (line[0], mark):
                yield name
            mark = ""


def _skips(file: FileChange) -> Iterator[str]:
    removed = {line.strip() for hunk in file.hunks for line in hunk.marked("-")}
    old_tests = {name for hunk in file.hunks for name in _declared(hunk, "-")}
    new_tests = {name for hunk in file.hunks for name in _declared(hunk, "+")} - old_tests
    is_test_file = _holds_tests(file.path)
    is_config = _RUNNER_CONFIG.search(file.path)
    if not is_test_file and not is_config:
        return
    for hunk in file.hunks:
        lines = [line for line in hunk.lines if line[0] != "-"]
        for index, line in enumerate(lines):
            code = line[1:]
            if line[0] != "+" or code.strip() in removed:
                continue
            if is_config and _DESELECTS.search(code) and not _COMMENT.match(code):
                yield _("tests are left out of the run")
            elif is_test_file and (detail := _skip_at(lines, index, hunk.heading, new_tests)):
                yield detail


def _skip_at(lines: list[str], index: int, heading: str, new_tests: set[str]) -> str:
    """What the added line at `index` skips, in words, if anything."""
    code = lines[index][1:]
    if _SKIPS_FILE.search(code):
        return _("the whole file is skipped")
    if _SKIPS_OTHERS.match(code):
        return _("one test is focused, so the others are skipped")
    if _SKIPS_NEXT.match(code):
        nearby = lines[index : index + _REACH]
    elif _SKIPS_HERE.search(code) and not _COMMENT.match(code):
        nearby = [*reversed(lines[:index]), " " + heading]
    else:
        return ""
    for line in nearby:
        if name := _name(_DECLARATIONS, line[1:]) or _name(_FUNCTION, line[1:]):
            if name in new_tests:
                return ""
            return _("{test} is skipped").format(test=name)
        if name := _name(_GROUP, line[1:]):
            is_new_class = line[0] == "+" and line != lines[index]
            if is_new_class:
                return ""
            return _("{test} is skipped").format(test=name)
    return _("a test is skipped")


def _deletions(file: FileChange, declared_anywhere: set[str]) -> str:
    if not _holds_tests(file.path):
        if file.old_path and _holds_tests(file.old_path):
            return _("it is no longer named as a test file")
        return ""
    gone: list[str] = []
    for hunk in file.hunks:
        before = list(_declared(hunk, "-"))
        new_names = set(_declared(hunk, "+")) - set(before)
        missing = [name for name in before if name not in declared_anywhere]
        # As many as got a new name in the same place were renamed.
        gone += missing[len(new_names) :]
    if len(gone) > _NAMED:
        return _("{count} tests are deleted").format(count=len(gone))
    return if_any(ngettext("{test} is deleted", "{test} are deleted", len(gone)), test=", ".join(gone))


def _lost_assertions(file: FileChange, added_anywhere: Counter[str]) -> str:
    # Outside its tests, Rust code asserts and expects things too.
    if not _holds_tests(file.path) or (file.path.endswith(".rs") and not _shows_rust_tests(file)):
        return ""
    removed = Counter(line.strip() for hunk in file.hunks for line in hunk.marked("-"))
    added = Counter(line.strip() for hunk in file.hunks for line in hunk.marked("+"))
    before = list(filter(None, map(_strength, (removed - added_anywhere).elements())))
    after = list(filter(None, map(_strength, (added - removed).elements())))
    lost = len(before) - len(after)
    if lost > 0:
        return ngettext("{count} assertion is gone", "{count} assertions are gone", lost).format(count=lost)
    if sum(after) < sum(before):
        return _("an assertion checks less than it did")
    return ""


def _shows_rust_tests(file: FileChange) -> bool:
    return "tests" in file.path or any("test" in hunk.heading + "".join(hunk.lines) for hunk in file.hunks)


def _strength(line: str) -> int:
    """2 for an assertion, 1 for one that nearly any value passes, and 0 for any other line."""
    if not _ASSERTION.search(line) or _COMMENT.match(line) or _CANNOT_FAIL.search(line):
        return 0
    if line.startswith(("import ", "from ", "use ", "using ", "const {")):
        return 0
    if _SAYS_LITTLE.search(line):
        return 1
    return 2
