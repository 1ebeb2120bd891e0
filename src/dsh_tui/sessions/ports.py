"""The TCP ports that a process listens on, from the kernel's tables."""

from contextlib import suppress
from pathlib import Path

_LISTENING = "0A"


def listening_ports(pid: int) -> list[int] | None:
    """None where that cannot be seen, as for another user's process."""
    process, opened = Path(f"/proc/{pid}"), set()
    try:
        for descriptor in (process / "fd").iterdir():
            with suppress(FileNotFoundError):  # closed meanwhile
                opened.add(str(descriptor.readlink()))
        rows = [line.split() for table in process.glob("net/tcp*") for line in table.read_text().splitlines()[1:]]
    except OSError:
        return None
    ours = (row for row in rows if row[3] == _LISTENING and f"socket:[{row[9]}]" in opened)
    return sorted({int(row[1].rpartition(":")[2], 16) for row in ours})
