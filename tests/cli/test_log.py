import json
import subprocess
import sys

import pytest

from tests.support.logs import DIAMOND, Log


def following(log):
    command = [sys.executable, "-m", "dsh_tui", "log", log.id, "--follow", "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_follow_prints_an_open_call_again_with_its_result_and_ends_with_its_reader():
    log = Log().start().call(command="make").flush()
    with following(log) as process:
        assert json.loads(process.stdout.readline())["open"] is True
        log.result("built").flush()
        row = json.loads(process.stdout.readline())
        assert (row["row"], row["open"], row["result"]) == (0, False, "built")
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("command", ["status --json", "status", "log", "dag"])
def test_commands_never_load_textual(command):
    log = Log().task("awaiting-approval", DIAMOND).turn()
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dsh_tui", *command.split(), log.id],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "msgspec" in imported
    assert imported.isdisjoint({"textual", "aiohttp", "pydantic"})
