"""Opening the zip that the host exports a session as."""

import atexit
import re
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.log.home import EXPORT_PREFIX, Session
from dsh_tui.log.limits import EXPORT_BYTES, EXPORT_LOGS, MIB

# Only logs are unpacked, under names that cannot lead out of the folder. Someone who has unzipped an export and zipped
# it again has put a folder around it.
_LOG = re.compile(r"(?:[^/]+/)??((?:subagents/(?!\.\.?/)[^/\\]+/)?session(?:\.v\d{1,6})?\.jsonl)")


def unpack_export(path: Path) -> Session:
    """The exported session, in a private temporary folder that is removed when the program ends."""
    try:
        with zipfile.ZipFile(path) as archive:
            logs = _logs_in(archive, path)
            folder = Path(tempfile.mkdtemp(prefix=EXPORT_PREFIX))
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            for name, member in logs.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                # zipfile stops at the size that the member declares.
                with archive.open(member) as packed, (folder / name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:  # RuntimeError: a password
        raise Problem(_("{path} cannot be unpacked: {error}.").format(path=path, error=error)) from None
    return Session(folder)


def _logs_in(archive: zipfile.ZipFile, path: Path) -> dict[str, zipfile.ZipInfo]:
    logs = [(found[1], member) for member in archive.infolist() if (found := _LOG.fullmatch(member.filename))]
    if sum("/" not in name for name, _member in logs) != 1:
        raise Problem(_("{path} is not the export of one DSH session.").format(path=path))
    if len(logs) > EXPORT_LOGS or sum(member.file_size for _name, member in logs) > EXPORT_BYTES:
        message = _("{path} holds more than {size} MiB or {count} logs. Unzip it yourself, and name the folder.")
        raise Problem(message.format(path=path, size=EXPORT_BYTES // MIB, count=EXPORT_LOGS))
    return dict(logs)
