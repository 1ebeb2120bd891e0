import compileall
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import dsh_tui
from benchmarks import (
    against_host,
    against_peer,
    in_host,
    inputs,
    layout,
    morning,
    on_screen,
    reviewing,
    scaling,
    tasks,
)
from benchmarks.bench import use_folder

GROUPS = {
    group.__name__.replace("_", "-"): group
    for group in (
        against_host.status,
        against_host.ls,
        against_peer.peer,
        on_screen.start_up,
        on_screen.live,
        on_screen.memory,
        on_screen.idle,
        on_screen.waking,
        on_screen.going_back,
        layout.layout,
        morning.night_report,
        reviewing.diff,
        reviewing.review,
        reviewing.search,
        tasks.tasks,
        scaling.scaling,
        in_host.plugin,
    )
}


class Homes:
    def __init__(self, options):
        self.made = inputs.Inputs(options.inputs, options.seed)
        self.large = lambda: options.large or self.made.home(inputs.night, 50_000)
        self.huge = lambda: options.huge or self.made.home(inputs.night, 500_000)
        self.fleet = lambda: options.fleet or self.made.home(inputs.fleet, 436)


def main():
    parser = ArgumentParser(prog="./run bench", description="Measure dsh-tui beside its baselines, on an idle machine.")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"default: all of {', '.join(GROUPS)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--inputs", type=Path, default=Path(".bench"), help="where the inputs are kept (1 GB)")
    parser.add_argument("--large", type=Path, help="a home of your own with one session of 50,000 events")
    parser.add_argument("--huge", type=Path, help="the same with 500,000")
    parser.add_argument("--fleet", type=Path, help="a home of your own with 436 sessions")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")

    # As an installed copy has it; a checkout may never have written its bytecode.
    compileall.compile_dir(Path(dsh_tui.__file__).parent, quiet=1)
    print("| Work | dsh-tui | Baseline | Ratio | Goal |\n|---|---|---|---|---|")
    for name in options.groups or GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            use_folder(Path(scratch))
            GROUPS[name](Homes(options), Path(scratch))


main()
