import pytest

from dsh_tui.log import events
from dsh_tui.log.decode import decode
from dsh_tui.state.messages import Sender, sender_of
from tests.support.logs import Log, line, text


@pytest.mark.parametrize("version", range(5))
@pytest.mark.parametrize("compressed", [True, False])
def test_every_format_gives_the_same_rows(version, compressed, cli):
    log = Log(version=version, compressed=compressed).prompt("Go")
    log.call(command="pytest").result("1 failed\n[exit code: 1]").call("read", file_path="a.py").result(
        "no", error=True
    )
    log.reply("Done.", reasoning="Hm.").end().flush()
    rows = cli("log", log.id, "--json").json_lines
    assert [(row["label"], row["summary"], row["failed"], row["duration_ms"]) for row in rows] == [
        ("prompt", "Go", False, None),
        ("bash", "pytest · 1 failed", True, 1000),
        ("read", "a.py · no", True, 1000),
        ("thought", "Hm.", False, None),
        ("reply", "Done.", False, None),
        ("turn", "1 completed", False, None),
    ]


def test_the_highest_generation_is_read():
    old = Log(version=0).turn()
    Log(session_id=old.id).turn().turn()
    (old.folder / "session.v9.jsonl.zstd.1f.tmp").write_bytes(b"unfinished")
    state = old.report().state
    assert (state.header.version, state.turns) == (4, 2)


def test_packed_chunks_count_as_one_event_each():
    log = Log(version=0).start()
    log.pending.append(
        line({"type": "text-chunks", "seq0": 1, "time0": 5, "data": {"dt": [1, 1], "texts": list("abc")}})
    )
    log.seq += 3
    report = log.end().report()
    assert (report.state.events, report.warnings) == (5, [])


@pytest.mark.parametrize("prefix", ["tool/code-dispatch", "tool/ptc-dispatch"])
def test_calls_from_code_are_rows_but_not_counted(prefix, cli):
    log = Log().prompt().add(f"{prefix}-start", subCallId="c:1", name="bash", arguments={"command": "ls"})
    log.add(prefix, subCallId="c:1", name="bash", isError=True, content=text("no"))
    assert log.report().state.tool_calls == 0
    row = cli("log", log.id, "--json").json_lines[-1]
    assert (row["summary"], row["result"], row["failed"]) == ("└ ls · no", "no", True)


@pytest.mark.parametrize("source", [{"kind": "plugin", "plugin": "compact"}, {"kind": "compact-checkpoint"}])
def test_sources_are_the_same_in_every_format(source):
    event = decode(line({"type": "user/message", "data": {"content": [], "source": source}}))
    assert sender_of(event.data) is Sender.CONTEXT


def test_an_unknown_event_is_a_row_and_no_warning(cli):
    log = Log().add("plugin:weather", sky="blue")
    assert log.report().warnings == []
    assert cli("log", log.id, "--json").json["summary"] == "plugin:weather blue"


@pytest.mark.parametrize("broken", [rb"\ud83d", b"\xff"])
def test_half_a_character_costs_only_itself(broken):
    event = decode(b'{"type":"session/title","data":{"title":"cart ' + broken + b'"}}')
    assert isinstance(event, events.Title)
    assert event.data.title == "cart �"


@pytest.mark.parametrize("usage", [{"usage": {"inputTokens": 7, "outputTokens": 2}}, {}], ids=["whole", "interrupted"])
@pytest.mark.parametrize("block", [{}, {"stream": [{"type": "chunk"}]}], ids=["plain", "with a stream of its own"])
def test_a_reply_reads_the_same_whether_or_not_its_stream_is_skipped(usage, block):
    words = 'It has ,"stream":[{ in it'
    data = {"message": {"content": [{"type": "text", "text": words} | block]}} | usage
    data["stream"] = [{"type": "chunk", "chunk": {"type": "usage", "usage": {"inputTokens": 7, "outputTokens": 2}}}]
    log = Log().prompt()
    log.pending.append(line({"type": "assistant/message", "seq": log.seq, "data": data, "surfaceOp": "append"}))
    state = log.report().state
    assert (state.turn.answer, state.tokens.input, state.tokens.output, state.flaws) == (words, 7, 2, {})
