"""Stage 3b, for many rows and many values: sum the rows into bins that are fitted to the node.

The lowest and the highest rank have a bin each, because zeros, caps and missing values pile up there.
"""

from typing import Any

import numpy as np
from numba import int64

from bagging._kernel import inline, step
from bagging._tree.engine.node import terms
from bagging._tree.engine.state import COUNT, OUTPUTS, Node, Task, Work
from bagging._tree.engine.vectors import (
    LANES,
    bit_lengths,
    bits,
    lane_numbers,
    largest,
    load,
    maximum,
    minimum,
    splat,
    store,
    to_float,
    to_int,
    where,
    zeros,
)
from bagging._types import Array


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
    for position in range(node.size):
        ranks = load(work.tile, position * LANES)
        bins = where(ranks == high, last, maximum(ranks, low) - start >> shift)
        store(work.places, position * LANES, bins * LANES + lane_numbers())
    for cut in range(last):
        store(work.cuts, cut * LANES, maximum(minimum(low + width * cut, high - 1), low))

    stride, varying = n_bins * LANES, bits(low < high)
    for at in range(0, (OUTPUTS + node.outputs * (1 if task.classify else 2)) * stride, LANES):
        store(work.sums, at, zeros(work.sums, low))
    for k in range(node.outputs):
        offset, begin, end = terms(task, work, node, k)
        slab, positive = (OUTPUTS + k) * stride, 0 if task.classify else node.outputs * stride
        _scatter(work.places, varying, work.amounts, offset, begin, end, work.sums, slab, positive)
        _accumulate(work.sums, slab, stride)
        if task.classify:
            _add(work.sums, slab, 0, stride)
        else:
            _accumulate(work.sums, slab + positive, stride)
            _add(work.sums, slab + positive, slab, stride)
    if not task.classify:
        _scatter(work.places, varying, work.amounts, 0, 0, node.size, work.sums, 0, 0)
        _accumulate(work.sums, 0, stride)
    if task.min_leaf > 1:
        _scatter(work.places, varying, work.ones, 0, 0, node.size, work.sums, COUNT * stride, 0)
        _accumulate(work.sums, COUNT * stride, stride)
    return width, n_bins


@step
def _scatter(
    places: Array, varying: int, amounts: Array, offset: int, begin: int, end: int, sums: Array, slab: int,
    positive: int,
) -> None:  # fmt: skip
    """Add each amount to its bin in every varying lane: in `slab`, or `positive` further on if it is so."""
    for position in range(begin, end):
        amount, first = amounts[offset + position], position * LANES
        at = slab + (positive & _unless_negative(amount)) if positive else slab
        if varying & 0b11:
            _add_to_two(sums, at, places, first, amount)
        if varying & 0b1100:
            _add_to_two(sums, at, places, first + 2, amount)
        if varying & 0b110000:
            _add_to_two(sums, at, places, first + 4, amount)
        if varying & 0b11000000:
            _add_to_two(sums, at, places, first + 6, amount)


@inline
def _unless_negative(amount: Any) -> int:
    """All bits set, or none. A comparison would become a branch that is mispredicted half the time."""
    return ~(int64(np.float64(amount).view(np.int64)) >> 63)


@inline
def _add_to_two(sums: Array, at: int, places: Array, first: int, amount: float) -> None:
    sums[at + places[first]] += amount
    sums[at + places[first + 1]] += amount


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
