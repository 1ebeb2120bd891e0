"""Route the trunks between two layers: each drops to a level track of its own, and from there to its ports."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

from dsh_tui.dag.layers import Vertex, trunks
from dsh_tui.dag.place import Columns, Radii


@dataclass(eq=False, slots=True)
class Net:
    """A trunk's share of the space between two layers."""

    tops: list[Vertex]
    inlets: list[int]  # the columns of `tops`
    ports: dict[Vertex, int] = field(default_factory=dict)  # where it meets each vertex below
    outlets: list[int] = field(default_factory=list)  # those columns, sorted
    left: int = 0
    right: int = 0
    track: int = -1  # a straight drop needs none


def port_radius(vertex: Vertex) -> int:
    """The least radius that gives each trunk entering a box a port of its own."""
    return len({top.trunk for top in vertex.above}) // 2 * 2 + 2


class TooFewPorts(Exception):
    """These boxes have too few rows for the trunks that enter them."""

    def __init__(self, boxes: list[Vertex]) -> None:
        self.boxes = boxes


def route(layer: list[Vertex], columns: Columns, radius: Radii) -> list[Net]:
    nets = _nets_leaving(layer, columns)
    for bottom, entering in _arriving(nets).items():
        _choose_ports(bottom, entering, columns[bottom], max(radius[bottom] - 2, 0) // 2 * 2)
    inlets = {x for net in nets for x in net.inlets}
    for net in nets:
        _step_aside(net, inlets)
    return _with_tracks(nets)


def route_sideways(layer: list[Vertex], rows: Columns, radius: Radii) -> list[Net]:
    """For boxes drawn left to right. Rows are scarce, so ports may lie on neighbouring ones."""
    nets = _nets_leaving(layer, rows)
    inlets = {row for net in nets for row in net.inlets}
    crowded = []
    for bottom, entering in _arriving(nets).items():
        centre = rows[bottom]
        # A wire has no rows of its own, but the one below it is always free.
        free = list(range(centre - radius[bottom] + 1, centre + radius[bottom] + 1)) or [centre, centre + 1]
        if len(entering) == 1:
            free.sort(key=lambda row: (row not in entering[0].inlets, abs(row - centre)))
        for net in entering:
            usable = [row for row in free if row not in inlets or _may_go_straight(net, row, rows)]
            if not usable:
                crowded.append(bottom)
                break
            net.ports[bottom] = usable[0]
            free = free[free.index(usable[0]) + 1 :]
    if crowded:
        raise TooFewPorts(crowded)
    return _with_tracks(nets)


def _may_go_straight(net: Net, row: int, rows: Columns) -> bool:
    """A line may run on from its own inlet, unless branches on both sides would make that look like a crossing."""
    pins = [*net.inlets, *(rows[bottom] for bottom in net.tops[0].below)]
    return row in net.inlets and not min(pins) < row < max(pins)


def _nets_leaving(layer: list[Vertex], columns: Columns) -> list[Net]:
    return [Net(tops, [columns[top] for top in tops]) for tops in trunks(layer).values()]


def _arriving(nets: list[Net]) -> dict[Vertex, list[Net]]:
    """The nets that enter each vertex of the next layer, in the order of their inlets."""
    arriving = defaultdict(list)
    for net in sorted(nets, key=lambda net: net.inlets[0] + net.inlets[-1]):
        for bottom in net.tops[0].below:
            arriving[bottom].append(net)
    return arriving


def _with_tracks(nets: list[Net]) -> list[Net]:
    for net in nets:
        net.outlets = sorted(net.ports.values())
        net.left = min(net.inlets[0], net.outlets[0])
        net.right = max(net.inlets[-1], net.outlets[-1])
    _choose_tracks([net for net in nets if net.left < net.right])
    return nets


def _choose_ports(bottom: Vertex, nets: list[Net], centre: int, spread: int) -> None:
    """Even columns, in the nets' order: around the centre, or right under an inlet where that saves a bend."""
    free = centre - spread
    for index, net in enumerate(nets):
        wish = centre + 4 * index - 2 * (len(nets) - 1)
        if len(nets) > 1 or len(net.tops) == len(net.tops[0].below) == 1:
            wish = next((x for x in net.inlets if abs(x - centre) <= spread), wish)
        net.ports[bottom] = min(max(wish, free), centre + spread - 2 * (len(nets) - 1 - index))
        free = net.ports[bottom] + 2


def _step_aside(net: Net, inlets: set[int]) -> None:
    """Move a port to the odd column beside it, which is always free, wherever its own would be misread."""
    pins = [*net.inlets, *net.ports.values()]
    left = min(pins)
    right = max(pins)
    # A wire that forks off to the left and turns back under the other branch would close a ring like a box's.
    wires = [x for bottom, x in net.ports.items() if bottom.id is None]
    ring = len(net.ports) == 2 and left in wires and left not in net.inlets
    for bottom, x in net.ports.items():
        like_a_crossing = x in net.inlets and left < x < right
        under_another_trunk = x in inlets and x not in net.inlets
        if like_a_crossing or under_another_trunk or (ring and x == right and x not in net.inlets):
            net.ports[bottom] += 1


def _choose_tracks(nets: list[Net]) -> None:
    """Stack the nets in the order that crosses least, then let each rise as far as it can."""
    stack: list[Net] = []
    for net in sorted(nets, key=lambda net: net.left):
        cost = least = best = 0
        for index, other in enumerate(stack, 1):
            if other.right >= net.left:
                cost += _crossings(other, net) - _crossings(net, other)
            if cost < least:
                least = cost
                best = index
        stack.insert(best, net)
    for index, net in enumerate(stack):
        blocking = (other.track for other in stack[:index] if _touch(other, net))
        net.track = max(blocking, default=-1) + 1


def _touch(one: Net, other: Net) -> bool:
    """Ends with a single cell between them count: in ASCII, an upright there would seem to be crossed by one line."""
    return one.left - 2 <= other.right and other.left - 2 <= one.right


def _crossings(upper: Net, lower: Net) -> int:
    return _within(upper.outlets, lower) + _within(lower.inlets, upper)


def _within(columns: list[int], net: Net) -> int:
    return bisect_right(columns, net.right) - bisect_left(columns, net.left)
