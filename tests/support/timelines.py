from itertools import product

from dsh_tui.log.home import Session
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.timeline.row_json import row_json
from dsh_tui.timeline.search import Query, Skimmed, search


def timeline_of(log):
    follower = LogFollower(log.flush().session, "timeline")
    follower.catch_up()
    return follower.timeline


def assert_skimming_finds_the_same_rows(path, *texts):
    """As a search of the whole timeline does."""
    follower = LogFollower(Session(path.parent, path), "timeline")
    follower.catch_up()
    whole = follower.timeline
    for text, numbered in product(texts, (True, False)):
        wanted = whole.read(sorted(set().union(*search(whole, text, len(whole.rows)))))
        skimmed = Skimmed(path, Query(text), numbered=numbered)
        found = skimmed.timeline.read(skimmed.matching_rows(), skimmed.timeline.reader(skimmed.lines))
        if not numbered:
            found = [row._replace(number=other.number) for row, other in zip(found, wanted, strict=True)]
        assert list(map(row_json, found)) == list(map(row_json, wanted))
