"""Stage 3b, for many rows and many values: sum the rows into bins that are fitted to the node.

The lowest and the highest rank have a bin each, because zeros, caps and missing values pile up there.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.lanes import bit_lengths, bits, four, lane_numbers, largest, unzip, widen
from bagging._learners.tree.engine.memory import load, load_four, load_wide, store
from bagging._learners.tree.engine.state import COUNT, OUTPUTS, WEIGHT, Node, Problem
from bagging._learners.tree.engine.vectors import LANES, WIDE, maximum, splat, to_float, to_int, where, zeros
from bagging._learners.tree.engine.work import TileWork, Work
from bagging._util.kernel import inline, step
from bagging._util.types import Array


@step
def sum_by_bins(
    problem: Problem, work: Work, node: Node, low: Any, high: Any, n_bins: int
) -> tuple[Any, int]:
    """Fill `bins`, and `cuts` and `sums` at the edges of the bins.

    Returns the ranks per bin of each lane, and how many of the `n_bins` are needed. For regression the stats
    after the outputs get the positive terms alone.
    """
    shift = bit_lengths(to_int((to_float(maximum(high - low, 2)) - 1.5) * (1 / (n_bins - 2))))
    width = splat(1) << shift
    start, last = low - width + 1, int64(largest(high - low - 2 >> shift)) + 2
    n_bins = last + 1
    lows, highs, starts, shifts = widen(low), widen(high), widen(start), widen(shift)
    for at in range(0, node.size * LANES, WIDE):
        ranks = load_wide(work.tile.ranks, at)
        numbers = where(ranks == highs, last, maximum(ranks, lows) - starts >> shifts)
        store(work.tile.bins, at, numbers * LANES + widen(lane_numbers()))
    for cut in range(last):
        edge = low + width * cut
        store(work.tile.cuts, cut * LANES, maximum(where(edge < high, edge, high - 1), low))
    is_narrow = bits(low < high) <= 0b11  # only two lanes vary, as often in the last tile
    if problem.classify:
        _sum_classes(problem, work, node, n_bins * LANES, is_narrow)
    else:
        _sum_targets(work, node, n_bins * LANES, is_narrow)
    return width, n_bins


@inline
def _sum_classes(problem: Problem, work: Work, node: Node, stride: int, is_narrow: bool) -> None:
    sums, runs = work.tile.sums, work.node.runs
    for at in range(0, (OUTPUTS + node.outputs) * stride, WIDE):
        store(sums, at, zeros(sums, widen(lane_numbers())))
    for k in range(node.outputs):
        stat = (OUTPUTS + k) * stride
        _scatter(work.tile, is_narrow, work.node.amounts, runs[k], runs[k + 1], stat)
        _accumulate(sums, stat, stride)
        _add(sums, stat, 0, stride)
    if problem.min_leaf > 1:
        _scatter(work.tile, is_narrow, work.node.ones, 0, node.size, COUNT * stride)
        _accumulate(sums, COUNT * stride, stride)


@inline
def _scatter(tile: TileWork, is_narrow: bool, amounts: Array, begin: int, end: int, stat: int) -> None:
    for position in range(begin, end):
        add_to_bins(tile.sums, stat, tile.bins, position * LANES, amounts[position], is_narrow)


@inline
def add_to_bins(sums: Array, stat: int, bins: Array, first: int, amount: float, is_narrow: bool) -> None:
    """Add one row's amount to its bin in every lane, or in the first two."""
    _add_to_two(sums, stat, bins, first, amount)
    if not is_narrow:
        _add_to_two(sums, stat, bins, first + 2, amount)
        _add_to_two(sums, stat, bins, first + 4, amount)
        _add_to_two(sums, stat, bins, first + 6, amount)


@inline
def _add_to_two(sums: Array, at: int, bins: Array, first: int, amount: float) -> None:
    sums[at + bins[first]] += amount
    sums[at + bins[first + 1]] += amount


@inline
def _sum_targets(work: Work, node: Node, stride: int, is_narrow: bool) -> None:
    """A row's four terms go to their bin in one addition. `bin_terms` is left empty, as it was found."""
    bin_terms, bins, empty = work.tile.bin_terms, work.tile.bins, zeros(work.tile.sums, widen(lane_numbers()))
    for k in range(node.outputs):
        for position in range(node.size):
            amount, first = work.node.amounts[(1 + k) * node.size + position], position * LANES
            terms = four(work.node.amounts[position], 1, amount, maximum(amount, 0))
            _add_terms(bin_terms, bins, first, terms)
            if not is_narrow:
                _add_terms(bin_terms, bins, first + 2, terms)
                _add_terms(bin_terms, bins, first + 4, terms)
                _add_terms(bin_terms, bins, first + 6, terms)
        total = empty
        for at in range(0, stride, LANES):
            total += load_wide(bin_terms, 4 * at)
            store(bin_terms, 4 * at, empty)
            weights, counts, sums, positives = unzip(total)
            store(work.tile.sums, WEIGHT * stride + at, weights)
            store(work.tile.sums, COUNT * stride + at, counts)
            store(work.tile.sums, (OUTPUTS + k) * stride + at, sums)
            store(work.tile.sums, (OUTPUTS + node.outputs + k) * stride + at, positives)


@inline
def _add_terms(bin_terms: Array, bins: Array, first: int, terms: Any) -> None:
    one, other = 4 * bins[first], 4 * bins[first + 1]
    store(bin_terms, one, load_four(bin_terms, one) + terms)
    store(bin_terms, other, load_four(bin_terms, other) + terms)


@inline
def _accumulate(sums: Array, stat: int, stride: int) -> None:
    total = zeros(sums, lane_numbers())
    for at in range(stat, stat + stride, LANES):
        total += load(sums, at)
        store(sums, at, total)


@inline
def _add(sums: Array, source: int, target: int, stride: int) -> None:
    for at in range(0, stride, LANES):
        store(sums, target + at, load(sums, target + at) + load(sums, source + at))
