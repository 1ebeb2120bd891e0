"""What every measurement shares: folders of its own, a stopwatch, and the table."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from dsh_tui.log.home import Home
from dsh_tui.sessions.follower import LogFollower
from tests.support.logs import Log

DSH_TUI = str(Path(sys.executable).with_name("dsh-tui"))
REPEATS = 5


def use_folder(scratch):
    for name in ("cache", "state", "config"):
        os.environ[f"DSHMON_{name.upper()}_DIR"] = str(scratch / name)
    os.environ |= {"DSH_TASK_CONTROL_STATE_DIR": str(scratch / "task-control"), "LANGUAGE": "en"}


def drop_cache():
    shutil.rmtree(os.environ["DSHMON_CACHE_DIR"], ignore_errors=True)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median(work, before=lambda: None, repeats=REPEATS):
    return statistics.median((before(), seconds(work))[1] for _repeat in range(repeats))


def medians_in_turn(*works, before=lambda: None, repeats=REPEATS):
    """A median for each piece of work. They take turns, so that a slow spell of the machine falls on all alike."""
    rounds = []
    for _repeat in range(repeats):
        before()
        rounds.append([seconds(work) for work in works])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def command(home, *arguments):
    return lambda: subprocess.run([DSH_TUI, *arguments, "--home", home], check=True, stdout=subprocess.DEVNULL)


def writer(home, session=None):
    """Goes on writing a session, by default the home's only one. Use it on a copy."""
    if session is None:
        (session,) = Home(home).sessions()
    follower = LogFollower(session)
    follower.catch_up()
    log = Log(home.parent / "unused", session.name)
    log.folder, log.path = session.folder, session.log()
    log.seq, log.turn_number, log.time = follower.state.last_seq + 1, follower.state.turns, follower.state.last_time
    return log


def report(work, ours, unit, *, baseline=None, goal=None):
    """With a baseline, the goal is for the ratio."""
    figure = ours / baseline if baseline else ours
    against = f"{baseline:.3g} {unit} | {figure:.3g}" if baseline else "|"
    verdict = "" if goal is None else f"{goal:g}{'' if baseline else ' ' + unit}{'' if figure <= goal else ' MISSED'}"
    print(f"| {work} | {ours:.3g} {unit} | {against} | {verdict} |", flush=True)
