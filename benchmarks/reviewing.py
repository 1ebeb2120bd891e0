"""`diff` on a large repository, the review of a long diff, and `search` of a whole home."""

import statistics
import subprocess

from benchmarks import inputs
from benchmarks.bench import DSH_TUI, command, drop_cache, median, medians_in_turn, report
from benchmarks.on_screen import CURSOR, Timed
from tests.support.workspaces import WorkingLog, make_repository, shell, write_files

FILES = 50_000
CHANGED = 50
DIFF_LINES = 20_000


def diff(_homes, scratch):
    files = {f"src/{index % 50}/{index % 2500}/module_{index}.py": f"VALUE = {index}\n" * 20 for index in range(FILES)}
    workspace = make_repository(scratch / "large", files)
    # As a repository in use is: packed, and with no file as new as its index.
    shell(workspace, "git gc -q && git status")
    home = scratch / "home"
    log = WorkingLog(workspace, home=home).prompt()
    for name in list(files)[:CHANGED]:
        log.edit(name, "VALUE", "AMOUNT")
    log.end().flush()
    small_home = scratch / "small-home"
    WorkingLog(make_repository(scratch / "small"), home=small_home).prompt().write("new.py", "pass\n").end().flush()
    start_up, ours, git = medians_in_turn(
        command(small_home, "diff", "latest", "--stat"),
        command(home, "diff", "latest", "--stat"),
        lambda: shell(workspace, "git diff --stat"),
        repeats=15,
    )
    work = f"`diff --stat` on {FILES:,} files, beside `git diff --stat` plus ours on four files"
    report(work, ours, "s", baseline=git + start_up, goal=1.5)
    report("The same, with that start-up taken off both", ours - start_up, "s", baseline=git, goal=1.5)


def review(_homes, scratch):
    workspace = make_repository(scratch / "shop")
    home = scratch / "home"
    log = WorkingLog(workspace, home=home).prompt().call(command="generate")
    lines = inputs.prose().splitlines(keepends=True)[:DIFF_LINES]
    write_files(
        workspace, {f"part_{start}.py": "".join(lines[start : start + 500]) for start in range(0, DIFF_LINES, 500)}
    )
    log.result().end().flush()
    with Timed(DSH_TUI, "attach", "latest", "--review", "--home", home) as terminal:
        report(f"The review of a diff of {DIFF_LINES:,} lines opens", terminal.wait("file 1 of"), "s")
        for name, key in (("A line down", "j"), ("A page down", "\x04"), ("The next file", "]")):
            times = []
            for _press in range(30):
                terminal.watch(0.15)
                times.append(terminal.key_ms(key, CURSOR))
            report(f"{name} in it, median", statistics.median(times), "ms", goal=50)


def search(homes, _scratch):
    home = homes.fleet()
    # Nowhere, in a few sessions, and in nearly all.
    for text in ("no such words", "class Fraction(", "subprocess"):
        pipeline = f"zstd --no-asyncio -dc '{home}'/sessions/*/*/*.zstd | grep -i -F '{text}' | wc -l"
        baseline = median(
            lambda pipeline=pipeline: subprocess.run(pipeline, shell=True, capture_output=True), repeats=3
        )
        run = command(home, "search", text)
        cold = median(run, drop_cache, repeats=3)
        report(f"`search` of 436 sessions for “{text}”, no cache", cold, "s", baseline=baseline, goal=2)
    # Only JSON has the rows' numbers, for which more of each log is decoded.
    as_json = median(command(home, "search", text, "--json"), drop_cache, repeats=3)
    report("The same, as JSON", as_json, "s", baseline=baseline, goal=2)
