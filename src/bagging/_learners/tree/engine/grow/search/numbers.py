"""Stage 4a, for the number columns of a tile: the best cut, with missing values on either side."""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.grow.criteria.gain import gain, score
from bagging._learners.tree.engine.grow.criteria.monotone import if_monotone
from bagging._learners.tree.engine.grow.periods import repeat
from bagging._learners.tree.engine.grow.search.refine import refine
from bagging._learners.tree.engine.grow.state import (
    HEAVIER,
    NO_GAIN,
    OUTPUTS,
    RIGHT,
    BestSplit,
    Cuts,
    Node,
    Problem,
    Tile,
)
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.lanes import bits, lane, largest, lowest_bit
from bagging._learners.tree.engine.simd.memory import load, load_float, store
from bagging._learners.tree.engine.simd.vectors import LANES, maximum, splat, to_float, where, zeros
from bagging._util.kernel import inline, step


@inline
def search_numbers(
    problem: Problem,
    work: Work,
    node: Node,
    tile: Tile,
    cuts: Cuts,
    numbers: Any,
    width: Any,
    best: BestSplit,
) -> BestSplit:
    """The better of `best` and the best split of the lanes in the mask `numbers`."""
    floor, high = where(tile.has_missing, splat(-1), tile.low - 1), where(numbers, tile.high, 0)
    for side in range(2 if bits(tile.has_missing & numbers) else 1):  # LEFT, then RIGHT
        if side == RIGHT:
            _move_missing_right(work, node, tile, cuts)
            floor, high = tile.low, where(tile.has_missing, high, 0)
        gains, chosen = splat(NO_GAIN), splat(0.0)
        for at in range(0, cuts.size * tile.period, LANES):
            cut, weight = load(cuts.ranks, at), load_float(work.tile.sums, at, gains)
            value = gain(problem, work, node, work.tile.sums, at, cuts.stride, weight)
            if work.poisson_monotone is not None:
                value = if_monotone(
                    work.poisson_monotone, node, work.tile.sums, at, cuts.stride, tile.columns, value
                )
            value = where((cut > floor) & (cut < high), value, NO_GAIN)
            gains, chosen = maximum(value, gains), where(value > gains, to_float(cut), chosen)
        scores = score(node, tile.columns, gains)
        top, sides = largest(scores), where(tile.has_missing, splat(side), HEAVIER)
        if top > best.score:
            number = lowest_bit(bits(scores == top))
            column, cut_rank = int64(lane(tile.columns, number)), int64(lane(chosen, number))
            best = BestSplit(top, column, cut_rank, int64(lane(sides, number)))
        if bits((width > 1) & (high > 0)):
            best = refine(problem, work, node, tile, cuts, (width > 1) & (high > 0), sides, best)
    return best


@step
def _move_missing_right(work: Work, node: Node, tile: Tile, cuts: Cuts) -> None:
    """Take the rows up to the lowest rank out of the sums of every cut."""
    for stat in range(0, (OUTPUTS + node.outputs) * cuts.stride, cuts.stride):
        missing = zeros(work.tile.sums, tile.low)
        for at in range(0, cuts.size * tile.period, tile.period):
            missing = where(load(cuts.ranks, at) <= tile.low, load(work.tile.sums, stat + at), missing)
        missing = repeat(missing, tile.period)
        for at in range(stat, stat + cuts.stride, LANES):
            store(work.tile.sums, at, load(work.tile.sums, at) - missing)
