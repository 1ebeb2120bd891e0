"""The host's own configuration: the rows of its `cordis.patch.yml` files. No expression in them is evaluated."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

PatchRow = dict[Any, Any]


class Expression(NamedTuple):
    """A value under a tag, such as `!!js dshHomePath('sessions')`."""

    source: str


def patch_rows(path: Path, mentioning: str = "") -> list[PatchRow]:
    """The rows of one file. There are none if it is missing or damaged, or lacks the text `mentioning`."""
    try:
        content = path.read_bytes()
    except OSError:
        return []
    if mentioning.encode() not in content:
        return []
    import yaml  # slow to import, and seldom needed

    class Loader(yaml.SafeLoader):
        pass

    Loader.add_multi_constructor("", _expression)
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        return list(_rows(yaml.load(content, Loader)))
    return []


def names_plugin(row: PatchRow, plugin: str) -> bool:
    return any(isinstance(row.get(key), str) and plugin in row[key] for key in ("id", "name"))


def _expression(_loader: object, _tag: str, node: Any) -> Expression:
    return Expression(node.value if isinstance(node.value, str) else "")


def _rows(document: object) -> Iterator[PatchRow]:
    if isinstance(document, dict):  # an older host's settings.yaml, with one section per plugin
        yield from ({"id": name, "config": section} for name, section in document.items())
    elif isinstance(document, list):
        for row in document:
            if isinstance(row, dict) and isinstance(row.get("insert"), list):
                yield from _rows(row["insert"])
            elif isinstance(row, dict):
                yield row
