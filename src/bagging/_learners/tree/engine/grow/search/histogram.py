"""Stage 3b, for many rows and many values: sum the rows into bins that are fitted to the node.

The lowest and the highest rank have a bin each, because zeros, caps and missing values pile up there.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.grow.periods import accumulate
from bagging._learners.tree.engine.grow.state import COUNT, OUTPUTS, WEIGHT, Cuts, Node, Problem, Tile
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.lanes import (
    bit_lengths,
    bits,
    four,
    lane_numbers,
    largest,
    lowest_bit,
    unzip,
)
from bagging._learners.tree.engine.simd.memory import load, load_four, load_wide, store
from bagging._learners.tree.engine.simd.vectors import LANES, maximum, splat, to_float, to_int, where, zeros
from bagging._util.kernel import inline, step
from bagging._util.types import Array


@step
def sum_by_bins(problem: Problem, work: Work, node: Node, tile: Tile, n_bins: int) -> tuple[Cuts, Any]:
    """Fill `bins`, and `sums` at the edges of at most `n_bins` bins. Also returns each lane's ranks per bin.

    For regression the stats after the outputs get the positive terms alone.
    """
    period, columns, low, high, _ = tile
    shift = bit_lengths(to_int((to_float(maximum(high - low, 2)) - 1.5) * (1 / (n_bins - 2))))
    width = splat(1) << shift
    start, last = low - width + 1, int64(largest(high - low - 2 >> shift)) + 2
    for at in range(0, node.size * period, LANES):
        ranks = load(work.tile.ranks, at)
        numbers = where(ranks == high, last, maximum(ranks, low) - start >> shift)
        store(work.tile.bins, at, (numbers << lowest_bit(period)) + (lane_numbers() & period - 1))
    stride = ((last + 1) * period + LANES - 1) & -LANES
    for at in range(0, stride, LANES):
        numbers = lane_numbers() + at >> lowest_bit(period)
        edges = low + width * numbers
        store(
            work.tile.cuts,
            at,
            where(numbers < last, maximum(where(edges < high, edges, high - 1), low), high),
        )
    used = bits((low < high) & (columns >= 0)) & (1 << period) - 1
    if problem.has_labels:
        _sum_classes(problem, work, node, period, stride, used)
    else:
        _sum_targets(work, node, period, stride, used)
    return Cuts(work.tile.cuts, last, stride), width


@inline
def _sum_classes(problem: Problem, work: Work, node: Node, period: int, stride: int, used: int) -> None:
    sums, runs, nothing = work.tile.sums, work.node.runs, zeros(work.tile.sums, lane_numbers())
    for at in range(0, (OUTPUTS + node.outputs) * stride, LANES):
        store(sums, at, nothing)
    for k in range(-int64(problem.min_leaf > 1), node.outputs):  # -1 is the count of rows
        stat, amounts = (OUTPUTS + k) * stride, work.node.amounts if k >= 0 else work.node.ones
        for position in range(runs[k] if k >= 0 else 0, runs[k + 1] if k >= 0 else node.size):
            add_to_bins(sums, stat, work.tile.bins, position * period, amounts[position], used)
        total = nothing
        for at in range(0, stride, LANES):
            total = accumulate(load(sums, stat + at), total, period)
            store(sums, stat + at, total)
            store(sums, at, load(sums, at) + (total if k >= 0 else nothing))


@inline
def add_to_bins(sums: Array, stat: int, bins: Array, first: int, amount: float, used: int) -> None:
    """Add one row's amount to its bin in each pair of lanes, up to the last that has a bit in `used`."""
    _add_to_two(sums, stat, bins, first, amount)
    if used >> 2:
        _add_to_two(sums, stat, bins, first + 2, amount)
        if used >> 4:
            _add_to_two(sums, stat, bins, first + 4, amount)
            if used >> 6:
                _add_to_two(sums, stat, bins, first + 6, amount)


@inline
def _add_to_two(sums: Array, at: int, bins: Array, first: int, amount: float) -> None:
    sums[at + bins[first]] += amount
    sums[at + bins[first + 1]] += amount


@inline
def _sum_targets(work: Work, node: Node, period: int, stride: int, used: int) -> None:
    """A row's four terms go to their bin in one addition. `bin_terms` is left empty, as it was found."""
    bin_terms, bins, sums = work.tile.bin_terms, work.tile.bins, work.tile.sums
    for k in range(node.outputs):
        for position in range(node.size):
            amount, first = work.node.amounts[(1 + k) * node.size + position], position * period
            terms = four(work.node.amounts[position], 1, amount, maximum(amount, 0))
            _add_terms(bin_terms, bins, first, terms)
            if used >> 2:
                _add_terms(bin_terms, bins, first + 2, terms)
                if used >> 4:
                    _add_terms(bin_terms, bins, first + 4, terms)
                    _add_terms(bin_terms, bins, first + 6, terms)
        weights = counts = totals = positives = splat(0.0)
        for at in range(0, stride, LANES):
            own = load_wide(bin_terms, 4 * at)
            store(bin_terms, 4 * at, zeros(bin_terms, own))
            weight, count, total, positive = unzip(own)
            weights, counts = accumulate(weight, weights, period), accumulate(count, counts, period)
            totals, positives = accumulate(total, totals, period), accumulate(positive, positives, period)
            store(sums, WEIGHT * stride + at, weights)
            store(sums, COUNT * stride + at, counts)
            store(sums, (OUTPUTS + k) * stride + at, totals)
            store(sums, (OUTPUTS + node.outputs + k) * stride + at, positives)


@inline
def _add_terms(bin_terms: Array, bins: Array, first: int, terms: Any) -> None:
    one, other = 4 * bins[first], 4 * bins[first + 1]
    store(bin_terms, one, load_four(bin_terms, one) + terms)
    store(bin_terms, other, load_four(bin_terms, other) + terms)
