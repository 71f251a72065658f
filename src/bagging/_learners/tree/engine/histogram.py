"""Stage 3b, for many rows and many values: sum the rows into bins that are fitted to the node.

The lowest and the highest rank have a bin each, because zeros, caps and missing values pile up there.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.lanes import (
    bits,
    four,
    lane_numbers,
    largest,
    load,
    load_four,
    load_wide,
    store,
    unzip,
    widen,
)
from bagging._learners.tree.engine.state import COUNT, OUTPUTS, WEIGHT, Node, Task, Work
from bagging._learners.tree.engine.vectors import (
    LANES,
    WIDE,
    bit_lengths,
    maximum,
    minimum,
    splat,
    to_float,
    to_int,
    where,
    zeros,
)
from bagging._util.kernel import inline, step
from bagging._util.types import Array


@step
def sum_by_bins(task: Task, work: Work, node: Node, low: Any, high: Any, n_bins: int) -> tuple[Any, int]:
    """Fill `places`, and `cuts` and `sums` at the edges of the bins.

    Returns the ranks per bin of each lane, and how many of the `n_bins` are needed. For regression the slabs
    after the outputs get the positive terms alone.
    """
    shift = bit_lengths(to_int((to_float(maximum(high - low, 2)) - 1.5) * (1 / (n_bins - 2))))
    width = splat(1) << shift
    start, last = low - width + 1, int64(largest(high - low - 2 >> shift)) + 2
    n_bins = last + 1
    lows, highs, starts, shifts = widen(low), widen(high), widen(start), widen(shift)
    for at in range(0, node.size * LANES, WIDE):
        ranks = load_wide(work.tile, at)
        bins = where(ranks == highs, last, maximum(ranks, lows) - starts >> shifts)
        store(work.places, at, bins * LANES + widen(lane_numbers()))
    for cut in range(last):
        store(work.cuts, cut * LANES, maximum(minimum(low + width * cut, high - 1), low))
    is_narrow = bits(low < high) <= 0b11  # only two lanes vary, as often in the last tile
    if task.classify:
        _sum_classes(task, work, node, n_bins * LANES, is_narrow)
    else:
        _sum_targets(work, node, n_bins * LANES, is_narrow)
    return width, n_bins


@inline
def _sum_classes(task: Task, work: Work, node: Node, stride: int, is_narrow: bool) -> None:
    for at in range(0, (OUTPUTS + node.outputs) * stride, WIDE):
        store(work.sums, at, zeros(work.sums, widen(lane_numbers())))
    for k in range(node.outputs):
        slab = (OUTPUTS + k) * stride
        _scatter(work.places, is_narrow, work.amounts, work.runs[k], work.runs[k + 1], work.sums, slab)
        _accumulate(work.sums, slab, stride)
        _add(work.sums, slab, 0, stride)
    if task.min_leaf > 1:
        _scatter(work.places, is_narrow, work.ones, 0, node.size, work.sums, COUNT * stride)
        _accumulate(work.sums, COUNT * stride, stride)


@inline
def _scatter(
    places: Array, is_narrow: bool, amounts: Array, begin: int, end: int, sums: Array, slab: int
) -> None:
    for position in range(begin, end):
        add_to_bins(sums, slab, places, position * LANES, amounts[position], is_narrow)


@inline
def add_to_bins(sums: Array, slab: int, places: Array, first: int, amount: float, is_narrow: bool) -> None:
    """Add one row's amount to its bin in every lane, or in the first two."""
    _add_to_two(sums, slab, places, first, amount)
    if not is_narrow:
        _add_to_two(sums, slab, places, first + 2, amount)
        _add_to_two(sums, slab, places, first + 4, amount)
        _add_to_two(sums, slab, places, first + 6, amount)


@inline
def _add_to_two(sums: Array, at: int, places: Array, first: int, amount: float) -> None:
    sums[at + places[first]] += amount
    sums[at + places[first + 1]] += amount


@inline
def _sum_targets(work: Work, node: Node, stride: int, is_narrow: bool) -> None:
    """A row's four terms go to their bin in one addition. `fours` is left empty, as it was found."""
    fours, places, empty = work.fours, work.places, zeros(work.sums, widen(lane_numbers()))
    for k in range(node.outputs):
        for position in range(node.size):
            amount, first = work.amounts[(1 + k) * node.size + position], position * LANES
            terms = four(work.amounts[position], 1, amount, maximum(amount, 0))
            _add_fours(fours, places, first, terms)
            if not is_narrow:
                _add_fours(fours, places, first + 2, terms)
                _add_fours(fours, places, first + 4, terms)
                _add_fours(fours, places, first + 6, terms)
        total = empty
        for at in range(0, stride, LANES):
            total += load_wide(fours, 4 * at)
            store(fours, 4 * at, empty)
            weights, counts, sums, positives = unzip(total)
            store(work.sums, WEIGHT * stride + at, weights)
            store(work.sums, COUNT * stride + at, counts)
            store(work.sums, (OUTPUTS + k) * stride + at, sums)
            store(work.sums, (OUTPUTS + node.outputs + k) * stride + at, positives)


@inline
def _add_fours(fours: Array, places: Array, first: int, terms: Any) -> None:
    one, other = 4 * places[first], 4 * places[first + 1]
    store(fours, one, load_four(fours, one) + terms)
    store(fours, other, load_four(fours, other) + terms)


@inline
def _accumulate(sums: Array, slab: int, stride: int) -> None:
    total = zeros(sums, lane_numbers())
    for at in range(slab, slab + stride, LANES):
        total += load(sums, at)
        store(sums, at, total)


@inline
def _add(sums: Array, source: int, target: int, stride: int) -> None:
    for at in range(0, stride, LANES):
        store(sums, target + at, load(sums, target + at) + load(sums, source + at))
