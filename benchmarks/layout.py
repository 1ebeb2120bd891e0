"""Laying a plan out as boxes, with nothing cached."""

import random

from benchmarks.bench import report, seconds
from dsh_tui.dag.draw import draw
from dsh_tui.dag.model import Node


def random_plan(seed, size):
    dice, names = random.Random(seed), [f"n{number}" for number in range(size)]
    return [
        Node(name, f"Step {seed}", tuple(dice.sample(names[max(at - 20, 0) : at], min(at, dice.randint(1, 3)))))
        for at, name in enumerate(names)
    ]


def layout(homes, _scratch):
    draw(random_plan("imports", 24), "boxes", width=120)  # large enough to need numpy
    for size, goal in ((24, 20), (500, 500)):
        plans = [random_plan(f"{homes.made.seed} {number}", size) for number in range(5)]
        worst = max(seconds(lambda nodes=nodes: draw(nodes, "boxes", width=120)) for nodes in plans)
        report(f"Layout of {size} nodes, the worst of five plans", 1000 * worst, "ms", goal=goal)
