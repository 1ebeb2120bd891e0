import json

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from dsh_tui.state.session import Call
from dsh_tui.text import UNSAFE, plain, verbatim
from dsh_tui.views.fit import fit, wrap
from dsh_tui.views.offer import call_in_full

PIECES = st.sampled_from([*"a/#\n\t\r\x1b\u202e\u200b\u00a0迁🙂", "rm -rf ", " " * 15, " " * 300, "\n" * 50, "x" * 70])


@given(st.lists(PIECES, max_size=30).map("".join), st.integers(20, 96))
def test_every_character_of_a_command_is_in_sight(command, width):
    lines = call_in_full(Call("c", "bash", json.dumps({"command": "go " + command})))
    rows = [part for line in lines for part in wrap(line, width)]
    shown = "".join(text for row in rows for text, tone in fit(row, width + 20) if tone == "bold")
    assert "".join(shown.split()) == "".join(verbatim("go " + command).split())
    assert all(cell_len(plain(row).rstrip()) <= width for row in rows)
    assert not UNSAFE.search(shown)
    assert "│\n│\n│\n│" not in "\n".join(plain(line).rstrip() for line in lines)


def test_arguments_that_are_not_an_object_are_shown_as_they_are():
    assert [plain(line) for line in call_in_full(Call("c", "bash", '{"command": "rm'))] == [
        'arguments: {"command": "rm'
    ]
