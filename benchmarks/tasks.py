"""A supervised task of our plugin on the real host, and the fold of a third party's snapshots."""

import statistics
import time

import psutil

from benchmarks.bench import command, drop_cache, median, report
from dsh_tui.demo.host import DemoHost
from tests.support.hosts import logged_events
from tests.support.logs import Log
from tests.support.own_plugin import NO_NUDGES, plugin_pid
from tests.support.own_tasks import HostedTask, file_node

SECONDS_A_NODE = 5


def tasks(_homes, scratch):
    with DemoHost(own_plugin=True, config=NO_NUDGES) as host:
        HostedTask(host, [file_node("warm-up", by_worker=True)]).approve().reach("complete")
        serial = _eight_nodes(host, workers=1)
        work = f"Eight independent nodes of {SECONDS_A_NODE} s, 4 workers against 1"
        report(work, _eight_nodes(host, workers=4), "s", baseline=serial, goal=0.35)
        report("From a report to the next prompt, our share", _share_of_a_step(host), "ms", goal=100)
        small, large = (_cost_of_a_node(host, count) for count in (50, 500))
        for index, (name, unit) in enumerate([("The plugin's CPU", "ms"), ("Records", "kB"), ("Prompts", "kB")]):
            report(f"{name} for a node, 500 nodes against 50", large[index], unit, baseline=small[index], goal=1)
    few, many = (_snapshots(scratch, revisions) for revisions in (30, 300))
    report("`status`, 500 nodes of dsh-task-supervisor, 300 revisions against 30", many, "s", baseline=few, goal=10)


def _configure(host, keys):
    host.config_file.write_text(f"{NO_NUDGES}[task]\n{keys}\n")


def _eight_nodes(host, workers):
    """From the approval to the completion, with every check and review."""

    def slow(brief):
        if brief.job == "node" and not brief.steps:
            time.sleep(SECONDS_A_NODE)

    _configure(host, f"workers = {workers}")
    task = HostedTask(host, [file_node(f"n{at}", by_worker=True) for at in range(8)], instead=slow).plan()
    started = time.perf_counter()
    task.command("approve")
    task.reach("complete", timeout=600)
    return time.perf_counter() - started


def _share_of_a_step(host):
    """By the log's times, with no reviewer, and less the time that the check itself took."""
    _configure(host, "reviews = []")
    nodes = [file_node(f"n{at}", *[f"n{at - 1}"][:at]) for at in range(20)]
    task = HostedTask(host, nodes).approve().reach("complete", timeout=600)
    events = logged_events(host, task.id)
    reports = [event["time"] for event in events if event["data"].get("name") == "task_report_stage"]
    prompts = [event["time"] for event in events if event["type"] == "turn/start"]
    checks = [task.history.checks[node.id][0].milliseconds for node in nodes]
    return statistics.median(
        next(prompt for prompt in prompts if prompt > reported) - reported - check
        for reported, check in zip(reports, checks, strict=True)
    )


def _cost_of_a_node(host, count):
    _configure(host, "")
    nodes = []
    for at in range(count):
        earlier = [f"n{at - 4:03}"] if at >= 4 else []
        nodes.append(file_node(f"n{at:03}", *earlier, by_worker=True))
    process = psutil.Process(plugin_pid(host))
    before = sum(process.cpu_times()[:2])
    task = HostedTask(host, nodes).approve()
    # Following the log from here would take CPU from the host.
    while not task.model.briefs("completion review"):
        time.sleep(1)
        assert "paused" not in task.command("status").partition("\n")[0]
    task.reach("complete")
    cpu = sum(process.cpu_times()[:2]) - before
    records = len(str(task.records()))
    prompts = sum(len(brief.text) for _request, brief in task.model.seen if not brief.steps)
    return cpu * 1000 / count, records / 1000 / count, prompts / 1000 / count


def _snapshots(scratch, revisions):
    home = scratch / f"snapshots-{revisions}"
    log = Log(home).task("active", {f"n{at}": [] for at in range(500)})
    for at in range(revisions):
        log.task(runs={f"n{at}": "passed", f"n{at + 1}": "running"}).flush()
    return median(command(home, "status", "latest"), drop_cache, repeats=3)
