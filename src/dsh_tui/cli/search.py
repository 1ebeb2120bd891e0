"""`search`: the rows of every session that have some text."""

from collections.abc import Iterator
from datetime import date

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit, UsageProblem
from dsh_tui.i18n import _
from dsh_tui.sessions.search import HomeSearch, SessionMatches
from dsh_tui.text import Line, one_line, plain
from dsh_tui.timeline.search import Query


def run(call: Invocation) -> int:
    args = call.args
    if not args.text.strip():
        raise UsageProblem(_("Give some text to search for."))
    home = call.home()
    search = HomeSearch(home, args.text, since=args.since, limit=args.limit, numbered=args.json)
    query = Query(args.text)
    output = call.output
    is_first = True
    for found in search:
        if args.json:
            for match in found.objects(query):
                output.json(match)
        else:
            if not is_first:
                output.lines([[]])
            output.lines(_lines(found, query, output.width))
        is_first = False
    for reason in [*home.blind_spots(), *search.left_out]:
        complain(_("warning: {text}").format(text=reason))
    if is_first and not args.json:
        complain(_("No row has that text."))
    return Exit.DONE


def _lines(found: SessionMatches, query: Query, width: int | None) -> Iterator[Line]:
    # A search that finds nothing, and one for JSON, does without these.
    from dsh_tui.timeline.listing import day_of
    from dsh_tui.timeline.summary import summarise
    from dsh_tui.views.rows import date_line, row_line
    from dsh_tui.views.search import excerpt_line

    yield [(one_line(found.id), "accent"), ("  " + one_line(found.title), "bold")]
    shown_day: date | None = None
    for row in found.rows:
        summary = summarise(row)
        day = day_of(summary.time // 1000)
        if day and day != shown_day:
            shown_day = day
            yield date_line(day)
        line = row_line(summary, width, None)
        yield line
        if not query.is_in(plain(line)):
            yield [("         ", ""), *excerpt_line(query.excerpt(row), query.text)]
