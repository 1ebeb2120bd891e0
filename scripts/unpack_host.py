"""Extract the JavaScript of a DSH executable from PyPI, so that Node can run it.

The executables of 0.1.2 and 0.1.5 cannot create a session, and that of 0.2.1 cannot migrate one. Their code can.
"""

import json
import sys
from pathlib import Path

LENGTH_BYTES = 8


def find_asset(executable, name):
    """An asset is stored as its name and then its content, each after its length."""
    label = len(name).to_bytes(LENGTH_BYTES, "little") + name
    length_at = executable.rindex(label) + len(label)
    start = length_at + LENGTH_BYTES
    length = int.from_bytes(executable[length_at:start], "little")
    return memoryview(executable)[start : start + length]


def unpack(executable, folder):
    manifest = json.loads(bytes(find_asset(executable, b"__pkg_manifest__")))
    archive = find_asset(executable, b"__pkg_archive__")
    for packed_name, (start, length) in manifest["offsets"].items():
        _prefix, is_javascript_tree, name = packed_name.partition("/node/")
        if not is_javascript_tree:
            continue
        content = archive[start : start + length]
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        if content[:4] == b"\x7fELF":
            file.chmod(0o755)


if __name__ == "__main__":
    unpack(Path(sys.argv[1]).read_bytes(), Path(sys.argv[2]))
