from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.text import plain
from dsh_tui.views.fit import fit, width_of, wrap

LINES = st.lists(st.tuples(st.text("ab 购。🛒", max_size=40), st.sampled_from(["", "dim"])), max_size=4)


@given(LINES, st.integers(0, 50))
def test_a_fitted_line_has_exactly_the_width(line, width):
    assert width_of(fit(line, width)) == width


@given(LINES, st.integers(8, 50))
def test_wrapping_loses_nothing_and_overflows_nowhere(line, width):
    wrapped = wrap(line, width)
    assert "".join(map(plain, wrapped)).replace(" ", "") == plain(line).replace(" ", "")
    assert max(map(width_of, wrapped)) <= width


def test_chinese_fills_its_lines_and_keeps_punctuation_attached():
    lines = wrap([("运行 pytest 之后再检查结果。完成", "")], 20)
    assert [plain(line) for line in lines] == ["运行 pytest 之后再检", "  查结果。完成"]
