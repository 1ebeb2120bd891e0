"""No mutation of a valid event makes the fold, the cache or any view raise."""

import json
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_tui.log.decode import decode
from dsh_tui.state.report import Surroundings
from dsh_tui.state.session import SessionState, pack_state, unpack_state
from dsh_tui.state.status import assess
from dsh_tui.timeline.builder import RowBuilder
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.rows import Rows
from dsh_tui.timeline.summary import summarise
from dsh_tui.views.detail import row_document
from dsh_tui.views.document import ViewContext
from dsh_tui.views.inspector import inspect
from dsh_tui.views.overview import overview
from dsh_tui.views.plan import plan_graphs
from dsh_tui.views.rows import row_line
from dsh_tui.views.task_history import history_document, time_document
from tests.support.stories import busy_log

GONE = object()
ODD = [
    GONE,
    None,
    True,
    -1,
    0,
    2**46,
    2**80,
    1.5,
    "",
    "x",
    "\ud83d",
    "\x00",
    "9999-12-31T23:59:59Z",
    "{",
    [],
    [[]],
    [None],
    {},
]


@cache
def valid_lines():
    return busy_log(compressed=False).path.read_text().splitlines()


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@settings(max_examples=500)
@given(random=st.randoms(use_true_random=True))
def test_no_mutation_raises(random):
    raw = [json.loads(line) for line in valid_lines()]
    raw = raw[: random.randint(1, len(raw))]
    for holder, key in random.choices(list(places(raw)), k=random.randint(1, 12)):
        if (value := random.choice(ODD)) is not GONE:
            holder[key] = value
        elif isinstance(holder, dict):
            holder.pop(key, None)
    events = [decode(json.dumps(event).encode(), position) for position, event in enumerate(raw)]

    state, rows = SessionState(), Rows()
    builder = RowBuilder()
    for event in events:
        builder.fold(rows, state, event)
    assert unpack_state(pack_state(state)) == state

    context = ViewContext(assess("name", state, Surroundings(live=True), [], state.last_time), state.last_time)
    assert overview(context.report, context.now)
    assert history_document(context)
    for plan_graph in plan_graphs(context.report):
        assert all(inspect(context, plan_graph, node.id, rows) for node in plan_graph.nodes)
        assert not plan_graph.task or time_document(context, plan_graph.task, 80)
    for number, (own, partner) in enumerate(zip(rows.positions, rows.partners, strict=True)):
        row = Row(
            number,
            rows.kind(number),
            False,
            events[own],
            events[partner] if partner else None,
            rows.changes.get(number),
            rows.version(number)[1],
        )
        assert row_line(summarise(row), 80, context.now)
        assert row_document(row)
