"""What our plugin costs the real host, beside the same host without it."""

import statistics
import time
from itertools import pairwise

import psutil

from benchmarks.bench import REPEATS, report, seconds
from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, call
from tests.support.hosts import logged_events, wait_for_events
from tests.support.own_plugin import plugin_pid

STEPS = 20
SESSIONS = 50
IDLE_SECONDS = 20
# With a config file the process also loads what checks it.
CONFIG = "[gate]\nmax_undeclared_turns = 4\n"


def one_turn(host):
    """Milliseconds from each call to its result, and from each request to the next."""
    asked = []

    def answer(_request):
        asked.append(time.perf_counter())
        if len(asked) <= STEPS:
            return call("todo_write", todos=[{"content": f"Step {len(asked)}", "status": "completed"}])
        return call("Aurorix_complete") if len(asked) == STEPS + 1 else Reply("Done.")

    session = host.create_session(answer)
    host.prompt(session, "Work")
    time.sleep(2)  # reading the log meanwhile would slow the scripted model
    wait_for_events(host, session, "turn/end")
    logged = zip(logged_events(host, session, "tool/call"), logged_events(host, session, "tool/result"), strict=True)
    calls = [result["time"] - called["time"] for called, result in logged][:STEPS]
    return calls, [(later - earlier) * 1000 for earlier, later in pairwise(asked)][:STEPS]


def plugin(_homes, _scratch):
    with DemoHost() as stock, DemoHost(own_plugin=True, config=CONFIG) as ours:
        starts = {stock: [], ours: []}
        calls = {stock: [], ours: []}
        steps = {stock: [], ours: []}
        for _repeat in range(REPEATS):
            for host in (stock, ours):
                host.kill()
                starts[host].append(seconds(host.restart))
        for repeat in range(2 * REPEATS + 1):
            for host in (stock, ours):
                call_times, step_times = one_turn(host)
                if repeat:  # the first warms the host up
                    calls[host] += call_times
                    steps[host] += step_times

        def added(figures):
            return statistics.median(figures[ours]) - statistics.median(figures[stock])

        report("Our plugin: added to a tool call", added(calls), "ms", goal=2)
        report("Added to a step", added(steps), "ms", goal=5)
        report("Added to the host's start", added(starts), "s", goal=0.3)

        for _session in range(SESSIONS - len(ours.with_client(lambda client: client.held_sessions()))):
            session = ours.create_session(call("Aurorix_complete"))
            ours.prompt(session, "Work")
            wait_for_events(ours, session, "turn/end")
        process = psutil.Process(plugin_pid(ours))
        time.sleep(2)
        before = sum(process.cpu_times())
        time.sleep(IDLE_SECONDS)
        report(f"Its process with {SESSIONS} sessions loaded", process.memory_info().rss / 2**20, "MiB", goal=50)
        report(f"Its CPU in {IDLE_SECONDS} idle seconds", sum(process.cpu_times()) - before, "s", goal=0)
