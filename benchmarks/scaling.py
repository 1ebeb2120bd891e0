"""Ten times the input, beside the same work on the smaller one. Nothing is cached."""

from benchmarks import inputs
from benchmarks.bench import DSH_TUI, command, drop_cache, median, report
from benchmarks.on_screen import LOADED, Timed, attach

GOAL = 11
KINDS = [
    ("events", inputs.night, 5000),
    ("format 0 chunks", inputs.chunks, 50_000),
    ("reviews", inputs.supervised, 100),
    ("subagents", inputs.family, 20),
]


def until(start, words):
    def work():
        with start() as terminal:
            terminal.wait(words)

    return work


def scaling(homes, _scratch):
    def compare(name, work, unit, make, size):
        small, large = (median(work(homes.made.home(make, count)), drop_cache, 3) for count in (size, 10 * size))
        report(f"{name}, {10 * size:,} {unit} against {size:,}", large, "s", baseline=small, goal=GOAL)

    for kind in KINDS:
        compare("`status`", lambda home: command(home, "status", "latest"), *kind)
        compare("`log`", lambda home: command(home, "log", "latest"), *kind)
        compare("`attach` to the full state", lambda home: until(lambda: attach(home), LOADED), *kind)
    compare("`dag`", lambda home: command(home, "dag", "latest"), "nodes", inputs.plan, 50)
    sessions = ("sessions", inputs.many_small, 500)
    compare("`ls`", lambda home: command(home, "ls"), *sessions)
    compare("`doctor`", lambda home: command(home, "doctor"), *sessions)
    compare(
        "The fleet's first rows", lambda home: until(lambda: Timed(DSH_TUI, "--home", home), inputs.TITLE), *sessions
    )
