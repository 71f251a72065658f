"""Stage 4a, for the number columns of a tile: the best cut, with missing values on either side."""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.gain import gain, score
from bagging._learners.tree.engine.lanes import bits, lane, largest, lowest_bit
from bagging._learners.tree.engine.memory import load, load_float, store
from bagging._learners.tree.engine.monotone import if_monotone
from bagging._learners.tree.engine.refine import refine
from bagging._learners.tree.engine.state import HEAVIER, NO_GAIN, OUTPUTS, RIGHT, BestSplit, Node, Problem
from bagging._learners.tree.engine.vectors import LANES, splat, where, zeros
from bagging._learners.tree.engine.work import Work
from bagging._util.kernel import inline, section
from bagging._util.types import Array


@section
def search_numbers(
    problem: Problem, work: Work, node: Node, first: int, low: Any, high: Any, has_missing: Any, width: Any,
    all_cuts: Array, n_cuts: int, stride: int, best: BestSplit,
) -> BestSplit:  # fmt: skip
    """The better of `best` and the best split of the lanes whose `high` is above 0."""
    floor, columns = where(has_missing, splat(-1), low - 1), load(work.tile.columns, first)
    for side in range(2 if bits(has_missing & (high > 0)) else 1):  # LEFT, then RIGHT
        if side == RIGHT:
            _move_missing_right(work, node, low, all_cuts, n_cuts, stride)
            floor, high = low, where(has_missing, high, 0)
        gains, cuts = splat(NO_GAIN), low
        for at in range(0, n_cuts * LANES, LANES):
            cut, weight = load(all_cuts, at), load_float(work.tile.sums, at, gains)
            value = gain(problem, work, node, work.tile.sums, at, stride, weight)
            value = if_monotone(work.rare, node, work.tile.sums, at, stride, columns, value)
            better = (value > gains) & (cut > floor) & (cut < high)
            gains, cuts = where(better, value, gains), where(better, cut, cuts)
        scores = score(node, columns, gains)
        top, sides = largest(scores), where(has_missing, splat(side), HEAVIER)
        if top > best.score:
            number = lowest_bit(bits(scores == top))
            column = int64(work.tile.columns[first + number])
            best = BestSplit(top, column, int64(lane(cuts, number)), int64(lane(sides, number)))
        if bits((width > 1) & (high > 0)):
            best = refine(problem, work, node, first, low, where(high > 0, width, 1), sides, n_cuts + 1, best)
    return best


@inline
def _move_missing_right(work: Work, node: Node, low: Any, cuts: Array, n_cuts: int, stride: int) -> None:
    """Take the rows up to `low` out of the sums of every cut."""
    for stat in range(0, (OUTPUTS + node.outputs) * stride, stride):
        missing = zeros(work.tile.sums, low)
        for at in range(0, n_cuts * LANES, LANES):
            missing = where(load(cuts, at) <= low, load(work.tile.sums, stat + at), missing)
        for at in range(stat, stat + stride, LANES):
            store(work.tile.sums, at, load(work.tile.sums, at) - missing)
