"""`usage` and `ls` beside tokscale, the fastest other reader of DSH logs, which is written in Rust."""

import json
import os
import platform
import shutil
import subprocess
from collections import Counter

from benchmarks.bench import DSH_TUI, command, drop_cache, medians_in_turn, report

VERSION = "4.17.0"
# Our name for each count, and tokscale's.
COUNTS = {"input": "input", "output": "output", "cache_read": "cacheRead", "cache_write": "cacheWrite"}


def installed_tokscale(folder):
    package = f"@tokscale/cli-linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}-gnu"
    executable = folder / "node_modules" / package / "bin" / "tokscale"
    if not executable.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, f"{package}@{VERSION}"], check=True)
    return executable


def check_totals(ours, theirs):
    expected = Counter()
    for entry in json.loads(theirs)["entries"]:
        expected.update({(entry["sessionId"], name): entry[key] for name, key in COUNTS.items()})
    found = Counter(
        {(row["session"], name): row[name] for row in map(json.loads, ours.splitlines()) for name in COUNTS}
    )
    assert found == expected, "the token totals differ from tokscale's"


def peer(homes, scratch):
    home = homes.fleet()
    tokscale = installed_tokscale((homes.made.folder / "tokscale").absolute())
    # It keeps its cache under HOME.
    its_home = scratch / "tokscale"
    environment = {"PATH": os.environ["PATH"], "HOME": its_home, "DSH_HOME": home, "TOKSCALE_PRICING_CACHE_ONLY": "1"}

    def run_tokscale():
        arguments = ["-c", "dsh", "--json", "--no-spinner", "--group-by", "session,model"]
        return subprocess.check_output([tokscale, *arguments], env=environment)

    def drop_caches():
        drop_cache()
        shutil.rmtree(its_home, ignore_errors=True)
        its_home.mkdir()

    for arguments in (["usage", "--by", "session", "--json"], ["ls", "--json"]):
        run = command(home, *arguments)
        work = f"`{' '.join(arguments)}`, 436 sessions, no cache, beside tokscale"
        ours, theirs = medians_in_turn(run, run_tokscale, before=drop_caches)
        report(work, ours, "s", baseline=theirs, goal=0.5)
        ours, theirs = medians_in_turn(run, run_tokscale, repeats=15)
        report("The same, cached", ours, "s", baseline=theirs, goal=0.25)
    check_totals(
        subprocess.check_output([DSH_TUI, "usage", "--by", "session", "--json", "--home", home]), run_tokscale()
    )
