from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.views.arrangement import PaneRequest, Rectangle, arrange
from dsh_tui.views.document import Room


def request(name, room, height, is_graph=False):
    return PaneRequest(name, room, lambda _width: height, is_graph)


def cells(place):
    return {(x, y) for x in range(place.x, place.x + place.width) for y in range(place.y, place.y + place.height)}


PANES = st.lists(st.tuples(st.sampled_from([Room.WORD, Room.SMALL, Room.LARGE]), st.integers(3, 60)), max_size=10)


@given(PANES, st.integers(0, 12), st.integers(0, 12), st.sampled_from([40, 80, 120, 200]), st.integers(5, 40))
def test_frames_tile_their_area_and_the_selected_pane_has_one(panes, graph, selected, width, height):
    requests = [request(str(at), room, wanted, at == graph) for at, (room, wanted) in enumerate(panes)]
    places = arrange(requests, width, height, str(selected))
    bottom = max((place.y + place.height for place in places.values()), default=0)
    assert bottom <= height
    assert set().union(*map(cells, places.values())) == cells(Rectangle(0, 0, width, bottom))
    assert not any(cells(one) & cells(other) for one, other in combinations(places.values(), 2))
    assert all(place.height >= 3 for place in places.values())
    assert selected >= len(panes) or str(selected) in places


def test_panes_take_only_the_height_that_they_need():
    requests = [request("answer", Room.LARGE, 6), request("changes", Room.LARGE, 5), request("gate", Room.WORD, 3)]
    assert arrange(requests, 120, 24) == {"answer": Rectangle(0, 0, 60, 6), "changes": Rectangle(60, 0, 60, 6)}
    assert arrange(requests, 80, 24) == {"answer": Rectangle(0, 0, 80, 6), "changes": Rectangle(0, 6, 80, 5)}


def test_a_graph_gets_the_whole_width_unless_the_screen_is_very_wide():
    requests = [request("plan", Room.LARGE, 18, is_graph=True), request("now", Room.LARGE, 20)]
    assert arrange(requests, 120, 24) == {"plan": Rectangle(0, 0, 120, 18), "now": Rectangle(0, 18, 120, 6)}
    assert arrange(requests, 200, 24)["plan"] == Rectangle(0, 0, 128, 20)
