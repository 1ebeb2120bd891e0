"""Reading a model's final answer for a line to show: its gist, or the question that it ends on."""

import re

from dsh_tui.text import one_line

_GIST_LENGTH = 200
_SEARCHED = 2000
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_LINE_MARK = re.compile(r"^(?:[#>]+|[-*+]|\d+[.)])\s+")
_EMPHASIS = re.compile(r"\*\*|`")
# A title, a rule or a table's row.
_NOT_PROSE = re.compile(r"#{1,6}\s|[-*_=\s]+$|\||\*\*[^*]{1,30}(?<![.!。！])\*\*[:：]?$")
# Closing quotes, emphasis or an emoji may follow the mark.
_ENDS_IN_QUESTION = re.compile(r"[?？][^\w`|.。]{0,6}$")
_SENTENCE_END = re.compile(r"(?<=[.!])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+|(?<=[。！])")


def gist_of(answer: str) -> str:
    """The first line of prose, without its Markdown. A title such as "Summary" will do only if there is no other."""
    lines = []
    in_code = False
    for line in answer[:_SEARCHED].splitlines():
        line = line.strip()
        if line.startswith("```"):
            in_code = not in_code
        elif line and not in_code:
            lines.append(line)
    prose = [line for line in lines if not _NOT_PROSE.match(line)] or lines
    if not prose:
        return ""
    gist = _without_markdown(prose[0])
    if gist.endswith((":", "：")) and len(prose) > 1:
        gist += " " + _without_markdown(prose[1])
    return one_line(gist, _GIST_LENGTH)


def without_marks(text: str) -> str:
    """The start of some Markdown as one line, without the marks of its headings, lists, emphasis and code."""
    lines = (line.strip() for line in text.lstrip()[:_SEARCHED].splitlines())
    return one_line(" ".join(_without_markdown(line) for line in lines if not line.startswith("```")))


def closing_question(answer: str) -> str | None:
    """The answer's last sentence, if that is a question."""
    last_line = answer[-_SEARCHED:].rstrip().rpartition("\n")[2].strip()
    if not _ENDS_IN_QUESTION.search(last_line):
        return None
    return one_line(_SENTENCE_END.split(_without_markdown(last_line))[-1])


def _without_markdown(line: str) -> str:
    return _EMPHASIS.sub("", _LINK.sub(r"\1", _LINE_MARK.sub("", line)))
