"""The manual leads where it says, and its examples are ones that the program accepts."""

import re
import shlex
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from msgspec import Struct
from msgspec.structs import fields

from dsh_tui.cli.parser import build_parser
from dsh_tui.store.settings import Settings, load_settings, settings_path

ROOT = Path(__file__).parents[1]
READMES = sorted(ROOT.glob("README*.md"))
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [*READMES, ROOT / "CHANGELOG.md", *DOCS]


def tokens(page):
    return MarkdownIt("js-default").parse(page.read_text(encoding="utf-8"))


def links(page):
    """Each link within the project, as a file and a heading's anchor."""
    for token in tokens(page):
        for child in token.children or ():
            if child.type == "link_open" and "://" not in child.attrs["href"]:
                name, _, anchor = child.attrs["href"].partition("#")
                yield (page.parent / (name or page.name)).resolve(), anchor


def anchors(page):
    headings = [
        "".join(child.content for child in title.children)
        for opening, title in pairwise(tokens(page))
        if opening.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def examples(language):
    return [token.content for page in PAGES for token in tokens(page) if token.info == language]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target.name} has no heading {anchor}"


@pytest.mark.parametrize("readme", READMES, ids=lambda page: page.name)
def test_the_readme_lists_every_page(readme):
    assert {page.resolve() for page in DOCS} <= {target for target, _anchor in links(readme)}


def test_every_example_of_a_command_is_accepted():
    commands = re.findall(r"(?:^|\$\()dsh-tui\b([^|<>)#\n]*)", "".join(examples("sh")), re.MULTILINE)
    assert commands
    for arguments in commands:
        build_parser().parse_args(shlex.split(arguments))


def test_every_example_of_a_config_is_accepted():
    settings_path().parent.mkdir(parents=True, exist_ok=True)
    assert examples("toml")
    for example in examples("toml"):
        settings_path().write_text(example, encoding="utf-8")
        load_settings()


def test_every_setting_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS)
    tables = [Settings, *(field.type for field in fields(Settings) if isinstance(field.default, Struct))]
    names = [field.name for table in tables for field in fields(table)]
    assert [name for name in names if not re.search(rf"`{name}`|^{name} =|\[{name}\]", manual, re.MULTILINE)] == []
