"""`status` and `ls` beside the real host's own fold of the same logs."""

import shutil
import statistics
import time

from benchmarks import inputs
from benchmarks.bench import command, drop_cache, median, report, writer
from dsh_tui.demo.host import DemoHost
from dsh_tui.log.home import Home


def host_seconds(home):
    """A running host, warmed up on another session, asked for the projections of each cold log."""

    async def ask(client):
        await client.projections(warm_up.id)
        start = time.perf_counter()
        for session in Home(home).sessions():
            assert (await client.projections(session.name)).as_of_seq
        return time.perf_counter() - start

    with DemoHost() as host:
        shutil.copytree(home / "sessions", host.home / "sessions", dirs_exist_ok=True)
        warm_up = inputs.Night(host.home, "warm-up").run_until(500)
        return host.with_client(ask)


def status(homes, scratch):
    home = shutil.copytree(homes.large(), scratch / "status")
    baseline = statistics.median(host_seconds(home) for _repeat in range(3))
    run, log = command(home, "status", "latest", "--json"), writer(home)
    report("`status --json`, 50,000 events, no cache", median(run, drop_cache), "s", baseline=baseline, goal=0.4)
    report("The same, cached", median(run), "s", baseline=baseline, goal=0.15)
    report("The same, after the log has grown", median(run, log.turn), "s", baseline=baseline, goal=0.15)


def ls(homes, _scratch):
    home = homes.fleet()
    baseline, run = host_seconds(home), command(home, "ls", "--json")
    report("`ls --json`, 436 sessions, no cache", median(run, drop_cache, repeats=3), "s", baseline=baseline, goal=0.2)
    report("The same, cached", median(run), "s", baseline=baseline, goal=0.025)
