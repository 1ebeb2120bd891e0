import os
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from dsh_tui.terminal.driver import read_input
from dsh_tui.terminal.keyboard import Bursts, Pasted, events_of
from dsh_tui.terminal.sequences import ESC, OPENING_S, PASTE_END, PASTE_START, PATIENCE_S, InputSplitter

REPLIES = [
    "\x1b[?2026;2$y",
    "\x1b[3$y",
    "\x1b[?64;1;2;6;9;15;16;17;18;21;22;28;29;52c",
    "\x1b[>0;276;0c",
    "\x1b[12;40R",
    "\x1b[?1u",
    "\x1b[1:2u",
    "\x1b[I",
    "\x1b]11;rgb:1e1e/1e1e/2e2e\x1b\\",
    "\x1b]10;rgb:aaaa/bbbb/cccc\x07",
    "\x1b]lpy\x1b\\",
    "\x1bP>|XTerm(379)\x1b\\",
    "\x1bP1$r0 q\x1b\\",
    "\x1b_Gi=1;ENOTSUPPORTED:py\x1b\\",
    "\x1b[<0;12;7M",
    "\x1b[<0;12;7m",
    "\x1b[M py",
]


def split(*pieces, silence=0.0):
    """The tokens, with this much silence between the pieces and no end of it after them."""
    splitter, tokens = InputSplitter(), []
    for number, piece in enumerate(pieces, 1):
        tokens += splitter.feed(piece)
        left = silence if number < len(pieces) else float("inf")
        while splitter.timeout is not None and splitter.timeout <= left:
            left -= splitter.timeout
            tokens += splitter.time_out()
    return tokens


def keys(tokens):
    return [event.key for token in tokens for event in events_of(token) if isinstance(event, events.Key)]


def cuts(text):
    yield list(text)
    for first, second in combinations(range(len(text)), 2):
        yield [piece for piece in (text[:first], text[first:second], text[second:]) if piece]


@pytest.mark.parametrize("reply", REPLIES)
def test_a_reply_is_never_keys_wherever_it_is_cut(reply):
    for pieces in cuts(reply):
        assert keys(split(*pieces, "j")) == ["j"]
        lone_escape = ["escape"] * (pieces[0] == ESC)
        assert keys(split(*pieces, "j", silence=OPENING_S * 0.9)) == [*lone_escape, "j"]
        # After a longer stall its first two bytes may have been taken for keys, but never the rest.
        late = split(*pieces, "j", silence=PATIENCE_S * 0.9)
        assert late[-2:] == [reply, "j"]
        assert reply[:2].startswith("".join(late[:-2]))


def test_a_bracketed_paste_is_one_token_wherever_it_is_cut():
    text = "py\x1b[A\x03q\r"
    for pieces in cuts(PASTE_START + text + PASTE_END):
        tokens = split(*pieces, "j", silence=0.3)
        assert tokens == [ESC] * (pieces[0] == ESC) + [PASTE_START + text, "j"]


@pytest.mark.parametrize("silence", [0, 0.03, 0.3, 1, 5])
@pytest.mark.parametrize("typed", ["q", "p", "Py", "[", "]", "[j", "]q", "[[", "/", "\x1b", "\x03"])
def test_esc_and_the_keys_after_it_all_arrive(typed, silence):
    assert split(ESC, *typed, silence=silence) == [ESC, *typed]


def test_real_keys_are_known():
    tokens = split("\x1b[A\x1bOB\x1b[5~\x1b[Z\x1b[[A\x1b[27u\x1b[99;5u中")
    assert keys(tokens) == ["up", "down", "pageup", "shift+tab", "f1", "escape", "ctrl+c", "中"]


def test_a_sequence_that_never_ends_does_not_keep_the_keyboard():
    assert split("\x1b]11;rgb:", "\x03") == ["\x03"]
    assert split("\x1b]11;rgb:", "\x1b[A") == ["\x1b[A"]
    assert split("\x1b[?20", "q", silence=PATIENCE_S) == ["q"]
    assert split(PASTE_START + "py", "q", silence=PATIENCE_S) == [PASTE_START + "py", "q"]


@given(st.lists(st.sampled_from([*"\x1b\x1b[]PO_M1;:$uy\\\x07\r", PASTE_START, PASTE_END]), min_size=1).map("".join))
def test_splitting_does_not_depend_on_the_reads(text):
    assert keys(split(*text)) == keys(split(text))
    assert split(*text) == split(text)


@pytest.mark.parametrize(
    "text", ["p", "Py", "xy\r", "j" * 40, "jjkk  nn", "\x7f" * 9, "\x03" * 5, "\x1b[B" * 20 + "\r"]
)
def test_bunched_and_held_keys_stay_keys(text):
    assert Bursts().sort(split(text), 1) == split(text)


def test_a_paste_includes_its_short_last_piece_but_not_a_later_key():
    bursts = Bursts()
    assert bursts.sort(split("pip install"), 1) == [Pasted("pip install", maybe_typed=True)]
    assert bursts.sort(split("py"), 1.05) == [Pasted("py")]
    assert bursts.sort(split("\r"), 1.055) == [Pasted("\r")]
    assert bursts.sort(split("\x03"), 1.06) == ["\x03"]
    assert bursts.sort(split("p"), 2) == ["p"]


@pytest.mark.parametrize(("line", "key"), [("/cart", "\r"), ("/cart\r", "?")])
def test_a_script_need_not_wait_after_a_line(line, key):
    bursts = Bursts()
    bursts.sort(split(line), 1)
    assert bursts.sort([key], 1.01) == [key]


def test_bytes_that_are_not_utf8_spoil_nothing():
    ours, theirs = os.pipe()
    arrivals = read_input(ours, "utf-8", os.pipe()[0])
    for data, expected in [
        (b"\x81p", ["\ufffd"] * 2),
        (b"\xc4", []),
        (b"q", ["q"]),
        (b"\xe4", []),
        (b"\xb8\xad", ["中"]),
    ]:
        os.write(theirs, data)
        assert next(arrivals) == expected
    os.close(theirs)
    with pytest.raises(EOFError):
        next(arrivals)
    os.close(ours)
