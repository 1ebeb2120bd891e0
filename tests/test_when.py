import time
from datetime import datetime

import pytest

from dsh_tui.when import parse_when


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def moment(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("90m", "2026-03-29T06:30+02:00"),
        ("12h", "2026-03-28T19:00+01:00"),
        ("1.5h", "2026-03-29T06:30+02:00"),
        ("2d", "2026-03-27T07:00+01:00"),
        (" Today ", "2026-03-29T00:00+01:00"),
        ("yesterday", "2026-03-28T00:00+01:00"),
        ("7:15", "2026-03-29T07:15+02:00"),
        ("22:30", "2026-03-28T22:30+01:00"),
        ("2026-03-01", "2026-03-01T00:00+01:00"),
        ("2026-03-01 14:05", "2026-03-01T14:05+01:00"),
        ("2026-03-01T14:05:09Z", "2026-03-01T14:05:09+00:00"),
    ],
)
def test_each_form_on_the_morning_after_the_clocks_went_forward(text, meant):
    assert parse_when(text, moment("2026-03-29T08:00+02:00")) == moment(meant)


@pytest.mark.parametrize("text", ["", "12", "-2h", "25:00", "2026-13-01", "last night", "0001-01-01"])
def test_anything_else_is_refused_with_examples(text):
    with pytest.raises(ValueError, match="Try 90m"):
        parse_when(text, moment("2026-03-29T08:00"))
