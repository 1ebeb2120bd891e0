from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.fleet.calls import SETTLE_SECONDS, Notifier
from dsh_tui.fleet.entry import STATUS_NAMES, entry_of
from dsh_tui.fleet.order import Group, families, rows
from dsh_tui.store.dismissals import change_dismissals, read_dismissals


def entry(name="s", status="done", **fields):
    return entry_of({"id": name, "status": status, "turns": 1} | fields)


def asks(*calls, **fields):
    return entry(status="needs-you", needs=[{"kind": "approval", "expect": call} for call in calls], **fields)


def arranged(*entries, dismissed=None):
    return families({each.key: each for each in entries}, dismissed or {})


def names(roots, unfolded=()):
    return [row.family.entry.id for row in rows(roots, unfolded)]


def test_needs_come_first_then_trouble_then_running_then_the_latest():
    states = {"old": "done", "running": "working", "new": "stopped", "broken": "failed", "asking": "needs-you"}
    entries = [entry(name, status, updated=9 if name == "new" else 1) for name, status in states.items()]
    assert names(arranged(*entries)) == ["asking", "broken", "running", "new", "old"]


def test_a_grandchild_that_needs_you_raises_its_root_but_a_failed_child_does_not():
    family = [entry("a"), entry("b", parent="a"), entry("c", "needs-you", parent="b")]
    first, second, third = arranged(*family, entry("x", "crashed"), entry("y"), entry("z", "failed", parent="y"))
    assert (first.entry.id, first.lead.id, second.entry.id, third.group) == ("a", "c", "x", Group.REST)


def test_consultations_fold_under_their_main_session_and_orphans_stand_alone():
    main = "session-3f2a9c1e-0000-4000-8000-000000000000"
    entries = entry(main), entry(f"supervisor-chat-{main}"), entry(f"task-chat-{main}-t1"), entry("o", parent="lost")
    assert sorted(names(arranged(*entries))) == ["o", main]


@given(st.lists(st.tuples(st.sampled_from(STATUS_NAMES), st.none() | st.integers(0, 12)), max_size=12))
def test_every_session_has_exactly_one_row_whatever_its_parents(specs):
    entries = [entry(str(at), status, parent=str(parent)) for at, (status, parent) in enumerate(specs)]
    assert sorted(names(arranged(*entries), None)) == sorted(each.id for each in entries)


def test_a_very_deep_line_of_subagents_is_all_shown():
    assert len(names(arranged(*(entry(str(at), parent=str(at - 1)) for at in range(3000))), None)) == 3000


def test_a_dismissal_is_stored_and_lapses_when_the_session_changes():
    [failed] = arranged(entry(status="failed", events=5))
    change_dismissals({failed.entry.key: failed.token, ("box", "other"): "x"})
    assert arranged(failed.entry, dismissed=read_dismissals())[0].group is Group.REST
    assert arranged(entry(status="failed", events=9), dismissed=read_dismissals())[0].group is Group.TROUBLE
    assert change_dismissals({failed.entry.key: None}) == {("box", "other"): "x"}


def calls(first, *later):
    """Each later entry comes with how long it lasts."""
    notifier, now, made = Notifier(), 0, []
    notifier.update(first, now, at_start=True)
    for each, seconds in later:
        notifier.update(each, now, at_start=False)
        now += seconds
        made += [called.status for called in notifier.due(now)]
    return made


LONG, BRIEF = SETTLE_SECONDS, SETTLE_SECONDS / 4


def test_what_was_so_at_start_is_no_news():
    assert calls(asks("a"), (asks("a", events=9), LONG)) == []


def test_each_change_calls_once():
    failed = entry(status="failed")
    assert calls(entry(status="working"), (failed, LONG), (failed, LONG), (entry(turns=2), LONG)) == ["failed", "done"]


def test_a_state_that_lasts_an_instant_does_not_call():
    assert calls(entry(status="waiting"), (entry(), BRIEF), (entry(status="working", turns=2), LONG)) == []
    assert calls(asks("a"), (entry(status="working"), BRIEF), (asks("a"), LONG)) == []


def test_steady_updates_do_not_put_a_call_off():
    assert calls(entry(), *((asks("a", events=count), BRIEF) for count in range(4))) == ["needs-you"]


def test_a_new_request_calls_again_but_answering_one_of_two_does_not():
    assert calls(asks("a"), (asks("a", "b"), LONG), (asks("b"), LONG)) == ["needs-you"]


def test_a_log_that_was_unreadable_for_a_while_does_not_call_again():
    assert calls(entry(), (entry(status="unreadable"), LONG), (entry(), LONG)) == []


def test_a_session_that_comes_back_or_is_copied_does_not_call_again():
    assert calls(entry(), (entry(gone=True), LONG), (entry(), LONG), (entry(folder="/copy"), LONG)) == []


def test_new_sessions_call_unless_empty_forked_or_a_finished_subagent():
    quiet = entry("empty", turns=0), entry("fork", since=1, created=2), entry("child", parent="s")
    loud = entry("quick"), entry("asking", "needs-you", parent="s")
    assert calls(entry(), *((each, LONG) for each in (*quiet, *loud))) == ["done", "needs-you"]
