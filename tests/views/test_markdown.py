import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.text import UNSAFE, plain
from dsh_tui.views.fit import width_of
from dsh_tui.views.markdown import RENDERED_CHARACTERS, code_lines, markdown_lines, parse_markdown

ANSWER = """## Summary

All **tests** pass, see [the log](http://x/y) and `List<String>`.

- `total()` now uses Decimal, so that sums are exact
  1. nested

| File | Change |
|---|---|
| cart.py | rounding |

```python
x = 1  # one
```
"""
SPARSE_TABLE = "|a" * 250 + "\n" + "|-" * 250 + "\n" + "x\n" * 250 + "\n"


def texts(text, width):
    return [plain(line).rstrip() for line in markdown_lines(text, width)]


def test_an_answer_reads_as_it_was_meant():
    assert texts(ANSWER, 40) == [
        "Summary",
        "All tests pass, see the log (http://x/y)",
        "and List<String>.",
        "",
        "• total() now uses Decimal, so that sums",
        "  are exact",
        "  1. nested",
        "",
        "File     Change",
        "───────  ────────",
        "cart.py  rounding",
        "",
        "│ x = 1  # one",
    ]
    assert ("tests", "bold") in markdown_lines(ANSWER, 40)[1]
    assert ("# one", "dim") in markdown_lines(ANSWER, 40)[-1]


def test_a_table_too_wide_for_columns_becomes_records():
    table = "|Name|Meaning|Example|\n|-|-|-|\n|rounding|half to even|two and a half|"
    assert texts(table, 24) == ["Name: rounding", "Meaning: half to even", "Example: two and a half"]


def test_code_is_coloured_by_its_files_name():
    assert code_lines("import os", path="app/cart.py")[0][0] == ("import", "accent")


@pytest.mark.parametrize(
    "text",
    [
        SPARSE_TABLE * 38,
        "> " + SPARSE_TABLE.replace("\n", "\n> ") * 20,
        "|" + "h" * 20_000 + "|b|c|d|e|f|g|h|i|j|k|l|m|n|o|p|q|r|s|t|u|v|w|\n" + "|-" * 23 + "\n" + "|x\n" * 500,
        "[a]: http://" + "x" * 20_000 + "\n\n" + "[a] " * 5000,
        "*" * 9000 + "a" + "*" * 9000,
        "> " * 9000 + "a",
        "999999999. " * 8 + "a " * 9000,
    ],
    ids=["sparse tables", "quoted", "long heading", "references", "emphasis", "quotes", "numbers"],
)
def test_what_is_drawn_is_in_proportion_to_the_text(text):
    assert len(text) < RENDERED_CHARACTERS
    assert sum(len(plain(line)) for line in markdown_lines(text, 100)) < 10 * len(text)


def test_sparse_tables_are_not_even_parsed_as_tables():
    assert {block.type for block in parse_markdown(SPARSE_TABLE * 38)} == {"paragraph"}


def test_nothing_hides_behind_deep_nesting():
    assert "rm -rf" in "".join(texts("> " * 25 + "rm -rf", 100))


PIECES = [*"ab购 \n\n*_`>|-#[]()!~", "- ", "1. ", "```", "&#x202e;", "&#10;", "\x1b[2J", "|-|-|\n", "    "]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.integers(40, 80))
def test_any_text_is_rendered_harmlessly_within_the_width(text, width):
    for line in markdown_lines(text, width):
        assert width_of(line) <= width
        assert not UNSAFE.search(plain(line))
        assert "\n" not in plain(line)
