"""Damage costs only the damaged part, and a log reads the same however it was saved."""

import io
import json
import random
import re
import resource
import subprocess
import sys
from unittest.mock import patch

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.log import bulk
from dsh_tui.log.frames import MAGIC, pieces
from dsh_tui.log.limits import EVENT_BYTES, NESTING
from tests.support.logs import Log, frame, line
from tests.support.stories import busy_log

TURNS = 4


def written(**options):
    """A log of four turns, and where each turn's frame starts."""
    log, starts = Log(session_id="session-1", **options), []
    for number in range(TURNS):
        starts.append(log.path.stat().st_size)
        log.prompt(f"第{number}轮 🛒").call(command='echo "hi"').result().reply().end().flush()
    return log, [*starts, log.path.stat().st_size]


def content_of(log):
    with log.path.open("rb") as file:
        return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()


def reprinted(content, **options):
    return "".join(json.dumps(json.loads(each), **options) + "\n" for each in content.splitlines()).encode()


SKIPPABLE = b"\x50\x2a\x4d\x18\x04\x00\x00\x00abcd"
SAVED_AS = {
    "decompressed": lambda content: content,
    "with CRLF and a BOM": lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"),
    "with no last newline": lambda content: content.rstrip(),
    "with blank lines": lambda content: b"\n" + content.replace(b"\n", b"\n  \n\n"),
    "with sorted keys and escapes": lambda content: reprinted(content, sort_keys=True),
    "pretty-printed": lambda content: reprinted(content, indent=2),
    "pretty-printed on Windows": lambda content: (
        b"\xef\xbb\xbf" + reprinted(content, indent="\t").replace(b"\n", b"\r\n")
    ),
    "as an array": lambda content: json.dumps(list(map(json.loads, content.splitlines())), indent=2).encode(),
    "as an array of lines": lambda content: b"[\n" + b",\n".join(content.splitlines()) + b"\n]\n",
    "as an array with no lines of its own": lambda content: b"[" + b",\n".join(content.splitlines()) + b"]",
    "as an array indented by 8": lambda content: json.dumps(
        list(map(json.loads, content.splitlines())), indent=8
    ).encode(),
    "with its numbers as floats": lambda content: re.sub(rb'(":\d+)([,}])', rb"\1.0\2", content),
    "as one frame": frame,
    "as one frame with no checksum": zstandard.compress,
    "in frames that cut lines": lambda content: b"".join(
        SKIPPABLE + frame(content[at : at + 333]) for at in range(0, len(content), 333)
    ),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_log_reads_the_same_however_it_was_saved(how, cli):
    log, _starts = written()
    clean = cli("status", log.id, "--json").out, cli("log", log.id, "--json").out
    log.path.write_bytes(SAVED_AS[how](content_of(log)))
    assert (cli("status", log.id, "--json").out, cli("log", log.id, "--json").out) == clean


@given(data=st.data())
def test_a_flipped_byte_costs_at_most_its_frame(data, tmp_path_factory):
    log, starts = written(home=tmp_path_factory.mktemp("home"))
    content = bytearray(log.path.read_bytes())
    at = data.draw(st.integers(0, starts[-2] - 1))
    content[at] ^= data.draw(st.integers(1, 255))
    log.path.write_bytes(content)
    report = log.report()
    assert (report.status, report.state.turn.number) == ("done", TURNS)
    if report.state.tokens.output != 10 * TURNS:
        assert report.state.tokens.output == 10 * (TURNS - 1)
        assert report.warnings


@given(stretch=st.integers(300, 3000), cuts=st.booleans(), data=st.data())
def test_reading_in_stretches_changes_nothing(stretch, cuts, data, tmp_path_factory):
    def read(size):
        with patch.object(bulk, "STRETCH", size), log.path.open("rb") as file:
            return list(pieces(file, 0))

    log = busy_log(tmp_path_factory.mktemp("home"), session_id="session-1")
    content = log.path.read_bytes()
    at, junk = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([b"", b"?", MAGIC]))
    log.path.write_bytes(content[:at] + junk + (b"" if cuts else content[at + 1 :]))
    in_stretches, singly = read(stretch), read(len(content) + 9)
    assert b"".join(piece.content for piece in in_stretches) == b"".join(piece.content for piece in singly)
    assert {piece[1:] for piece in in_stretches} <= {piece[1:] for piece in singly}


def test_a_long_log_is_read_in_stretches_up_to_a_frame_that_expands_too_far():
    sound = [frame(random.Random(number).randbytes(1000)) for number in range(3 * bulk.STRETCH // 1000)]
    file = io.BytesIO(b"".join([*sound, frame(bytes(40 * bulk.STRETCH)), *sound]))
    ends = [end for _content, end in bulk.sound_stretches(file, 0)]
    assert len(ends) >= 2
    assert ends[-1] <= sum(map(len, sound))


def test_damage_leaves_a_marker_where_it_was(cli):
    log, starts = written()
    content = log.path.read_bytes()
    log.path.write_bytes(content[: starts[1] + 20] + content[starts[2] :])
    ran = cli("log", log.id, "--json")
    assert [row["kind"] for row in ran.json_lines][3:6] == ["turn-end", "damage", "prompt"]
    assert "a damaged frame was skipped (at event 8)" in ran.err


def test_a_torn_tail_is_not_damage():
    log, starts = written()
    log.path.write_bytes(log.path.read_bytes()[: starts[-1] - 2])
    report = log.report()
    assert (report.state.turns, report.warnings) == (TURNS - 1, [])


def test_damage_that_may_hide_the_end_of_a_turn_is_not_called_a_crash():
    log = Log().prompt().flush().reply().end().flush()
    log.path.write_bytes(log.path.read_bytes()[:-1] + b"?")
    assert log.report().status == "unknown"


def damage(log, write):
    """Write a frame, and spoil it."""
    start = log.flush().path.stat().st_size
    content = bytearray(write(log).flush().path.read_bytes())
    content[start + 20] ^= 255
    log.path.write_bytes(content)
    return log


def test_a_lost_frame_leaves_no_job_or_message_waiting_for_good():
    log = Log().prompt().add("job/registered", jobId="j").reply().end().queue("Next")
    damage(log, lambda log: log.add("job/settled", jobId="j").start().deliver())
    with log.reply().flush().held():
        assert log.report().status == "working"
    report = log.end().flush().report()
    assert (report.status, report.state.queued, report.state.turns) == ("done", [], 2)


def test_a_turn_whose_end_may_be_lost_is_unknown_until_the_log_tells():
    log = damage(Log().prompt().reply(), lambda log: log.end("aborted")).title("Later").flush()
    assert log.report().status == "unknown"
    assert log.turn().report().status == "done"


def test_a_damaged_last_frame_may_hide_a_turn_but_trailing_junk_does_not():
    assert damage(Log().turn(), lambda log: log.prompt().reply().end("error")).report().status == "unknown"
    log = Log().turn()
    log.path.write_bytes(log.path.read_bytes() + bytes(100))
    assert (log.report().status, len(log.report().warnings)) == ("done", 1)


@pytest.mark.parametrize("name", ["saved.zst", "saved.zstd", "saved.jsonl"])
@pytest.mark.parametrize("start", [SKIPPABLE, bytes(40)], ids=["skippable", "zeroed"])
@pytest.mark.parametrize("compressed", [True, False])
def test_neither_the_name_nor_the_first_bytes_decide_how_it_is_read(name, start, compressed, cli, tmp_path):
    log, _starts = written(compressed=compressed)
    (tmp_path / name).write_bytes(start + log.path.read_bytes())
    assert cli("status", tmp_path / name, "--json").json["turns"] == TURNS


@pytest.mark.parametrize("header_apart", [False, True])
def test_a_recompressed_log_that_is_cut_short_gives_what_it_has(header_apart):
    log = Log(compressed=False)
    for number in range(2000):
        log.prompt(f"prompt {number}").reply().end()
    header, rest = log.flush().path.read_bytes().split(b"\n", 1)
    packed = frame(header + b"\n") + frame(rest) if header_apart else frame(header + b"\n" + rest)
    log.path.write_bytes(packed[: len(packed) // 2])
    report = log.report()
    assert 500 < report.state.turns < 2000
    assert "cut short" in report.warnings[0]


@pytest.mark.parametrize(
    ("junk", "warning"),
    [
        (b"not json at all\n", "not an event"),
        (b"[1, 2, 3, 4, 5]\n", "not an event"),
        (b"\x00" * 100 + b"\n", "not an event"),
        (b'{"type":"x","data":' + b"[" * 100_000 + b"]" * 100_000 + b"}\n", f"limit of {NESTING} levels"),
        (line({"type": "tool/call", "data": {"callId": 7}}), "unexpected shape (tool/call"),
        (line({"type": "session/title", "time": 1e40, "data": {"title": "x"}}), "unexpected shape"),
    ],
    ids=range(6),
)
def test_reading_goes_on_after_a_bad_line(junk, warning, cli):
    log = Log(compressed=False).turn()
    log.pending.append(junk)
    report = log.turn().report()
    assert (report.status, report.state.tokens.output) == ("done", 20)
    assert warning in report.warnings[0]
    assert len(cli("log", log.id, "--json").json_lines) == 7


def test_nesting_within_the_limit_is_read():
    log = Log().turn()
    log.pending.append(b'{"type":"x","data":' + b"[" * NESTING + b"]" * NESTING + b"}\n")
    assert log.report().warnings == []


def test_a_turn_end_of_the_wrong_shape_still_ends_the_turn():
    assert Log().prompt().add("turn/end", reason=7).report().status == "done"


def test_a_message_of_20_megabytes_is_fine(cli):
    log = Log().prompt().reply("words " * 3_500_000).end()
    assert log.report().warnings == []
    assert len(cli("log", log.id, "--json").json_lines[1]["text"]) == 21_000_000


def test_an_event_past_the_limit_is_skipped_and_the_limit_named():
    log = Log(compressed=False).turn().prompt().reply("x" * EVENT_BYTES).end()
    report = log.report()
    assert (report.status, report.state.turns) == ("done", 2)
    assert report.warnings == ["an event over the limit of 64 MiB was skipped (at event 10)"]


@pytest.mark.parametrize("filling", [b"x", b"\n"])
def test_a_file_that_expands_to_4_gibibytes_is_refused_within_1_gibibyte(filling):
    log = Log().turn()
    repeated_block = (1 << 17 << 3 | 0b010).to_bytes(3, "little") + filling
    with log.path.open("ab") as file:
        file.write(zstandard.FRAME_HEADER + b"\x00\x58" + repeated_block * 32768 + b"\x01\x00\x00")
    log.turn()
    ran = subprocess.run(
        [sys.executable, "-m", "dsh_tui", "status", log.id, "--json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
        capture_output=True,
        check=True,
    )
    status = json.loads(ran.stdout)
    assert log.path.stat().st_size < 135_000
    assert (status["status"], status["turns"]) == ("done", 2)
    assert "expands beyond the limit" in status["warnings"][0]


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n" * 9, '{"type":"session","id":"x"}\n'.encode("utf-16")])
def test_a_file_with_nothing_to_read_is_unreadable(content, cli):
    log = Log(compressed=False)
    log.path.write_bytes(content)
    assert cli("status", log.id, "--json").json["status"] == "unreadable"
    assert cli("log", log.id).code == 1
