"""The screens, in a real pseudo-terminal of 120x40."""

import random
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import DSH_TUI, drop_cache, median, report, seconds, writer
from dsh_tui.demo.host import DemoHost
from dsh_tui.log.home import Home
from dsh_tui.store.logins import remove_logins, save_login
from tests.support.terminal import Terminal

LOADED = "tokens"
CURSOR = "▸"
# The word alone may be in a row's text.
FOUND = re.compile(rb": \d+ found")


class Timed(Terminal):
    def __init__(self, *command):
        self.started = time.perf_counter()
        super().__init__(*command, size=(120, 40), env={"COLORTERM": "truecolor"})

    def wait(self, words, since=0):
        """In the bytes, not on an emulated screen, which would take longer than what is measured."""
        pattern = words if isinstance(words, re.Pattern) else re.compile(re.escape(words.encode()))
        self.until(lambda: pattern.search(self.output, since))
        return time.perf_counter() - self.started

    def answer_ms(self, act, words):
        since = len(self.output)
        return 1000 * seconds(lambda: (act(), self.wait(words, since)))

    def key_ms(self, keys, words):
        return self.answer_ms(lambda: self.send(keys), words)

    def watch(self, duration):
        end = time.monotonic() + duration
        while (left := end - time.monotonic()) > 0:
            self.read(left)

    def cpu_seconds(self):
        tasks = Path(f"/proc/{self.child.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def peak_mib(self):
        return int(Path(f"/proc/{self.child.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def attach(home):
    return Timed(DSH_TUI, "attach", "latest", "--home", home)


@contextmanager
def settled(home):
    with attach(home) as terminal:
        terminal.wait(LOADED)
        terminal.watch(2)
        yield terminal


@contextmanager
def logged_in(home):
    """A copy of the home inside a real host's, and a login: all that the screen ever imports is then loaded."""
    with DemoHost() as host:
        shutil.copytree(home / "sessions", host.home / "sessions", dirs_exist_ok=True)
        save_login(host.login)
        yield host.home
        remove_logins(None)


@contextmanager
def appending(log, events_a_second):
    def write():
        due = time.monotonic()
        while not stop.wait(max(due - time.monotonic(), 0)):
            before = log.seq
            log.reply("Running the tests again.").call(command=f"pytest -q tests/test_{log.seq}.py").flush()
            log.result("12 passed").add("step/end").add("step/start").flush()
            due += (log.seq - before) / events_a_second

    stop = threading.Event()
    thread = threading.Thread(target=write)
    thread.start()
    yield
    stop.set()
    thread.join()


def start_up(homes, _scratch):
    def until_shown(start, words, before=lambda: None):
        before()
        with start() as terminal:
            return terminal.wait(words)

    def bare():
        return Timed(sys.executable, Path(__file__).with_name("bare_app.py"))

    for events, home in (("50,000", homes.large()), ("500,000", homes.huge())):
        for work, words, before, goal in (
            ("the first frame, no cache", inputs.TITLE, drop_cache, 1.5),
            ("the full state, cached", LOADED, lambda: None, 2.5),
            ("the plan drawn as well", "★", lambda: None, 2),
        ):
            with settled(home):  # fills the cache
                pass
            runs = [
                (until_shown(bare, "is up"), until_shown(lambda home=home: attach(home), words, before))
                for _run in range(15)
            ]
            baseline, ours = map(statistics.median, zip(*runs, strict=True))
            report(f"`attach` to {work}, {events} events", ours, "s", baseline=baseline, goal=goal)


def memory(homes, _scratch):
    for events, home, goal in (("50,000", homes.large(), 95), ("500,000", homes.huge(), 120)):
        drop_cache()
        with logged_in(home) as copy, settled(copy) as terminal:
            terminal.wait("host connected")
            terminal.key_ms("/subprocess\r", FOUND)
            terminal.key_ms("T", "THE PAST")
            terminal.send("\t")
            terminal.watch(0.5)
            terminal.key_ms("v", "▼")
            report(
                f"Peak memory, every feature used, {events} events",
                terminal.peak_mib(),
                "MiB",
                goal=goal,
            )


def idle(homes, _scratch):
    def measure(name, terminal):
        terminal.watch(6)
        cpu, output = terminal.cpu_seconds(), len(terminal.output)
        terminal.watch(30)
        report(f"Idle CPU, {name}", 100 * (terminal.cpu_seconds() - cpu) / 30, "%", goal=0.5)
        report(f"Idle output, {name}", (len(terminal.output) - output) / 30, "B/s", goal=200)

    with logged_in(homes.large()) as copy, settled(copy) as terminal:
        measure("attached and logged in", terminal)
    subprocess.run([DSH_TUI, "ls", "--home", homes.fleet()], check=True, stdout=subprocess.DEVNULL)
    with Timed(DSH_TUI, "--home", homes.fleet()) as terminal:
        measure("the fleet of 436", terminal)


def waking(homes, scratch):
    """No host holds a lock here, so only the log's own growth tells that a session has woken."""
    home = shutil.copytree(homes.made.home(inputs.many_small, 5000), scratch / "large")
    sessions = sorted(Home(home).sessions())
    subprocess.run([DSH_TUI, "ls", "--home", home], check=True, stdout=subprocess.DEVNULL)
    with Timed(DSH_TUI, "--home", home) as terminal:
        terminal.wait("5000 sessions")
        terminal.watch(30)  # until the watches are set and the changes counted
        report("Peak memory, the fleet of 5,000", terminal.peak_mib(), "MiB", goal=105)
        cpu = terminal.cpu_seconds()
        terminal.watch(30)
        report("Idle CPU, the fleet of 5,000", 100 * (terminal.cpu_seconds() - cpu) / 30, "%", goal=0.5)
        delays = []
        chance = random.Random(0)
        for number, session in enumerate(chance.sample(sessions, 10)):
            terminal.watch(1 + chance.random())
            log = writer(home, session).title(f"Woken {number}.").prompt()
            delays.append(terminal.answer_ms(log.flush, f"Woken {number}.") / 1000)
        report("A session wakes among 5,000, to the screen, worst of 10", max(delays), "s", goal=2)


def live(homes, scratch):
    def worst(times):
        return statistics.quantiles(times, n=20, method="inclusive")[-1]

    def cursor_keys(terminal, going_on):
        while going_on():
            yield from (terminal.key_ms(key, CURSOR) for key in "kj" if terminal.watch(0.05) is None)

    home = shutil.copytree(homes.large(), scratch / "live")
    log, chance = writer(home), random.Random(0)
    with log.held(), settled(home) as terminal:
        log.prompt().flush()
        delays = []
        for number in range(21):
            terminal.watch(0.6 + chance.random() / 10)
            delays.append(terminal.answer_ms(log.reply(f"marker {number}.").flush, f"marker {number}."))
        report("A frame appended to a quiet log, to the screen, median", statistics.median(delays), "ms", goal=50)

        with appending(log, 20):
            terminal.watch(3)
            output = len(terminal.output)
            terminal.watch(10)
            report("Output at 20 events a second", (len(terminal.output) - output) / 10_000, "kB/s", goal=40)
        terminal.key_ms("k", CURSOR), terminal.key_ms("k", CURSOR)
        with appending(log, 1000):
            end = time.monotonic() + 8
            times = list(cursor_keys(terminal, lambda: time.monotonic() < end))
        report("Key to repaint at 1,000 events a second, 95th percentile", worst(times), "ms", goal=50)

    drop_cache()
    with attach(homes.huge()) as terminal:
        terminal.wait("%")
        times = []
        while LOADED.encode() not in terminal.output:
            terminal.watch(0.1)
            times.append(terminal.key_ms("\t", "╭"))
        report("Key to repaint while loading, 95th percentile", worst(times), "ms", goal=50)
    with settled(homes.huge()) as terminal:
        terminal.key_ms("/no such words\r", "searching")
        terminal.key_ms("k", CURSOR)
        times = list(cursor_keys(terminal, lambda: b"0 found" not in terminal.output))
        report("Key to repaint while searching, 95th percentile", worst(times), "ms", goal=50)


def going_back(homes, _scratch):
    home = homes.large()
    (session,) = Home(home).sessions()
    with settled(home) as terminal:
        for query in ("no such words", "subprocess"):
            pipeline = f"zstd --no-asyncio -dc '{session.log()}' | grep -c '{query}'"
            baseline = median(lambda pipeline=pipeline: subprocess.run(pipeline, shell=True, capture_output=True))
            times = []
            for _run in range(5):
                terminal.send("/" + query)
                terminal.watch(0.5)
                times.append(terminal.key_ms("\r", FOUND) / 1000)
                terminal.send("/\r")
                terminal.watch(0.5)
            report(f"Search of 50,000 events for “{query}”", statistics.median(times), "s", baseline=baseline, goal=2)
        times = []
        for turn in random.Random(0).sample(range(2, 400), 9):
            terminal.send(f"g{turn}\r")
            terminal.watch(0.5)
            times.append(terminal.key_ms("T", "THE PAST, 20"))
            terminal.send("T")
            terminal.watch(0.5)
        report("A jump in time travel, median", statistics.median(times), "ms", goal=100)
