"""What our plugin says of itself while a host runs it. The bridge writes one file for each host."""

import hashlib
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dsh_tui.store.folders import state_dir

JobStatus = Literal["on", "off", "aside"]


class ProcessReport(Struct, rename="camel"):
    """The part that comes from the plugin's process."""

    version: str = ""
    jobs: dict[str, JobStatus] = {}
    config_fault: str | None = None
    # The latest exception that a job raised.
    fault: str | None = None
    # The sessions that were loaded under the boot rules.
    revived: list[str] = []


def status_folder(home: Path, state: Path | None = None) -> Path:
    return (state or state_dir()) / "plugin" / hashlib.sha256(bytes(home.resolve())).hexdigest()[:16]
