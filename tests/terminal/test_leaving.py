import shlex
import signal
from pathlib import Path

import pytest

from tests.support import wait_for
from tests.support.terminal import DSH_TUI, Terminal

F12 = "\x1b[24~"
IGNORING_HANG_UPS = ("sh", "-c", 'trap "" HUP; exec "$@"', "sh")


@pytest.mark.parametrize(("how", "code"), [("q", 0), ("\x03", 0), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_leaving_restores_the_terminal(attach, how, code):
    terminal = attach()
    assert not terminal.restored
    terminal.child.kill(signal.SIGCONT)  # a stray one must not make raw mode the one to go back to
    terminal.send(how) if isinstance(how, str) else terminal.child.kill(how)
    assert (terminal.exit_code(), terminal.restored) == (code, True)


def test_quitting_does_not_wait_for_the_log(attach):
    terminal = attach(fault="endless-log", ready="42%")
    terminal.send("q")
    assert (terminal.exit_code(), terminal.restored) == (0, True)


@pytest.mark.parametrize("fault", ["handler", "callback", "worker", "thread"])
def test_an_internal_error_gives_a_short_harmless_report(attach, fault):
    terminal = attach(fault=fault)
    terminal.send(F12)
    assert (terminal.exit_code(), terminal.restored) == (1, True)
    report = terminal.output[terminal.output.index(b"dsh-tui 0") :].decode().splitlines()
    assert report[-2].endswith(" fail")
    assert report[-1] == "KeyError"
    assert len(report) <= 10
    assert b"hunter2" not in terminal.output


def test_sigterm_restores_the_terminal_though_the_loop_is_frozen(attach):
    terminal = attach(fault="freeze")
    terminal.send(F12)
    terminal.until(lambda: b"frozen" in terminal.output)
    terminal.child.kill(signal.SIGTERM)
    assert (terminal.exit_code(), terminal.restored) == (143, True)


def test_a_hang_up_ends_it_with_sighup_ignored_and_the_loop_stuck_writing(attach):
    terminal = attach(before=IGNORING_HANG_UPS, fault="flood")
    terminal.send(F12)
    terminal.until(lambda: b"flood" in terminal.output)
    terminal.hang_up()
    assert terminal.exit_code(reading=False) == 129


def test_ctrl_z_suspends_and_fg_resumes(log):
    with Terminal("bash", "--norc", "-i", env={"PS1": "ready> ", "HISTFILE": ""}) as terminal:
        terminal.send(shlex.join(["sh", "-c", '"$@"; echo "code $?"', "sh", *DSH_TUI, "attach", log.id]) + "\n")
        terminal.shows("prompt 19")
        terminal.send("\x1a")
        terminal.until(lambda: b"Stopped" in terminal.output)
        assert terminal.output.rfind(b"\x1b[?1049l") > terminal.output.rfind(b"\x1b[?1049h")
        terminal.send("clear; fg\n")
        terminal.until(lambda: terminal.output.count(b"\x1b[?1049h") == 2)
        terminal.shows("prompt 19")
        terminal.send("q")
        terminal.until(lambda: b"code 0" in terminal.output)


def processes_in(folder):
    def works_there(link):
        try:
            return str(link.readlink()).startswith(str(folder))
        except OSError:
            return False

    return list(filter(works_there, Path("/proc").glob("[0-9]*/cwd")))


@pytest.mark.parametrize(("started", "how", "code"), [(False, "term", 143), (True, "hang up", 129)])
def test_the_demo_leaves_nothing(tmp_path, started, how, code):
    with Terminal(*IGNORING_HANG_UPS, *DSH_TUI, "demo", env={"TMPDIR": str(tmp_path)}) as terminal:
        terminal.until(lambda: processes_in(tmp_path))
        if started:
            terminal.shows("NEEDS YOU", timeout=120)
        terminal.hang_up() if how == "hang up" else terminal.child.kill(signal.SIGTERM)
        assert terminal.exit_code(reading=how != "hang up") == code
    wait_for(lambda: not processes_in(tmp_path) and not list(tmp_path.iterdir()))
