"""The step that keeps bins exact: bound the gain inside each bin, and search those that might beat the best.

Inside a bin, d_k (see `gain`) can rise by no more than the bin's positive terms, and so it stays between
(its value after the bin) - rise and (its value before) + rise.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.gain import entropy_gain, gain, score
from bagging._learners.tree.engine.lanes import (
    bits,
    lane,
    lane_numbers,
    largest,
    load_float,
    lowest_bit,
    store,
)
from bagging._learners.tree.engine.node import add_row
from bagging._learners.tree.engine.sort import sort_keys
from bagging._learners.tree.engine.state import COUNT, NO_GAIN, OUTPUTS, WEIGHT, Node, Split, Task, Work
from bagging._learners.tree.engine.vectors import LANES, maximum, minimum, splat, where
from bagging._util.kernel import inline, step
from bagging._util.types import Array

_MARGIN = 1 + 1e-7  # on a bound, for rounding and the breaking of ties


@step
def refine(
    task: Task, work: Work, node: Node, first: int, low: Any, width: Any, sides: Any, n_bins: int, best: Split
) -> Split:
    """The best split, given the best of those at the edges of the bins. `sides` are for missing values."""
    bounds = where(width > 1, _bound_bins(task, work, node, n_bins, best.score), NO_GAIN)
    while largest(bounds) >= max(best.score, 0.0):
        number = lowest_bit(bits(bounds == largest(bounds)))
        value, cut = _search_bins(task, work, node, number, lane(low, number), n_bins, max(best.score, 0.0))
        column = int64(work.lane_columns[first + number])
        if score(node, column, value) > best.score:
            best = Split(score(node, column, value), column, cut, int64(lane(sides, number)))
        bounds = where(lane_numbers() == number, NO_GAIN, bounds)
    return best


@inline
def _bound_bins(task: Task, work: Work, node: Node, n_bins: int, best: float) -> Any:
    """Fill `bounds`, and return the highest of each lane."""
    sums, stride = work.sums, n_bins * LANES
    positive = 0 if task.classify else node.outputs * stride
    highest = splat(NO_GAIN)
    store(work.bounds, 0, highest)
    store(work.bounds, stride - LANES, highest)
    for at in range(LANES, stride - LANES, LANES):
        before, after = _load(sums, at - LANES), _load(sums, at)
        least, most = before + node.lightest, after - node.lightest
        smaller = maximum(minimum(least, node.weight - most), node.lightest)
        square = splat(0.0)
        for k in range(node.outputs):
            slab, share = (OUTPUTS + k) * stride + at, work.shares[k]
            rise = (_load(sums, slab + positive) - _load(sums, slab + positive - LANES)) * (1 - share)
            reach = rise + maximum(
                _load(sums, slab - LANES) - share * before, share * after - _load(sums, slab)
            )
            if task.entropy:
                # A side with e + d of a class, e being its share, adds at most d^2 / max(2e - |d|, e).
                square += reach * reach * smaller / maximum(2 * share * smaller - reach, share * smaller)
            else:
                square += reach * reach
        balance = minimum(least * (node.weight - least), most * maximum(node.weight - most, node.lightest))
        bound = square * (node.weight * _MARGIN) / maximum(balance, node.lightest * node.lightest)
        if task.entropy and bits(bound >= best):
            # Entropy falls by no more than if the bin's rows were on neither side.
            apart = entropy_gain(node, work.totals, sums, at - LANES, at, stride, bound)
            bound = minimum(bound, apart * (node.weight * _MARGIN))
        possible = after - before > 1.5 * node.lightest  # two rows or more
        if task.min_leaf > 1:
            count = COUNT * stride + at
            possible &= (_load(sums, count) > task.min_leaf) & (
                _load(sums, count - LANES) < node.size - task.min_leaf
            )
        bound = where(possible, bound, NO_GAIN)
        store(work.bounds, at, bound)
        highest = maximum(highest, bound)
    return highest


@inline
def _load(sums: Array, at: int) -> Any:
    return load_float(sums, at, splat(0.0))


@inline
def _search_bins(
    task: Task, work: Work, node: Node, number: int, low: int, n_bins: int, least: float
) -> tuple[float, int]:
    """Sort the rows of one lane's bins that may gain `least`, and return the best gain and cut in them."""
    count = 0
    for position in range(node.size):
        work.spare[count] = position
        count += work.bounds[work.places[position * LANES + number]] >= least
    for index in range(count):
        position = int64(work.spare[index])
        work.keys[index] = (int64(work.tile[position * LANES + number] - low) << 32) + position
    keys = sort_keys(work.keys, work.sorted_keys, work.digits, count)

    left, place, highest, cut = work.left, -1, NO_GAIN, 0
    for index in range(count - 1):
        rank, position = keys[index] >> 32, keys[index] & 0xFFFFFFFF
        if work.places[position * LANES + number] != place:
            place = work.places[position * LANES + number]
            for slab in range(OUTPUTS + node.outputs):
                left[slab] = work.sums[slab * n_bins * LANES + place - LANES]
        add_row(task, work, node, position, left, 0)
        if keys[index + 1] >> 32 != rank:
            value = gain(task, work, node, left, 0, 1, left[WEIGHT])
            cut = where(value > highest, rank, cut)
            highest = maximum(highest, value)
    return highest, low + cut
