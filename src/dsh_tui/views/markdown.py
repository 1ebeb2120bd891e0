"""Markdown and source code as styled lines. The work grows in proportion to the text, whatever the text is."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, zip_longest
from pathlib import PurePath
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from dsh_tui.text import Line, Tone, printable
from dsh_tui.views.fit import fit, width_of, wrap

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Longer text is shown as it was written.
RENDERED_CHARACTERS = 60_000
# The parser drops whatever is nested deeper than this.
_DEEPEST = 20
# Some of Pygments's patterns take quadratic time, so longer code is not coloured.
_COLOURED_CHARACTERS = 8_000
_COLOURED_LINE = 300
_NARROWEST_COLUMN = 8
_GUTTER = "  "
_LONGEST_LABEL = 24
_TOKEN_TONES: dict[str, Tone] = {"Comment": "dim", "Keyword": "accent", "String": "good", "Number": "warn"}
_INLINE_TONES: dict[str, Tone] = {"strong": "bold", "em": "bold", "s": "dim"}


@lru_cache(8)
def markdown_lines(text: str, width: int) -> list[Line]:
    """The text rendered, in lines of at most that width."""
    blocks = parse_markdown(text)
    if blocks is None:
        return [part for line in printable(text).split("\n") for part in wrap([(line, "")], width, hang=0)]
    return _blocks(blocks, width, spaced=True)


@lru_cache(16)
def parse_markdown(text: str) -> Sequence[SyntaxTreeNode] | None:
    """The blocks of the text, or None if it is too long or too deeply nested to render."""
    if len(text) > RENDERED_CHARACTERS:
        return None
    text = printable(text)
    tokens = _parser(tables=not _has_sparse_tables(text)).parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return None
    for token in tokens:
        token.meta["inline"] = token.children
        token.children = None  # a tree of them would be as deep as the text has asterisks
    return SyntaxTreeNode(tokens).children


@cache
def _parser(*, tables: bool) -> MarkdownIt:
    # With HTML on, the end of `List<String>` would vanish. A reference could repeat a long address without end.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST}).enable("strikethrough")
    parser.disable("reference")
    if tables:
        parser.enable("table")
    return parser


def _has_sparse_tables(text: str) -> bool:
    """The parser fills short rows up with empty cells, so a kilobyte can ask for 60,000 of them."""
    cells = columns = 0
    for line in text.split("\n"):
        if line.strip():
            columns = max(columns, line.count("|"))
        else:
            columns = 0
        cells += columns
    return cells > len(text) // 2


def _blocks(nodes: Sequence[SyntaxTreeNode], width: int, *, spaced: bool) -> list[Line]:
    lines: list[Line] = []
    follows_heading = False
    for node in nodes:
        if lines and spaced and not follows_heading:
            lines.append([])
        lines += _block(node, max(width, 2))
        follows_heading = node.type == "heading"
    return lines


def _block(node: SyntaxTreeNode, width: int) -> list[Line]:
    match node.type:
        case "heading" | "paragraph":
            lines = _inline(node, "bold" if node.type == "heading" else "")
            return [part for line in lines for part in wrap(line, width, hang=0)]
        case "bullet_list" | "ordered_list":
            return _list(node, width)
        case "blockquote":
            return [[("│ ", "dim"), *line] for line in _blocks(node.children, width - 2, spaced=True)]
        case "fence" | "code_block":
            code = code_lines(node.content.rstrip("\n"), node.info.strip().partition(" ")[0])
            return [[("│ ", "dim"), *part] for line in code for part in wrap(line, width - 2)]
        case "table":
            return _table(node, width)
    return [[("─" * width, "dim")]]


def _inline(block: SyntaxTreeNode, tone: Tone) -> list[Line]:
    """A paragraph's or a cell's words. Its line breaks are kept, as a model means them."""
    tokens: list[Token] = block.children[0].meta["inline"] if block.children else []
    lines: list[Line] = [[]]
    tones = [tone]
    address = ""
    for token in tokens:
        if token.type in ("softbreak", "hardbreak"):
            lines.append([])
        elif token.type == "link_open":
            tones.append("accent")
            address = " ".join(map(str, token.attrs.values()))
            if token.markup == "autolink":
                address = ""  # its text is the address already
        elif token.nesting > 0:
            tones.append(_INLINE_TONES[token.type.removesuffix("_open")])
        elif token.nesting < 0:
            tones.pop()
            if token.type == "link_close" and address:
                lines[-1].append((f" ({_clean(address)})", "dim"))
        elif token.type == "image":
            lines[-1].append((_clean(f"[{token.content}] ({token.attrs['src']})"), "dim"))
        elif token.type == "code_inline":
            lines[-1].append((_clean(token.content), "accent"))
        else:
            lines[-1].append((_clean(token.content), tones[-1]))
    return lines


def _clean(text: str) -> str:
    """The parser turns entities such as `&#x202e;` back into the characters."""
    return printable(text).replace("\n", " ")


def _list(node: SyntaxTreeNode, width: int) -> list[Line]:
    lines: list[Line] = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        bullet = f"{number}. " if node.type == "ordered_list" else "• "
        first, *rest = _blocks(item.children, width - len(bullet), spaced=False) or [[]]
        lines.append([(bullet, "dim"), *first])
        lines += [[(" " * len(bullet), ""), *line] for line in rest]
    return lines


def _table(node: SyntaxTreeNode, width: int) -> list[Line]:
    rows: list[list[Line]] = []
    for part in node.children:
        tone: Tone = "bold" if part.type == "thead" else ""
        rows += [[_inline(cell, tone)[0] for cell in row.children] for row in part.children]
    widths = _column_widths(rows, width)
    if widths is None:
        return list(_as_records(rows, width))
    rule: Line = [(_GUTTER.join("─" * column for column in widths), "dim")]
    heading, *body = (list(_table_row(row, widths)) for row in rows)
    return [*heading, rule, *(line for row in body for line in row)]


def _column_widths(rows: list[list[Line]], width: int) -> list[int] | None:
    """Narrow columns get all that they need, and the others share the rest. None if that leaves too little."""
    needs = [max(2, *map(width_of, column)) for column in zip(*rows, strict=True)]
    room = width - len(_GUTTER) * (len(needs) - 1)
    widths = list(needs)
    for done, column in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        widths[column] = min(needs[column], room // (len(needs) - done))
        if widths[column] < min(needs[column], _NARROWEST_COLUMN):
            return None
        room -= widths[column]
    return widths


def _table_row(row: list[Line], widths: list[int]) -> Iterator[Line]:
    cells = [wrap(cell, width, hang=0) for cell, width in zip(row, widths, strict=True)]
    for parts in zip_longest(*cells):
        line: Line = []
        for part, width in zip(parts, widths, strict=True):
            line += [*fit(part or [], width), (_GUTTER, "")]
        yield line[:-1]


def _as_records(rows: list[list[Line]], width: int) -> Iterator[Line]:
    """A table that is too wide: each cell on a line of its own, after its column's name."""
    heading, *body = rows
    labels = [fit(name, min(width_of(name), _LONGEST_LABEL)) for name in heading]
    if not body:
        yield from (line for name in heading for line in wrap(name, width))
    for number, row in enumerate(body):
        if number:
            yield []
        for label, cell in zip(labels, row, strict=True):
            if cell:
                yield from wrap([*label, (": ", "dim"), *cell], width)


def code_lines(code: str, language: str = "", *, path: str = "") -> list[Line]:
    """Source code, coloured if its language or its file's name is known and it is not long."""
    texts = printable(code).split("\n")
    if language in ("diff", "patch"):
        return [[(text, _diff_tone(text))] for text in texts]
    is_short = len(code) <= _COLOURED_CHARACTERS and max(map(len, texts)) <= _COLOURED_LINE
    if is_short and (language or path) and (coloured := _coloured("\n".join(texts), language, path)):
        return coloured
    return [[(text, "")] for text in texts]


def _diff_tone(line: str) -> Tone:
    tones: dict[str, Tone] = {"+": "good", "-": "bad", "@": "accent"}
    return tones.get(line[:1], "")


@cache
def _languages() -> dict[str, str]:
    """Pygments's names, by alias and by file pattern. Asked for one that it lacks, it would search every package."""
    from pygments.lexers import get_all_lexers

    known = [(aliases, patterns) for _name, aliases, patterns, _types in get_all_lexers(plugins=False) if aliases]
    return {word: aliases[0] for aliases, patterns in reversed(known) for word in (*aliases, *patterns)}


@lru_cache(64)
def _lexer(language: str, path: str) -> "Lexer | None":
    from pygments import lexers  # slow to import, and most text has no code

    name = _languages().get(language.lower() or "*" + PurePath(path).suffix)
    return lexers.get_lexer_by_name(name) if name else None


@cache
def _token_tone(kind: Sequence[str]) -> Tone:
    """Pygments's kind of token is its path in a tree, such as `("Literal", "String", "Doc")`."""
    return next((_TOKEN_TONES[name] for name in kind[:2] if name in _TOKEN_TONES), "")


def _coloured(code: str, language: str, path: str) -> list[Line] | None:
    lexer = _lexer(language, path)
    if lexer is None:
        return None
    lines: list[Line] = [[]]
    # Painting costs by the span, and most tokens have the tone of the one before.
    for tone, tokens in groupby(lexer.get_tokens_unprocessed(code + "\n"), lambda token: _token_tone(token[1])):
        first, *rest = "".join(text for _offset, _kind, text in tokens).split("\n")
        lines[-1].append((first, tone))
        lines += [[(part, tone)] for part in rest]
    return lines[:-1]
