"""What the bridge starts: `python -m dsh_tui.plugin HOME`."""

import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from dsh_tui.log.home import Home
from dsh_tui.plugin.gate import GateJob
from dsh_tui.plugin.job import Job
from dsh_tui.plugin.pause import PauseJob
from dsh_tui.plugin.process import PluginProcess
from dsh_tui.plugin.runaway import BudgetJob, LoopJob
from dsh_tui.plugin.task.job import TaskJob
from dsh_tui.plugin.watchdog import WatchdogJob

JOBS: list[type[Job]] = [PauseJob, GateJob, WatchdogJob, TaskJob, BudgetJob, LoopJob]


async def serve(job_types: Sequence[type[Job]]) -> None:
    process = PluginProcess(Home(Path(sys.argv[1])), job_types)
    await process.run()
    # The host is gone, so there is nothing to finish and nobody to tell.
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(serve(JOBS))
