"""Straight pieces of edges, and the line glyphs that they add up to on a row."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

from dsh_tui.text import Span, Tone

UP = 1
DOWN = 2
LEFT = 4
RIGHT = 8
_GLYPHS = " │││─╯╮┤─╰╭├─┴┬┼"  # indexed by the sum of a cell's arms
_FAINT_TO_STRONG: tuple[Tone, ...] = ("dim", "", "accent")
_ROWS_PER_BUCKET = 16


class Bundle(NamedTuple):
    """The edges that share a line: one from each of the sources to each of the targets."""

    sources: Set[str]
    targets: Set[str]


class Stroke(NamedTuple):
    """A straight piece of an edge's line."""

    left: int
    top: int
    right: int
    bottom: int
    bundle: Bundle


class Strokes:
    """All the lines of a drawing. No grid is kept: a row is worked out from the strokes that touch it."""

    def __init__(self) -> None:
        self._buckets: defaultdict[int, list[Stroke]] = defaultdict(list)

    def add(self, bundle: Bundle, start: tuple[int, int], *corners: tuple[int, int]) -> None:
        """A line through points that each share a row or a column with the one before."""
        for end in corners:
            if end != start:
                left, right = sorted((start[0], end[0]))
                top, bottom = sorted((start[1], end[1]))
                stroke = Stroke(left, top, right, bottom, bundle)
                for bucket in range(stroke.top // _ROWS_PER_BUCKET, stroke.bottom // _ROWS_PER_BUCKET + 1):
                    self._buckets[bucket].append(stroke)
            start = end

    def row(self, y: int, tone_of: Callable[[Bundle], Tone]) -> dict[int, Span]:
        """The glyph and tone of each column with a line in it. Where lines meet, the strongest tone wins."""
        touching = [
            stroke for stroke in self._buckets.get(y // _ROWS_PER_BUCKET, ()) if stroke.top <= y <= stroke.bottom
        ]
        by_tone: dict[Tone, list[Stroke]] = {tone: [] for tone in _FAINT_TO_STRONG}
        for stroke in sorted(touching, key=lambda stroke: stroke.left):
            by_tone[tone_of(stroke.bundle)].append(stroke)
        arms: defaultdict[int, int] = defaultdict(int)
        tones = {}
        for tone, strokes in by_tone.items():
            for x, arm in _arms(strokes, y):
                arms[x] |= arm
                tones[x] = tone
        return {x: (_GLYPHS[arm], tones[x]) for x, arm in arms.items()}


def _arms(strokes: list[Stroke], y: int) -> Iterator[tuple[int, int]]:
    """The strokes come from left to right, so that a stretch shared by many is walked once."""
    walked = 0
    for left, top, right, bottom, _bundle in strokes:
        if left == right:
            arms = 0
            if y > top:
                arms |= UP
            if y < bottom:
                arms |= DOWN
            yield left, arms
            continue
        for x in range(max(left, walked), right):
            yield x, RIGHT
            yield x + 1, LEFT
        walked = max(walked, right)
