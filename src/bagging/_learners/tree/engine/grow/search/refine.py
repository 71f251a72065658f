"""The step that keeps bins exact: bound the gain inside each bin, and search those that might beat the best.

The gain is sum(d_k^2) W / (w (W - w)), as `gain.py` explains. For a cut inside a bin, |d_k| is at most
`reach`, and w (W - w) is at least `balance`. `docs/engine.md` derives both, and the bounds on entropy.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.grow.criteria.estimates import estimate_gain, move_left, sum_terms
from bagging._learners.tree.engine.grow.criteria.gain import entropy_gain, gain, score
from bagging._learners.tree.engine.grow.criteria.monotone import if_monotone
from bagging._learners.tree.engine.grow.criteria.poisson import LEAST_MEAN
from bagging._learners.tree.engine.grow.node import add_row
from bagging._learners.tree.engine.grow.sort import sort_keys
from bagging._learners.tree.engine.grow.state import (
    COUNT,
    NO_GAIN,
    OUTPUTS,
    WEIGHT,
    BestSplit,
    Cuts,
    Node,
    Problem,
    Tile,
)
from bagging._learners.tree.engine.grow.work import MANY, Work
from bagging._learners.tree.engine.simd.lanes import bits, lane, lane_numbers, largest, lowest_bit
from bagging._learners.tree.engine.simd.memory import load_float, store
from bagging._learners.tree.engine.simd.vectors import LANES, maximum, minimum, splat, where
from bagging._util.kernel import inline, step
from bagging._util.types import Array

_MARGIN = 1 + 1e-7  # on a bound, for rounding and the breaking of ties


@step
def refine(
    problem: Problem, work: Work, node: Node, tile: Tile, cuts: Cuts, lanes: Any, sides: Any, best: BestSplit
) -> BestSplit:
    """The best split, given the best of those at the edges of the bins. `sides` are for missing values."""
    bounds = where(lanes, _bound_bins(problem, work, node, tile.period, cuts, best.score), NO_GAIN)
    while largest(bounds) >= maximum(best.score, 0.0):
        number = lowest_bit(bits(bounds == largest(bounds))) & tile.period - 1
        column = int64(lane(tile.columns, number))
        value, cut = _search_bins(problem, work, node, tile, cuts.stride, number, maximum(best.score, 0.0))
        if score(node, column, value) > best.score:
            best = BestSplit(score(node, column, value), column, cut, int64(lane(sides, number)))
        bounds = where(lane_numbers() & tile.period - 1 == number, NO_GAIN, bounds)
    return best


@inline
def _bound_bins(problem: Problem, work: Work, node: Node, period: int, cuts: Cuts, best: float) -> Any:
    """Fill `bounds`, and return the highest of each lane."""
    sums, stride, end = work.tile.sums, cuts.stride, cuts.size * period
    positive = 0 if problem.has_labels else node.outputs * stride
    highest = splat(NO_GAIN)
    store(work.tile.bounds, 0, highest)
    store(work.tile.bounds, end, highest)
    for at in range(period, end, LANES):
        before, after = _load(sums, at - period), _load(sums, at)
        least, most = before + node.min_weight, after - node.min_weight
        smaller = maximum(minimum(least, node.weight - most), node.min_weight)
        square = splat(0.0)
        for k in range(node.outputs):
            stat, share = (OUTPUTS + k) * stride + at, work.node.shares[k]
            rise = (_load(sums, stat + positive) - _load(sums, stat + positive - period)) * (1 - share)
            d_before, d_after = _load(sums, stat - period) - share * before, _load(sums, stat) - share * after
            reach = rise + maximum(d_before, 0.0 - d_after)
            if problem.entropy or problem.poisson:
                # A side whose sum is e + d, where e is expected, adds at most d^2 / max(2e - |d|, e).
                mean = maximum(work.node.totals[k], LEAST_MEAN) if problem.poisson else share
                square += reach * reach * smaller / maximum(2 * mean * smaller - reach, mean * smaller)
            else:
                square += reach * reach
        balance = minimum(least * (node.weight - least), most * maximum(node.weight - most, node.min_weight))
        bound = square * (node.weight * _MARGIN) / maximum(balance, node.min_weight * node.min_weight)
        if problem.entropy and bits(bound >= best):
            # Entropy falls by no more than if the bin's rows were on neither side.
            apart = entropy_gain(node, work.node.totals, sums, at - period, at, stride, bound)
            bound = minimum(bound, apart * (node.weight * _MARGIN))
        possible = (after - before > 1.5 * node.min_weight) & (lane_numbers() < end - at)  # two rows or more
        if problem.min_leaf > 1:
            possible &= _load(sums, COUNT * stride + at) > problem.min_leaf
            possible &= _load(sums, COUNT * stride + at - period) < node.size - problem.min_leaf
        bound = where(possible, bound, NO_GAIN)
        store(work.tile.bounds, at, bound)
        highest = maximum(highest, bound)
    return highest


@inline
def _load(sums: Array, at: int) -> Any:
    return load_float(sums, at, splat(0.0))


@inline
def _search_bins(
    problem: Problem, work: Work, node: Node, tile: Tile, stride: int, number: int, least: float
) -> tuple[float, int]:
    """Sort the rows of one lane's bins that may gain `least`, and return the best gain and cut in them."""
    count, low, period = 0, lane(tile.low, number), tile.period
    for position in range(node.size):
        work.tree.spare[count] = position
        count += work.tile.bounds[work.tile.bins[position * period + number]] >= least
    for index in range(count):
        position = int64(work.tree.spare[index])
        work.column.keys[index] = (int64(work.tile.ranks[position * period + number] - low) << 32) + position
    keys = sort_keys(work.column.keys, work.column.sorted_keys, work.column.digits, count)

    left, bin_at, highest, cut = work.column.left, -1, NO_GAIN, 0
    has_many, terms = node.outputs > MANY, (0.0, 0.0, 0.0)
    for index in range(count - 1):
        rank, position = keys[index] >> 32, keys[index] & 0xFFFFFFFF
        if work.tile.bins[position * period + number] != bin_at:
            bin_at = work.tile.bins[position * period + number]
            for stat in range(OUTPUTS + node.outputs):
                left[stat] = work.tile.sums[stat * stride + bin_at - period]
            if problem.has_labels and has_many:
                terms = sum_terms(problem, work, node)
        if problem.has_labels and has_many:
            terms = move_left(problem, work, terms, work.node.slots[position], work.node.amounts[position])
        add_row(problem, work, node, position, left, 0)
        if problem.has_labels and has_many:
            estimate, error = estimate_gain(problem, node, terms, left[WEIGHT])
            if estimate + error < maximum(highest, least):
                continue
        if keys[index + 1] >> 32 != rank:
            value = gain(problem, work, node, left, 0, 1, left[WEIGHT])
            if work.poisson_monotone is not None:
                value = if_monotone(
                    work.poisson_monotone, node, left, 0, 1, lane(tile.columns, number), value
                )
            cut = where(value > highest, rank, cut)
            highest = maximum(highest, value)
    return highest, low + cut
