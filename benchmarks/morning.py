"""`report` on a night of sessions, each of which has changed a repository of its own."""

from benchmarks import inputs
from benchmarks.bench import command, drop_cache, median, report
from dsh_tui.units import now_ms
from tests.support.workspaces import make_repository, write_files

SESSIONS = 11
EVENTS = 2000
FILES = 300
CHANGED = 10


def night_report(homes, scratch):
    home = scratch / "night"
    for number in range(SESSIONS):
        files = {f"src/{index % 20}/module_{index}.py": f"VALUE = {index}\n" * 50 for index in range(FILES)}
        workspace = make_repository(scratch / f"project-{number}", files)
        log = inputs.Night(home, f"{homes.made.seed} {number}", start=now_ms() - 3_600_000, cwd=str(workspace))
        log.run_until(EVENTS).prompt()
        for name in list(files)[:CHANGED]:
            after = files[name] + "MORE = 1\n"
            write_files(workspace, {name: after})
            log.call("write", file_path=name, content=after)
            log.result("Updated", meta={"diffs": [{"path": name, "oldText": files[name], "newText": after}]})
        log.reply().end().flush()
    run = command(home, "report")
    report(f"`report` of {SESSIONS} sessions of {EVENTS:,} events, no cache", median(run, drop_cache), "s")
    report("The same, cached", median(run), "s", goal=1)
